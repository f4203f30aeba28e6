package applier

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/diag"
	"github.com/loam/loam/internal/digraph"
	"github.com/loam/loam/internal/plan"
)

// tangle is vertices that all wait for each other, with the edges among them.
type tangle struct {
	vertices []int
	edges    []*edge
	waits    [][]int // of the whole order
}

// tangles returns the cycles among the edges of which counts reports true.
func (o *order) tangles(counts func(rule) bool) []tangle {
	waits := make([][]int, len(o.graph.Nodes)+len(o.groups))
	for _, e := range o.edges {
		if counts(e.rule) {
			waits[e.waiter] = append(waits[e.waiter], e.input)
		}
	}
	_, cycles := digraph.Sort(waits)
	tangles, tangleOf := make([]tangle, len(cycles)), map[int]*tangle{}
	for i, vertices := range cycles {
		tangles[i] = tangle{vertices: vertices, waits: waits}
		for _, vertex := range vertices {
			tangleOf[vertex] = &tangles[i]
		}
	}
	for i, e := range o.edges {
		if t := tangleOf[e.waiter]; t != nil && t == tangleOf[e.input] && counts(e.rule) {
			t.edges = append(t.edges, &o.edges[i])
		}
	}
	return tangles
}

func (o *order) describe(t tangle) string {
	var names []string
	for _, vertex := range digraph.ShortestCycle(t.waits, t.vertices) {
		names = append(names, o.name(vertex))
	}
	return "\n  " + strings.Join(names, "\n  ")
}

// breakStoredCycles deletes in address order the objects that the state says use each other.
func (o *order) breakStoredCycles() (diags hcl.Diagnostics) {
	for _, t := range o.tangles(func(r rule) bool { return r == usersFirst }) {
		diags = append(diags, diag.Warning(diag.Nowhere, "Stored dependencies form a cycle",
			"The state says that these use each other, so they are destroyed in the order of their addresses:%s", o.describe(t))...)
		for _, e := range t.edges {
			if e.waiter < e.input {
				e.rule = dropped
			}
		}
	}
	return diags
}

// breakCycles makes the order possible. If it has to change the plan for that, the order must be found anew.
func (o *order) breakCycles() (replanned bool, diags hcl.Diagnostics) {
	binding := func(r rule) bool { return r < preferred }
	for tangles := o.tangles(binding); len(tangles) > 0; tangles = o.tangles(binding) {
		for _, t := range tangles {
			switch {
			case o.letProviderWin(t):
			case o.createFirst(t):
				return true, nil
			case o.ignoreStoredOrder(t):
			default:
				return false, diag.Error(diag.Nowhere, "No order can apply this plan", "Each of these must wait for the next:%s\n\nApply a part of the change first, with -target.", o.describe(t))
			}
		}
	}
	for _, t := range o.tangles(func(r rule) bool { return r != dropped }) {
		keepPossiblePreferences(t)
	}
	return false, nil
}

// letProviderWin handles a provider that is configured from something that changes. Its
// deletes must come after that change, so no delete that the change needs can wait for them.
func (o *order) letProviderWin(t tangle) (changed bool) {
	late := map[int]bool{}
	for _, e := range t.edges {
		late[e.waiter] = late[e.waiter] || e.rule == needsProvider
	}
	for _, e := range t.edges {
		if e.rule == usersFirst && late[e.input] && !late[e.waiter] {
			e.rule, changed = dropped, true
		}
	}
	return changed
}

// createFirst handles a plain replacement that a create_before_destroy object used when it
// was stored, though its block no longer does. The replacement inherits the setting all the same.
func (o *order) createFirst(t tangle) (changed bool) {
	if !slices.ContainsFunc(t.vertices, func(vertex int) bool { return o.group(vertex) != nil && o.group(vertex).last }) {
		return false
	}
	for _, vertex := range t.vertices {
		if g := o.group(vertex); g != nil && g.replaced && !g.last {
			for _, change := range g.changes {
				change.Action, changed = plan.CreateThenDelete, true
			}
		}
	}
	return changed
}

// ignoreStoredOrder is the last resort among providers that are configured from each other's objects.
func (o *order) ignoreStoredOrder(t tangle) (changed bool) {
	if !slices.ContainsFunc(t.edges, func(e *edge) bool { return e.rule == needsProvider }) {
		return false
	}
	for _, e := range t.edges {
		if e.rule == usersFirst {
			e.rule, changed = dropped, true
		}
	}
	return changed
}

// keepPossiblePreferences drops each preferred edge that would close a cycle with those that are kept.
func keepPossiblePreferences(t tangle) {
	waits := map[int][]int{}
	for _, e := range t.edges {
		if e.rule != preferred {
			waits[e.waiter] = append(waits[e.waiter], e.input)
		}
	}
	for _, e := range t.edges {
		switch {
		case e.rule != preferred:
		case reaches(waits, e.input, e.waiter):
			e.rule = dropped
		default:
			waits[e.waiter] = append(waits[e.waiter], e.input)
		}
	}
}

func reaches(waits map[int][]int, from, to int) bool {
	seen := map[int]bool{from: true}
	for queue := []int{from}; len(queue) > 0 && !seen[to]; queue = queue[1:] {
		for _, next := range waits[queue[0]] {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return seen[to]
}
