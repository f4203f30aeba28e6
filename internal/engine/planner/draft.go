package planner

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/order"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// Draft is the plan of one root, before the roots that read it have had their say.
type Draft struct {
	// Plan is nil if there is nothing worth showing. It is complete only after [Finish].
	Plan  *plan.Plan
	Diags hcl.Diagnostics

	planner *planner
	moves   *moves
	// These two serve the roots that read it.
	outputs func() map[string]state.Output
	pending func() []bool
}

// NewDraft plans one root among many. Those that it reads must have been drafted, with no errors.
func NewDraft(ctx context.Context, graph *eval.Graph, stored *state.State, options Options) *Draft {
	return newPlanner(graph, stored, options).draft(ctx)
}

func (p *planner) draft(ctx context.Context) *Draft {
	d := &Draft{planner: p, pending: sync.OnceValue(p.findPending), outputs: sync.OnceValue(p.outputsForReaders)}
	d.moves, d.Diags = readMoves(p.graph.Config())
	var more hcl.Diagnostics
	p.removals, more = readRemovals(p.graph.Config())
	if d.Diags = append(d.Diags, more...); d.Diags.HasErrors() {
		return d
	}
	p.plan.Prior, p.plan.Moves, more = d.moves.apply(p.stored)
	p.takeInventory(p.plan.Moves)
	if d.Diags = slices.Concat(d.Diags, more, p.chooseObjects(), p.checkPatterns()); d.Diags.HasErrors() {
		return d
	}
	p.createsFirst, p.unvisited = p.selection.CreatesFirst(), sync.OnceValue(p.indexUnvisitedOrphans)
	p.announce()
	more, worthShowing := p.run(ctx)
	if ambiguous := d.moves.checkAmbiguity(p); ambiguous.HasErrors() {
		more, worthShowing = ambiguous, false // the rest was planned from a guess
	}
	if d.Diags = append(d.Diags, more...); worthShowing {
		d.Plan, p.plan.Deferred.Unexpanded = p.plan, p.walk.Unexpanded()
		slices.SortFunc(p.plan.Changes, func(a, b *plan.Change) int { return a.Compare(b.Slot) })
		slices.SortFunc(p.plan.Deferred.Changes, func(a, b *plan.Deferred) int { return a.Compare(b.Slot) })
	}
	return d
}

// Finish completes the drafts of one run, each of which must come after those that it reads. A root's
// readers may hold back its deletes, or have it create before it destroys.
// It returns the order of all their operations, unless something is wrong with that or with a draft.
func Finish(drafts ...*Draft) (ordered *order.Order, diags hcl.Diagnostics) {
	var planners []*planner
	var roots []order.Root
	for _, d := range drafts {
		if d.Plan != nil {
			planners, roots = append(planners, d.planner), append(roots, order.Root{Graph: d.planner.graph, Plan: d.Plan})
		}
	}
	passOnCreatingFirst(planners)
	holdBackDeletesInUse(planners, order.NewUses(roots))
	failed := false
	for _, d := range drafts {
		d.finish()
		failed = failed || d.Diags.HasErrors()
	}
	if !failed {
		ordered, diags = order.Find(roots...) // so that an impossible order changes nothing
	}
	for _, d := range drafts {
		if d.Plan != nil {
			d.Plan.Errored = failed || diags.HasErrors()
		}
		if d.Plan != nil && !d.Plan.Errored {
			d.Diags = append(d.Diags, d.planner.targetingWarning()...)
		}
	}
	return ordered, diags
}

func (d *Draft) finish() {
	p := d.planner
	if d.Plan == nil {
		return
	}
	p.finishDeferral()
	if !d.Diags.HasErrors() {
		d.Diags = slices.Concat(d.Diags, d.moves.checkVacated(p), p.checkImports(), p.checkReplacements(),
			p.checkPatterns(), p.forgettingWarning(), p.checkAccounts(), p.checkInvoked(), p.keepOwedReplacements(), p.lateDiags)
	}
	p.finish()
	d.Diags = append(d.Diags, p.Guards.CheckPlan(p.plan)...)
}
