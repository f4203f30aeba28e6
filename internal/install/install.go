// Package install fetches a project's providers and modules, and finds them again.
// It keeps the lock file and the data folder in the forms that the peers read.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install/cliconfig"
	"github.com/loam/loam/internal/install/oci"
	"github.com/loam/loam/internal/install/pkgdir"
	"github.com/loam/loam/internal/install/registry"
	"github.com/loam/loam/internal/install/web"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/sys/environ"
)

// Platform names the system that this build runs on, as provider packages do.
const Platform = runtime.GOOS + "_" + runtime.GOARCH

// Options is all that an [Installer] knows of its surroundings.
type Options struct {
	Dir      string // the working directory; absolute
	DataDir  string // absolute, or relative to Dir; ".terraform" if empty
	Home     string // may be empty
	CacheDir string // the user's cache folder, in which loam keeps "loam"; if empty, nothing is cached
	Env      environ.Env
	// Added holds those of the variables that the process lacks. See [environ.Lend].
	Added map[string]string
	// Report receives progress, one call at a time. It may be nil.
	Report func(Event)
}

// Requirements holds the constraints of all modules on each provider, by its canonical address.
type Requirements = map[address.Provider]version.Constraints

// Installer serves one working directory.
type Installer struct {
	dir      string
	dataDir  string // absolute
	cacheDir string // loam's own; may be empty
	env      environ.Env
	added    map[string]string
	config   *cliconfig.Config
	hasher   pkgdir.Hasher
	registry *registry.Client
	oci      *oci.Client

	reporting sync.Mutex
	listener  func(Event)
}

var errIncompleteConfig = errors.New("loam downloads nothing while it cannot read all of the CLI configuration, which may name a mirror")

// New reads the CLI configuration, and nothing else. It gives only warnings.
func New(options Options) (*Installer, hcl.Diagnostics) {
	config, diags := cliconfig.Load(cliconfig.Place{Dir: options.Dir, Home: options.Home, Env: options.Env})
	in := &Installer{dir: options.Dir, env: options.Env, added: options.Added, config: config, listener: options.Report}
	in.registry = &registry.Client{
		Web: web.New(in.env), Tokens: web.NewTokens(config, in.env), Files: web.Netrc(options.Home, in.env), Overrides: config.Services,
	}
	if config.Incomplete {
		in.registry.Web = web.Refusing(errIncompleteConfig)
	}
	in.oci = &oci.Client{Web: in.registry.Web, Config: config.OCI, Added: in.added}
	in.dataDir = in.abs(cmp.Or(options.DataDir, ".terraform"))
	if options.CacheDir != "" {
		in.cacheDir = filepath.Join(in.abs(options.CacheDir), "loam")
		in.hasher.Memory = filepath.Join(in.cacheDir, "hashes-v1")
	}
	return in, diags
}

func (in *Installer) abs(path string) string { return filepath.Clean(environ.PathFrom(in.dir, path)) }

func (in *Installer) report(event Event) {
	if in.listener != nil {
		in.reporting.Lock()
		defer in.reporting.Unlock()
		in.listener(event)
	}
}

func failure(summary, format string, args ...any) hcl.Diagnostics {
	return diag.Failure(summary, "%s", sentence(format, args...))
}

func warning(summary, format string, args ...any) hcl.Diagnostics {
	return diag.Warning(diag.Nowhere, summary, "%s", sentence(format, args...))
}

func sentence(format string, args ...any) string {
	return strings.TrimRight(fmt.Sprintf(format, args...), ".\n") + "."
}
