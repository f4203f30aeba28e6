// Package estate is a repository's roots: it finds them, works out which reads which, and chooses among them.
// Planning and applying them as one is left to package proposal.
package estate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/run/proposal"
	"github.com/loam/loam/internal/storage/store"
	"github.com/loam/loam/internal/sys/environ"
	"github.com/loam/loam/internal/sys/memo"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/sys/safefile"
	"github.com/loam/loam/internal/sys/sorted"
	"github.com/loam/loam/internal/workdir/folder"
	"github.com/loam/loam/internal/workdir/loamfile"
	"github.com/loam/loam/internal/workdir/modules"
	"github.com/loam/loam/internal/workdir/providers"
	"github.com/loam/loam/internal/workdir/states"
	"github.com/loam/loam/internal/workdir/variables"
)

// Options is what all the roots of a command share.
type Options struct {
	Folder      folder.Folder // the working one
	Locks       *states.Locks
	Variables   []variables.Assignment
	Report      func(install.Event)
	ProviderLog io.Writer
}

// Root is one root, with the pieces of its folder.
type Root struct {
	proposal.Member
	// Outside is set for one that loam.hcl lists beyond the working folder. It is never chosen.
	Outside bool

	listed loamfile.Root
	tree   *config.Tree // as far as it is installed
	// unready says why it cannot be run as it stands, which stops only the commands that choose it.
	unready hcl.Diagnostics
}

// PassedOver is a folder that has a configuration, and is no root.
type PassedOver struct {
	Path, Reason string
}

// Estate is the roots at and below a working folder. The caller must close it.
type Estate struct {
	// Roots has each after those that it reads.
	Roots      []*Root
	PassedOver []PassedOver
	// File is the working folder's loam.hcl, or nil.
	File *loamfile.File

	options  Options
	settings *loamfile.Finder
	parses   config.Parses
	// sharers counts the listed roots of each folder.
	sharers map[string]int
	opened  []*Root
	places  memo.Table // see [Estate.locate]
	shared  memo.Table
}

func open(options Options) (*Estate, hcl.Diagnostics) {
	f := options.Folder
	e := &Estate{options: options, settings: &loamfile.Finder{From: f.Dir, Sources: f.Sources}, sharers: map[string]int{}}
	files, diags := e.settings.Find(f)
	if len(files) > 0 {
		e.File = files[0]
		for _, listed := range e.File.Roots {
			e.sharers[safefile.Physical(listed.Dir)]++
		}
	}
	return e, diags
}

// Find finds the roots, and puts them in order. It needs no init, and reads no state.
func Find(ctx context.Context, options Options) (*Estate, hcl.Diagnostics) {
	e, diags := open(options)
	switch {
	case diags.HasErrors():
		return e, diags
	case e.File != nil && len(e.File.Roots) > 0:
		for _, listed := range e.File.Roots {
			e.Roots = append(e.Roots, e.newRoot(listed))
		}
		e.readTrees(ctx)
	default:
		diags = append(diags, e.discover(ctx)...)
	}
	slices.SortStableFunc(e.Roots, func(a, b *Root) int { return strings.Compare(a.Name(), b.Name()) })
	return e, diag.UntilError(diags, e.checkNames, func() hcl.Diagnostics { return e.link(ctx) })
}

// OfPlan returns the roots of a saved plan, in its order, with what loam.hcl now says of their surroundings.
func OfPlan(ctx context.Context, options Options, bundle plan.Bundle) (*Estate, hcl.Diagnostics) {
	e, diags := open(options)
	byName := map[string]loamfile.Root{}
	if e.File != nil {
		for _, listed := range e.File.Roots {
			byName[e.nameOf(listed)] = listed
		}
	}
	for _, part := range bundle {
		listed := byName[part.Name]
		listed.Dir, listed.Workspace, listed.VarFiles = filepath.Clean(options.Folder.Path(part.Path)), part.Workspace, nil
		root := e.newRoot(listed)
		root.Root.Name, e.Roots = part.Name, append(e.Roots, root)
		e.place(ctx, root)
	}
	return e, diags
}

// Close ends the roots' providers.
func (e *Estate) Close() {
	for _, root := range e.opened {
		root.Providers.Close()
	}
}

// pathOf returns a folder's path from the working one, with forward slashes.
func (e *Estate) pathOf(dir string) string {
	if relative, err := filepath.Rel(e.options.Folder.Dir, dir); err == nil {
		dir = relative
	}
	return filepath.ToSlash(dir)
}

// spelled returns a folder as the shell would spell it after a cd from the working one, so that path.cwd is what it would be there.
func (e *Estate) spelled(dir string) string {
	if spelled := environ.PathFrom(e.options.Folder.Spelled(), e.pathOf(dir)); disk.Same(spelled, dir) {
		return spelled
	}
	return dir
}

func (e *Estate) nameOf(listed loamfile.Root) string {
	if listed.Name == "" && listed.Workspace != "" {
		return e.pathOf(listed.Dir) + "@" + listed.Workspace
	}
	return cmp.Or(listed.Name, e.pathOf(listed.Dir))
}

// newRoot makes the pieces of a root's folder, as a command that was started there would.
func (e *Estate) newRoot(listed loamfile.Root) *Root {
	f := e.options.Folder
	f.Dir, f.Cwd = safefile.Physical(listed.Dir), e.spelled(listed.Dir)
	f.Sources, f.Workspace = &folder.Sources{}, cmp.Or(listed.Workspace, store.DefaultWorkspace)
	f.Env, f.Added, f.Shared = slices.Concat(f.Env, []string{"PWD=" + f.Cwd}), listed.Env, &e.shared
	for _, name := range sorted.Names(listed.Env) {
		f.Env = append(f.Env, name+"="+listed.Env[name])
	}
	f.DataDir = e.dataDirOf(f, listed)
	// The command has warned of the CLI configuration, and refused a wrong TF_REATTACH_PROVIDERS.
	installer, _ := install.New(install.Options{
		Dir: f.Dir, DataDir: f.DataDir, Home: f.Home, CacheDir: f.CacheDir, Env: f.Env, Added: f.Added, Report: e.options.Report,
	})
	set, _ := providers.New(f, installer, e.options.ProviderLog)
	set.AmongMany = true
	root := &Root{listed: listed, Outside: !filepath.IsLocal(e.pathOf(listed.Dir))}
	root.Providers, root.Path = set, e.pathOf(listed.Dir)
	root.Source = states.Source{Locks: e.options.Locks}.Of(modules.New(f, installer, modules.Options{
		Variables: variables.Inputs{Assignments: e.assignmentsOf(listed)}, Name: listed.Name, Settings: e.settings, Parses: &e.parses,
	}))
	root.Root = &diag.Root{Name: e.nameOf(listed), File: func(name string) (string, []byte) {
		if path.Base(name) == loamfile.Name { // which is read for all, and named from the working folder
			return name, e.options.Folder.Sources.Text(name)
		}
		return e.pathOf(f.Path(name)), f.Sources.Text(name)
	}}
	e.opened = append(e.opened, root)
	return root
}

// dataDirOf keeps apart the roots that would share a data folder.
func (e *Estate) dataDirOf(f folder.Folder, listed loamfile.Root) string {
	own := cmp.Or(listed.Name, "@"+f.Workspace)
	switch given := f.Env.Get("TF_DATA_DIR"); {
	case filepath.IsAbs(given):
		return filepath.Join(given, "loam", "roots", fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.Dir))), url.QueryEscape(own))
	case e.sharers[f.Dir] > 1:
		return filepath.Join(cmp.Or(given, ".terraform"), "loam", "roots", url.QueryEscape(own))
	default:
		return given
	}
}

// assignmentsOf returns the root's own variable files, and after them the command's flags.
func (e *Estate) assignmentsOf(listed loamfile.Root) (all []variables.Assignment) {
	for _, name := range listed.VarFiles {
		all = append(all, variables.Assignment{Text: name, IsFile: true})
	}
	for _, given := range e.options.Variables {
		if given.Shared = true; given.IsFile {
			given.Text = e.options.Folder.Path(given.Text)
		}
		all = append(all, given)
	}
	return all
}

func (e *Estate) readTrees(ctx context.Context) {
	_ = parallel.Each(len(e.Roots), func(i int) error {
		e.Roots[i].tree = e.Roots[i].Source.Root.AsFarAsInstalled(ctx)
		return nil
	})
}

func (e *Estate) checkNames() (diags hcl.Diagnostics) {
	for i, root := range e.Roots {
		if i > 0 && root.Name() == e.Roots[i-1].Name() {
			diags = append(diags, diag.Error(root.listed.Range, "Two roots have one name",
				"Another block lists %s too. If they are two roots, give one a name.", root.Name())...)
		}
	}
	return diags
}

// moduleDirs returns the folders of the root's local modules, at any depth.
func (r *Root) moduleDirs() (dirs []string) {
	for module := range r.tree.All() {
		if module.Parent != nil && !module.IsRemote() {
			dirs = append(dirs, filepath.Clean(r.Source.Root.Folder.Path(module.Dir)))
		}
	}
	return dirs
}
