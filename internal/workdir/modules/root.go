// Package modules reads a folder's configuration: the root module, the modules that it calls, and its tests.
// It knows where their files are, on the disk or in a saved plan. What the files mean is left to config.
package modules

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/install/modsource"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/funcs"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/sys/textfile"
	"github.com/loam/loam/internal/workdir/folder"
	"github.com/loam/loam/internal/workdir/loamfile"
	"github.com/loam/loam/internal/workdir/variables"
)

// Options says which configuration a [Root] is.
type Options struct {
	// Dir holds the root module, if that is not the working folder. Providers, installed
	// modules and relative paths stay those of the working folder.
	Dir       string
	Variables variables.Inputs
	Files     Files // nil for the [Disk]
	// These are for one of many roots: the name that its block gives, and what reads loam.hcl and parses for them all.
	Parses   *config.Parses
	Name     string
	Settings *loamfile.Finder
}

// Files gives the texts of a configuration, by their paths from the working folder.
type Files interface {
	Module(dir string) ([]config.File, error)
	File(name string) ([]byte, error)
}

// Disk is the files as they are stored.
type Disk struct{ folder.Folder }

// Module returns the configuration files in a folder.
func (d Disk) Module(dir string) ([]config.File, error) { return config.ReadFolder(d.Dir, dir) }

// File returns the text of one file.
func (d Disk) File(name string) ([]byte, error) { return textfile.Read(d.Path(name)) }

// Root is one configuration. It reads each thing once, when it is first needed, and is safe for concurrent use.
type Root struct {
	Folder    folder.Folder
	Installer *install.Installer
	Options   Options // its Dir is from the working folder, with forward slashes

	reading
	given *variables.Set // in today's dialect
	// prepares is set for a command that evaluates nothing. See [Root.ForPreparing].
	prepares bool

	loader    func() (*config.Loader, error) // with an error, the list of dialects is taken for empty
	alone     func() (*config.Tree, hcl.Diagnostics)
	variables func() *variables.Set

	wholeOnce  sync.Once
	whole      *config.Tree
	wholeDiags hcl.Diagnostics
}

// reading is how the roots that come from one [New] differ.
type reading struct {
	saved *plan.Saved
	adopt config.Adoption
	// tentative says that the root's dialect is a guess, which only the state can confirm.
	tentative bool
}

// New returns a root that has read nothing yet.
func New(f folder.Folder, installer *install.Installer, options Options) *Root {
	if relative, err := filepath.Rel(f.Dir, f.Path(cmp.Or(options.Dir, "."))); err == nil {
		options.Dir = relative
	}
	options.Dir = filepath.ToSlash(options.Dir)
	if options.Files == nil {
		options.Files = Disk{f}
	}
	if options.Settings == nil {
		options.Settings = &loamfile.Finder{From: f.Dir, Sources: f.Sources}
	}
	first := &Root{Folder: f, Installer: installer, Options: options, given: variables.New(f, options.Variables, options.Files.File)}
	return first.derive(reading{})
}

func (r *Root) derive(how reading) *Root {
	next := &Root{Folder: r.Folder, Installer: r.Installer, Options: r.Options, reading: how, given: r.given, prepares: r.prepares}
	next.loader = sync.OnceValues(func() (*config.Loader, error) {
		dialects, err := next.dialects()
		return next.newLoader(dialects), err
	})
	next.alone = sync.OnceValues(next.readRoot)
	next.variables = sync.OnceValue(func() *variables.Set {
		root, _ := next.alone()
		return next.given.In(root.Dialect())
	})
	return next
}

// ForPreparing returns the root for a command that only installs or lists what the configuration needs. As in OpenTofu, a call's
// arguments need not fit its module there, so that a new release can be installed, and read, before the call is adapted to it.
func (r *Root) ForPreparing() *Root {
	next := r.derive(r.reading)
	next.prepares = true
	return next
}

func (r *Root) newLoader(dialects config.Dialects) *config.Loader {
	read, variable := r.Options.Files.Module, func(v *config.Variable) (cty.Value, hcl.Diagnostics) { return r.Variables().Early(v) }
	if r.saved != nil {
		read, variable = r.savedModule, r.savedVariable
	}
	return &config.Loader{
		Read: func(dir string) ([]config.File, error) {
			files, err := read(dir)
			r.Folder.Sources.Add(files...)
			return files, err
		},
		Parses: r.Options.Parses, ExcusesArguments: r.prepares,
		Dialects: dialects, Variable: variable, Functions: funcs.Table(r.Folder.Functions()), Environment: r.Folder.Environment(),
	}
}

// readRoot returns a new tree each time, of a module that is parsed once.
func (r *Root) readRoot() (*config.Tree, hcl.Diagnostics) {
	loader, err := r.loader()
	root, diags := loader.Root(r.Options.Dir)
	return root, append(diags, unreadableDialects(err)...)
}

// IsElsewhere reports whether the root module is in another folder than the working one.
func (r *Root) IsElsewhere() bool { return r.Options.Dir != "." }

// Variables returns what is given for the root module's variables.
func (r *Root) Variables() *variables.Set { return r.variables() }

// Alone returns the root module without those that it calls, so nothing need be installed. There is a tree even with errors.
func (r *Root) Alone() (*config.Tree, hcl.Diagnostics) {
	root, diags := r.alone()
	return root, diag.Sorted(diags)
}

// MayDeclareEncryption spares a command that needs nothing else of the root module from parsing it.
func (r *Root) MayDeclareEncryption() bool {
	loader, _ := r.loader()
	files, _ := loader.Files(r.Options.Dir) // a command that needs them says why they cannot be read
	return config.MayDeclareEncryption(files)
}

// Whole returns the configuration with all its calls, as they are installed. There is a tree even with errors.
func (r *Root) Whole(ctx context.Context) (*config.Tree, hcl.Diagnostics) {
	r.wholeOnce.Do(func() {
		if r.saved != nil {
			r.whole, r.wholeDiags = r.readSaved()
		} else {
			r.whole, r.wholeDiags = r.readWhole(resolver(ctx, r.Installer.InstalledModules()))
		}
	})
	return r.whole, slices.Clone(r.wholeDiags)
}

// AsFarAsInstalled returns the configuration with its local modules, and those others that are installed. It passes over any mistake.
func (r *Root) AsFarAsInstalled(ctx context.Context) *config.Tree {
	installed := resolver(ctx, r.Installer.InstalledModules())
	tree, _ := r.readRoot()
	_ = tree.ReadCalls(func(call config.Request) (string, hcl.Diagnostics) {
		if source, err := modsource.Parse(call.Source); err == nil && source.Kind == modsource.Local {
			return path.Join(call.ParentDir, filepath.ToSlash(call.Source)), nil
		}
		return installed(call)
	})
	return tree
}

func (r *Root) readWhole(resolve config.Resolver) (*config.Tree, hcl.Diagnostics) {
	tree, diags := r.readRoot()
	if !diags.HasErrors() {
		diags = append(diags, tree.ReadCalls(resolve)...)
	}
	diags = diag.Sorted(diags)
	if diags.HasErrors() || r.IsElsewhere() {
		return tree, diags
	}
	return tree, append(diags, tree.CheckList(func(dir string) bool { return r.isUncalledModule(tree, dir) })...)
}

func resolver(ctx context.Context, modules install.ModuleResolver) config.Resolver {
	return func(request config.Request) (string, hcl.Diagnostics) {
		return modules.Resolve(ctx, install.ModuleRequest(request))
	}
}
