package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install/cliconfig"
	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/lockfile"
	"github.com/loam/loam/internal/install/origin"
)

// route is an origin, and the spelling by which to ask it for a provider.
type route struct {
	origin.Origin
	provider address.Provider
}

// routes lists where the methods let a provider come from. Mirrors are asked under
// both public hosts, the default one first; Terraform's own registry is never asked.
func (in *Installer) routes(methods []cliconfig.Method, provider address.Provider) []route {
	var routes []route
	for _, spelling := range spellings(provider) {
		for _, method := range methods {
			if method.Kind == cliconfig.FilesystemMirror && method.Serves(provider) {
				routes = append(routes, route{in.origin(method), spelling})
			}
		}
	}
	return routes
}

func (in *Installer) origin(method cliconfig.Method) origin.Origin {
	return origin.Folder(method.Location)
}

// methods returns how a provider is to be installed: by -plugin-dir, the CLI configuration, or the defaults.
func (in *Installer) methods(ctx context.Context, n need, pluginDirs []string) []cliconfig.Method {
	if len(pluginDirs) > 0 {
		return in.folders(pluginDirs)
	}
	if in.config.Explicit {
		return in.config.Methods
	}
	methods := in.folders(slices.DeleteFunc(slices.Clone(in.config.ImpliedMirrors), func(dir string) bool { return !disk.IsDir(dir) }))
	for _, r := range in.routes(methods, n.provider) {
		// A provider in an implied mirror is not sought online. But what was left there for
		// Terraform must not block a project that wants another version, since OpenTofu ignores it.
		if versions, _, err := r.Versions(ctx, r.provider); err == nil && (r.provider == n.provider || n.allowed.Newest(versions) != nil) {
			return methods
		}
	}
	return append(methods, cliconfig.Method{Kind: cliconfig.Direct})
}

func (in *Installer) folders(dirs []string) []cliconfig.Method {
	methods := make([]cliconfig.Method, len(dirs))
	for i, dir := range dirs {
		methods[i] = cliconfig.Method{Kind: cliconfig.FilesystemMirror, Location: in.abs(dir)}
	}
	return methods
}

// rememberPluginDirs stores -plugin-dir for later runs, as the peers do, and returns the folders in force.
func (in *Installer) rememberPluginDirs(given []string) ([]string, error) {
	path := filepath.Join(in.dataDir, "plugin_path")
	if slices.Equal(given, []string{""}) {
		return nil, os.RemoveAll(path)
	}
	if len(given) > 0 {
		text, err := json.MarshalIndent(given, "", "  ")
		if err != nil {
			return nil, err
		}
		return given, disk.WriteFile(path, text)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &given); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return given, nil
}

// chooseVersion returns the locked version, or with none or on upgrade, the newest that is allowed.
func (in *Installer) chooseVersion(ctx context.Context, n need, lock lockfile.File, routes []route, upgrade bool) (*version.Version, hcl.Diagnostics) {
	if n.provider.Host == address.Builtin.Host && n.provider.Namespace == address.Builtin.Namespace {
		return nil, failure("No such provider", "loam has no built-in provider named %q", n.provider.Type)
	}
	if locked := lockedVersion(lock, n.provider); locked != nil && !upgrade {
		if !n.allowed.Allows(locked) {
			return nil, staleLock(n, lock)
		}
		return locked, nil
	}
	in.report(ProviderSearch{n.provider, n.allowed.String()})
	var known []*version.Version
	var diags hcl.Diagnostics
	for _, r := range routes {
		if r.provider != n.provider && n.allowed.Newest(known) != nil {
			break // Terraform's spelling is for when the default one has nothing that fits.
		}
		versions, warnings, err := r.Versions(ctx, r.provider)
		if err != nil && !errors.Is(err, origin.ErrNotFound) {
			return nil, failure("Cannot list a provider's versions", "Asking %s for %s: %s", r, n.provider.Short(), explain(err))
		}
		for _, text := range warnings {
			diags = diags.Extend(warning("The registry has a warning", "About %s: %s", n.provider.Short(), text))
		}
		known = append(known, versions...)
	}
	if len(known) == 0 {
		return nil, diags.Extend(failure("No such provider",
			"%s was not found %s. If it has another source address, give that in required_providers, in every module that uses it", n.provider, searched(routes)))
	}
	chosen := n.allowed.Newest(known)
	if chosen == nil {
		return nil, diags.Extend(failure("No version fits", "No release of %s meets the constraints %q. The newest is v%s",
			n.provider.Short(), n.allowed, slices.MaxFunc(known, (*version.Version).Compare)))
	}
	return chosen, diags
}

func searched(routes []route) string {
	var places []string
	for _, r := range routes {
		if !slices.Contains(places, r.String()) {
			places = append(places, r.String())
		}
	}
	if len(places) == 0 {
		return "since no installation method in the CLI configuration includes it"
	}
	return "in " + strings.Join(places, " or ")
}

func explain(err error) string { return err.Error() }
