package planner

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
)

// planManaged plans an instance of a managed resource. Its stored object, if it has one, is
// refreshed by now. The configuration is nil unless an earlier attempt has evaluated it.
func (p *planner) planManaged(instance *eval.Instance, connection *eval.Connection, o *object, config *configuration) bool {
	r := instance.Of.Resource
	change := &plan.Change{Slot: instance.Slot(), Provider: p.spell(connection.Addr)}
	current, prior := r.Type.Null(), (*state.Object)(nil)
	switch request := instance.Import(); {
	case o != nil:
		current, prior, change.MovedFrom = o.current, o.prior, o.movedFrom
	case request == nil || instance.Wait() != nil:
	case p.hasDeposed[change.Instance] && p.Import == nil: // the block may well name the very object that is to be deleted
	case request.Wait != nil:
		instance.Defer(request.Wait)
	default:
		var ok bool
		if current, prior, ok = p.adopt(request, r.Type, connection, instance.Report); !ok {
			return false
		}
		change.Import, prior.Dependencies = &plan.Import{ID: request.ID, Identity: request.Identity, Secret: request.Secret}, r.Dependencies()
	}
	change.Before = plan.Side{Value: current.Value}
	if prior != nil {
		change.Before = sideOfStored(current, prior)
	}
	if o != nil && prior != nil && o.stored.Attributes == nil {
		if !p.completeFlat(o, instance) {
			return false
		}
		current, prior, change.Before = o.current, o.prior, sideOfStored(o.current, o.prior)
	}
	if p.Mode != plan.Normal {
		return p.keepAsItIs(instance, change, prior)
	}
	if config == nil {
		config = evaluate(instance, connection.ClientFor(instance.Addr()))
	}
	if config != nil && change.Import != nil {
		// An imported object starts with its block's secrets, so that their being secret is no update.
		change.Before = SideOf(r.Type, current, prior.Secrets().With(config.secrets))
		prior.Sensitive, prior.Concealed = change.Before.Sensitive, change.Before.Concealed
	}
	if config == nil ||
		!p.decideChange(instance, connection.ClientFor(instance.Addr()), config, change, current, prior != nil && prior.Tainted) {
		return false
	}
	if o != nil && o.wait != nil {
		instance.Defer(o.wait)
	}
	if wait := p.delayedReadBehind(r); wait != nil && o != nil && prior != nil && change.Action != plan.NoOp {
		instance.Defer(wait) // once that is read, there may be nothing to change
	}
	if wait := instance.Wait(); wait != nil {
		instance.Publish(change.After.Value, change.After.Secrets())
		p.deferChange(wait, change)
		return true
	}
	if o != nil && o.unread && change.Action != plan.NoOp {
		return p.readAfterAll(o) && p.planManaged(instance, connection, o, config)
	}
	if change.Action.Replaces() && (r.Config.SkipsDestroy() || o != nil && p.reasonToSpare(o) != "") {
		change.Action = plan.ForgetThenCreate
	}
	if change.Action.Deletes() && !p.Disposable && !instance.Report(p.walk.MayDestroy(r, change.Instance)) {
		p.record(change.Slot, prior, change) // the failed plan then shows what forces it
		return false
	}
	if prior != nil {
		// An object that is about to be forgotten keeps its mark, in case its successor cannot be created.
		prior.CreateBeforeDestroy, prior.SkipDestroy = r.CreateBeforeDestroy, r.Config.SkipsDestroy() || change.Action.Forgets()
	}
	p.countHidden(instance, current.Value, config.value, change.Action)
	if change.Action == plan.NoOp {
		// An object that changes keeps its old dependencies until it has, since they order its own change.
		prior.Dependencies, prior.Concealed = r.Dependencies(), change.After.Concealed
	} else {
		instance.Of.MarkPending()
	}
	p.record(change.Slot, prior, change)
	instance.Publish(change.After.Value, change.After.Secrets())
	return instance.Postconditions()
}

// keepAsItIs publishes the refreshed object, in a plan that does not bring objects in line with their blocks.
func (p *planner) keepAsItIs(instance *eval.Instance, change *plan.Change, prior *state.Object) bool {
	if prior != nil {
		instance.Publish(change.Before.Value, change.Before.Secrets())
	} else {
		p.noteMissing(instance)
	}
	if p.Mode == plan.Destroy {
		return true // the sweep plans its delete
	}
	if r := instance.Of.Resource; prior != nil {
		before := *prior
		if prior.Dependencies != r.Dependencies() {
			prior.Dependencies = prior.Dependencies.With(r.Dependencies())
		}
		prior.CreateBeforeDestroy, prior.SkipDestroy = r.CreateBeforeDestroy, prior.SkipDestroy || r.Config.SkipsDestroy()
		if !prior.Equal(&before) {
			p.noteBookkeeping()
		}
	}
	p.record(change.Slot, prior, nil)
	return prior == nil || instance.Preconditions() && instance.Postconditions()
}

func (p *planner) noteBookkeeping() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Bookkeeping = true
}

// configuration is an instance's block, evaluated and found valid by its provider.
type configuration struct {
	value   cty.Value
	secrets marks.Secrets
}

// evaluate returns nil after an error.
func evaluate(instance *eval.Instance, client provider.Provider) *configuration {
	value, secrets, ok := instance.Config()
	if !ok || !instance.Report(client.Validate(instance.Of.Type, value)) {
		return nil
	}
	return &configuration{value, secrets}
}

// decideChange fills in the change's action and what follows from it.
func (p *planner) decideChange(
	instance *eval.Instance, client provider.Provider, config *configuration, change *plan.Change, current provider.Object, tainted bool,
) (ok bool) {
	r := instance.Of.Resource
	change.Validated = !r.Type.Block.HasWriteOnly() && config.value.IsWhollyKnown()
	s := situation{
		exists: !current.Value.IsNull(), tainted: tainted, requested: p.isRequested(change.Instance),
		createBeforeDestroy: p.createsFirst[r.Node.ID],
	}
	if s.triggered, ok = p.isTriggered(instance); !ok {
		return false
	}
	if s.exists && !s.tainted {
		ignored := p.Guards.Ignored(change.Instance, r.Type.Block.Type())
		change.Ignored, r = ignored, r.AlsoIgnoring(ignored)
		proposal, diags := Propose(client, r, current, config.value)
		if !instance.Report(diags) {
			return false
		}
		secrets := KeptSecrets(r, change.Before, proposal, config.secrets).With(importedSecrets(instance.Import(), current.Value))
		change.After = SideOf(r.Type, proposal.Object, secrets)
		change.ReplacePaths, s.forced = proposal.Forced, len(proposal.Forced) > 0
		s.differs = !schema.Equal(current.Value, proposal.Value) || !marks.SamePaths(change.Before.Sensitive, change.After.Sensitive)
	}
	if change.Action, change.Reason = s.decide(); change.Action != plan.Update {
		change.Ignored = nil // the apply has no use for them
	}
	switch {
	case change.Action.Creates():
		proposal, diags := Propose(client, r, r.Type.Null(), config.value)
		if ok = instance.Report(diags); ok {
			change.After = SideOf(r.Type, proposal.Object, config.secrets)
		}
	case change.Action == plan.NoOp:
		change.Before.Concealed = change.After.Concealed // a change in that alone is no update, since the peers would plan none
		change.After = change.Before
	}
	return ok
}
