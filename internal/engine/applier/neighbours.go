package applier

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/engine/schedule"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/provider/builtin"
)

// outputs is a root's outputs, for the roots that read it.
type outputs struct {
	mu sync.Mutex
	// stored is what its state holds so far, and served what its readers see: the planned value of one that is yet to be stored.
	stored, served state.State
	edits          int
	hasLostOne     atomic.Bool // one that the plan did not know has turned out null
}

func (o *outputs) set(name string, output state.Output, mode plan.Mode) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stored.SetOutput(name, output); mode != plan.Destroy {
		if planned, found := o.served.Outputs[name]; found && !planned.Value.IsKnown() && output.Value.IsNull() {
			o.hasLostOne.Store(true)
		}
		o.served.SetOutput(name, output)
		o.edits++
	}
}

// meetNeighbours has each node wait for just those parts of the other roots that it uses.
func (a *applier) meetNeighbours() {
	if len(a.neighbours) < 2 {
		return
	}
	a.gates = map[eval.RemoteUse]*schedule.Task{}
	a.outputs = &outputs{
		stored: state.State{Outputs: map[string]state.Output{}}, served: state.State{Outputs: plan.OutputsAfter(a.plan, a.plan.Outputs)},
	}
	maps.Copy(a.outputs.stored.Outputs, a.plan.Prior.Outputs)
	a.walk.Meet(func(use eval.RemoteUse) eval.Outside {
		return eval.Outside{Gates: []*schedule.Task{a.neighbours[use.Graph.Name].gateOf(use)}}
	})
}

// gateOf returns the task that finishes when what another root uses of this one is done.
func (a *applier) gateOf(use eval.RemoteUse) *schedule.Task {
	if a.gates[use] != nil {
		return a.gates[use]
	}
	nodes, inputs := use.Outputs(), []*schedule.Task(nil)
	if use.Everything {
		nodes = slices.DeleteFunc(slices.Clone(a.graph.Nodes), func(n *eval.Node) bool {
			return n.Resource() == nil || n.Resource().Config.Check != nil
		})
		for _, earlier := range a.graph.After {
			inputs = append(inputs, a.neighbours[earlier.Name].gateOf(eval.RemoteUse{Graph: earlier, Everything: true}))
		}
	}
	for _, n := range nodes {
		inputs = append(inputs, a.walk.Finished(n))
		if r := n.Resource(); r != nil && r.Triggering != nil {
			inputs = append(inputs, a.walk.Finished(r.Triggering))
		}
	}
	a.gates[use] = a.walk.Queue().Start(schedule.Join(), inputs...)
	return a.gates[use]
}

// neighbourOf returns the root that a terraform_remote_state was planned from, or nil.
func (a *applier) neighbourOf(instance address.Instance) *applier {
	if root, found := a.plan.Neighbours.Reads[instance]; found {
		return a.neighbours[root]
	}
	return nil
}

// remoteState returns a terraform_remote_state of the plan as if it had read these outputs.
func (a *applier) remoteState(instance address.Instance, read map[string]state.Output) (provider.Type, plan.Side) {
	of, stored := a.graph.Resource(instance.Config()).Type, a.plan.Prior.Objects[state.Current(instance)]
	config, _ := stored.Value(of.Block.Type()) // the plan has stored it under this very schema
	value, concealed := builtin.RemoteState(config, read)
	return of, planner.SideOf(of, provider.Object{Value: value}, stored.Secrets().With(marks.Secrets{Concealed: concealed}))
}

// serveRemoteState publishes a terraform_remote_state at once. Its users each wait for the outputs that they name.
func (a *applier) serveRemoteState(instance *eval.Instance, op *operation) bool {
	source := a.neighbourOf(instance.Addr()).outputs
	value, edits := cty.NilVal, -1
	instance.PublishLive(func() cty.Value {
		source.mu.Lock()
		defer source.mu.Unlock()
		if edits != source.edits {
			_, side := a.remoteState(instance.Addr(), source.served.Outputs)
			value, edits = side.Secrets().Mark(side.Value), source.edits
		}
		return value
	})
	if op != nil {
		op.reached = true
		a.start(instance, op, func() bool { return true })
	}
	return a.plan.Mode != plan.Normal || instance.Postconditions()
}

// storeRemoteStates stores what a real read of each other root would now give.
func (a *applier) storeRemoteStates() {
	for instance := range a.plan.Neighbours.Reads {
		other := a.neighbourOf(instance)
		if other == nil || a.plan.Mode != plan.Normal {
			continue
		}
		of, side := a.remoteState(instance, other.outputs.stored.Outputs)
		slot := state.Current(instance)
		if stored, err := planner.Store(a.plan.Prior.Objects[slot], of, provider.Object{Value: side.Value}, side.Secrets()); err == nil {
			a.recorder.Edit(state.Entry{Slot: slot, Object: stored})
		}
	}
}

// dropFormerReads takes from the state each terraform_remote_state whose block is gone, once no object needs it for its order.
func (a *applier) dropFormerReads() {
	for instance := range a.plan.Neighbours.FormerReads {
		if a.graph.Resource(instance.Config()) == nil {
			a.recorder.Edit(state.Entry{Slot: state.Current(instance)})
		}
	}
}

func (a *applier) dropsOutputsLast() bool { return a.outputs != nil && a.plan.Mode == plan.Destroy }

// dropOutputsOfDestroyed ends a destroy of many roots. One keeps its outputs while a root that
// reads it, directly or not, has objects left, since the next destroy could not be planned without them.
func dropOutputsOfDestroyed(appliers []*applier) {
	needed := map[string]bool{}
	for _, a := range slices.Backward(appliers) {
		if a.dropsOutputsLast() && !needed[a.graph.Name] {
			a.dropOutputs()
		}
		if needed[a.graph.Name] || a.done != a.plan.Counts() {
			for _, name := range a.graph.Links.Roots() {
				needed[name] = true
			}
		}
	}
}
