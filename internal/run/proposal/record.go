package proposal

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/applier"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/storage/history"
	"github.com/loam/loam/internal/storage/journal"
	"github.com/loam/loam/internal/workdir/states"
)

// progress is what the events of an apply say of each instance, for the history.
type progress struct {
	mu      sync.Mutex
	of      map[address.Instance]steps
	invoked []event.Event // the end of each action
	before  *state.State
	err     error // of noting the start
}

type steps struct {
	made, deleted, failed bool
	elapsed               time.Duration
}

// watch returns a sink that listens, and passes every event on.
func (w *progress) watch(next event.Sink) event.Sink {
	return func(e event.Event) {
		isChange := e.Operation == event.Create || e.Operation == event.Update || e.Operation == event.Delete
		if isChange && (e.Stage == event.Done || e.Stage == event.Failed) {
			w.mu.Lock()
			s, done := w.of[e.Object.Instance], e.Stage == event.Done
			w.of[e.Object.Instance] = steps{
				made: s.made || done && e.Operation != event.Delete, deleted: s.deleted || done && e.Operation == event.Delete,
				failed: s.failed || !done, elapsed: s.elapsed + e.Elapsed,
			}
			w.mu.Unlock()
		}
		if e.Operation == event.Invoke && (e.Stage == event.Done || e.Stage == event.Failed) {
			w.mu.Lock()
			w.invoked = append(w.invoked, e)
			w.mu.Unlock()
		}
		next(e)
	}
}

func actionOf(change *plan.Change) string {
	switch {
	case change.Action.Replaces():
		return "replace"
	case change.Action != plan.NoOp:
		return string(change.Action)
	case change.Import != nil:
		return "import"
	default:
		return "move"
	}
}

// recordStart has the history name the run before anything changes.
func (p *Proposal) recordStart(ctx context.Context, w *progress) {
	if p.Source.Locks.Command == "" {
		return
	}
	if p.recording == nil {
		p.recording = p.Source.Record(ctx, p.Book(), p.Unprotected)
		p.recording.Alongside = p.isShared()
	}
	intends := map[string]string{}
	for _, change := range p.Changes {
		if change.IsEmpty() || change.Mode != address.Managed {
			continue
		}
		if intends[change.String()] = actionOf(change); change.MovedFrom != nil {
			intends[change.MovedFrom.String()] = cmp.Or(intends[change.MovedFrom.String()], "move")
		}
	}
	p.sheet() // before a provisioner can write to a file that it covers
	w.before = p.Stored.State()
	w.err = p.recording.Begin(ctx, w.before, intends)
}

// afterStart holds back every change until the history names the run. Providers start and values are computed meanwhile.
type afterStart struct {
	applier.Recorder
	await func() (goOn bool)
}

func (r afterStart) Intend(intent journal.Intent) error {
	if !r.await() {
		return applier.ErrInterrupted
	}
	return r.Recorder.Intend(intent)
}

// recordEnd notes what the apply has done. The state has been stored.
func (p *Proposal) recordEnd(ctx context.Context, a *applying) hcl.Diagnostics {
	if p.recording == nil {
		return nil
	}
	w, failed := a.progress, a.failed
	o := history.Outcome{
		Before: w.before, After: p.Stored.State(), Result: history.Complete, Moves: p.AllMoves(), Sheet: p.sheet(),
		Applied: make([]history.Applied, 0, len(p.Changes)), Changes: make([]history.Change, 0, len(w.of)),
		Notable: p.ChangesOutputs() || len(p.Drift) > 0 || p.Mode == plan.RefreshOnly && p.Stored.State().Serial != w.before.Serial,
		Whole:   !failed && !a.anyFailed && !p.IsTargeted() && !p.HasDeferred() && !p.isStale,
	}
	if failed && ctx.Err() != nil {
		o.Result = history.Interrupted
	} else if failed {
		o.Result = history.Failed
	}
	prevents := p.preventions()
	for _, change := range p.Changes {
		if change.IsEmpty() && (p.isStale || p.isShared()) {
			continue // another run may have changed it since the plan
		}
		if change.Mode == address.Managed && w.note(&o, change, p.Schemas) && change.Deposed == "" && !change.After.Value.IsNull() {
			o.Applied = append(o.Applied, history.Applied{Instance: change.Instance, Protected: prevents(change.Instance)})
		}
	}
	slices.SortFunc(w.invoked, func(a, b event.Event) int { return a.Object.Compare(b.Object) })
	for _, e := range w.invoked {
		if e.Stage == event.Failed {
			o.Failed = append(o.Failed, e.Object.String())
		} else {
			o.Changes = append(o.Changes, history.Change{Address: e.Object.String(), Action: "invoke", Seconds: history.Seconds(e.Elapsed)})
		}
	}
	if p.Mode == plan.RefreshOnly {
		for _, drift := range p.Drift {
			o.Changes = append(o.Changes, entryOf(drift, p.Schemas))
		}
	}
	return states.Unrecorded(cmp.Or(p.recording.End(ctx, o), w.err))
}

// note adds to the outcome what became of a change, and reports whether its object is now as planned.
func (w *progress) note(o *history.Outcome, change *plan.Change, schemas plan.Schemas) bool {
	if change.IsEmpty() {
		return true
	}
	s, now, entry := w.of[change.Instance], o.After.Objects[change.Slot], entryOf(change, schemas)
	entry.Seconds = history.Seconds(s.elapsed)
	done := true
	switch {
	case change.Action == plan.NoOp || o.Result == history.Complete:
	case change.Action == plan.Delete || change.Action == plan.Forget:
		done = now == nil
	default:
		done = s.made && now != nil && !now.Tainted
		s.failed = s.failed || s.made && !done // a provisioner has
	}
	if s.failed && (!done || change.Action.Replaces()) {
		o.Failed = append(o.Failed, entry.Address)
	}
	if !done && change.Action == plan.DeleteThenCreate && s.deleted {
		entry.Action, entry.Attributes = "delete", nil
	} else if !done {
		return false
	}
	o.Changes = append(o.Changes, entry)
	if o.Turned = append(o.Turned, change.Config()); change.MovedFrom != nil {
		o.Turned = append(o.Turned, change.MovedFrom.Config())
	}
	return done
}

func entryOf(change *plan.Change, schemas plan.Schemas) history.Change {
	entry := history.Change{Address: change.Instance.String(), Deposed: change.Deposed, Action: actionOf(change)}
	if change.MovedFrom != nil {
		entry.From = change.MovedFrom.String()
	}
	before, after := change.Before.Value, change.After.Value
	if change.Action == plan.NoOp || before.IsNull() || after.IsNull() {
		return entry
	}
	block := schemas.Of(change.Provider.Provider, change.Resource).Block
	entry.Attributes = slices.DeleteFunc(slices.Clone(block.Names()), func(name string) bool {
		// What the provider works out anew is no part of what was asked for.
		follows := block.Attributes[name] != nil && block.Attributes[name].Computed && !after.GetAttr(name).IsKnown()
		return follows || schema.Same(before.GetAttr(name), after.GetAttr(name))
	})
	return entry
}

// preventions returns whether an instance's block has prevent_destroy, and it holds.
func (p *Proposal) preventions() func(address.Instance) bool {
	explainer := sync.OnceValue(p.Explainer)
	return func(instance address.Instance) bool {
		block := p.Graph.Resource(instance.Config())
		return block != nil && block.Config.PreventDestroy != nil && explainer().Prevents(instance)
	}
}
