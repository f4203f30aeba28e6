package proposal

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/workdir/states"
)

// drafting is one root on its way to a plan. It implements [planner.Roots].
type drafting struct {
	*Proposal
	byName, byPlace map[string]*drafting // all the roots of the run

	done  chan struct{}
	draft *planner.Draft // nil if it could not be made
	diags hcl.Diagnostics
}

func (d *drafting) Draft(name string) *planner.Draft { return d.byName[name].draft }

func (d *drafting) Locate(remoteState cty.Value) string {
	if other := d.byPlace[d.Member.Locate(remoteState)]; other != nil && other != d {
		return other.Name()
	}
	return "" // a root that reads its own state sees what is stored
}

// plan has the engine plan each root as soon as those that it reads are done, and then completes the plans together.
func (r *Run) plan(ctx context.Context) (diags hcl.Diagnostics) {
	byName, byPlace := map[string]*drafting{}, map[string]*drafting{}
	var all []*drafting
	for _, p := range r.Proposals {
		d := &drafting{Proposal: p, byName: byName, byPlace: byPlace, done: make(chan struct{})}
		p.footprint, p.isStale = nil, false
		p.Plan, byName[p.Name()], byPlace[p.Place], all = nil, d, d, append(all, d)
	}
	var work parallel.Group
	places := make(chan struct{}, r.atOnce)
	for _, d := range all {
		work.Go(func() { d.run(ctx, places) })
	}
	work.Wait()
	var drafts []*planner.Draft
	for _, d := range all {
		if d.draft != nil {
			drafts = append(drafts, d.draft)
		}
	}
	r.ordered, diags = planner.Finish(drafts...)
	for _, d := range all {
		own := d.finish()
		if d.Plan != nil {
			d.SkippedRefresh = d.Member.Options.SkipRefresh
		}
		diags = append(diags, d.blame(own)...)
	}
	if ctx.Err() != nil && !diags.HasErrors() {
		diags = append(diags, diag.Failure("Interrupted", "The run was stopped before it had finished.")...)
	}
	for _, made := range r.Plans() {
		made.Errored, made.Errors = diags.HasErrors(), ErrorLines(diags)
	}
	if diags.HasErrors() {
		return diags
	}
	return append(r.each(func(p *Proposal) hcl.Diagnostics { return p.caution(ctx) }), diags...)
}

func (d *drafting) run(ctx context.Context, places chan struct{}) {
	defer close(d.done)
	graphs := map[string]*eval.Graph{}
	for _, name := range d.Links.Roots() {
		other := d.byName[name]
		if other == nil {
			continue // it is not among those chosen
		}
		if <-other.done; !other.succeeded() {
			d.diags = diag.Warning(diag.Nowhere, "Root was not planned", "It comes after %s, which has no plan.", name)
			return
		}
		graphs[name] = other.Graph
	}
	places <- struct{}{}
	defer func() { d.rest(); <-places }()
	if d.Root != nil && ctx.Err() != nil {
		return
	}
	if d.diags = d.link(ctx); d.diags.HasErrors() {
		return
	}
	options := d.Member.Options
	if options.Options, options.Guards = d.Options, d.guards; d.Root != nil {
		d.Graph.Join(d.Name(), d.Links, graphs)
		options.Roots = d
	}
	d.draft = planner.NewDraft(ctx, d.Graph, d.Stored.State(), options)
}

func (d *drafting) succeeded() bool {
	return d.draft != nil && d.draft.Plan != nil && !d.draft.Diags.HasErrors()
}

// finish gives the proposal its plan, if one was made, and returns all that was said on the way.
func (d *drafting) finish() hcl.Diagnostics {
	if d.draft == nil {
		return d.diags
	}
	if d.Plan = d.draft.Plan; d.Plan != nil {
		for _, intent := range d.Stored.MayExist() {
			d.MayExist = append(d.MayExist, plan.UnfinishedCreate{Slot: intent.Slot, Arguments: intent.Planned, ID: intent.ID})
		}
		d.keepVariables()
	}
	return slices.Concat(d.diags, diag.Sorted(d.draft.Diags), d.checkActions(),
		states.MayExist(d.Stored.Ledger), states.InProgress(d.Stored.Ledger))
}
