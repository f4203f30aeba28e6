package proposal

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/conflict"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/order"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/neighbours"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/workdir/providers"
	"github.com/loam/loam/internal/workdir/states"
)

// Member is one root that a run is to cover.
type Member struct {
	Source    states.Source
	Providers *providers.Set
	Options   planner.Options
	// Overlook, if set, picks conflicts that do not count. Only a test of the rules themselves has a use for it.
	Overlook func(conflict.Conflict) bool
	// The rest is zero for a root that is run by itself.
	Root  *diag.Root
	Path  string // from the working folder
	Place string // of its store
	Links neighbours.Links
	// Locate returns the place of the store that one of its terraform_remote_state names, or "".
	Locate func(remoteState cty.Value) string
}

// Name returns the root's, which is empty if it is run by itself.
func (m *Member) Name() string {
	if m.Root == nil {
		return ""
	}
	return m.Root.Name
}

// Run is the proposals of one command, each after those that it reads.
type Run struct {
	Proposals []*Proposal
	// atOnce is how many roots' providers may run at once.
	atOnce int
	// ordered is the order that planning found, until the apply takes it. A saved plan has none.
	ordered *order.Order
}

func newRun(members []Member, atOnce int) *Run {
	r := &Run{atOnce: atOnce}
	for _, m := range members {
		r.Proposals = append(r.Proposals, &Proposal{Member: m, Options: m.Options.Options})
	}
	return r
}

// IsAlone reports whether this is the run of one root by itself.
func (r *Run) IsAlone() bool { return len(r.Proposals) == 1 && r.Proposals[0].Root == nil }

// Plans returns those that were made.
func (r *Run) Plans() (plans plan.Set) {
	for _, p := range r.Proposals {
		if p.Plan != nil {
			plans = append(plans, plan.Named{Root: p.Name(), Plan: p.Plan})
		}
	}
	return plans
}

// each takes a step for every root, a few at a time, and has each diagnostic name its root.
func (r *Run) each(step func(*Proposal) hcl.Diagnostics) hcl.Diagnostics {
	return slices.Concat(parallel.Map(r.Proposals, r.atOnce, func(p *Proposal) hcl.Diagnostics { return p.blame(step(p)) })...)
}

func (p *Proposal) blame(diags hcl.Diagnostics) hcl.Diagnostics {
	if p.Root == nil {
		return diags
	}
	return p.Root.Blame(p.Source.Root.Advise(diags))
}

// rest ends the providers of one root among many, whose place another needs.
func (p *Proposal) rest() {
	if p.Root == nil {
		p.Providers.Pool().EndPhase()
	} else {
		p.Providers.Close()
	}
}

// lock takes every state's lock, and then reads the states. The locks are taken
// in one order from any folder, so that two runs never each hold one that the other waits for.
func (r *Run) lock(ctx context.Context, operation string) hcl.Diagnostics {
	diags := r.each(func(p *Proposal) (more hcl.Diagnostics) {
		p.Stored.Store, more = p.Source.Store(ctx)
		return more
	})
	byPlace := func(a, b *Proposal) int { return strings.Compare(a.Place, b.Place) }
	for _, p := range slices.SortedFunc(slices.Values(r.Proposals), byPlace) {
		if !diags.HasErrors() {
			diags = append(diags, p.blame(p.Source.Locks.Take(ctx, p.Stored.Store, operation))...)
		}
	}
	if diags.HasErrors() {
		return diags
	}
	return append(diags, r.each(func(p *Proposal) (more hcl.Diagnostics) {
		if p.Stored, more = p.Source.ReadLocked(ctx, p.Stored.Store); more.HasErrors() {
			return more
		}
		// A plan would create again what the journal has.
		if more = append(more, states.Diverged(p.Stored.Ledger)...); more.HasErrors() || operation == Planning {
			return more
		}
		var settling hcl.Diagnostics
		p.Stored, settling = p.Source.Settle(ctx, p.Stored, operation)
		return append(more, settling...)
	})...)
}

// join joins each root's graph to those before it.
func (r *Run) join() {
	graphs := map[string]*eval.Graph{}
	for _, p := range r.Proposals {
		if p.Root != nil {
			p.Graph.Join(p.Name(), p.Links, graphs)
			graphs[p.Name()] = p.Graph
		}
	}
}
