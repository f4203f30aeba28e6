package planner

import (
	"cmp"
	"iter"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/deferral"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/model/targets"
	"github.com/loam/loam/internal/provider"
)

// schedulePlaceholder plans one instance for all that a resource may turn out to have.
// That shows what is known of them, and finds the mistakes in it.
func (p *planner) schedulePlaceholder(instance *eval.Instance) bool {
	r := instance.Of.Resource
	if r.Addr.Mode == address.Data || r.Provider.HasKeys() { // which provider serves it may depend on its key
		return p.deferAsWritten(instance, address.ProviderInstance{ProviderConfig: r.Provider.Addr}, instance.Wildcard())
	}
	connection := instance.Connection()
	instance.Do(func() bool {
		client := connection.ClientFor(instance.Addr())
		config := evaluate(instance, client)
		if config == nil {
			return false
		}
		proposal, diags := Propose(client, r, r.Type.Null(), config.value)
		if !instance.Report(diags) {
			return instance.WasDeclined() && p.deferAsWritten(instance, connection.Addr, instance.Wildcard())
		}
		p.addDeferred(instance.Wait(), instance.Wildcard(), &plan.Change{
			Slot: instance.Slot(), Provider: p.spell(connection.Addr), Action: plan.Create,
			Before: plan.Side{Value: r.Type.Null().Value}, After: SideOf(r.Type, proposal.Object, config.secrets),
		})
		return true
	}, connection.Ready())
	return true
}

// deferAsWritten defers an instance for which no provider gives a plan, so that its change is only what its block says.
func (p *planner) deferAsWritten(instance *eval.Instance, servedBy address.ProviderInstance, wildcard string) bool {
	of := instance.Of.Type
	config, secrets, ok := instance.Config()
	if !ok {
		return false
	}
	change := &plan.Change{Slot: instance.Slot(), Provider: p.spell(servedBy), Action: plan.Create, Before: plan.Side{Value: of.Null().Value}}
	after, o := of.Block.WithComputedUnknown(config), p.objects[instance.Slot()]
	switch {
	case of.Mode == address.Data:
		change.Action = plan.Read
	case wildcard == "" && o != nil && o.prior != nil:
		change.Action, change.Before, after = plan.Update, sideOfStored(o.current, o.prior), of.Block.Propose(o.current.Value, config)
	}
	change.After = SideOf(of, provider.Object{Value: of.Block.WithoutWriteOnly(after)}, secrets)
	if change.Action == plan.Update && schema.Equal(change.Before.Value, change.After.Value) {
		change.Action = plan.NoOp
	}
	if wildcard != "" {
		p.addDeferred(instance.Wait(), wildcard, change)
		return true
	}
	instance.Publish(cty.UnknownVal(of.Block.Type()), marks.Secrets{}) // the provider may yet plan other values
	p.deferChange(instance.Wait(), change)
	return true
}

// deferChange leaves a change to a later round. Its object, if it has one, stays.
func (p *planner) deferChange(wait *eval.Wait, change *plan.Change) {
	if o := p.objects[change.Slot]; o != nil && change.Mode == address.Managed {
		p.keepForLater(o)
	}
	p.addDeferred(wait, "", change)
}

func (p *planner) addDeferred(wait *eval.Wait, wildcard string, change *plan.Change) {
	change.MovedFrom = nil // the move is made now
	p.mu.Lock()
	defer p.mu.Unlock()
	d := &p.plan.Deferred
	d.Changes = append(d.Changes, &plan.Deferred{Change: change, Wildcard: wildcard, Why: wait.Why, Awaits: wait.Unknown})
	if wildcard == "" {
		p.watched.add(p.graph, change)
	}
}

// keepForLater stores what the refresh found of a deferred object, so that no later round need read it. One that
// was found gone stays as it is stored: nothing would create it now, so a wrong answer would lose it for good.
func (p *planner) keepForLater(o *object) {
	if o.prior != nil {
		var move *plan.Change
		if o.movedFrom != nil && o.slot.Deposed == "" {
			side := sideOfStored(o.current, o.prior)
			move = &plan.Change{Slot: o.slot, MovedFrom: o.movedFrom, Provider: o.prior.Provider, Action: plan.NoOp, Before: side, After: side}
		}
		p.record(o.slot, o.prior, move)
	}
	o.outcome = deferred
}

// waitOfOrphan returns why the delete of an object that no instance keeps must wait, or nil.
func (p *planner) waitOfOrphan(o *object) *eval.Wait {
	wait := cmp.Or(o.connection.Wait(), o.wait)
	if r := o.block.resource; r != nil && p.AllowDeferral {
		wait = cmp.Or(p.walk.WaitAt(r, o.slot.Module), wait)
	}
	return wait
}

// deferredObjects yields, in order, the stored objects that are left to a later round, and what each waits for.
func (p *planner) deferredObjects() iter.Seq2[*object, *deferral.Unknown] {
	awaited, unexpanded := map[string]*deferral.Unknown{}, []address.Target(nil)
	for _, block := range p.plan.Deferred.Unexpanded {
		awaited[block.Block.String()], unexpanded = block.Awaits, append(unexpanded, block.Block)
	}
	bySlot := map[state.Slot]*deferral.Unknown{}
	for _, change := range p.plan.Deferred.Changes {
		bySlot[change.Slot] = change.Awaits
	}
	return func(yield func(*object, *deferral.Unknown) bool) {
		blocks := targets.NewSet(unexpanded)
		for _, b := range p.blocks {
			for _, o := range b.objects {
				if o.outcome != deferred {
					continue
				}
				awaits := bySlot[o.slot]
				if around := blocks.Covering(o.slot.Instance); len(around) > 0 {
					awaits = awaited[around[0].String()]
				}
				if awaits != nil && !yield(o, awaits) {
					return
				}
			}
		}
	}
}

// finishDeferral completes the plan's account of what is deferred, once the walk has run.
func (p *planner) finishDeferral() {
	d := &p.plan.Deferred
	if !p.plan.HasDeferred() {
		return
	}
	for o := range p.deferredObjects() {
		d.Read[o.slot] = o.wasRead && o.prior != nil
	}
	slices.SortFunc(d.Changes, func(a, b *plan.Deferred) int { return a.Compare(b.Slot) })
	slices.SortFunc(d.Outputs, func(a, b plan.DeferredOutput) int { return cmp.Compare(a.Name, b.Name) })
	for _, change := range d.Changes {
		p.addSchema(change.Provider.Provider, change.Resource)
	}
}
