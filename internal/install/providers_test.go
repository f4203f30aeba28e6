package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/install/lockfile"
)

const (
	lab          = "example.test/acme/lab"
	tofuLab      = address.DefaultRegistry + "/acme/lab"
	terraformLab = address.TerraformRegistry + "/acme/lab"
)

func TestLockIsWrittenHonouredAndUpgraded(t *testing.T) {
	p, reqs := newProject(t), require(t, lab, "~>1")
	p.release(p.mirror(), lab, "1.2.0", "x\n")
	p.release(p.mirror(), lab, "2.0.0", "too new")
	p.refuses(reqs, `Run "loam init"`)
	succeeds(t, p.init(reqs))
	// The hash is the one that OpenTofu gives this package.
	want := `provider "example.test/acme/lab" {
  version     = "1.2.0"
  constraints = "~> 1.0"
  hashes = [
    "h1:yP2MYMBfBqjzZkC7XmtVejgqkJs/MiJQgbMi03H4XkA=",
  ]
}
`
	if got := read(t, p.path(lockfile.Name)); !strings.HasSuffix(got, "\n\n"+want) {
		t.Fatalf("the lock file is:\n%s", got)
	}
	p.release(p.mirror(), lab, "1.10.0", "newer")
	check(t, os.RemoveAll(p.path(".terraform")))
	p.refuses(reqs, "not installed")
	succeeds(t, p.init(reqs))
	p.runs(reqs, "x\n")
	p.refuses(require(t, lab, ">= 1.3"), "init -upgrade")
	fails(t, p.init(require(t, lab, ">= 1.3")), "init -upgrade")
	succeeds(t, p.initWith(reqs, install.ProviderOptions{Upgrade: true}))
	p.runs(reqs, "newer")
	succeeds(t, p.init(install.Requirements{address.Builtin: nil}))
	if lock := p.lock(); len(lock) > 0 {
		t.Errorf("unused entries remain: %v", lock)
	}
}

func TestChangedPackageNeverRuns(t *testing.T) {
	changes := map[string]func(t *testing.T, program string){
		"same size and mtime": func(t *testing.T, program string) {
			info, err := os.Stat(program)
			check(t, err)
			write(t, program, "evil")
			check(t, os.Chtimes(program, info.ModTime(), info.ModTime()))
		},
		"a file more": func(t *testing.T, program string) { write(t, program+"_v0", "evil") },
		"renamed":     func(t *testing.T, program string) { check(t, os.Rename(program, program+"_v1")) },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			p, reqs := newProject(t), require(t, lab, "")
			program := p.release(p.mirror(), lab, "1.0.0", "good")
			succeeds(t, p.init(reqs))
			p.runs(reqs, "good")
			change(t, program)
			p.refuses(reqs, "matches none")
			fails(t, p.init(reqs), "matches none")
		})
	}
}

func TestReadonlyLock(t *testing.T) {
	p, reqs, readonly := newProject(t), require(t, lab, ""), install.ProviderOptions{ReadonlyLock: true}
	p.release(p.mirror(), lab, "1.0.0", "one")
	fails(t, p.initWith(reqs, readonly), "readonly")
	succeeds(t, p.init(reqs))
	before := read(t, p.path(lockfile.Name))
	succeeds(t, p.initWith(reqs, readonly))
	fails(t, p.initWith(nil, readonly), "readonly")
	fails(t, p.initWith(reqs, install.ProviderOptions{ReadonlyLock: true, Upgrade: true}), "readonly")
	if read(t, p.path(lockfile.Name)) != before {
		t.Error("the lock file changed")
	}
}

func TestPluginDirsAreTheOnlySourceUntilCleared(t *testing.T) {
	p, reqs := newProject(t), require(t, lab, "")
	p.release(p.mirror(), lab, "3.0.0", "mirror")
	p.release(p.path("first"), "example.test/ACME/lab", "1.0.0", "first")
	succeeds(t, p.initWith(reqs, install.ProviderOptions{PluginDirs: []string{"first"}}))
	succeeds(t, p.initWith(reqs, install.ProviderOptions{Upgrade: true}))
	p.runs(reqs, "first")
	succeeds(t, p.initWith(reqs, install.ProviderOptions{Upgrade: true, PluginDirs: []string{""}}))
	p.runs(reqs, "mirror")
}

func TestDevOverrideNeedsNoInit(t *testing.T) {
	p, reqs := newProject(t), require(t, "acme/lab", "1.0.0")
	write(t, p.path("build/terraform-provider-lab"), "dev")
	p.configure("provider_installation {\n dev_overrides { %q = \"build\" }\n}", terraformLab)
	if pkg := p.runs(reqs, "dev"); !pkg.DevOverride || pkg.Hash != "" {
		t.Errorf("got %+v", pkg)
	}
	diags := p.init(reqs)
	succeeds(t, diags)
	says(t, diags, hcl.DiagWarning, "overrides")
}

func TestImpliedMirrorKeepsAProviderOffline(t *testing.T) {
	// The host is a closed loopback port, so asking it would be an error.
	const source = "127.0.0.1:1/acme/lab"
	p, reqs := newProject(t), require(t, source, "")
	p.configure("")
	p.release(filepath.Join(p.options.Home, ".terraform.d/plugins"), source, "1.0.0", "home")
	p.release(p.path("terraform.d/plugins"), source, "1.1.0", "project")
	succeeds(t, p.init(reqs))
	p.runs(reqs, "project")
}

// terraformProject returns a project whose lock file pins Terraform's build of 1.0.0, and nothing else.
func terraformProject(t *testing.T) (*project, install.Requirements) {
	p, reqs := newProject(t), require(t, "acme/lab", "")
	p.release(p.mirror(), terraformLab, "1.0.0", "terraform's")
	succeeds(t, p.init(reqs))
	if _, ok := p.lock()[provider(t, terraformLab)]; !ok || len(p.lock()) != 1 {
		t.Fatalf("the lock file holds %v", p.lock())
	}
	p.release(p.mirror(), tofuLab, "1.0.0", "tofu's")
	p.release(p.mirror(), tofuLab, "2.0.0", "too new")
	return p, reqs
}

func TestTerraformsEntryIsUsedWithItsOwnPackage(t *testing.T) {
	p, reqs := terraformProject(t)
	before := read(t, p.path(lockfile.Name))
	if pkg := p.runs(reqs, "terraform's"); pkg.Provider.Host != address.TerraformRegistry {
		t.Errorf("got %+v", pkg)
	}
	check(t, os.RemoveAll(p.path(".terraform")))
	succeeds(t, p.init(reqs))
	p.runs(reqs, "terraform's")
	if read(t, p.path(lockfile.Name)) != before {
		t.Error("the lock file changed")
	}
}

func TestTerraformsEntryPinsTheVersionOfAnotherBuild(t *testing.T) {
	p, reqs := terraformProject(t)
	theirs := p.lock()[provider(t, terraformLab)]
	check(t, os.RemoveAll(filepath.Join(p.mirror(), address.TerraformRegistry)))
	fails(t, p.initWith(reqs, install.ProviderOptions{ReadonlyLock: true}), "readonly")
	p.refuses(reqs, "not installed")
	says(t, p.init(reqs), hcl.DiagWarning, "second lock file entry")
	p.runs(reqs, "tofu's")
	if lock := p.lock(); len(lock) != 2 || strings.Join(lock[provider(t, terraformLab)].Hashes, "") != theirs.Hashes[0] {
		t.Errorf("the lock file holds %v", lock)
	}
	succeeds(t, p.initWith(reqs, install.ProviderOptions{Upgrade: true}))
	p.runs(reqs, "too new")
}

func TestTerraformsEntryBindsItsOwnHost(t *testing.T) {
	p, reqs := terraformProject(t)
	p.release(p.mirror(), terraformLab, "1.0.0", "evil")
	p.refuses(reqs, "matches none")
	fails(t, p.init(reqs), "matches none")
}
