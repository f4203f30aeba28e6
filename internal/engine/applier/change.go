package applier

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/storage/journal"
)

// attempt is one create or update.
type attempt struct {
	*applier
	*operation
	instance *eval.Instance
	resource *eval.Resource
	client   provider.Provider

	old     *state.Object   // what the state had at this address, if anything
	prior   provider.Object // null unless it is an update
	final   planner.Proposal
	secrets marks.Secrets // of the configuration
}

func (a *applier) change(instance *eval.Instance, connection *eval.Connection, op *operation) bool {
	r := instance.Of.Resource
	t := &attempt{
		applier: a, operation: op, instance: instance, resource: r, client: connection.ClientFor(op.Instance),
		old: a.plan.Prior.Objects[op.Slot], prior: r.Type.Null(),
	}
	if op.Action == plan.Update {
		t.prior = provider.Object{Value: op.Before.Value, Private: t.old.Private, Identity: op.Before.Identity}
	}
	if !t.planAgain() || a.walk.Context().Err() != nil {
		return false
	}
	if before, _ := eventsAround(op); op.Invocations != nil &&
		!a.triggerAround(instance, op, before, planner.SideOf(r.Type, t.final.Object, t.secrets)) {
		return false
	}
	kind, counter := event.Create, &a.done.Add
	if op.Action == plan.Update {
		kind, counter = event.Update, &a.done.Change
	}
	if op.Action == plan.Update && schema.Equal(t.prior.Value, t.final.Value) {
		// What was unknown has turned out the same, or only its sensitivity changes: the provider has nothing to do.
		now := t.publish(t.prior, true)
		if now == nil {
			return false
		}
		a.recorder.Edit(now[0])
		if marks.SamePaths(op.Before.Sensitive, planner.SideOf(r.Type, t.prior, t.secrets).Sensitive) {
			a.count(&a.idle)
		} else {
			label := event.LabelOf(t.prior.Value, op.Before.Secrets().With(now[0].Object.Secrets()).All())
			a.Events.Start(kind, op.Slot, label)(true, label)
		}
	} else if !t.call(kind) {
		return false
	}
	if a.count(counter); op.Action == plan.ForgetThenCreate {
		a.count(&a.done.Forget) // the new object has taken the old one's place in the state
	}
	return instance.Postconditions()
}

// planAgain plans the instance with its final values, and checks that against what was shown.
func (t *attempt) planAgain() bool {
	config, secrets, ok := t.instance.Config()
	if !ok {
		return false
	}
	if !config.IsWhollyKnown() {
		return t.instance.Report(notKnown())
	}
	if !t.Validated && !t.instance.Report(t.client.Validate(t.resource.Type, config)) {
		return false
	}
	var diags hcl.Diagnostics
	ignoring := t.resource.AlsoIgnoring(t.Ignored)
	if t.final, diags = planner.Propose(t.client, ignoring, t.prior, config); !t.instance.Report(diags) {
		return false
	}
	if t.secrets = secrets; t.Action == plan.Update {
		t.secrets = planner.KeptSecrets(ignoring, t.Before, t.final, secrets).With(marks.Secrets{Concealed: t.After.Concealed})
	}
	faults := t.contradictions(t.resource.Node, t.After.Value, t.final.Value)
	for _, path := range t.final.Forced {
		faults = append(faults, errors.New(marks.FormatPath(path)+" now forces a replacement"))
	}
	return t.instance.Report(planner.ProviderFault("Final plan differs from the one that was shown",
		"Planned again with its final values, "+t.String()+" is not as it was. Nothing was done to it. Unless something that "+
			"its block reads has changed since the plan:", faults))
}

func notKnown() hcl.Diagnostics {
	return diag.Failure("Configuration is not known",
		"The block uses an object that does not exist, and that this plan does not create.")
}

// call has the provider make the change, and runs the provisioners of a new object.
func (t *attempt) call(kind event.Operation) (ok bool) {
	of := t.resource.Type
	intent := journal.Intent{Slot: t.Slot, Action: string(kind)}
	if kind == event.Create {
		intent = createIntent(t.Slot, planner.SideOf(of, t.final.Object, t.secrets))
	}
	if !t.recorded(t.recorder.Intend(intent)) {
		return false
	}
	var label event.Label
	finish := t.Events.Start(kind, t.Slot, event.LabelOf(t.prior.Value, t.Before.Secrets().All()))
	defer func() { finish(ok, label) }()
	answer, diags := t.client.Apply(provider.ChangeRequest{Type: of, Prior: t.prior, Next: t.final.Object, Config: t.final.Config})
	if answer.Lost {
		return t.instance.Report(diags) // the intent stays open, since the call may have done anything
	}
	answer.Value, diags = t.checkAnswer(answer, diags)
	if ok = t.instance.Report(diags); answer.Value.IsNull() {
		t.recorded(t.recorder.Record(t.Slot))
		return false
	}
	provisions := kind == event.Create && slices.ContainsFunc(t.resource.Provisioners, func(p *eval.Provisioner) bool {
		return !p.Config.OnDestroy
	})
	if _, after := eventsAround(t.operation); ok {
		t.owe(t.operation, after)
	}
	now := t.publish(answer.Object, ok && !provisions)
	if now == nil || !t.recorded(t.recorder.Record(t.Slot, now...)) || !ok {
		return false
	}
	label = event.LabelOf(answer.Value, now[0].Object.Secrets().All())
	return !provisions || t.provision(now[0].Object)
}

// checkAnswer returns the value to store, which is null if the provider returned no object.
func (t *attempt) checkAnswer(answer provider.ChangeAnswer, diags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
	value := t.resource.Type.Block.WithoutWriteOnly(answer.Value)
	var faults []error
	switch {
	case !value.IsWhollyKnown():
		value, faults = cty.UnknownAsNull(value), []error{errors.New("some of the object is still unknown")}
	case value.IsNull():
		faults = []error{errors.New("the object is absent")}
	case !answer.Legacy:
		faults = schema.CheckFinal(t.final.Value, value)
	case len(schema.CheckFinal(t.final.Value, value)) > 0:
		t.inexact.Store(t.resource, true)
	}
	if diags.HasErrors() {
		return value, diags
	}
	faults = append(faults, t.resource.Type.Block.CheckWriteOnly(answer.Value)...)
	return value, append(diags, planner.ProviderFault("Provider produced an inconsistent result",
		"What the provider made of "+t.String()+" is not what it planned:", faults)...)
}

// publish publishes the object, and returns what the state is to hold, with the current object first. One that
// is not complete is tainted if it is new, and may otherwise use what it did before as well as what it should now.
func (t *attempt) publish(object provider.Object, complete bool) []state.Entry {
	var base *state.Object
	if t.Action == plan.Update {
		if base = t.old; object.Identity == cty.NilVal {
			object.Identity = t.prior.Identity
		}
		if !complete {
			t.secrets = t.secrets.With(t.old.Secrets()) // it may still hold the old values
		}
	}
	side := planner.SideOf(t.resource.Type, object, t.secrets)
	stored, err := planner.Store(base, t.resource.Type, object, side.Secrets())
	if !t.instance.Report(diag.FromError("Cannot store the object", err)) {
		return nil
	}
	stored.Provider, stored.CreateBeforeDestroy, stored.Tainted = t.Provider, t.resource.CreateBeforeDestroy, base == nil && !complete
	stored.SkipDestroy = t.resource.Config.SkipsDestroy()
	switch {
	case base == nil || complete:
		stored.Dependencies = t.resource.Dependencies()
	case !object.Value.RawEquals(t.prior.Value):
		stored.Dependencies = base.Dependencies.With(t.resource.Dependencies())
	}
	now := []state.Entry{{Slot: t.Slot, Object: stored}}
	if t.Action == plan.CreateThenDelete {
		// The old object is deposed in the same record, so that there is no moment with no current one.
		now = append(now, state.Entry{Slot: state.Slot{Instance: t.Instance, Deposed: t.deposedKey}, Object: t.old})
	}
	if t.Invocations != nil && (complete || base == nil) {
		t.made, t.result = stored, new(side)
	}
	t.instance.Publish(side.Value, side.Secrets())
	return now
}

// provision runs a new object's provisioners, and clears its taint if all goes well.
func (t *attempt) provision(stored *state.Object) bool {
	for _, p := range t.resource.Provisioners {
		if p.Config.OnDestroy {
			continue
		}
		run, diags := t.instance.Provisioning(p)
		if !t.instance.Report(diags) || !t.instance.Report(t.runProvisioner(t.Slot, p, run)) {
			return false
		}
	}
	finished := stored.Clone()
	finished.Tainted = false
	if t.made != nil {
		t.made = finished
	}
	return t.recorded(t.recorder.Record(t.Slot, state.Entry{Slot: t.Slot, Object: finished}))
}

// read reads a data source that the plan put off.
func (a *applier) read(instance *eval.Instance, connection *eval.Connection, op *operation) bool {
	config, secrets, ok := instance.Config()
	if ok && !config.IsWhollyKnown() {
		return instance.Report(notKnown())
	}
	if !ok || !instance.Report(connection.ClientFor(op.Instance).Validate(instance.Of.Type, config)) {
		return false
	}
	found, stored, ok := planner.ReadData(instance, connection, op.Provider, config, secrets, a.Events)
	if !ok {
		return false
	}
	a.recorder.Edit(state.Entry{Slot: op.Slot, Object: stored})
	instance.Publish(found.Value, found.Secrets())
	return instance.Postconditions()
}
