package planner

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/schedule"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/provider"
)

// announce tells how many objects the plan is about to read.
func (p *planner) announce() {
	if p.Expect == nil {
		return
	}
	count := 0
	for _, o := range p.objects {
		if o.chosen && o.slot.Mode == address.Managed && !p.SkipRefresh && !p.MinimalRefresh &&
			!p.skipsRefresh(o.block) && !p.Round.WasRead(o.slot) {
			count++
		}
	}
	p.Expect(count)
}

// startRefresh schedules the object's refresh, once. It needs only a configured
// provider, so it does not wait for the resources that the object's block uses.
func (p *planner) startRefresh(o *object, connection *eval.Connection) *schedule.Task {
	o.start.Do(func() {
		priority := 0
		if o.block.resource != nil {
			priority = o.block.resource.Node.Height
		}
		o.connection = connection
		task := schedule.Call(priority, func() bool { return p.refresh(o) }).In(connection.RefreshLane())
		o.refresh = p.walk.Queue().Start(task, connection.Ready())
	})
	return o.refresh
}

// reportOn keeps diagnostics about a stored object, at its block if it has one.
func (p *planner) reportOn(o *object, diags hcl.Diagnostics) bool {
	return len(diags) == 0 || p.walk.ReportOn(o.slot, o.block.resource, diags)
}

func (p *planner) refresh(o *object) (ok bool) {
	if o.current, ok = p.upgrade(o); !ok {
		return false
	}
	o.unread = p.MinimalRefresh
	return p.makePrior(o, !p.SkipRefresh && !o.unread)
}

// readAfterAll refreshes an object that -minimal-refresh had left unread.
func (p *planner) readAfterAll(o *object) bool {
	o.unread = false
	return p.makePrior(o, true)
}

// makePrior makes the object that the apply will start from, after asking its provider for the latest if so told.
func (p *planner) makePrior(o *object, ask bool) bool {
	before := SideOf(o.of, o.current, o.stored.Secrets())
	after := before
	o.wasRead = p.Round.WasRead(o.slot)
	if ask && !p.skipsRefresh(o.block) && !o.wasRead && !o.connection.IsProvisional() {
		label := event.LabelOf(before.Value, before.Secrets().All())
		finish := p.Events.Start(event.Refresh, o.slot, label)
		var diags hcl.Diagnostics
		o.current, diags = read(o.connection.ClientFor(o.slot.Instance), o.of, o.current)
		if o.wait = o.connection.WaitIn(o.block.addr, diags); o.wait != nil {
			diags = nil
		}
		if o.current.Value.IsNull() {
			label = event.Label{} // an object that is gone has no id
		}
		if finish(!diags.HasErrors(), label); !p.reportOn(o, diags) {
			return false
		}
		o.wasRead = o.wait == nil
		after = SideOf(o.of, o.current, o.stored.Secrets())
	}
	if o.prior = nil; !after.Value.IsNull() {
		var err error
		if o.prior, err = Store(o.stored, o.of, o.current, after.Secrets()); err != nil {
			return p.reportOn(o, invalidAnswer(o.of, "refreshing", err))
		}
		o.prior.Provider = p.spell(o.connection.Addr)
	}
	p.noteDrift(o, before, after)
	return true
}

// upgrade has the provider read the stored object, under today's schema.
func (p *planner) upgrade(o *object) (upgraded provider.Object, ok bool) {
	var diags hcl.Diagnostics
	if o.of, diags = p.graph.TypeOf(o.block.addr, o.connection.Addr.Provider); !p.reportOn(o, diags) {
		return upgraded, false
	}
	declared, _ := p.graph.Pool().Schema(o.connection.Addr.Provider) // the type came from it
	switch retyped := o.movedFrom != nil && o.movedFrom.Type != o.slot.Type; {
	case retyped && !declared.MovesState:
		diags = diag.Failure("Unsupported move", "The provider of %s cannot take over a %s.", o.slot.Type, o.movedFrom.Type)
	case retyped:
		upgraded, diags = o.connection.ClientFor(o.slot.Instance).Move(o.of, o.movedFrom.Type, o.stored)
	case o.stored.SchemaVersion > o.of.Version:
		diags = diag.Failure("Object is newer than its provider",
			"%s was stored by a later release of %s than the one that is installed. Upgrade the provider.",
			o.slot, o.connection.Addr.Provider.Short())
	case o.stored.Attributes == nil:
		upgraded, diags = upgradeFlat(o.connection.ClientFor(o.slot.Instance), o.of, o.stored)
	default:
		upgraded, diags = o.connection.ClientFor(o.slot.Instance).Upgrade(o.of, o.stored)
	}
	if !diags.HasErrors() && upgraded.Value.IsNull() {
		// Taking this for a deleted object would forget a real one.
		diags = invalidAnswer(o.of, "reading the stored object", errors.New("the object is null"))
	}
	if !diags.HasErrors() {
		diags = append(diags, invalidAnswer(o.of, "reading the stored object", o.of.Block.CheckWriteOnly(upgraded.Value)...)...)
	}
	if !p.reportOn(o, diags) {
		return upgraded, false
	}
	upgraded.Value = normalise(o.of.Block, upgraded.Value)
	return upgraded, true
}

func normalise(block *schema.Block, value cty.Value) cty.Value {
	return block.WithoutWriteOnly(block.WithEmptyBlocks(value))
}

func read(client provider.Provider, of provider.Type, current provider.Object) (provider.Object, hcl.Diagnostics) {
	found, diags := client.Read(of, current)
	if diags.HasErrors() {
		return current, diags
	}
	if found.Identity == cty.NilVal {
		found.Identity = current.Identity
	}
	diags = append(diags, invalidAnswer(of, "refreshing", of.Block.CheckWriteOnly(found.Value)...)...)
	found.Value = normalise(of.Block, found.Value)
	return found, diags
}

// noteSkippedMoves shows, in a refresh-only plan, the moves of the objects that -exclude kept it from reading.
func (p *planner) noteSkippedMoves() {
	for _, o := range p.objects {
		r := o.block.resource
		if o.chosen || o.movedFrom == nil || o.slot.Deposed != "" || r == nil || o.stored.SchemaVersion != r.Type.Version {
			continue
		}
		if side, err := plan.SideOf(o.stored, r.Type.Resource); err == nil {
			p.plan.Drift = append(p.plan.Drift, &plan.Change{
				Slot: o.slot, MovedFrom: o.movedFrom, Provider: o.stored.Provider, Action: plan.NoOp, Before: side, After: side,
			})
		}
	}
}

func (p *planner) noteDrift(o *object, before, after plan.Side) {
	drift := plan.Change{Slot: o.slot, MovedFrom: o.movedFrom, Provider: p.spell(o.connection.Addr), Before: before, After: after}
	switch {
	case p.Mode == plan.Destroy:
		return // the peers tell of no drift there
	case after.Value.IsNull():
		drift.Action = plan.Delete
	case !schema.Same(before.Value, after.Value):
		drift.Action = plan.Update
	case o.movedFrom != nil && p.Mode == plan.RefreshOnly && o.slot.Deposed == "":
		drift.Action = plan.NoOp
	default:
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if o.slot.Deposed != "" {
		p.plan.DeposedDrift = true
		return
	}
	p.plan.Drift = append(p.plan.Drift, new(drift))
}
