// Package initialize is the use case of init: it prepares a folder's backend, moving its states if it must, and has its modules
// and providers installed. Locking and mirroring providers are here too.
package initialize

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/run/moduletest"
	"github.com/loam/loam/internal/workdir/modules"
	"github.com/loam/loam/internal/workdir/providers"
	"github.com/loam/loam/internal/workdir/states"
)

// Options says what init does.
type Options struct {
	FromModule  string // a source to copy into the empty folder first
	TestDir     string
	SkipModules bool
	LockModules bool // start a loam.lock.hcl
	SkipBackend bool
	// Legacy is the flag of that name, and Listed is told of each module whose dialect init records.
	Legacy bool
	Listed func(notice string)
	BackendOptions
	install.ProviderOptions
	// Step is told what init does next: "the backend", "modules" or "provider plugins".
	Step func(string)
}

// Init prepares the folder, and reports whether there is any configuration.
func Init(ctx context.Context, source states.Source, set *providers.Set, options Options) (configured bool, diags hcl.Diagnostics) {
	if options.FromModule != "" {
		if diags = source.Root.Installer.FromModule(ctx, options.FromModule); diags.HasErrors() {
			return false, diags
		}
	}
	root := firstReading(ctx, source.Of(source.Root.ForPreparing()), options.Legacy)
	source = source.Of(root)
	tree, mistakes := root.Alone()
	defer func() {
		notices, more := root.RecordDialects(tree)
		for _, notice := range notices {
			options.Listed(notice)
		}
		diags = append(root.Advise(diags), more...)
	}()
	if mistakes.HasErrors() || len(tree.Files) == 0 && !root.HasTests(options.TestDir) {
		return false, mistakes
	}
	var stored *state.State
	return true, diag.UntilError(nil,
		func() (more hcl.Diagnostics) {
			if !options.SkipBackend {
				options.Step("the backend")
				source.Workspace, more = initBackend(ctx, source, tree, options.BackendOptions)
			}
			return more
		},
		func() (more hcl.Diagnostics) {
			if !options.SkipBackend || tree.Backend == nil {
				stored, more = source.Read(ctx) // it may need providers that the configuration no longer does
			}
			if options.SkipBackend && more.HasErrors() {
				return nil // a job that only validates has no key to the state, and no use for it
			}
			return more
		},
		func() (more hcl.Diagnostics) {
			root = root.WithState(stored)
			tree, more = root.Alone()
			return diag.Errors(more)
		},
		func() (more hcl.Diagnostics) {
			if options.SkipModules {
				tree, more = root.Whole(ctx)
				return more
			}
			if len(tree.Calls) > 0 {
				options.Step("modules")
			}
			asked := install.ModuleOptions{Upgrade: options.Upgrade, Lock: options.LockModules, ReadonlyLock: options.ReadonlyLock}
			tree, more = root.Install(ctx, asked, options.TestDir)
			return more
		},
		func() hcl.Diagnostics { return tree.CheckPins() },
		func() hcl.Diagnostics {
			options.Step("provider plugins")
			stored.Complete(tree)
			suite, more := moduletest.Load(ctx, root, options.TestDir, nil)
			if more.HasErrors() {
				return diag.Errors(more)
			}
			return tree.PlaceInstallErrors(root.Installer.Providers(ctx, set.Packaged(suite.Needs(stored)), options.ProviderOptions))
		})
}

// firstReading returns the root as init first reads it.
// One that has mistakes in both dialects gets the errors of 0.11 if its state is of 0.11.
func firstReading(ctx context.Context, source states.Source, legacy bool) *modules.Root {
	root := source.Root.ForInit(legacy)
	if _, mistakes := root.Alone(); legacy || !mistakes.HasErrors() {
		return root
	}
	asOld := source.Root.ForInit(true)
	if tree, _ := asOld.Alone(); tree.Dialect() == config.Modern {
		return root
	}
	stored, _ := source.Of(asOld).Read(ctx) // the root's mistakes come before any of its backend's
	if stored.IsOld() {
		return asOld
	}
	return root
}

// LockProviders adds to the lock file the hashes of the providers for more platforms.
func LockProviders(ctx context.Context, root *modules.Root, testDir string, options install.LockOptions) hcl.Diagnostics {
	suite, diags := moduletest.Load(ctx, root, testDir, nil)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, root.Installer.Lock(ctx, withoutBuiltin(suite.Needs(nil)), options)...)
}

// MirrorProviders copies the configuration's providers into a folder.
func MirrorProviders(ctx context.Context, root *modules.Root, dir string, platforms []string) hcl.Diagnostics {
	tree, diags := root.Whole(ctx)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, root.Installer.Mirror(ctx, withoutBuiltin(tree.AllProviderNeeds()), root.Folder.Path(dir), platforms)...)
}

func withoutBuiltin(needs install.Requirements) install.Requirements {
	delete(needs, address.Builtin)
	return needs
}
