package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/model/deferral"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/provider/builtin"
)

// Roots is what a planner may ask about the other roots of its run.
type Roots interface {
	// Locate returns the name of the one whose store a terraform_remote_state names, or "". The value is unmarked.
	Locate(remoteState cty.Value) string
	// Draft returns the draft of one that this root is joined to.
	Draft(name string) *Draft
}

// meetNeighbours tells the walk what is pending or deferred in the other roots, and notes which ones the state has read.
func (p *planner) meetNeighbours() {
	if p.Roots == nil {
		return
	}
	neighbours := &p.plan.Neighbours
	neighbours.Reads, neighbours.FormerReads = map[address.Instance]string{}, map[address.Instance]string{}
	neighbours.Links = p.graph.Links
	for slot, o := range p.objects {
		if !eval.IsRemoteState(slot.Resource) {
			continue
		}
		of, _ := p.graph.TypeOf(slot.Config(), address.Builtin) // the built-in provider has it
		if stored, err := o.stored.Value(of.Block.Type()); err == nil {
			if root := p.Roots.Locate(stored); root != "" {
				neighbours.FormerReads[slot.Instance] = root
			}
		}
	}
	known := map[eval.RemoteUse]eval.Outside{}
	p.walk.Meet(func(use eval.RemoteUse) eval.Outside {
		if _, found := known[use]; !found {
			known[use] = p.Roots.Draft(use.Graph.Name).meaningOf(use)
		}
		return known[use]
	})
}

// stillOrders reports whether a terraform_remote_state that has left the configuration is all that says which root a stored
// object has used. It must outlast a run that fails or is killed, or the next would delete in the wrong order.
func (p *planner) stillOrders(instance address.Instance) bool {
	if p.plan.Neighbours.FormerReads[instance] == "" || p.graph.Resource(instance.Config()) != nil {
		return false
	}
	block := instance.Config().String()
	for _, object := range p.stored.Objects {
		if slices.Contains(slices.Collect(object.Dependencies.All()), block) {
			return true
		}
	}
	return false
}

// meaningOf says what the draft means for a node of another root that uses it.
func (d *Draft) meaningOf(use eval.RemoteUse) (outside eval.Outside) {
	if d.Plan.Mode != plan.Normal {
		return outside
	}
	var awaits *deferral.Unknown
	if use.Everything {
		outside.Pending = slices.Contains(d.pending(), true) || slices.ContainsFunc(d.Plan.Changes, changesObject)
		if groups := d.Plan.Deferred.Groups(); len(groups) > 0 {
			awaits = groups[0].Unknown
		}
	} else {
		for _, output := range use.Outputs() {
			outside.Pending = outside.Pending || d.pending()[output.ID]
			if wait := d.planner.walk.WaitOf(output); wait != nil {
				awaits = cmp.Or(awaits, wait.Unknown)
			}
		}
	}
	if awaits != nil {
		outside.Wait = inRoot(use.Graph, awaits)
	}
	return outside
}

// inRoot returns the wait, for another root, of what waits for an expression of this one.
func inRoot(graph *eval.Graph, awaits *deferral.Unknown) *eval.Wait {
	named := *awaits
	named.What = cmp.Or(named.Root, graph.Name) + ": " + strings.TrimPrefix(named.What, named.Root+": ")
	named.Root = cmp.Or(named.Root, graph.Name)
	return &eval.Wait{Why: deferral.DeferredPrereq, Unknown: &named}
}

func changesObject(change *plan.Change) bool {
	return change.Mode == address.Managed && change.Action != plan.NoOp && change.Action != plan.Forget
}

// findPending returns, by node, whether it rests on a change that is yet to be made, in any root.
func (p *planner) findPending() []bool {
	pending := make([]bool, len(p.graph.Nodes))
	for _, change := range p.plan.Changes {
		if r := p.graph.Resource(change.Config()); r != nil && changesObject(change) {
			pending[r.Node.ID] = true
		}
	}
	for _, n := range p.graph.Nodes {
		pending[n.ID] = pending[n.ID] || p.walk.UsesPending(n) ||
			slices.ContainsFunc(n.Uses, func(used *eval.Node) bool { return pending[used.ID] })
	}
	return pending
}

// locate returns the name of the root in this run that a data source reads, or "".
func (p *planner) locate(r *eval.Resource, config cty.Value) string {
	if p.Roots == nil || !r.IsRemoteState() || !config.IsWhollyKnown() {
		return ""
	}
	return p.Roots.Locate(config)
}

// cannotLocateYet reports whether only a later round can tell if a data source reads a root of this run.
// A read during the apply would find that root's outputs as they were before it.
func (p *planner) cannotLocateYet(r *eval.Resource, config cty.Value) bool {
	return p.Roots != nil && p.AllowDeferral && r.IsRemoteState() && r.Config.Check == nil && !config.IsWhollyKnown()
}

// planRemoteState serves a terraform_remote_state from another root's draft. What is stored is what a real read
// would give now. What its users see is that root's planned outputs, and if those differ it is read again in the apply.
func (p *planner) planRemoteState(instance *eval.Instance, connection *eval.Connection, root string, config *configuration) bool {
	r := instance.Of.Resource
	if r.Neighbour(root) == nil {
		return instance.Report(UnforeseenRead(root))
	}
	sideWith := func(outputs map[string]state.Output) plan.Side {
		value, concealed := builtin.RemoteState(config.value, outputs)
		return SideOf(r.Type, provider.Object{Value: value}, config.secrets.With(marks.Secrets{Concealed: concealed}))
	}
	other := p.Roots.Draft(root)
	now, planned := sideWith(other.Plan.Prior.Outputs), sideWith(other.outputs())
	stored, diags := storeFound(r.Type, provider.Object{Value: now.Value}, now.Secrets(), p.spell(connection.Addr))
	if !instance.Report(diags) {
		return false
	}
	var change *plan.Change
	if p.Mode == plan.Normal && !planned.Value.RawEquals(now.Value) {
		change = &plan.Change{
			Slot: instance.Slot(), Provider: stored.Provider, Action: plan.Read, Reason: plan.ReadDependencyPending,
			Before: plan.Side{Value: r.Type.Null().Value}, After: planned,
		}
	}
	p.record(instance.Slot(), stored, change)
	p.mu.Lock()
	p.plan.Neighbours.Reads[instance.Addr()] = root
	p.mu.Unlock()
	if p.describesObjects() && other.leavesOutputsUnknown() {
		instance.Of.MarkIncomplete()
	}
	instance.Publish(planned.Value, planned.Secrets())
	return instance.Postconditions()
}

// leavesOutputsUnknown reports whether the draft changes an output to what it cannot tell.
func (d *Draft) leavesOutputsUnknown() bool {
	for _, change := range d.planner.outputs {
		if !change.After.Value.IsWhollyKnown() {
			return true
		}
	}
	return false
}

// UnforeseenRead is the error for a terraform_remote_state that turns out to name the store of another root in the run.
func UnforeseenRead(root string) hcl.Diagnostics {
	return diag.Failure("Unforeseen read of another root", "This reads the state of the root %q, which could not be told from "+
		"the variables alone, so the two have no order. List this root in loam.hcl, with after = [%[1]q].", root)
}

// noteDelayedRead remembers a data source whose read is put off, if that is for the changes of another root.
func (p *planner) noteDelayedRead(r *eval.Resource) {
	if p.AllowDeferral && p.walk.IsDelayed(r) && r.Config.Check == nil {
		wait := p.walk.WaitForRead(r)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.delayed[r] = wait
	}
}

// delayedReadBehind returns the wait for the first such data source that the resource rests on, or nil.
func (p *planner) delayedReadBehind(r *eval.Resource) (wait *eval.Wait) {
	if p.Roots == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; wait == nil && len(p.delayed) > 0 && i < len(r.Node.Upstream()); i++ {
		wait = p.delayed[r.Node.Upstream()[i]]
	}
	return wait
}

// passOnCreatingFirst has what a create_before_destroy resource uses in other roots be replaced in that way too.
// Unlike within a root, the setting is not stored there.
func passOnCreatingFirst(planners []*planner) {
	inherits := map[*eval.Resource]bool{}
	for _, p := range slices.Backward(planners) {
		for _, change := range p.plan.Changes {
			switch {
			case !inherits[p.graph.Resource(change.Config())]:
			case change.Action == plan.DeleteThenCreate:
				change.Action = plan.CreateThenDelete
			case change.Action == plan.Delete:
				change.DeleteLast = true
			}
		}
		for _, n := range p.graph.Nodes {
			if r := n.Resource(); p.Roots != nil && r != nil && r.Config.CreateBeforeDestroy && p.createsFirst[n.ID] {
				for _, used := range p.graph.Foreign(n) {
					inherits[used] = true
				}
			}
		}
	}
}
