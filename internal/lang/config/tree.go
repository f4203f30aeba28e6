package config

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/sys/sorted"
)

// Tree is a module at its place in the configuration, with all that it calls.
type Tree struct {
	*Module
	Path     address.Module
	Parent   *Tree
	Call     *Call // in the parent; nil for the root
	Source   string
	Version  version.Constraints
	Children map[string]*Tree

	folder *folder
	// due is set if the module is not listed as Terraform 0.11, and init would list it.
	due   bool
	early earlyValues
}

// All yields t and every module below it, parents first and siblings by name.
func (t *Tree) All() iter.Seq[*Tree] {
	return func(yield func(*Tree) bool) { t.walk(yield) }
}

func (t *Tree) walk(yield func(*Tree) bool) bool {
	if !yield(t) {
		return false
	}
	for _, name := range sorted.Names(t.Children) {
		if !t.Children[name].walk(yield) {
			return false
		}
	}
	return true
}

// Find returns the module at a path relative to t, or nil.
func (t *Tree) Find(path address.Module) *Tree {
	for _, name := range path.Names() {
		if t = t.Children[name]; t == nil {
			break
		}
	}
	return t
}

// Resource returns the block at an address relative to t, or nil.
func (t *Tree) Resource(addr address.ConfigResource) *Resource {
	if module := t.Find(addr.Module); module != nil {
		return module.Resources[addr.Resource]
	}
	return nil
}

// Key returns the names of the calls that lead to t, joined by dots, as modules.json has them.
func (t *Tree) Key() string { return strings.Join(t.Path.Names(), ".") }

// Request asks where the files of a module call are.
type Request struct {
	Key       string // see [Tree.Key]
	Source    string
	Version   version.Constraints
	ParentDir string
	Range     hcl.Range
}

// Resolver returns the folder of a module call.
type Resolver func(Request) (dir string, diags hcl.Diagnostics)

// once keeps a second reading of the calls from installing them again.
func (resolve Resolver) once() Resolver {
	var answers sync.Map
	return func(r Request) (string, hcl.Diagnostics) {
		answer, _ := answers.LoadOrStore([3]string{r.Key, r.Source, r.Version.String()},
			sync.OnceValues(func() (string, hcl.Diagnostics) { return resolve(r) }))
		return answer.(func() (string, hcl.Diagnostics))()
	}
}

// Loader reads a configuration, and each folder only once. Its functions are called from many goroutines at once.
type Loader struct {
	// Read returns a folder's configuration files.
	Read     func(dir string) ([]File, error)
	Dialects Dialects
	Parses   *Parses // may be nil
	// ExcusesArguments makes it a warning that a call sets a variable which its module lacks, or leaves out a required one.
	ExcusesArguments bool

	// The rest serves values that are needed before anything is planned, such as a module's source.
	Variable  func(*Variable) (cty.Value, hcl.Diagnostics) // of the root module
	Functions map[string]function.Function
	Environment

	folders sync.Map // a folder's name to its *folder
}

// Environment is what expressions can ask about the run.
type Environment struct {
	Workspace string
	Cwd       string // where the command was started
}

// Root reads the module in dir, and none that it calls. It returns a tree even with errors.
func (l *Loader) Root(dir string) (*Tree, hcl.Diagnostics) {
	root := &Tree{early: earlyValues{loader: l}}
	return root, root.read(l.folder(dir), l.Dialects, diag.Nowhere)
}

// ReadCalls reads all that a tree from [Loader.Root] calls, and checks the modules against one another.
func (t *Tree) ReadCalls(resolve Resolver) hcl.Diagnostics {
	dialects := t.early.loader.Dialects
	if dialects.Adopt != AdoptNone {
		resolve = resolve.once()
	}
	diags := (&descent{resolve: resolve, dialects: dialects}).from(t)
	// A module that one call adopts is in that dialect for every call, as it will be once it is listed.
	for dialects.Adopt != AdoptNone && t.readsDueModuleAsModern() {
		dialects = dialects.adopting(t.DueForList())
		diags = (&descent{resolve: resolve, dialects: dialects}).from(t)
	}
	if !diags.HasErrors() {
		for module := range t.All() {
			diags = append(diags, module.checkPlace()...)
		}
	}
	return diag.Sorted(diags)
}

// descent is one reading of all the calls below a root.
type descent struct {
	resolve  Resolver
	dialects Dialects
	quota
}

func (d *descent) from(root *Tree) hcl.Diagnostics {
	diags := d.children(root)
	if excess := d.excess.Load(); excess != nil {
		return hcl.Diagnostics{excess}
	}
	return diags
}

func (d *descent) children(parent *Tree) hcl.Diagnostics {
	names := sorted.Names(parent.Calls)
	if len(names) > 0 && !d.admit(parent, parent.Calls[names[0]]) {
		return nil
	}
	children, diags := make([]*Tree, len(names)), make([]hcl.Diagnostics, len(names))
	var group parallel.Group
	for i, name := range names {
		// Resolving may wait for a download, so each call gets a goroutine.
		group.Go(func() { children[i], diags[i] = d.child(parent, parent.Calls[name]) })
	}
	group.Wait()
	parent.Children = make(map[string]*Tree, len(names))
	for i, child := range children {
		if child != nil {
			parent.Children[names[i]] = child
		}
	}
	return slices.Concat(diags...)
}

func (d *descent) child(parent *Tree, call *Call) (*Tree, hcl.Diagnostics) {
	l := parent.early.loader
	child := &Tree{Path: parent.Path.Child(call.Name), Parent: parent, Call: call, early: earlyValues{loader: l}}
	if d.excess.Load() != nil {
		return nil, nil
	}
	diags := child.evaluateSource()
	if diags.HasErrors() {
		return nil, diags
	}
	dir, diags := d.resolve(Request{child.Key(), child.Source, child.Version, parent.Dir, call.Range})
	if diags.HasErrors() {
		return nil, diags
	}
	for ancestor := parent; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.Dir == dir && len(call.Source.Variables()) == 0 {
			return nil, diag.Error(call.Range, "Module calls itself",
				"The folder %q is already among this call's callers, so the calls would never end.", dir)
		}
	}
	parseDiags := child.read(l.folder(dir), d.dialects, call.Range)
	if parseDiags.HasErrors() {
		return child, append(diags, parseDiags...)
	}
	return child, slices.Concat(diags, parseDiags, d.children(child))
}

func (t *Tree) evaluateSource() (diags hcl.Diagnostics) {
	if t.Source, diags = t.Parent.earlyString(t.Call.Source, "source"); diags.HasErrors() || t.Call.Version == nil {
		return diags
	}
	text, diags := t.Parent.earlyString(t.Call.Version, "version")
	if !diags.HasErrors() {
		t.Version, diags = parseConstraints(text, t.Call.Version.Range())
	}
	return diags
}

// CheckAsRoot finds what keeps a module from being planned by itself. A test may still run it.
func (t *Tree) CheckAsRoot() hcl.Diagnostics {
	var found diag.Collector
	for _, output := range t.Outputs {
		if output.Ephemeral {
			found.Fail(output.Range, "Ephemeral output in the root module",
				"The root module's outputs are stored in the state, so they cannot be ephemeral.")
		}
	}
	return found.Diags
}

// checkPlace finds what is wrong with a module only because of where it is called.
func (t *Tree) checkPlace() hcl.Diagnostics {
	var found diag.Collector
	if t.Parent == nil {
		return found.Diags
	}
	for _, block := range t.Encryption {
		found.Warn(block.DefRange, "Encryption configuration ignored", "Only the root module says how the state is encrypted.")
	}
	if t.Backend != nil {
		found.Warn(t.Backend.DefRange, "Backend configuration ignored", "Only the root module says where the state is stored.")
	}
	return slices.Concat(found.Diags, t.checkArguments(), t.checkPassedProviders())
}

func (t *Tree) checkArguments() hcl.Diagnostics {
	var found, notEarly diag.Collector
	for name, argument := range t.Call.Args {
		if t.Variables[name] == nil {
			found.Fail(argument.NameRange, "Unsupported argument",
				"The module has no variable named %q.%s", name, diag.Suggest(name, maps.Keys(t.Variables)))
		}
	}
	if t.Call.overridden {
		found.Diags = diag.AsWarnings(found.Diags)
	}
	for name, variable := range t.Variables {
		if argument := t.Call.Args[name]; argument != nil && variable.Const != nil && *variable.Const {
			notEarly.Add(t.Parent.checkEarly(argument.Expr, map[hcl.Range]bool{}))
		}
		if variable.Required() && t.Call.Args[name] == nil {
			found.Fail(t.Call.Range, "Missing required argument",
				"The module's variable %q has no default, so this call must set it.", name)
		}
	}
	if t.early.loader.ExcusesArguments {
		found.Diags = diag.AsWarnings(found.Diags)
	}
	return append(found.Diags, notEarly.Diags...)
}

// IsRemote reports whether any call on the way to t has a source that is not a relative path.
func (t *Tree) IsRemote() bool {
	return t.Parent != nil && (!strings.HasPrefix(t.Source, ".") || t.Parent.IsRemote())
}

// read gives t its module, in the dialect that its place calls for.
func (t *Tree) read(from *folder, dialects Dialects, at hcl.Range) (diags hcl.Diagnostics) {
	var dialect Dialect
	t.folder = from
	dialect, t.due = dialects.of(t)
	t.Module, diags = from.parse[dialect]()
	if _, err := from.files(); err != nil {
		return diag.Error(at, "Unreadable module folder", "%s", err)
	}
	return slices.Clip(diags)
}
