package eval

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/schedule"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/funcs"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/model/deferral"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider/pace"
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
	Pace           *pace.Governors // may be nil
	// Scheduler is set for walks that run together. See [RunAll].
	Scheduler *schedule.Scheduler
	Events    event.Sink
	Harness   Harness // set only by a test
	// Applying is the value of terraform.applying. It lets impure functions give results, and no later run will tell what is unknown.
	Applying bool
	// WarnOutputErrors makes an output null if it cannot be evaluated, and its errors warnings, where its dialect allows.
	WarnOutputErrors bool
	// ShowSensitive passes on what a provisioner prints though it is given a sensitive value, but not an ephemeral one.
	ShowSensitive bool
}

// Visitor decides what happens to managed resources and data sources. It is called from many goroutines at once.
type Visitor struct {
	// Resource is given the instances of a known expansion, and must not block. It gives each
	// to [Instance.Do] or [Instance.Publish], or leaves its value unknown. False stops its users.
	Resource func(*Instances) bool
	// Unexpanded, if set, is given each expansion of a resource or a call that is unknown or failed. An error
	// from it stops the block's users. Otherwise they go on, and the block's value is unknown.
	Unexpanded func(Expansion) hcl.Diagnostics
	// Placeholder, if set, defers what is unknown, with all that uses it. It is given one instance with no key, to stand for
	// those of a resource whose own expansion is unknown, or that of a call around it. Unexpanded then sees only failures.
	Placeholder func(*Instance) bool
	// Triggering, if set, is given each instance of a resource with action triggers, once all are done. See [Instance.DoTriggered].
	Triggering func(*Instance) bool
	// Action, if set, is given each instance of an action block, as Resource is those of others.
	Action func(*Instance) bool
	// Output, if set, is given a root output, whose value may be null or unknown.
	Output func(name string, output state.Output)
	// EnforcesConditions is set by one that brings objects in line with their blocks. For any other, a broken rule is only a warning.
	EnforcesConditions bool
	// ExcusesVariables makes a warning of a variable's broken rule too.
	ExcusesVariables bool
	// OnlyRefreshes is set by one that evaluates no managed resource's block, and so can do without the values in it.
	OnlyRefreshes bool
	// TakesImports is set by one that asks for [Instance.Import]. For any other, import blocks are not evaluated.
	TakesImports bool
	// DropsUnread saves the memory of the values that the configuration never reads. Nothing may be evaluated after such a walk.
	DropsUnread bool
}

// Walk is one pass over a graph. A task is one node in one module instance.
type Walk struct {
	Options

	// KnownOutputs gives, marked, the values of the root outputs that are not to be evaluated again.
	KnownOutputs map[string]cty.Value

	graph      *Graph
	selection  *Selection
	visitor    *Visitor
	queue      *schedule.Queue
	root       *scope
	contexts   []*hcl.EvalContext // by module
	finished   []*schedule.Task   // by node; nil where nobody asked
	holds      map[*Node][]*schedule.Task
	exercised  []atomic.Bool    // by node: its expressions have been evaluated
	waiting    []atomic.Bool    // by node: it is deferred in some module instance
	skipped    map[string]*Wait // by address; see [Walk.Skip]
	outside    map[*Node]Outside
	lanes      sync.Map          // see [Connection.RefreshLane]
	needed     func() *Selection // see [Walk.findNeeded]
	incomplete sync.Map          // the nodes of resources that have an absent instance
	keyless    sync.Map          // the nodes of blocks that the walk has passed without knowing their instances
	quota      quota
	vanished   struct { // evaluates in module instances that are gone
		sync.Mutex
		lookup *Lookup
	}
	ctx  context.Context
	stop context.CancelFunc

	mu          sync.Mutex
	diags       hcl.Diagnostics
	checks      map[*Node]map[string]*checkedObject
	pending     map[pendingKey]bool
	connections map[*Provider]map[address.Key]*Connection
	leases      map[*Node][]*lease
	imports     map[address.Instance]*Import
	importsAt   map[hcl.Range][]*Import // by block
	// unaimed holds the imports that may be aimed at any instance of a resource, since their keys are not known.
	unaimed    map[pendingKey]*Import
	unexpanded []deferral.Unexpanded
	awaiting   map[*Node]bool // see [Walk.await]
	awaited    map[*Resource]bool
}

// NewWalk prepares a walk of the selected nodes. Tasks may be added to its queue before [Walk.Run].
// With no visitor it validates: every variable and resource is unknown, and every block has one instance.
func NewWalk(graph *Graph, selection *Selection, options Options, visitor *Visitor) *Walk {
	if options.Scheduler == nil {
		options.Scheduler = schedule.NewScheduler(1)
	}
	queue := options.Scheduler.NewQueue(options.Parallelism)
	options.Scheduler = nil // the walks that this one makes run by themselves
	w := &Walk{
		Options: options, visitor: visitor, graph: graph, selection: selection, queue: queue,
		finished:  make([]*schedule.Task, len(graph.Nodes)),
		exercised: make([]atomic.Bool, len(graph.Nodes)), holds: map[*Node][]*schedule.Task{},
		checks: map[*Node]map[string]*checkedObject{}, pending: map[pendingKey]bool{}, leases: map[*Node][]*lease{},
		connections: map[*Provider]map[address.Key]*Connection{}, imports: map[address.Instance]*Import{},
		importsAt: map[hcl.Range][]*Import{},
		unaimed:   map[pendingKey]*Import{}, waiting: make([]atomic.Bool, len(graph.Nodes)),
		awaiting: map[*Node]bool{}, awaited: map[*Resource]bool{},
	}
	w.needed = sync.OnceValue(w.findNeeded)
	w.queue.OnPanic = func(cause any, stack []byte) {
		w.Report(diag.Bug(cause, stack))
		w.stop()
	}
	w.queue.OnRest = w.rest
	w.buildContexts()
	return w
}

func (w *Walk) validates() bool { return w.visitor == nil }

func (w *Walk) buildContexts() {
	options := w.Functions
	options.Impure, options.Provided = options.Impure || w.Applying, w.anyProviderFunction
	base := &hcl.EvalContext{Functions: funcs.Table(options)}
	applying := cty.BoolVal(w.Applying).Mark(marks.Ephemeral)
	for _, m := range w.graph.modules {
		ctx := base.NewChild()
		ctx.Variables, ctx.Functions = m.config.Constants(w.Environment), w.functionsOf(m)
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
func (w *Walk) Run(ctx context.Context) hcl.Diagnostics { return RunAll(ctx, w)[0] }

// RunAll is [Walk.Run] for walks that share a scheduler, and whose tasks may wait for each other's. One that stops, stops all.
func RunAll(ctx context.Context, walks ...*Walk) (diags []hcl.Diagnostics) {
	starting, stop := context.WithCancel(ctx)
	defer stop()
	for _, w := range walks {
		w.ctx, w.stop = ctx, stop
		w.start()
	}
	spare := context.AfterFunc(ctx, func() {
		for _, w := range walks {
			w.graph.pool.Stop()
		}
	})
	walks[0].queue.Run(starting)
	spare()
	if ctx.Err() != nil {
		walks[0].Report(diag.Failure("Interrupted", "The run was stopped before it had finished."))
	}
	for _, w := range walks {
		diags = append(diags, w.end())
	}
	return diags
}

func (w *Walk) start() {
	if !w.validates() {
		w.scheduleClosing()
	}
	w.root = w.newScope(w.graph.root, nil).start()
	for _, join := range w.finished {
		if join != nil {
			w.queue.Start(join)
		}
	}
}

func (w *Walk) end() hcl.Diagnostics {
	for _, n := range slices.Backward(w.graph.Nodes) {
		w.close(n)
	}
	if w.isHarnessed() {
		w.Harness.Walked(w)
	}
	return diag.Sorted(w.diags)
}
