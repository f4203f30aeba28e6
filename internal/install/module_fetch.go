package install

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/fetch"
	"github.com/loam/loam/internal/install/modsource"
	"github.com/loam/loam/internal/install/registry"
	"github.com/loam/loam/internal/sys/memo"
)

// maxFetches bounds the packages in flight, since a git host limits one user's connections.
const maxFetches = 8

// moduleFetches makes each request of one run once, however many calls share it.
type moduleFetches struct {
	in        *Installer
	slots     chan struct{}
	versions  memo.Map[tfaddr.ModulePackage, []*version.Version]
	locations memo.Map[string, modsource.Source]
	packages  memo.Map[string, fetch.Package]

	claim    sync.Once // of scratch
	claimErr error
	unlock   func() // set once scratch is in use
}

// modulePackage is a fetched package, and where in it one call's module lies.
type modulePackage struct {
	fetch.Package
	version, subdir string
}

func newModuleFetches(in *Installer) *moduleFetches {
	return &moduleFetches{in: in, slots: make(chan struct{}, maxFetches)}
}

// scratch lies in the data folder, so that a finished copy moves into place in one step.
func (f *moduleFetches) scratch() string { return filepath.Join(f.in.dataDir, "loam", "fetching") }

// newScratch returns an empty folder.
func (f *moduleFetches) newScratch(ctx context.Context) (string, error) {
	f.claim.Do(func() { f.claimErr = f.claimScratch(ctx) })
	if f.claimErr != nil {
		return "", f.claimErr
	}
	return os.MkdirTemp(f.scratch(), "")
}

// claimScratch waits for other runs, and clears what a killed one left.
func (f *moduleFetches) claimScratch(ctx context.Context) (err error) {
	if f.unlock, err = disk.Lock(ctx, f.scratch()+".lock"); err != nil {
		return err
	}
	disk.Discard(f.scratch())
	return os.MkdirAll(f.scratch(), 0o777)
}

func (f *moduleFetches) close() {
	if f.unlock != nil {
		disk.Discard(f.scratch())
		f.unlock()
		f.unlock = nil
	}
}

// get fetches the revision, if one is given, in place of the one that the source names.
func (f *moduleFetches) get(
	ctx context.Context, source modsource.Source, allowed version.Constraints, revision string,
) (pkg modulePackage, err error) {
	name, remote := source, source
	name.Subdir = ""
	if source.Kind == modsource.Registry {
		if source.Module.Host == address.DefaultRegistry && f.in.config.PrefersTerraformsHost(registry.Modules) {
			source.Module.Host = address.TerraformRegistry
		}
		v, err := f.choose(ctx, source.Module, allowed)
		if err != nil {
			return pkg, err
		}
		if remote, err = f.locate(ctx, source.Module, v); err != nil {
			return pkg, err
		}
		pkg.version, remote.Subdir = v.String(), path.Join(remote.Subdir, source.Subdir)
	}
	pkg.Package, err = f.packages.Do(remote.Package()+" "+revision, func() (fetch.Package, error) {
		return f.fetch(ctx, remote, name.Redacted(), revision)
	})
	if err != nil {
		return pkg, err
	}
	pkg.subdir, err = pkg.Find(remote.Subdir)
	return pkg, err
}

func (f *moduleFetches) choose(ctx context.Context, module tfaddr.ModulePackage, allowed version.Constraints) (*version.Version, error) {
	versions, err := f.versions.Do(module, func() ([]*version.Version, error) { return f.in.registry.ModuleVersions(ctx, module) })
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("%s has no releases", module)
	}
	fitting := slices.DeleteFunc(slices.Clone(versions), func(v *version.Version) bool { return !moduleVersionFits(allowed, v) })
	if len(fitting) == 0 {
		return nil, fmt.Errorf("no release meets the constraints %q; the newest is %s", allowed,
			slices.MaxFunc(versions, (*version.Version).Compare))
	}
	return slices.MaxFunc(fitting, (*version.Version).Compare), nil
}

func (f *moduleFetches) locate(ctx context.Context, module tfaddr.ModulePackage, v *version.Version) (modsource.Source, error) {
	return f.locations.Do(module.String()+" "+v.Original(), func() (modsource.Source, error) {
		location, err := f.in.registry.ModuleLocation(ctx, module, v)
		if err != nil {
			return modsource.Source{}, err
		}
		return fetch.Referred(location)
	})
}

func (f *moduleFetches) fetch(ctx context.Context, source modsource.Source, name, revision string) (fetch.Package, error) {
	if f.in.config.Incomplete && !strings.HasPrefix(source.URL, "file:") {
		return fetch.Package{}, errIncompleteConfig
	}
	f.slots <- struct{}{}
	defer func() { <-f.slots }()
	scratch, err := f.newScratch(ctx)
	if err != nil {
		return fetch.Package{}, err
	}
	progress, finish := f.in.trackDownload(name)
	defer finish()
	job := fetch.Job{Web: f.in.registry.Web, Auth: f.in.registry.Files, OCI: f.in.oci, Env: f.in.env, Scratch: scratch, Progress: progress}
	job.Added, job.Revision = f.in.added, revision
	return job.Run(ctx, source)
}

// stage returns a private copy of a folder. Each call gets its own, since modules write under path.module.
func (f *moduleFetches) stage(ctx context.Context, dir string) (string, error) {
	scratch, err := f.newScratch(ctx)
	if err != nil {
		return "", err
	}
	staged := filepath.Join(scratch, "copy")
	return staged, disk.Copy(dir, staged)
}

// place makes root hold the package.
func (f *moduleFetches) place(ctx context.Context, pkg modulePackage, root string) error {
	if pkg.InPlace {
		return disk.Link(pkg.Dir, root)
	}
	staged, err := f.stage(ctx, pkg.Dir)
	if err != nil {
		return err
	}
	return disk.Replace(staged, root)
}
