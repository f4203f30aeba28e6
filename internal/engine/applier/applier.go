// Package applier carries out a plan: it runs the operations in their order, checks that each
// is still what the plan showed, and records each before and after it happens.
package applier

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/loam/loam/internal/engine/order"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/engine/schedule"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/storage/journal"
	"github.com/loam/loam/internal/storage/ledger"
)

// Recorder keeps the state during an apply. It starts from the plan's prior state, and is safe for concurrent use.
type Recorder interface {
	// Expect says which creates are to come, so that the store can be told of several at once.
	Expect(ledger.Forecast)
	// Intend must succeed before a call that changes an object.
	Intend(journal.Intent) error
	// Record takes what such a call left in each slot, where nil is nothing. It keeps that even if it fails to write it.
	Record(of state.Slot, now ...state.Entry) error
	// Edit makes changes that a later run could make again, so that they need not be journalled.
	Edit(...state.Edit)
}

// ErrInterrupted is what [Recorder.Intend] may return if the run's context ended while it waited.
var ErrInterrupted = errors.New("interrupted")

// Options says how to apply.
type Options struct {
	eval.Options
	// Dir and Env are for provisioners.
	Dir string
	Env []string
}

// applier is one run of [Apply].
type applier struct {
	Options
	plan      *plan.Plan
	graph     *eval.Graph
	selection *eval.Selection
	walk      *eval.Walk
	recorder  Recorder

	operations map[state.Slot]*operation
	allChanged *schedule.Task // every managed object has been changed

	deferred        map[state.Slot]*eval.Wait
	deferredOutputs map[string]bool

	neighbours map[string]*applier // all the roots of the run
	outputs    *outputs            // nil in a root that is run by itself
	gates      map[eval.RemoteUse]*schedule.Task

	partlyShown map[string]cty.Value // the outputs that the plan did not wholly know
	inexact     sync.Map             // holds each *eval.Resource that has an object which is not as planned
	begun       sync.Map             // holds each *plan.Invocation whose turn has come
	owed        sync.Map             // holds each *plan.Invocation that the journal names, and that has not started

	mu   sync.Mutex
	done plan.Counts
	idle int
}

// operation is a change on its way through the apply.
type operation struct {
	*plan.Change
	// Its create, update or read waits for gate, and applied waits for that. Both are nil in a plan with no deletes.
	gate, applied *schedule.Task
	deleted       *schedule.Task // its delete
	deposedKey    string
	reached       bool // its instance came up in the walk
	// These are kept only for a change that triggers actions: its new object, and whether the old one has been deleted.
	made   *state.Object
	result *plan.Side
	gone   bool
}

// Root is one root of an apply: what is to be done, and afterwards what was.
type Root struct {
	order.Root
	Recorder Recorder
	Options  Options

	Done  plan.Counts
	Idle  int // how many of the updates in Done proved to change nothing
	Diags hcl.Diagnostics
}

// Apply carries out the plan of a root that is run by itself, and returns how much of it was done.
func Apply(ctx context.Context, graph *eval.Graph, p *plan.Plan, recorder Recorder, options Options) (plan.Counts, hcl.Diagnostics) {
	root := &Root{Root: order.Root{Graph: graph, Plan: p}, Recorder: recorder, Options: options}
	diags := ApplyAll(ctx, 1, nil, root)
	return root.Done, append(diags, root.Diags...)
}

// ApplyAll carries out the plans of one run, each after those that it reads, in one order of operations.
// That is found anew if it is nil, and the result is what is wrong with it. The providers of at most this many roots run at once.
func ApplyAll(ctx context.Context, rootsAtOnce int, ordered *order.Order, roots ...*Root) hcl.Diagnostics {
	if roots[0].Plan.Mode == plan.RefreshOnly && roots[0].Plan.Invoked == nil {
		return nil // the prior state is all that there is to it
	}
	if ordered == nil {
		var planned []order.Root
		for _, root := range roots {
			planned = append(planned, root.Root)
		}
		var diags hcl.Diagnostics
		if ordered, diags = order.Find(planned...); diags.HasErrors() {
			return diags
		}
	}
	scheduler, appliers, byName := schedule.NewScheduler(rootsAtOnce), make([]*applier, len(roots)), map[string]*applier{}
	for i, root := range roots {
		appliers[i] = newApplier(root, byName)
		byName[root.Graph.Name] = appliers[i]
	}
	for _, step := range ordered.Steps {
		if step.Work == order.Configuring {
			appliers[step.Root()].selection.Add(step.Provider.Node)
		}
	}
	var walks []*eval.Walk
	for _, a := range appliers {
		walks = append(walks, a.prepare(scheduler))
	}
	scheduleOrder(ordered, appliers)
	results := eval.RunAll(ctx, walks...)
	succeeded := !slices.ContainsFunc(results, hcl.Diagnostics.HasErrors)
	dropOutputsOfDestroyed(appliers)
	for i, a := range appliers {
		roots[i].Diags, roots[i].Done, roots[i].Idle = slices.Concat(results[i], a.finish(succeeded)), a.done, a.idle
	}
	return nil
}

func newApplier(root *Root, neighbours map[string]*applier) *applier {
	p := root.Plan
	a := &applier{
		Options: root.Options, plan: p, graph: root.Graph, recorder: root.Recorder, neighbours: neighbours,
		operations: make(map[state.Slot]*operation, len(p.Changes)),
	}
	for _, change := range p.Changes {
		a.operations[change.Slot] = &operation{Change: change, deposedKey: change.DeposeAs}
	}
	a.selectNodes()
	return a
}

// prepare makes the walk, and the changes that need no order.
func (a *applier) prepare(scheduler *schedule.Scheduler) *eval.Walk {
	visitor := &eval.Visitor{Resource: func(set *eval.Instances) bool { return set.Each(a.scheduleInstance) }, Output: a.visitOutput}
	if a.plan.Mode == plan.Normal {
		visitor.Unexpanded, visitor.EnforcesConditions = eval.RequireKeys, true
	}
	visitor.Triggering, visitor.Action = a.scheduleTriggered, a.scheduleInvoked
	visitor.ExcusesVariables = a.plan.Mode == plan.Destroy // the plan has judged them
	visitor.DropsUnread = a.Harness == nil                 // a test's assertions may read anything
	options := a.Options.Options
	options.Applying, options.Scheduler = true, scheduler
	a.walk = eval.NewWalk(a.graph, a.selection, options, visitor)
	a.meetNeighbours()
	a.skipDeferred()
	a.readShownOutputs()
	a.forget()
	a.recorder.Expect(a.forecast())
	return a.walk
}

// finish stores what only the end of the walk tells. Succeeded says that no root of the run has had an error.
func (a *applier) finish(succeeded bool) (diags hcl.Diagnostics) {
	p := a.plan
	if succeeded {
		diags = a.checkAllReached()
	}
	diags = slices.Concat(diags, a.checkActionsLeft(), a.closeOwed())
	a.recorder.Edit(state.ChecksEdit(a.checks(succeeded)))
	a.storeRemoteStates()
	if succeeded && p.Mode == plan.Normal && !p.HasDeferred() && !p.IsTargeted() {
		a.dropFormerReads()
	}
	if p.Mode == plan.Destroy && (succeeded || len(a.neighbours) > 1 && a.done == p.Counts()) && !diags.HasErrors() {
		destroys := planner.DestroyScope(p.Prior, p.Targets, p.Exclude)
		for slot := range p.Prior.Objects {
			if slot.Mode == address.Data && destroys(slot.Instance) {
				a.recorder.Edit(state.Entry{Slot: slot})
			}
		}
	}
	return diags
}

func (a *applier) selectNodes() {
	if a.selection = a.graph.Select(a.plan.Targets, a.plan.Exclude); a.plan.Mode == plan.Destroy {
		a.selection = a.graph.SelectNone()
	}
	a.selection.Round = a.plan.Round
	for _, change := range a.plan.Changes {
		if r := a.graph.Resource(change.Config()); r != nil && needsInstance(change) {
			a.selection.Add(cmp.Or(r.Triggering, r.Node))
		}
		for _, needed := range a.providersAtDelete(change) {
			a.selection.Add(needed.Node)
		}
	}
}

func needsInstance(change *plan.Change) bool {
	return change.Action.Creates() || change.Action == plan.Update || change.Action == plan.Read
}

// forget makes the plan's changes that touch no object.
func (a *applier) forget() {
	for _, change := range a.plan.Changes {
		if change.Action == plan.Forget {
			a.recorder.Edit(state.Entry{Slot: change.Slot})
			a.done.Forget++
		}
		if change.Import != nil {
			a.done.Import++
		}
	}
	if !a.dropsOutputsLast() {
		a.dropOutputs()
	}
}

func (a *applier) dropOutputs() {
	for _, output := range a.plan.Outputs {
		if output.Action == plan.Delete {
			a.storeOutput(output.Name, state.Output{Value: cty.NullVal(cty.DynamicPseudoType)})
		}
	}
}

func (a *applier) scheduleInstance(instance *eval.Instance) bool {
	slot := instance.Slot()
	op, stored := a.operations[slot], a.plan.Prior.Objects[slot]
	planned := a.plan.Mode == plan.Normal && a.selection.Covers(slot.Instance)
	switch {
	case a.deferred[slot] != nil:
		instance.Defer(a.deferred[slot])
		return true
	case a.neighbourOf(slot.Instance) != nil:
		return a.serveRemoteState(instance, op)
	case op != nil && needsInstance(op.Change):
		return a.scheduleChange(instance, op)
	case op != nil && op.Action == plan.NoOp:
		instance.Publish(op.After.Value, op.After.Secrets())
	case planned && (op != nil || stored == nil) && instance.Of.Config.Check == nil:
		return instance.Report(changedSincePlan("%s is an instance now, but was not when the plan was made.", slot))
	case !planned && stored == nil && a.plan.Mode == plan.Normal && a.plan.IsTargeted():
		instance.MarkAbsent()
	default:
		instance.PublishStored(stored)
	}
	return !planned || stored == nil || instance.Preconditions() && instance.Postconditions()
}

func (a *applier) scheduleChange(instance *eval.Instance, op *operation) bool {
	op.reached = true
	connection := instance.Connection()
	switch {
	case connection == nil:
		return false
	case connection.Addr.ProviderConfig != op.Provider.Canonical() || connection.Addr.Key != op.Provider.Key:
		return instance.Report(changedSincePlan("%s was planned with %s, but now has %s.", op.Slot, op.Provider, connection.Addr))
	case op.Action == plan.Read && instance.Of.Config.Check != nil:
		// A check looks at the result of the apply, and its failure stops nothing.
		instance.Do(func() bool { a.read(instance, connection, op); return true }, connection.Ready(), a.allChanged)
	case op.Action == plan.Read:
		a.start(instance, op, func() bool { return a.read(instance, connection, op) }, connection.Ready())
	case op.Action == plan.DeleteThenCreate:
		a.start(instance, op, func() bool { return a.change(instance, connection, op) }, connection.Ready(), op.deleted)
	default:
		a.start(instance, op, func() bool { return a.change(instance, connection, op) }, connection.Ready())
	}
	return true
}

// start schedules an operation's create, update or read at its place in the order.
func (a *applier) start(instance *eval.Instance, op *operation, work func() bool, after ...*schedule.Task) {
	task := instance.Do(work, append(after, op.gate)...)
	if op.applied != nil {
		a.walk.Queue().Start(op.applied, task)
	}
}

func changedSincePlan(detail string, args ...any) hcl.Diagnostics {
	return diag.Failure("Configuration gives another result than in the plan",
		detail+" Something that the configuration reads, such as a file, may have changed. Plan again.", args...)
}

func (a *applier) checkAllReached() (diags hcl.Diagnostics) {
	for _, change := range a.plan.Changes {
		if needsInstance(change) && !a.operations[change.Slot].reached {
			diags = append(diags, changedSincePlan("%s was planned, but is not an instance now.", change.Slot)...)
		}
	}
	if diags == nil && a.done != a.plan.Counts() {
		return diag.Bug("some planned operations never ran", nil)
	}
	return diags
}

func (a *applier) count(counter *int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	*counter++
}

// recorded reports whether a write to the journal went well. If not, nothing more is started.
func (a *applier) recorded(err error) bool {
	if errors.Is(err, ErrInterrupted) {
		return false // the walk says so, once
	}
	if err != nil {
		a.walk.Stop()
	}
	return a.walk.Report(diag.FromError("Cannot record the apply, so it stops", err))
}
