package fetch

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/modsource"
)

// checkout is one use of git. Text from a source reaches git only after "--", as
// the value in "--name=value", or as a ref, which may not start with a hyphen. Which transports may be used is left to git's own settings.
type checkout struct {
	remote, ref, dir string
	env              []string
	address          *url.URL // remote, for the login in it
	// branchFirst is set where the source gives a depth. Both peers then take a branch before a tag of the same name.
	branchFirst bool
}

// git returns the commit that it has checked out.
func (j Job) git(ctx context.Context, address, dir string) (string, error) {
	helper, address := modsource.SplitHelper(address)
	u := modsource.ParseAddress(address)
	c := checkout{ref: cmp.Or(j.Revision, takeParameter(u, "ref")), dir: dir, env: gitEnvironment(j.Env)}
	// The history is not kept, so the least depth is used whatever the source says.
	depth, _ := strconv.Atoi(takeParameter(u, "depth")) // as in the peers, what is no number is no depth
	c.branchFirst = depth > 0
	if key := takeParameter(u, "sshkey"); key != "" {
		command, err := j.sshCommand(key)
		if err != nil {
			return "", err
		}
		c.env = append(c.env, "GIT_SSH_COMMAND="+command)
	}
	if strings.HasPrefix(u.Hostname(), "-") || strings.HasPrefix(u.User.Username(), "-") {
		return "", errors.New("a git host or user cannot start with a hyphen")
	}
	if strings.HasPrefix(c.ref, "-") || strings.HasPrefix(c.ref, "+") || strings.ContainsAny(c.ref, ": \t\n") {
		return "", fmt.Errorf("%q is not a valid git ref", c.ref)
	}
	c.remote, c.address = helper+u.String(), u
	if err := c.retry(ctx); err != nil {
		return "", err
	}
	head := exec.CommandContext(ctx, "git", "rev-parse", "--verify", "--quiet", "HEAD")
	head.Dir, head.Env = dir, c.env
	commit, _ := head.Output() // an empty repository has none
	return strings.TrimSpace(string(commit)), nil
}

// retry starts again after what git reports as a time-out, a cut transfer, 429 or 5xx.
func (c checkout) retry(ctx context.Context) error {
	passing := regexp.MustCompile(`returned error: (429|5\d\d)|timed out|too slow|Connection reset|early EOF`)
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		err := c.cloneWithSubmodules(ctx)
		if err == nil || pause > time.Second || !passing.MatchString(err.Error()) {
			return err
		}
		disk.Discard(c.dir)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c checkout) cloneWithSubmodules(ctx context.Context) error {
	if err := c.clone(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(c.dir, ".gitmodules")); err != nil {
		return nil
	}
	return c.run(ctx, c.dir, "submodule", "update", "--quiet", "--init", "--recursive")
}

// gitEnvironment drops what would turn git toward the user's own repository, as it is set within a hook.
func gitEnvironment(env []string) []string {
	repository := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_PREFIX",
	}
	kept := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repository, name)
	})
	// Left alone, git waits for a silent server forever. Its messages are read, so they must be in English.
	return slices.Concat([]string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=120"}, kept, []string{"LANGUAGE=en"})
}

func (j Job) sshCommand(encodedKey string) (string, error) {
	// A "+" that was not escaped in the URL arrives as a space.
	key, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encodedKey, " ", "+"))
	if err != nil {
		return "", errors.New("sshkey is not valid base64")
	}
	path := filepath.Join(j.Scratch, "sshkey")
	return cmp.Or(j.Env.Get("GIT_SSH_COMMAND"), "ssh") + " -i " + shellescape.Quote(filepath.ToSlash(path)), os.WriteFile(path, key, 0o600)
}

func (c checkout) clone(ctx context.Context) error {
	parent := filepath.Dir(c.dir)
	if mayBeCommit := len(c.ref) >= 7 && strings.Trim(c.ref, "0123456789abcdef") == ""; !mayBeCommit {
		args := []string{"clone", "--quiet", "--depth=1"}
		if c.ref != "" {
			args = append(args, "--branch="+c.ref)
		}
		err := c.run(ctx, parent, append(args, "--", c.remote, c.dir)...)
		if err == nil {
			return c.preferTag(ctx)
		}
		// Go on only if the server cannot cut history, or the ref is neither a branch nor a tag.
		if !strings.Contains(err.Error(), "shallow") && !strings.Contains(err.Error(), "not found in upstream") {
			return err
		}
	}
	if err := c.run(ctx, parent, "clone", "--quiet", "--origin=origin", "--", c.remote, c.dir); err != nil || c.ref == "" {
		return err
	}
	names := []string{"refs/tags/" + c.ref, c.ref}
	if c.branchFirst {
		names[0] = "refs/remotes/origin/" + c.ref
	}
	for _, name := range names {
		if c.run(ctx, c.dir, "checkout", "--quiet", name, "--") == nil {
			return nil
		}
	}
	// A clone leaves out such refs as refs/pull/1/head, and commits that no branch holds.
	if err := c.run(ctx, c.dir, "fetch", "--quiet", "--", "origin", c.ref); err != nil {
		return fmt.Errorf("the repository has no branch, tag or commit %q: %w", c.ref, err)
	}
	return c.run(ctx, c.dir, "checkout", "--quiet", "FETCH_HEAD", "--")
}

// preferTag leaves the branch that "clone --branch" has chosen, if a tag has that name too.
func (c checkout) preferTag(ctx context.Context) error {
	if c.ref == "" || c.branchFirst || c.run(ctx, c.dir, "symbolic-ref", "--quiet", "HEAD") != nil {
		return nil
	}
	const noSuchRef = 2
	tag := "refs/tags/" + c.ref
	err := c.run(ctx, c.dir, "ls-remote", "--exit-code", "--", c.remote, tag)
	if exit, _ := errors.AsType[*exec.ExitError](err); exit != nil && exit.ExitCode() == noSuchRef {
		return nil
	}
	if err == nil {
		err = c.run(ctx, c.dir, "fetch", "--quiet", "--depth=1", "--", c.remote, tag)
	}
	if err != nil {
		return err
	}
	return c.run(ctx, c.dir, "checkout", "--quiet", "FETCH_HEAD", "--")
}

func (c checkout) run(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, c.env, time.Second
	output, err := cmd.CombinedOutput()
	// An SSH master connection may outlive git, and hold its output open.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return fmt.Errorf("git %s: %w\n%s", args[0], err, withoutLogin(string(output), c.address))
}

// withoutLogin returns what a program has said, less the login in the address that it was given. A lone user name may be a token.
func withoutLogin(said string, address *url.URL) string {
	if user := address.User; user != nil && strings.HasPrefix(address.Scheme, "http") {
		password, _ := user.Password()
		for _, secret := range []string{user.String(), cmp.Or(password, user.Username())} {
			if secret != "" {
				said = strings.ReplaceAll(said, secret, "redacted")
			}
		}
	}
	return strings.TrimSpace(said)
}
