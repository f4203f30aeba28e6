package planner

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// watched holds the changes that some replace_triggered_by may name.
type watched struct {
	changes map[address.Instance]*plan.Change // of current objects
	altered map[address.AbsResource]bool      // some instance is updated or replaced
}

func newWatched() watched {
	return watched{changes: map[address.Instance]*plan.Change{}, altered: map[address.AbsResource]bool{}}
}

func (w watched) add(graph *eval.Graph, change *plan.Change) {
	slot := change.Slot
	if r := graph.Resource(slot.Config()); r != nil && r.Watched && slot.Deposed == "" {
		w.changes[slot.Instance] = change
		w.altered[slot.AbsResource] = w.altered[slot.AbsResource] || alters(change)
	}
}

func alters(change *plan.Change) bool {
	return change.Action == plan.Update || change.Action.Replaces()
}

// fires reports whether one of the changes sets off the trigger.
func (w watched) fires(trigger eval.Trigger) bool {
	if trigger.IsOnAnyInstance() {
		return w.altered[trigger.Source.AbsResource]
	}
	change := w.changes[trigger.Source]
	return change != nil && alters(change) && (len(trigger.Path) == 0 || trigger.SeesChange(change.Before.Value, change.After.Value))
}

// isTriggered reports whether something in the instance's replace_triggered_by changes.
func (p *planner) isTriggered(instance *eval.Instance) (triggered, ok bool) {
	triggers, ok := instance.Triggers()
	for _, trigger := range triggers {
		p.mu.Lock()
		triggered = triggered || p.watched.fires(trigger)
		isPlanned := trigger.IsOnAnyInstance() || p.watched.changes[trigger.Source] != nil
		p.mu.Unlock()
		// A stored object with no change yet is to be deleted, which triggers nothing.
		if !isPlanned && p.objects[state.Current(trigger.Source)] == nil && p.selection.Covers(trigger.Source) && instance.Wait() == nil {
			ok = instance.Report(diag.Error(trigger.Range, "Invalid replace_triggered_by expression",
				"There is no instance %s.", trigger.Source))
		}
	}
	return triggered, ok
}

// keepOwedReplacements taints each deferred object whose replace_triggered_by changes in this round. A later run would
// find the trigger at rest, and a taint is the one note of a due replacement that every engine keeps and honours.
// An object with a destroy provisioner gets only a warning, since a taint would keep that from running.
func (p *planner) keepOwedReplacements() (diags hcl.Diagnostics) {
	if !p.plan.HasDeferred() {
		return nil
	}
	made := newWatched()
	for _, change := range p.plan.Changes {
		made.add(p.graph, change)
	}
	var tainted, untainted []string
	for o := range p.deferredObjects() {
		r, prior := o.block.resource, p.plan.Prior.Objects[o.slot]
		if r == nil || prior == nil || prior.Tainted || o.slot.Deposed != "" ||
			!slices.ContainsFunc(p.walk.TriggersOf(r, o.slot.Instance), made.fires) {
			continue
		}
		if slices.ContainsFunc(r.Provisioners, func(step *eval.Provisioner) bool { return step.Config.OnDestroy }) {
			untainted = append(untainted, o.slot.String())
			continue
		}
		prior = prior.Clone()
		prior.Tainted, tainted = true, append(tainted, o.slot.String())
		p.plan.Prior.Set(o.slot, prior)
	}
	const cause = "This round changes what these deferred objects name in replace_triggered_by:\n  - %s\n\n"
	if tainted != nil {
		diags = diag.Warning(diag.Nowhere, "Deferred objects will be tainted",
			cause+"The apply marks them as tainted, so that the next round or run replaces them.", strings.Join(tainted, "\n  - "))
	}
	if untainted != nil {
		diags = append(diags, diag.Warning(diag.Nowhere, "Deferred replacement is not recorded",
			cause+"A later round of -converge replaces them, but a separate run does so only with -replace. "+
				"They are not tainted, since their destroy provisioners would then not run.", strings.Join(untainted, "\n  - "))...)
	}
	return diags
}
