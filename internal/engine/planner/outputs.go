package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/sys/sorted"
)

func outputSide(output state.Output) plan.Side {
	if output.Value == cty.NilVal {
		output.Value = cty.NullVal(cty.DynamicPseudoType)
	}
	secrets := output.Secrets()
	return plan.Side{Value: output.Value, Sensitive: secrets.Sensitive, Concealed: secrets.Concealed}
}

func (p *planner) visitOutput(name string, output state.Output) {
	if !p.Round.HoldsOutput(name) {
		return
	}
	stored, exists := p.stored.Outputs[name]
	if p.keepsOutput(name, output) {
		if !exists {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.unstored[name] = output
		}
		return
	}
	change := &plan.OutputChange{Name: name, Action: plan.Update, Before: outputSide(stored), After: outputSide(output)}
	switch {
	case !exists && output.Value.IsNull():
		change.Action, change.After.Value = plan.NoOp, change.Before.Value // it stays absent, and so has no type
	case exists && stored.Sensitive == output.Sensitive && p.stored.SameOutput(name, output.Value):
		change.Action = plan.NoOp
	case !exists:
		change.Action = plan.Create
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait := p.walk.WaitOf(p.graph.Output(name)); wait != nil {
		p.plan.Deferred.Outputs = append(p.plan.Deferred.Outputs, plan.DeferredOutput{OutputChange: change, Awaits: wait.Unknown})
		return
	}
	if p.outputs[name] = change; p.Mode == plan.RefreshOnly {
		p.storeRefreshedOutput(name, output)
	}
}

// leavingOutputs returns the deletes of the outputs that leave the state. Under -target or -exclude none does, nor in a later round.
func (p *planner) leavingOutputs() (deletes []*plan.OutputChange) {
	for name, stored := range p.stored.Outputs {
		if !p.plan.IsTargeted() && p.Round.HoldsOutput(name) && (p.Mode == plan.Destroy || p.graph.Output(name) == nil) {
			deletes = append(deletes,
				&plan.OutputChange{Name: name, Action: plan.Delete, Before: outputSide(stored), After: outputSide(state.Output{})})
		}
	}
	return deletes
}

// outputsForReaders returns the outputs as other roots see them, before the plan is finished.
func (p *planner) outputsForReaders() map[string]state.Output {
	outputs := plan.OutputsAfter(p.plan, append(sorted.Values(p.outputs), p.leavingOutputs()...))
	maps.Copy(outputs, p.unstored)
	return outputs
}

func (p *planner) finishOutputs() {
	for _, change := range p.leavingOutputs() {
		if p.outputs[change.Name] = change; p.Mode == plan.RefreshOnly {
			delete(p.plan.Prior.Outputs, change.Name)
		}
	}
	p.plan.Outputs = sorted.Values(p.outputs)
}

// relevantAttributes returns the resources' attributes that the changes draw on, directly or not.
func (p *planner) relevantAttributes() (relevant []plan.Relevant) {
	var changed []*eval.Node
	if p.Mode != plan.Destroy {
		changed = p.graph.ChildOutputs() // no state holds one to compare with, so the peers count each as changed
	}
	instancesOf := map[*eval.Resource][]address.AbsResource{}
	for addr, set := range p.declared {
		instancesOf[set.Resource] = append(instancesOf[set.Resource], addr)
	}
	for i, change := range p.plan.Changes {
		r := p.graph.Resource(change.Config())
		if r != nil && change.Action != plan.NoOp {
			changed = append(changed, r.Node)
		}
		// A destroy expands nothing.
		if r != nil && p.Mode == plan.Destroy && (i == 0 || p.plan.Changes[i-1].AbsResource != change.AbsResource) {
			instancesOf[r] = append(instancesOf[r], change.AbsResource)
		}
	}
	for _, change := range p.plan.Outputs {
		if n := p.graph.Output(change.Name); n != nil && change.Action != plan.NoOp {
			changed = append(changed, n)
		}
	}
	for _, read := range distinctReads(p.graph.Sources(changed)) {
		for _, addr := range instancesOf[read.Resource] {
			relevant = append(relevant, plan.Relevant{Resource: addr.Instance(read.Key), Path: read.Path})
		}
	}
	slices.SortStableFunc(relevant, func(a, b plan.Relevant) int { return a.Resource.Compare(b.Resource) })
	return relevant
}

// distinctReads returns each read once, with those of one resource in the order of their paths.
func distinctReads(reads []eval.Read) (distinct []eval.Read) {
	type spelled struct {
		eval.Read
		path string
	}
	all := make([]spelled, len(reads))
	for i, read := range reads {
		all[i] = spelled{read, marks.FormatPath(read.Path)}
	}
	compare := func(a, b spelled) int {
		return cmp.Or(a.Resource.Node.ID-b.Resource.Node.ID, a.Key.Compare(b.Key), strings.Compare(a.path, b.path))
	}
	slices.SortFunc(all, compare)
	for _, read := range slices.CompactFunc(all, func(a, b spelled) bool { return compare(a, b) == 0 }) {
		distinct = append(distinct, read.Read)
	}
	return distinct
}
