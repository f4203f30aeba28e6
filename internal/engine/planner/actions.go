package planner

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"slices"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/provider"
)

// eventsOf returns the events of a change, in the order in which they come.
func eventsOf(action plan.Action) []config.Event {
	create, destroy := []config.Event{config.BeforeCreate, config.AfterCreate}, []config.Event{config.BeforeDestroy, config.AfterDestroy}
	switch action {
	case plan.Create, plan.ForgetThenCreate:
		return create
	case plan.Update:
		return []config.Event{config.BeforeUpdate, config.AfterUpdate}
	case plan.Delete:
		return destroy
	case plan.DeleteThenCreate:
		return append(destroy, create...)
	case plan.CreateThenDelete:
		return append(create, destroy...)
	default:
		return nil
	}
}

// scheduleTriggered plans the actions of an instance's change. A deferred one gets its own in the round that makes it.
func (p *planner) scheduleTriggered(instance *eval.Instance) bool {
	p.mu.Lock()
	change := p.watched.changes[instance.Addr()]
	p.mu.Unlock()
	if change != nil && change.Action != plan.NoOp && instance.Wait() == nil && p.selection.Covers(change.Instance) {
		instance.DoTriggered(func() bool { return p.planTriggered(change, instance.Triggered) })
	}
	return true
}

// planActionsOfOrphan is for a delete that is not half of a replacement.
func (p *planner) planActionsOfOrphan(r *eval.Resource, change *plan.Change) bool {
	return change.Action != plan.Delete || change.Deposed != "" || r.DestroyActions() == nil ||
		p.planTriggered(change, func(event config.Event, object cty.Value) ([]eval.Triggered, hcl.Diagnostics) {
			return p.walk.TriggeredBy(change.Instance, event, object)
		})
}

func (p *planner) planTriggered(change *plan.Change, find func(config.Event, cty.Value) ([]eval.Triggered, hcl.Diagnostics)) bool {
	for _, event := range eventsOf(change.Action) {
		object := change.After
		if event.IsOfDestroy() {
			object = change.Before
		}
		all, diags := find(event, object.Secrets().Mark(object.Value))
		if !p.walk.Report(diag.About(change.Slot, diags)) {
			return false
		}
		for _, t := range all {
			invocation := p.planInvocation(t.Instance,
				plan.Trigger{By: change.Instance, Event: event, Block: t.Block, Index: t.Index, OnFailure: t.OnFailure})
			if invocation == nil {
				return false
			}
			change.Invocations = append(change.Invocations, invocation)
		}
	}
	return true
}

// planInvocation returns nil after an error.
func (p *planner) planInvocation(action *eval.Instance, trigger plan.Trigger) *plan.Invocation {
	connection, of := action.Connection(), action.Of.Type
	if connection == nil || !connection.Open() {
		return nil
	}
	client := connection.ClientFor(action.Addr())
	given := evaluate(action, client)
	if given == nil || !action.Report(client.PlanAction(of, given.value)) {
		return nil
	}
	kept := of.Block.WithoutWriteOnly(given.value)
	if (trigger.Event.IsOfDestroy() || trigger.IsZero()) && !given.value.IsWhollyKnown() {
		action.Report(diag.Failure("Configuration is not known", "To run %s, all of its config must be known while planning.", trigger.When()))
		return nil
	}
	// A delete evaluates nothing, so its actions run with just what the plan holds.
	if trigger.Event.IsOfDestroy() && !kept.RawEquals(given.value) {
		action.Report(diag.Failure("Invalid use of ephemeral value", "To run %s, it can have no write-only argument.", trigger.When()))
		return nil
	}
	return &plan.Invocation{
		Action: action.Addr(), Provider: p.spell(connection.Addr), Trigger: trigger,
		Config: SideOf(of, provider.Object{Value: kept}, given.secrets),
	}
}

// scheduleInvoked plans an instance of an action if -invoke names it.
func (p *planner) scheduleInvoked(action *eval.Instance) bool {
	if !p.targeted.Covers(action.Addr()) {
		return true
	}
	if action.Of.UsesCaller {
		return action.Report(diag.Failure("Action has no caller", "Its config uses caller, so only a trigger can run it."))
	}
	action.Do(func() bool {
		invocation := p.planInvocation(action, plan.Trigger{})
		p.mu.Lock()
		defer p.mu.Unlock()
		if invocation != nil {
			p.plan.Invoked = append(p.plan.Invoked, invocation)
		}
		return invocation != nil
	})
	return true
}

func (p *planner) checkInvoked() hcl.Diagnostics {
	if !p.Invokes || len(p.plan.Invoked) > 0 {
		return nil
	}
	diags := diag.Failure("Nothing to invoke", "The configuration has no instance of %s.", p.Targets[0])
	if p.graph.Action(p.Targets[0].Within("")) != nil {
		return diag.AsWarnings(diags) // its count may be 0 on purpose
	}
	return diags
}

// checkHeldActions finds the actions that a held-back replacement has taken to a later round, without the changes that trigger them.
func (h *holdback) checkHeldActions(p *planner, change *plan.Change) {
	r := p.graph.Resource(change.Config())
	isOfDestroy := func(i *plan.Invocation) bool { return i.Trigger.Event.IsOfDestroy() }
	if h.deletes[change] != nil && slices.ContainsFunc(change.Invocations, isOfDestroy) {
		p.lateDiags = append(p.lateDiags, diag.Error(r.Config.Range, "Action cannot be deferred", "The old object of %s would be deleted in a "+
			"later round, without the actions of its destroy. Apply the replacement first, with -target.", change.Slot)...)
	}
	if change.Invocations != nil && h.causeUpstream(p, r.Triggering) != nil {
		p.lateDiags = append(p.lateDiags, diag.Error(r.Config.Range, "Action cannot be deferred", "An action of %s uses what is left to a "+
			"later round, and its change is not. Name what the action uses in this resource's depends_on, so that both wait.", change.Slot)...)
	}
}
