package applier

import (
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/model/state"
)

// skipDeferred has the walk leave out what the plan has deferred, even where its values are known by now.
func (a *applier) skipDeferred() {
	if !a.plan.HasDeferred() {
		return
	}
	a.walk.Skip(a.plan.Deferred.Unexpanded)
	a.deferred, a.deferredOutputs = map[state.Slot]*eval.Wait{}, map[string]bool{}
	for _, change := range a.plan.Deferred.Changes {
		a.deferred[change.Slot] = &eval.Wait{Why: change.Why, Unknown: change.Awaits}
	}
	for _, output := range a.plan.Deferred.Outputs {
		a.deferredOutputs[output.Name] = true
	}
}
