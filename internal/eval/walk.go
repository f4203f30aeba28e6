package eval

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/config"
	"github.com/loam/loam/internal/diag"
	"github.com/loam/loam/internal/event"
	"github.com/loam/loam/internal/funcs"
	"github.com/loam/loam/internal/marks"
	"github.com/loam/loam/internal/schedule"
)

// Phase is what a walk is for.
type Phase uint8

// The phases.
const (
	// Validating gives every variable and resource an unknown value, and every block one instance.
	Validating Phase = iota
	Planning
	Applying
)

// Options is what every walk of one run shares.
type Options struct {
	// Variables holds the values given for the root's variables, not yet converted.
	Variables map[string]cty.Value
	// VariablePlaces says where a variable file gives one.
	VariablePlaces map[string]hcl.Range
	Environment    config.Environment
	Functions      funcs.Options
	Parallelism    int
	Events         event.Sink
	Harness        Harness // set only by a test
}

// Visitor decides what happens to managed resources and data sources. It is called from many goroutines at once.
type Visitor interface {
	// Resource is given a resource's instances in one module instance, and must not block. It gives
	// each to [Instance.Do] or [Instance.Publish], or leaves its value unknown. False stops its users.
	Resource(*Instances) bool
	// Output is given a root output's value, unmarked.
	Output(*config.Output, cty.Value)
}

// Walk is one pass over a graph. A task is one node in one module instance.
type Walk struct {
	Options
	Phase Phase
	// Lenient makes a count or for_each that cannot be evaluated give an unknown value, and a failed condition a warning.
	Lenient bool

	graph     *Graph
	selection *Selection
	visitor   Visitor
	queue     *schedule.Queue
	root      *scope
	contexts  []*hcl.EvalContext // by module
	finished  []*schedule.Task   // by node; nil where nobody asked
	holds     map[*Node][]*schedule.Task
	exercised []atomic.Bool // by node: its expressions have been evaluated
	instances atomic.Int64
	ctx       context.Context
	stop      context.CancelFunc

	mu          sync.Mutex
	diags       hcl.Diagnostics
	checks      map[*Node]map[string]*checkedObject
	pending     map[pendingKey]bool
	connections map[*Provider]map[address.Key]*Connection
	leases      map[*Node][]*lease
	imports     map[address.Instance]*Import
}

// NewWalk prepares a walk of the selected nodes. Tasks may be added to its queue before [Walk.Run].
func NewWalk(graph *Graph, selection *Selection, phase Phase, options Options) *Walk {
	w := &Walk{
		Options: options, Phase: phase, graph: graph, selection: selection, queue: schedule.NewQueue(options.Parallelism),
		finished: make([]*schedule.Task, len(graph.Nodes)), exercised: make([]atomic.Bool, len(graph.Nodes)), holds: map[*Node][]*schedule.Task{},
		checks: map[*Node]map[string]*checkedObject{}, pending: map[pendingKey]bool{}, leases: map[*Node][]*lease{},
		connections: map[*Provider]map[address.Key]*Connection{}, imports: map[address.Instance]*Import{},
	}
	w.queue.OnPanic = func(cause any, stack []byte) {
		w.Report(diag.Bug(cause, stack))
		w.stop()
	}
	w.buildContexts()
	return w
}

func (w *Walk) buildContexts() {
	options := w.Functions
	options.Impure, options.Provided = options.Impure || w.Phase == Applying, w.anyProviderFunction
	base := &hcl.EvalContext{Functions: funcs.Table(options)}
	applying := cty.BoolVal(w.Phase == Applying).Mark(marks.Ephemeral)
	for _, m := range w.graph.modules {
		ctx := base.NewChild()
		ctx.Variables, ctx.Functions = m.config.Constants(w.Environment), w.graph.functionsOf(m)
		engine := ctx.Variables["terraform"].AsValueMap()
		engine["applying"] = applying
		ctx.Variables["terraform"] = cty.ObjectVal(engine)
		ctx.Variables["tofu"] = ctx.Variables["terraform"]
		w.contexts = append(w.contexts, ctx)
	}
}

// Queue returns the queue that runs the walk's tasks, so that others can be ordered among them.
func (w *Walk) Queue() *schedule.Queue { return w.queue }

// Context returns the context of the run in progress, which ends on an interrupt.
func (w *Walk) Context() context.Context { return w.ctx }

// Stop starts no more tasks, and lets those that are running finish undisturbed.
func (w *Walk) Stop() { w.stop() }

// Report keeps the diagnostics for the end of the walk, and reports whether they hold no error.
func (w *Walk) Report(diags hcl.Diagnostics) bool {
	if len(diags) == 0 {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.diags = append(w.diags, diags...)
	return !diags.HasErrors()
}

// Finished returns a task that finishes when the node has done so in every module
// instance, or nil if the node is not selected. It must be called before [Walk.Run].
func (w *Walk) Finished(n *Node) *schedule.Task {
	if w.finished[n.ID] == nil && w.selection.Includes(n) {
		w.finished[n.ID] = schedule.Join()
		// Until every instance of the module exists, more tasks may be added.
		if call := n.module.call; call != nil {
			w.queue.After(w.finished[n.ID], w.Finished(call.expand))
		}
	}
	return w.finished[n.ID]
}

// Run walks the graph until nothing more can run. When ctx ends, it starts
// nothing new and asks the providers to stop. It closes all that it opened.
func (w *Walk) Run(ctx context.Context, visitor Visitor) hcl.Diagnostics {
	starting, stop := context.WithCancel(ctx)
	defer stop()
	w.ctx, w.stop, w.visitor = ctx, stop, visitor
	if w.Phase != Validating {
		w.scheduleClosing()
	}
	w.root = w.newScope(w.graph.root, nil, turn{})
	for _, join := range w.finished {
		if join != nil {
			w.queue.Start(join)
		}
	}
	spare := context.AfterFunc(ctx, w.graph.pool.Stop)
	w.queue.Run(starting)
	spare()
	for _, n := range slices.Backward(w.graph.Nodes) {
		w.close(n)
	}
	if ctx.Err() != nil {
		w.Report(diag.Error(diag.Nowhere, "Interrupted", "The run was stopped before it had finished."))
	}
	if w.isHarnessed() {
		w.Harness.Walked(w)
	}
	return diag.Sorted(w.diags)
}

// Hold keeps a provider, and all that it needs, open until the task has finished. It must be called before [Walk.Run].
func (w *Walk) Hold(p *Provider, task *schedule.Task) {
	w.holds[p.Node] = append(w.holds[p.Node], task)
}

// scheduleClosing closes each provider and ephemeral resource once all that uses it, directly or not, has finished.
func (w *Walk) scheduleClosing() {
	released := make([]*schedule.Task, len(w.graph.Nodes))
	for _, n := range w.graph.Nodes {
		switch {
		case !w.selection.Includes(n):
			continue
		case needsClosing(n):
			released[n.ID] = schedule.Call(n.Height, func() bool { w.close(n); return true })
		case slices.ContainsFunc(n.Uses, func(used *Node) bool { return released[used.ID] != nil }):
			released[n.ID] = schedule.Join()
		default:
			continue
		}
		w.queue.After(released[n.ID], append(w.holds[n], w.Finished(n))...)
		for _, used := range n.Uses {
			if released[used.ID] != nil {
				w.queue.After(released[used.ID], released[n.ID])
			}
		}
	}
	for _, task := range released {
		if task != nil {
			w.queue.Start(task)
		}
	}
}

func needsClosing(n *Node) bool {
	switch decl := n.decl.(type) {
	case *Provider:
		return decl.Addr.Provider != address.Builtin
	case *Resource:
		return decl.Addr.Mode == address.Ephemeral
	default:
		return false
	}
}

func (w *Walk) close(n *Node) {
	p, _ := n.decl.(*Provider)
	w.mu.Lock()
	leases, connections := w.leases[n], slices.Collect(maps.Values(w.connections[p]))
	delete(w.leases, n)
	delete(w.connections, p)
	w.mu.Unlock()
	for _, l := range leases {
		l.close()
	}
	for _, c := range connections {
		c.close()
	}
}

// scope is one module instance.
type scope struct {
	walk   *Walk
	module *module
	addr   address.ModuleInstance
	parent *scope
	turn   turn
	slots  []slot // by the node's slot
}

// slot is one task and what it publishes. Only the task writes it, and only its users read it.
type slot struct {
	task      *schedule.Task
	value     cty.Value
	instances *Instances
	expansion *expansion
}

// newScope makes a module instance, and schedules its tasks.
func (w *Walk) newScope(m *module, parent *scope, t turn) *scope {
	s := &scope{walk: w, module: m, parent: parent, turn: t, slots: make([]slot, len(m.nodes))}
	if parent != nil {
		s.addr = parent.addr.Child(m.call.config.Name, t.key)
	}
	if s.takeOverride() {
		return s
	}
	runners := make([]*schedule.Task, len(m.nodes))
	for _, n := range m.nodes {
		if w.selection.Includes(n) {
			runners[n.slot], s.slots[n.slot].task = s.newTask(n)
			if join := w.finished[n.ID]; join != nil {
				w.queue.After(join, s.slots[n.slot].task)
			}
		}
	}
	for _, n := range m.nodes {
		if runner := runners[n.slot]; runner != nil {
			w.queue.Start(runner, s.tasksOf(n.Uses, nil)...)
		}
	}
	return s
}

// newTask returns the task that evaluates a node, and the one that its users wait for.
// They differ for a resource, whose instances are tasks of their own.
func (s *scope) newTask(n *Node) (runner, published *schedule.Task) {
	switch n.decl.(type) {
	case *gather, *done:
		s.walk.exercised[n.ID].Store(true)
		runner = schedule.Join()
		return runner, runner
	}
	runner = schedule.Compute(func() bool {
		ok := n.decl.run(s, n)
		if !isExercisedByInstance(n) {
			s.walk.exercised[n.ID].Store(true)
		}
		// Validation goes on past a mistake, with an unknown value, to find the others.
		return ok || s.walk.Phase == Validating
	})
	if n.Resource() == nil {
		return runner, runner
	}
	return runner, s.walk.queue.Start(schedule.Join(), runner)
}

func isExercisedByInstance(n *Node) bool {
	_, isProvider := n.decl.(*Provider)
	return isProvider || n.Resource() != nil
}

// scopeOf returns this module instance or the caller of it that holds the node, or nil if the node lies deeper.
func (s *scope) scopeOf(n *Node) *scope {
	for s != nil && s.module != n.module {
		s = s.parent
	}
	return s
}

// taskIn returns the node's task if the node is of this very module.
func (s *scope) taskIn(n *Node) *schedule.Task {
	if n.module != s.module {
		return nil
	}
	return s.slots[n.slot].task
}

// tasksOf returns the tasks of those nodes that are in this instance or a caller of it; or, if a module is given, only in that.
func (s *scope) tasksOf(nodes []*Node, only *module) []*schedule.Task {
	tasks := make([]*schedule.Task, 0, len(nodes))
	for _, n := range nodes {
		if holder := s.scopeOf(n); holder != nil && (only == nil || n.module == only) {
			tasks = append(tasks, holder.slots[n.slot].task)
		}
	}
	return tasks
}

// Evaluate returns the value of an expression in the root module, once the walk has run.
func (w *Walk) Evaluate(expr hcl.Expression, extra map[string]cty.Value) (cty.Value, hcl.Diagnostics) {
	b := &builder{Graph: w.graph}
	s := site{builder: b, module: w.graph.root, inputs: &inputs{}}
	compiled, _ := s.compile(expr, slices.Collect(maps.Keys(extra)))
	if b.diags.HasErrors() {
		return cty.DynamicVal, b.diags
	}
	ctx := w.root.context(s.inputs).NewChild()
	ctx.Variables, ctx.Functions = extra, w.graph.functionsOf(w.graph.root)
	value, diags := compiled.Value(ctx)
	return value, append(b.diags, diags...)
}

// HasModule reports whether the walk made this module instance. The call that would make it must have finished.
func (w *Walk) HasModule(addr address.ModuleInstance) bool {
	s := w.root
	for _, step := range addr.Steps() {
		c := s.module.calls[step.Name]
		if c == nil || s.slots[c.expand.slot].expansion == nil {
			return false
		}
		scopes := s.slots[c.expand.slot].expansion.scopes
		i, found := slices.BinarySearchFunc(scopes, step.Key, func(child *scope, key address.Key) int { return child.turn.key.Compare(key) })
		if !found {
			return false
		}
		s = scopes[i]
	}
	return true
}

// ModuleInstances returns the instances that the walk made of a module, once it has run.
func (w *Walk) ModuleInstances(path address.Module) (found []address.ModuleInstance) {
	scopes := []*scope{w.root}
	for _, name := range path.Names() {
		var children []*scope
		for _, s := range scopes {
			if made := s.slots[s.module.calls[name].expand.slot].expansion; made != nil {
				children = append(children, made.scopes...)
			}
		}
		scopes = children
	}
	for _, s := range scopes {
		found = append(found, s.addr)
	}
	return found
}
