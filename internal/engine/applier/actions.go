package applier

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/storage/journal"
)

// invocation is one run of an action, with its final configuration.
type invocation struct {
	*plan.Invocation
	connection *eval.Connection
	of         provider.Type
	config     cty.Value
	// With either kind of value in its configuration, what it says could give that away.
	sensitive, writeOnly bool
}

// trigger runs the actions of one event in order, and reports whether the change may go on. The client is the object's own.
func (a *applier) trigger(op *operation, when config.Event, client provider.Provider, prepare func(*plan.Invocation) *invocation) bool {
	_, isMadeUp := client.(provider.StandIn)
	for _, planned := range op.Invocations {
		if planned.Trigger.Event != when {
			continue
		}
		a.begun.Store(planned, true)
		if isMadeUp {
			a.count(&a.done.Invoke)
			continue
		}
		run := prepare(planned)
		if run == nil {
			return false
		}
		if a.invoke(run) {
			continue
		}
		if planned.Trigger.OnFailure == config.Taint && (when == config.AfterCreate || when == config.AfterUpdate) {
			tainted := op.made.Clone()
			tainted.Tainted = true
			a.recorded(a.recorder.Record(op.Slot, state.Entry{Slot: op.Slot, Object: tainted}))
		}
		return false
	}
	return true
}

// triggerAround runs the actions that come before or after a create or an update.
func (a *applier) triggerAround(instance *eval.Instance, op *operation, when config.Event, object plan.Side) bool {
	return op.Invocations == nil ||
		a.trigger(op, when, instance.Connection().ClientFor(op.Instance), func(planned *plan.Invocation) *invocation {
			action := instance.Action(planned.Action, object.Secrets().Mark(object.Value))
			if action == nil {
				instance.Report(changedSincePlan("%s was planned, but is not an instance now.", planned.Action))
				return nil
			}
			return evaluateAgain(action, planned)
		})
}

// eventsAround returns the events of an operation's create or update.
func eventsAround(op *operation) (before, after config.Event) {
	if op.Action == plan.Update {
		return config.BeforeUpdate, config.AfterUpdate
	}
	return config.BeforeCreate, config.AfterCreate
}

// scheduleTriggered runs the actions that follow a create or an update.
func (a *applier) scheduleTriggered(instance *eval.Instance) bool {
	if op := a.operations[instance.Slot()]; op != nil && op.Invocations != nil && op.made != nil {
		_, after := eventsAround(op)
		instance.DoTriggered(func() bool { return a.triggerAround(instance, op, after, *op.result) })
	}
	return true
}

// scheduleInvoked runs an instance of an action if -invoke has named it.
func (a *applier) scheduleInvoked(action *eval.Instance) bool {
	at, found := slices.BinarySearchFunc(a.plan.Invoked, action.Addr(), func(i *plan.Invocation, addr address.Instance) int {
		return i.Action.Compare(addr)
	})
	if found {
		action.Do(func() bool { run := evaluateAgain(action, a.plan.Invoked[at]); return run != nil && a.invoke(run) })
	}
	return true
}

// evaluateAgain gives an action its final values, and checks them against what was shown. It returns nil after an error.
func evaluateAgain(action *eval.Instance, planned *plan.Invocation) *invocation {
	connection, of := action.Connection(), action.Of.Type
	if connection == nil || !connection.Open() {
		return nil
	}
	value, secrets, ok := action.Config()
	kept := value
	if ok {
		kept = of.Block.WithoutWriteOnly(value)
	}
	switch {
	case !ok:
	case !value.IsWhollyKnown():
		action.Report(notKnown())
	case len(schema.CheckFinal(planned.Config.Value, kept)) > 0:
		action.Report(changedSincePlan("The config of %s is not the one that was shown, so it was not run.", planned.Action))
	case action.Report(connection.ClientFor(planned.Action).Validate(of, value)):
		return &invocation{planned, connection, of, value, len(secrets.All()) > 0, !kept.RawEquals(value)}
	}
	return nil
}

// triggerAtDelete runs the actions that come before or after a delete, just as the plan holds them.
func (a *applier) triggerAtDelete(op *operation, when config.Event, connection *eval.Connection) bool {
	return op.Invocations == nil || a.trigger(op, when, connection.ClientFor(op.Instance), func(planned *plan.Invocation) *invocation {
		serving := a.walk.Connection(a.graph.Provider(planned.Provider.ProviderConfig), planned.Provider.Key)
		of, diags := a.graph.Pool().Type(planned.Provider.Provider, planned.Action.Resource, diag.Nowhere)
		if serving == nil {
			diags = changedSincePlan("%s is to be run by %s, which does not exist now.", planned.Action, planned.Provider)
		}
		if !a.walk.Report(diags) || !serving.Open() {
			return nil
		}
		return &invocation{planned, serving, of, planned.Config.Value, len(planned.Config.Secrets().All()) > 0, false}
	})
}

// providersAtDelete returns those of the actions that a change's delete triggers.
func (a *applier) providersAtDelete(change *plan.Change) (needed []*eval.Provider) {
	for _, planned := range change.Invocations {
		if p := a.graph.Provider(planned.Provider.ProviderConfig); p != nil && planned.Trigger.Event.IsOfDestroy() {
			needed = append(needed, p)
		}
	}
	return needed
}

func intentOf(planned *plan.Invocation) journal.Intent {
	return journal.Intent{Slot: planned.Slot(), Action: string(event.Invoke)}
}

// owe journals the actions that follow a change before its result is. No later plan would have them, so a kill must not hide them.
func (a *applier) owe(op *operation, when config.Event) {
	for _, planned := range op.Invocations {
		if planned.Trigger.Event == when && a.recorded(a.recorder.Intend(intentOf(planned))) {
			a.owed.Store(planned, true)
		}
	}
}

// closeOwed takes from the journal the actions that are known not to have started. See [applier.checkActionsLeft].
func (a *applier) closeOwed() (diags hcl.Diagnostics) {
	for _, planned := range a.plan.Invocations() {
		if _, owed := a.owed.Load(planned); owed {
			diags = append(diags, diag.FromError("Cannot record the apply", a.recorder.Record(planned.Slot()))...)
		}
	}
	return diags
}

// invoke journals the call as it does a create, so that the next run knows of one that was cut short.
func (a *applier) invoke(run *invocation) bool {
	slot := run.Slot()
	if a.walk.Context().Err() != nil || !a.recorded(a.recorder.Intend(intentOf(run.Invocation))) {
		return false
	}
	a.owed.Delete(run.Invocation)
	began := time.Now()
	tell := func(stage event.Stage, line string) {
		a.Events(event.Event{Operation: event.Invoke, Stage: stage, Object: slot, Trigger: &run.Trigger, Line: line, Elapsed: time.Since(began)})
	}
	progress := func(line string) { tell(event.Printed, line) }
	tell(event.Started, "")
	if run.writeOnly || run.sensitive && !a.ShowSensitive {
		progress("(output suppressed due to sensitive value in config)")
		progress = func(string) {}
	}
	ended, diags := run.connection.ClientFor(run.Action).Invoke(run.of, run.config, progress)
	recorded := !ended || a.recorded(a.recorder.Record(slot))
	if diags.HasErrors() {
		tell(event.Failed, "")
	} else {
		tell(event.Done, "")
	}
	if run.Trigger.OnFailure == config.Continue && ended {
		diags = diag.AsWarnings(diags)
	}
	if !a.walk.ReportOn(slot, a.graph.Action(slot.Config()), diags) || !recorded {
		return false
	}
	a.count(&a.done.Invoke)
	return true
}

// checkActionsLeft tells of each action whose change has been made without it, since no later plan will have it.
func (a *applier) checkActionsLeft() (diags hcl.Diagnostics) {
	for _, change := range a.plan.Changes {
		for _, planned := range change.Invocations {
			op := a.operations[change.Slot]
			_, after := eventsAround(op)
			isDue := planned.Trigger.Event == after && op.made != nil && !op.made.Tainted || planned.Trigger.Event == config.AfterDestroy && op.gone
			if _, begun := a.begun.Load(planned); isDue && !begun {
				diags = append(diags, diag.Warning(diag.Nowhere, "Action was not run", "%s was to run %s, but the apply stopped before that. "+
					`Another apply will not run it. "loam apply -invoke=%[1]s" does.`, planned.Action, planned.Trigger.When())...)
			}
		}
	}
	return diags
}
