package fetch

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	root := t.TempDir()
	settings := filepath.Join(root, "gitconfig")
	must(t, os.WriteFile(settings, []byte("[protocol \"forbidden\"]\nallow = never\n"+
		"[user]\nname = test\nemail = test@example.test\n[protocol \"file\"]\nallow = always\n"), 0o600))
	env := []string{"GIT_CONFIG_GLOBAL=" + settings, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "PATH=" + os.Getenv("PATH")}
	git := func(repo string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = filepath.Join(root, repo), env
		output, err := cmd.Output()
		must(t, err)
		return strings.TrimSpace(string(output))
	}
	commit := func(repo, content string) string {
		must(t, os.WriteFile(filepath.Join(root, repo, "main.tf"), []byte(content), 0o600))
		git(repo, "add", "-A")
		git(repo, "commit", "-m", content)
		return git(repo, "rev-parse", "HEAD")
	}
	git("", "init", "-b", "main", "inner")
	commit("inner", "inner")
	git("", "init", "-b", "main", "repo")
	first := commit("repo", "first")
	git("repo", "tag", "v1")
	git("repo", "checkout", "--detach")
	git("repo", "update-ref", "refs/pull/1/head", commit("repo", "proposed"))
	git("repo", "checkout", "-b", "fix/it", "main")
	git("repo", "submodule", "add", filepath.Join(root, "inner"), "vendored")
	commit("repo", "branch")
	git("repo", "checkout", "main")
	must(t, os.RemoveAll(filepath.Join(root, "repo", "vendored")))
	commit("repo", "latest")
	git("repo", "branch", "v1")
	git("repo", "branch", "only-a-branch", first)
	git("repo", "tag", "--annotate", "--message=as the default branch", "main", first)
	git("repo", "update-server-info")
	var warm atomic.Bool
	dumb := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/info/refs" && !warm.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		http.FileServer(http.Dir(filepath.Join(root, "repo", ".git"))).ServeHTTP(w, r)
	}))
	defer dumb.Close()

	repo := "git::file://" + filepath.ToSlash(root) + "/repo"
	withPassword := "git::" + strings.Replace(dumb.URL, "//", "//me:secret@", 1)
	checkAll(t, map[string]outcome{
		"default branch":                    {source: repo, content: "latest"},
		"tag":                               {source: repo + "?ref=v1", content: "first"},
		"branch":                            {source: repo + "?depth=1&ref=fix/it", content: "branch"},
		"branch with no depth":              {source: repo + "?ref=only-a-branch", content: "first"},
		"tag before the default":            {source: repo + "?ref=main", content: "first"},
		"branch first, with a depth":        {source: repo + "?ref=v1&depth=1", content: "latest"},
		"branch by its full name":           {source: repo + "?ref=refs/heads/v1", content: "latest"},
		"server of files, two mains":        {source: "git::" + dumb.URL + "/?ref=main", content: "first"},
		"commit":                            {source: repo + "?ref=" + first, content: "first"},
		"short commit":                      {source: repo + "?ref=" + first[:8], content: "first"},
		"pull request":                      {source: repo + "?ref=refs/pull/1/head", content: "proposed"},
		"submodule":                         {source: repo + "//vendored?ref=fix/it", content: "inner"},
		"server of files, after a 503":      {source: "git::" + dumb.URL + "/?ref=v1", content: "first"},
		"no such ref":                       {source: repo + "?ref=absent", err: "no branch, tag or commit"},
		"a file is not a ref":               {source: repo + "?ref=main.tf", err: "no branch, tag or commit"},
		"option as a ref":                   {source: repo + "?ref=--detach", err: "not a valid git ref"},
		"option as a depth":                 {source: repo + "?ref=v1&depth=--bare", content: "first"},
		"option as a user":                  {source: "git::ssh://-v@127.0.0.1:1/repo", err: "hyphen"},
		"option as a host":                  {source: "git::ssh://-v/repo", err: "hyphen"},
		"a transport that the user forbids": {source: "git::forbidden::repo", err: "not allowed"},
		"password":                          {source: withPassword + "/absent", err: "git clone"},
	}, append(env, "GIT_DIR="+filepath.Join(root, "inner", ".git"))...) // as within a hook
}
