package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/install/lockfile"
)

// project is a working directory, with a user of its own.
type project struct {
	t       *testing.T
	options install.Options
	events  []install.Event
}

func newProject(t *testing.T) *project {
	p := &project{t: t}
	p.options = install.Options{Dir: t.TempDir(), Home: t.TempDir(), CacheDir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}}
	p.options.Report = func(e install.Event) { p.events = append(p.events, e) }
	// No test may reach for a public registry.
	p.configure(`provider_installation { filesystem_mirror { path = %q } }`, p.mirror())
	check(t, os.MkdirAll(p.mirror(), 0o755))
	return p
}

// sibling returns another working directory of the same user.
func (p *project) sibling() *project {
	other := &project{t: p.t, options: p.options}
	other.options.Dir = p.t.TempDir()
	other.options.Report = func(e install.Event) { other.events = append(other.events, e) }
	return other
}

func (p *project) path(name string) string { return filepath.Join(p.options.Dir, name) }

func (p *project) mirror() string { return filepath.Join(p.options.Home, "mirror") }

func (p *project) configure(format string, args ...any) {
	write(p.t, filepath.Join(p.options.Home, ".tofurc"), fmt.Sprintf(format, args...))
}

func (p *project) setenv(entries ...string) { p.options.Env = append(p.options.Env, entries...) }

// release puts an unpacked package into a folder with a mirror's layout, and returns its program.
func (p *project) release(root, source, v, content string) string {
	program := filepath.Join(root, source, v, install.Platform, "terraform-provider-"+filepath.Base(source))
	write(p.t, program, content)
	return program
}

func (p *project) installer() *install.Installer {
	p.t.Helper()
	in, diags := install.New(p.options)
	succeeds(p.t, diags)
	return in
}

func (p *project) init(reqs install.Requirements) hcl.Diagnostics {
	return p.initWith(reqs, install.ProviderOptions{})
}

func (p *project) initWith(reqs install.Requirements, options install.ProviderOptions) hcl.Diagnostics {
	return p.installer().Providers(p.t.Context(), reqs, options)
}

// runs checks the content of the program that would run for the one required provider.
func (p *project) runs(reqs install.Requirements, want string) (pkg install.Package) {
	p.t.Helper()
	packages, diags := p.installer().Locate(reqs)
	succeeds(p.t, diags)
	for provider := range reqs {
		pkg = packages[provider]
	}
	if got := read(p.t, pkg.Executable); got != want {
		p.t.Fatalf("the program holds %q, want %q", got, want)
	}
	return pkg
}

func (p *project) refuses(reqs install.Requirements, want string) {
	p.t.Helper()
	packages, diags := p.installer().Locate(reqs)
	fails(p.t, diags, want)
	if len(packages) > 0 {
		p.t.Fatalf("Locate still gave %v", packages)
	}
}

func (p *project) lock() lockfile.File {
	p.t.Helper()
	lock, diags := lockfile.Read(p.options.Dir)
	succeeds(p.t, diags)
	return lock
}

func provider(t *testing.T, source string) address.Provider {
	t.Helper()
	parsed, err := address.ParseProvider(source)
	check(t, err)
	return parsed
}

func constraints(text string) version.Constraints {
	if text == "" {
		return nil
	}
	return version.MustConstraints(version.NewConstraint(text))
}

func require(t *testing.T, source, text string) install.Requirements {
	return install.Requirements{provider(t, source).Canonical(): constraints(text)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o755))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func succeeds(t *testing.T, diags hcl.Diagnostics) {
	t.Helper()
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
}

func fails(t *testing.T, diags hcl.Diagnostics, want string) {
	t.Helper()
	says(t, diags, hcl.DiagError, want)
}

func says(t *testing.T, diags hcl.Diagnostics, severity hcl.DiagnosticSeverity, want string) {
	t.Helper()
	for _, diag := range diags {
		if diag.Severity == severity && strings.Contains(diag.Error(), want) {
			return
		}
	}
	t.Fatalf("got %v, want a diagnostic with %q", []*hcl.Diagnostic(diags), want)
}
