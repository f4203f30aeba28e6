package planner

import (
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
)

// planData reads a data source now, or plans to read it in the apply.
func (p *planner) planData(instance *eval.Instance, connection *eval.Connection) bool {
	r := instance.Of.Resource
	if instance.Wait() != nil {
		return p.deferAsWritten(instance, connection.Addr, "")
	}
	if p.describesObjects() && instance.NamesAbsentKey() {
		return true // it stays unknown
	}
	// A check's own data source must never stop a run, so its failures leave it unknown.
	tolerated := r.Config.Check != nil
	evaluated := evaluate(instance, connection.ClientFor(instance.Addr()))
	if evaluated == nil {
		return tolerated
	}
	config, secrets := evaluated.value, evaluated.secrets
	if root := p.locate(r, config); root != "" {
		return p.planRemoteState(instance, connection, root, evaluated)
	}
	if p.cannotLocateYet(r, config) {
		instance.Defer(p.walk.WaitForRead(r))
		return p.deferAsWritten(instance, connection.Addr, "")
	}
	change := &plan.Change{
		Slot: instance.Slot(), Provider: p.spell(connection.Addr), Action: plan.Read, Before: plan.Side{Value: r.Type.Null().Value},
	}
	if o := p.objects[change.Slot]; o != nil {
		change.MovedFrom = o.movedFrom
	}
	var stored *state.Object
	switch {
	case !config.IsWhollyKnown():
		change.Reason = plan.ReadConfigUnknown
	case instance.Of.AwaitsChanges() || p.awaitsUnvisitedOrphans(instance.Of):
		change.Reason = plan.ReadDependencyPending
	default:
		var ok bool
		if change.After, stored, ok = ReadData(instance, connection, change.Provider, config, secrets, p.Events); !ok {
			return tolerated && !instance.WasDeclined()
		}
	}
	switch {
	case stored == nil:
		p.noteDelayedRead(r)
		change.After = SideOf(r.Type, provider.Object{Value: r.Type.Block.WithComputedUnknown(config)}, secrets)
	case tolerated:
		change.Reason = plan.ReadCheckNested
	}
	instance.Publish(change.After.Value, change.After.Secrets())
	switch {
	case p.Mode == plan.Normal && change.Reason != "":
		p.record(change.Slot, stored, change)
	case stored != nil:
		p.record(change.Slot, stored, nil)
	}
	return stored == nil && p.Mode != plan.Normal || instance.Postconditions() || tolerated
}

// moduleCall is all the instances of one module call in one instance of its caller.
type moduleCall struct {
	caller address.ModuleInstance
	module address.Module
}

// awaitsUnvisitedOrphans reports whether a module that the data source depends on has objects whose
// block or module instance is gone. The walk meets no such object, so it cannot mark them as pending.
func (p *planner) awaitsUnvisitedOrphans(set *eval.Instances) bool {
	return p.Mode == plan.Normal && slices.ContainsFunc(set.AwaitedModules, func(module address.Module) bool {
		caller := set.Addr.Module
		for caller.Depth() >= len(module.Names()) {
			caller = caller.Parent()
		}
		hasUnvisitedOrphans := p.unvisited()[moduleCall{caller, module}]
		return hasUnvisitedOrphans != nil && hasUnvisitedOrphans()
	})
}

// indexUnvisitedOrphans returns a test for each call that has stored objects. It may run once the call is done.
func (p *planner) indexUnvisitedOrphans() map[moduleCall]func() bool {
	inside := map[moduleCall][]*object{}
	for _, o := range p.objects {
		// As in the peers, a read does not wait for the objects of a call that is itself gone.
		if !o.chosen || o.slot.Mode != address.Managed || p.graph.Config().Find(o.slot.Module.Module()) == nil {
			continue
		}
		for m := o.slot.Module; m != address.Root; m = m.Parent() {
			call := moduleCall{m.Parent(), m.Module()}
			inside[call] = append(inside[call], o)
		}
	}
	tests := make(map[moduleCall]func() bool, len(inside))
	for call, objects := range inside {
		tests[call] = sync.OnceValue(func() bool {
			return slices.ContainsFunc(objects, func(o *object) bool { return o.block.resource == nil || !p.walk.HasModule(o.slot.Module) })
		})
	}
	return tests
}

// ReadData reads a data source whose configuration is known.
func ReadData(
	instance *eval.Instance, connection *eval.Connection, storedAs address.ProviderInstance,
	config cty.Value, secrets marks.Secrets, events event.Sink,
) (_ plan.Side, _ *state.Object, ok bool) {
	of := instance.Of.Type
	finish := events.Start(event.Read, instance.Slot(), event.Label{})
	value, concealed, diags := readConcealed(connection.ClientFor(instance.Addr()), of, config)
	var found plan.Side
	var stored *state.Object
	if !diags.HasErrors() {
		var more hcl.Diagnostics
		found = SideOf(of, provider.Object{Value: value}, secrets.With(marks.Secrets{Concealed: concealed}))
		stored, more = storeFound(of, provider.Object{Value: value}, found.Secrets(), storedAs)
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		finish(false, event.Label{})
	} else {
		finish(true, event.LabelOf(found.Value, found.Secrets().All()))
	}
	return found, stored, instance.Report(diags)
}

func readConcealed(client provider.Provider, of provider.Type, config cty.Value) (cty.Value, []cty.Path, hcl.Diagnostics) {
	if concealer, ok := client.(provider.Concealer); ok {
		return concealer.ReadConcealed(of, config)
	}
	value, diags := client.ReadData(of, config)
	return value, nil, diags
}

func storeFound(
	of provider.Type, found provider.Object, secrets marks.Secrets, storedAs address.ProviderInstance,
) (*state.Object, hcl.Diagnostics) {
	if found.Value.IsNull() {
		return nil, invalidAnswer(of, "reading", errors.New("the object is null"))
	}
	stored, err := Store(&state.Object{Provider: storedAs}, of, found, secrets)
	if err != nil {
		return nil, invalidAnswer(of, "reading", err)
	}
	return stored, nil
}
