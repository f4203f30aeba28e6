package applier

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/loam/loam/internal/engine/order"
	"github.com/loam/loam/internal/lang/config"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/engine/schedule"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/storage/journal"
)

// prepareDeletes returns the task, not yet started, that launches a step's deletes, and the one that follows them all.
func (a *applier) prepareDeletes(s *order.Step) (start, end *schedule.Task) {
	// The tasks keep these and not the step, through which the whole order would stay in memory.
	queue, changes, servedBy := a.walk.Queue(), s.Changes, s.Provider
	// What many blocks use is deleted last, so the longest chain of deletes starts at the most dependencies.
	priority := 1 + s.Stored.Len()
	deletes := make([]*schedule.Task, len(changes))
	for i, change := range changes {
		op := a.operations[change.Slot]
		if op.Action == plan.CreateThenDelete {
			op.deposedKey = a.newDeposedKey(op.Slot)
		}
		op.deleted = schedule.Call(priority, func() bool {
			connection := a.walk.Connection(servedBy, op.Provider.Key)
			if !a.triggerAtDelete(op, config.BeforeDestroy, connection) || !a.delete(op, connection) {
				return false
			}
			op.gone = true
			return a.triggerAtDelete(op, config.AfterDestroy, connection)
		})
		for _, needed := range a.providersAtDelete(change) {
			queue.After(op.deleted, a.walk.Finished(needed.Node))
			a.walk.Hold(needed, op.deleted)
		}
		deletes[i] = op.deleted
	}
	start = schedule.Compute(func() bool {
		for _, change := range changes {
			switch op, connection := a.operations[change.Slot], a.walk.Connection(servedBy, change.Provider.Key); {
			case connection == nil:
				a.walk.Report(changedSincePlan("%s is to be deleted by %s, which does not exist now.", op.Slot, op.Provider))
			case op.Action == plan.CreateThenDelete:
				queue.Start(op.deleted, connection.Ready(), op.applied)
			default:
				queue.Start(op.deleted, connection.Ready())
			}
		}
		return true
	})
	return start, queue.Start(schedule.Join(), deletes...)
}

func (a *applier) newDeposedKey(slot state.Slot) string {
	for {
		if slot.Deposed = fmt.Sprintf("%08x", rand.Uint32()); a.plan.Prior.Objects[slot] == nil {
			return slot.Deposed
		}
	}
}

func (a *applier) delete(op *operation, connection *eval.Connection) (ok bool) {
	slot, stored := op.Slot, a.plan.Prior.Objects[op.Slot]
	if op.Action == plan.CreateThenDelete {
		slot.Deposed = op.deposedKey
	}
	report := func(diags hcl.Diagnostics) bool {
		return len(diags) == 0 || a.walk.ReportOn(slot, a.graph.Resource(slot.Config()), diags)
	}
	of, diags := a.graph.TypeOf(slot.Config(), op.Provider.Provider)
	if !report(diags) || !a.recorded(a.recorder.Intend(journal.Intent{Slot: slot, Action: string(event.Delete)})) {
		return false
	}
	finish := a.Events.Start(event.Delete, slot, event.LabelOf(op.Before.Value, op.Before.Secrets().All()))
	defer func() { finish(ok, event.Label{}) }()
	// A tainted object never finished its provisioning, and the peers run none for a deposed one.
	if !stored.Tainted && slot.Deposed == "" && !report(a.provisionBeforeDelete(op)) {
		return false
	}
	none := of.Null()
	if none.Private = op.Private; op.Action != plan.Delete {
		none.Private = stored.Private
	}
	prior := provider.Object{Value: op.Before.Value, Private: stored.Private, Identity: op.Before.Identity}
	none.Identity = prior.Identity
	answer, diags := connection.ClientFor(slot.Instance).Apply(provider.ChangeRequest{
		Type: of, Prior: prior, Next: none, Config: none.Value,
	})
	if !diags.HasErrors() && !answer.Value.IsNull() {
		diags = append(diags, planner.ProviderFault("Provider produced an inconsistent result",
			"After deleting "+slot.String()+":", []error{errors.New("the object is still there")})...)
	}
	if !report(diags) {
		a.recordFailedDelete(state.Entry{Slot: slot, Object: stored}, of, answer.Object)
		return false
	}
	a.count(&a.done.Destroy)
	a.owe(op, config.AfterDestroy)
	return a.recorded(a.recorder.Record(slot, state.Entry{Slot: slot}))
}

// recordFailedDelete stores what is left of the object. If the provider does not say, it stays as it was.
func (a *applier) recordFailedDelete(was state.Entry, of provider.Type, left provider.Object) {
	if left.Value.IsNull() {
		return
	}
	left.Value = cty.UnknownAsNull(of.Block.WithoutWriteOnly(left.Value))
	if left.Private == nil {
		left.Private = was.Object.Private
	}
	if stored, err := planner.Store(was.Object, of, left, planner.SideOf(of, left, was.Object.Secrets()).Secrets()); err == nil {
		a.recorded(a.recorder.Record(was.Slot, state.Entry{Slot: was.Slot, Object: stored}))
	}
}

func (a *applier) provisionBeforeDelete(op *operation) (diags hcl.Diagnostics) {
	for _, p := range a.graph.ProvisionersOf(op.Config()) {
		if !p.Config.OnDestroy {
			continue
		}
		run, more := a.walk.DestroyProvisioning(p, op.Instance, op.Before.Secrets().Mark(op.Before.Value), a.plan.Prior)
		if diags = append(diags, more...); !diags.HasErrors() {
			diags = append(diags, a.runProvisioner(op.Slot, p, run)...)
		}
		if diags.HasErrors() {
			break
		}
	}
	return diags
}
