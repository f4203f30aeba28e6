package planner

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// This file holds what -refresh-only makes of objects and instances that do not match. As in
// the peers, expressions see the objects that exist, whichever instances the blocks have.

// describesObjects reports whether the run is such a one. The commands that only borrow the mode leave a missing object unknown.
func (p *planner) describesObjects() bool {
	return p.Mode == plan.RefreshOnly && !p.AwaitsCreates && !p.Invokes && p.List == nil && p.Import == nil
}

// noteMissing is called for an instance that has no object, in a plan that creates none.
func (p *planner) noteMissing(instance *eval.Instance) {
	if p.describesObjects() {
		instance.MarkAbsent()
	}
}

// publishLeftovers lets expressions see the objects that a resource's count or for_each has lost, once those are refreshed.
func (p *planner) publishLeftovers(set *eval.Instances) {
	for _, o := range p.byResource[set.Addr] {
		key := o.slot.Key
		index, _ := key.AsInt()
		if o.slot.Deposed != "" || key == address.NoKey || !set.Config.Fits(key) || set.Find(key) != nil || index >= eval.MaxInstances {
			continue
		}
		leftover := set.AddLeftover(key)
		var connection *eval.Connection
		if block, providerKey := p.providerOf(o); o.chosen && block == set.Provider {
			connection = p.walk.Connection(block, providerKey)
		}
		if connection == nil {
			leftover.PublishStored(o.stored)
			continue
		}
		leftover.Do(func() bool {
			if o.prior == nil {
				leftover.MarkAbsent()
			} else {
				leftover.Publish(o.current.Value, o.prior.Secrets())
			}
			return true
		}, p.startRefresh(o, connection))
	}
}

// keepsOutput reports whether a refresh leaves an output as it is stored, since only an apply can tell its value.
func (p *planner) keepsOutput(name string, output state.Output) bool {
	return p.Mode == plan.RefreshOnly && !output.Value.IsWhollyKnown() &&
		(!p.describesObjects() || !p.walk.LacksOnlyObjects(p.graph.Output(name)))
}

// storeRefreshedOutput puts an output into the state that a refresh leaves. What rests on a missing object becomes null.
// As in the peers, the output then stays though all of it is null, so that other roots can still name it. The caller holds the lock.
func (p *planner) storeRefreshedOutput(name string, output state.Output) {
	wasKnown := output.Value.IsKnown()
	output.Value = cty.UnknownAsNull(output.Value)
	if p.plan.Prior.SetOutput(name, output); !wasKnown {
		p.plan.Prior.Outputs[name] = output
	}
}
