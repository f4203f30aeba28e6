package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
)

// This file serves the runs that leave a resource's objects out of line with its instances:
// those with -target or -exclude, and refresh-only ones. Expressions then see the objects.

// MarkAbsent says that the instance has no object, and that the run will not make one.
func (i *Instance) MarkAbsent() {
	i.Of.mu.Lock()
	defer i.Of.mu.Unlock()
	i.isAbsent = true
	i.Of.MarkIncomplete()
}

// MarkIncomplete says that the resource's value lacks something, since an object is missing that the run will not make.
func (set *Instances) MarkIncomplete() { set.scope.walk.incomplete.Store(set.Node, true) }

// AddLeftover returns an instance for an object that the block's count or for_each has lost, and that the run will not delete.
// Only expressions see it. It must be called from [Visitor.Resource], in the order of the keys.
func (set *Instances) AddLeftover(key address.Key) *Instance {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.leftovers = append(set.leftovers, &Instance{Of: set, iteration: iteration{key: key}})
	return set.leftovers[len(set.leftovers)-1]
}

// visible returns the instances that expressions see. As in the peers, an absent one is missing from a for_each and from
// the end of a count. Elsewhere it keeps its place, and is unknown. The caller holds mu.
func (set *Instances) visible() []Instance {
	isAbsent, all := func(i Instance) bool { return i.isAbsent }, slices.Clip(set.All)
	for _, leftover := range set.leftovers {
		for index, _ := leftover.iteration.key.AsInt(); set.repetition.kind == config.ByCount && len(all) < index; {
			all = append(all, Instance{Of: set, isAbsent: true})
		}
		all = append(all, *leftover)
	}
	switch {
	case set.repetition.kind == config.ByEach && slices.ContainsFunc(all, isAbsent):
		return slices.DeleteFunc(slices.Clone(all), isAbsent)
	case set.repetition.kind == config.ByCount:
		for len(all) > 0 && all[len(all)-1].isAbsent {
			all = all[:len(all)-1]
		}
	}
	return all
}

func (w *Walk) isIncomplete(r *Resource) bool {
	_, found := w.incomplete.Load(r.Node)
	return found
}

// isExcused reports whether all that went wrong in a node may be a key of an absent instance. The peers fail there, though the
// configuration is sound. What the run cannot do without still fails: see [Walk.findNeeded].
func (w *Walk) isExcused(n *Node, diags hcl.Diagnostics) bool {
	isOtherError := func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError && d.Summary != "Invalid index" }
	return diags.HasErrors() && !slices.ContainsFunc(diags, isOtherError) &&
		slices.ContainsFunc(n.Upstream(), w.isIncomplete) && !w.needed().Includes(n)
}

// excuseAbsence makes a named value unknown if its errors are excused.
func (w *Walk) excuseAbsence(n *Node, value cty.Value, diags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
	if w.isExcused(n, diags) {
		return cty.DynamicVal, nil
	}
	return value, diags
}

// NamesAbsentKey reports whether the block cannot be evaluated, and that is excused as it would be in a named value.
func (i *Instance) NamesAbsentKey() bool {
	w, n := i.walk(), i.Of.Node
	if !slices.ContainsFunc(n.Upstream(), w.isIncomplete) {
		return false
	}
	_, diags := i.Of.body.Value(i.context())
	return w.isExcused(n, diags)
}

// findNeeded returns the nodes whose values must not be made unknown. Those are the resources and what they use, or an object
// could be deleted and not replaced. A refresh needs only its providers, which could else look in the wrong place and find nothing.
func (w *Walk) findNeeded() *Selection {
	needed := w.graph.SelectNone()
	for _, n := range w.graph.Nodes {
		_, isProvider := n.decl.(*Provider)
		if refreshes := w.visitor.OnlyRefreshes; w.selection.Includes(n) && (refreshes && isProvider || !refreshes && n.Resource() != nil) {
			needed.Add(n)
		}
	}
	return needed
}

// LacksOnlyObjects reports whether missing objects are the one reason that a node which has run can have for being unknown.
// The others are a function that only an apply evaluates, and a block whose instances could not be worked out.
func (w *Walk) LacksOnlyObjects(n *Node) (lacks bool) {
	seen := map[*Node]bool{n: true}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		r := queue[0].Resource()
		isStored := r != nil && r.Addr.Mode == address.Managed // its value is not made from its block
		if _, keyless := w.keyless.Load(queue[0]); keyless || queue[0].awaitsApply && !isStored {
			return false
		}
		lacks = lacks || r != nil && w.isIncomplete(r)
		for _, used := range queue[0].Uses {
			if !isStored && !seen[used] {
				seen[used], queue = true, append(queue, used)
			}
		}
	}
	return lacks
}
