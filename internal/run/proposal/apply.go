package proposal

import (
	"context"
	"slices"
	"sync"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/applier"
	"github.com/loam/loam/internal/engine/order"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/workdir/providers"
	"github.com/loam/loam/internal/workdir/states"
)

// Anticipate starts the providers that applying a lone root will need, while the user reads its plan.
func (r *Run) Anticipate() {
	if r.IsAlone() {
		r.Proposals[0].Providers.Warm(providers.DemandOfApply(r.Proposals[0].Changes))
	}
}

// Apply is [Run.Apply] for the proposal of a root that is run by itself.
func (p *Proposal) Apply(ctx context.Context) (plan.Counts, hcl.Diagnostics) {
	return (&Run{Proposals: []*Proposal{p}, atOnce: 1}).Apply(ctx)
}

// applying is a proposal while it is carried out.
type applying struct {
	*applier.Root
	run        recording
	unfinished int // creates that had no result before
	progress   *progress
	failed     bool // here, or in another root that has held back work here
	anyFailed  bool // in whichever root
}

// Apply carries out the proposals, and stores every state whatever happens. It returns how much was done.
func (r *Run) Apply(ctx context.Context) (done plan.Counts, diags hcl.Diagnostics) {
	if len(r.Proposals) == 0 {
		return done, nil // -changed has chosen no root
	}
	if diags = r.claim(ctx); diags.HasErrors() {
		return done, diags
	}
	var roots []*applier.Root
	var recordingStart parallel.Group
	awaitStart := sync.OnceValue(func() bool { recordingStart.Wait(); return ctx.Err() == nil })
	begun := map[*Proposal]*applying{}
	for _, p := range r.Proposals {
		a, more := p.begin(ctx)
		if more.HasErrors() {
			return done, p.blame(more) // beginning writes nothing, so the others need no closing
		}
		a.Recorder = afterStart{a.Recorder, awaitStart}
		roots, begun[p] = append(roots, a.Root), a
	}
	recordingStart.Go(func() {
		_ = r.each(func(p *Proposal) hcl.Diagnostics { p.recordStart(ctx, begun[p].progress); return nil })
	})
	ordered := r.ordered
	r.ordered = nil // it is large, and of no use once it has been turned into tasks
	diags = applier.ApplyAll(ctx, r.atOnce, ordered, roots...)
	awaitStart()
	failed := diags.HasErrors() || slices.ContainsFunc(roots, func(root *applier.Root) bool { return root.Diags.HasErrors() })
	troubled := map[string]bool{} // the roots that fell short, and those that read them
	for _, p := range r.Proposals {
		a := begun[p]
		readsTrouble := slices.ContainsFunc(p.Links.Roots(), func(name string) bool { return troubled[name] })
		heldBack := failed && (a.Done != p.Counts() || readsTrouble && p.ChangesOutputs())
		a.anyFailed, a.failed = failed, diags.HasErrors() || a.Diags.HasErrors() || heldBack
		done, troubled[p.Name()] = done.Plus(a.Done), a.failed || readsTrouble
		done.Change -= a.Idle // as in the peers' summary
	}
	return done, append(diags, r.each(func(p *Proposal) hcl.Diagnostics { return p.end(ctx, begun[p]) })...)
}

func (p *Proposal) begin(ctx context.Context) (*applying, hcl.Diagnostics) {
	if p.Plan == nil || p.Errored {
		return nil, incomplete("applied")
	}
	var adopted []address.Instance
	for _, change := range p.Changes {
		if change.Import != nil {
			adopted = append(adopted, change.Instance)
		}
	}
	run, err := p.record(ctx, adopted)
	if err != nil {
		return nil, p.Source.Unsaved(err)
	}
	f := p.Source.Root.Folder
	root := &applier.Root{
		Root: order.Root{Graph: p.Graph, Plan: p.Plan}, Recorder: run, Options: applier.Options{Options: p.Options, Dir: f.Dir, Env: f.Env},
	}
	counts := p.Counts()
	watched := &progress{of: make(map[address.Instance]steps, max(counts.Add+counts.Change, counts.Destroy))}
	root.Options.Events = watched.watch(p.Options.Events)
	return &applying{Root: root, run: run, unfinished: len(p.Stored.MayExist()), progress: watched}, nil
}

func (p *Proposal) end(ctx context.Context, a *applying) hcl.Diagnostics {
	p.rest() // a lone root's providers then exit while the state is stored
	unsaved := p.Source.Unsaved(a.run.Close())
	diags := slices.Concat(a.Diags, unsaved)
	if !diags.HasErrors() && p.Stored.State().Lineage == "" {
		// A first apply with nothing to do still leaves a state, for "state list" and terraform_remote_state to read.
		empty := p.Stored.State().Clone()
		empty.Lineage = uuid.NewString()
		diags = append(diags, p.Source.Unsaved(p.Stored.Write(ctx, empty))...)
	}
	if !unsaved.HasErrors() { // or else the entry stays open, and whoever stores the journal's results ends it
		a.failed = a.failed || diags.HasErrors()
		diags = append(diags, p.recordEnd(ctx, a)...)
	}
	if len(p.Stored.MayExist()) > a.unfinished {
		diags = append(states.MayExist(p.Stored.Ledger), diags...)
	}
	return diags
}
