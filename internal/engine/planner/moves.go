package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/state"
)

// move is a moved block. It applies in every instance of its module.
type move struct {
	*config.Moved
	module address.Module
	depth  int // of that module
	index  int // among all
	// whole is set if neither address ends in a key, so that all instances move and keep their keys.
	whole bool
}

// endpoint is where a move starts or ends, as far as an index can tell.
type endpoint struct {
	block address.ConfigResource
	key   address.Key
	whole bool
}

func lastKey(t address.Target) address.Key {
	if t.IsModule() {
		return t.Steps[len(t.Steps)-1].Key
	}
	return t.Key
}

func (m *move) endpoint(t address.Target) endpoint {
	return endpoint{t.Within(m.module), lastKey(t), m.whole}
}

type moves struct {
	tree *config.Tree
	all  []*move
	from map[endpoint][]*move
	// named holds each resource and call that a move starts or ends at. Nothing about those is implied.
	named map[mention]bool
}

// mention is a resource, or with none a module call, as a moved block names it from the block's own module. It ends in no key.
type mention struct {
	from address.Module
	address.AbsResource
}

func mentionOf(from address.Module, steps []address.Step, resource address.Resource) mention {
	module := address.Root.Descend(steps)
	if resource == (address.Resource{}) {
		module = module.Parent().Child(module.Step().Name, address.NoKey)
	}
	return mention{from, address.AbsResource{Module: module, Resource: resource}}
}

func readMoves(tree *config.Tree) (*moves, hcl.Diagnostics) {
	ms := &moves{tree: tree, from: map[endpoint][]*move{}, named: map[mention]bool{}}
	for module := range tree.All() {
		for _, block := range module.Moved {
			m := &move{
				Moved: block, module: module.Path, depth: len(module.Path.Names()), index: len(ms.all),
				whole: lastKey(block.From) == address.NoKey && lastKey(block.To) == address.NoKey,
			}
			ms.all, ms.from[m.endpoint(m.From)] = append(ms.all, m), append(ms.from[m.endpoint(m.From)], m)
			for _, end := range []address.Target{m.From, m.To} {
				ms.named[mentionOf(m.module, end.Steps, end.Resource)] = true
			}
		}
	}
	return ms, append(ms.checkCircles(), ms.checkOverlaps()...)
}

// applyTo returns where the move takes an instance that the index has matched to its start, if its module keys match too.
func (m *move) applyTo(instance address.Instance) (address.Instance, bool) {
	steps := instance.Module.Steps()
	inside := steps[m.depth:]
	for i, step := range m.From.Steps {
		anyKey := m.whole && m.From.IsModule() && i == len(m.From.Steps)-1
		if inside[i].Key != step.Key && !anyKey {
			return instance, false
		}
	}
	to := slices.Concat(steps[:m.depth], m.To.Steps, inside[len(m.From.Steps):])
	switch {
	case m.From.IsModule() && m.whole:
		to[m.depth+len(m.To.Steps)-1].Key = inside[len(m.From.Steps)-1].Key
	case m.From.IsModule():
	case m.whole:
		instance.Resource = m.To.Resource
	default:
		instance.Resource, instance.Key = m.To.Resource, m.To.Key
	}
	instance.Module = address.Root.Descend(to)
	return instance, true
}

// candidates returns the moves that may start at an instance, the most particular first.
func (ms *moves) candidates(instance address.Instance) []*move {
	at := func(block address.ConfigResource, key address.Key) []*move {
		return slices.Concat(ms.from[endpoint{block, key, false}], ms.from[endpoint{block, address.NoKey, true}])
	}
	found := at(instance.Config(), instance.Key)
	for module := instance.Module; module != address.Root; module = module.Parent() {
		found = append(found, at(address.ConfigResource{Module: module.Module()}, module.Step().Key)...)
	}
	return found
}

// route returns each address that an instance passes through, after its own.
// It also returns where a move would have taken it, had something not been stored there.
func (ms *moves) route(instance address.Instance, filled *occupancy) (route, refused []address.Instance) {
	var taken []*move
	stored := instance
	for moved := len(ms.all) > 0; moved; {
		moved = false
		for _, m := range ms.candidates(instance) {
			next, applies := m.applyTo(instance)
			if !applies || slices.Contains(taken, m) {
				continue
			}
			if taken = append(taken, m); m.isBlocked(next, filled) {
				refused = append(refused, next)
				continue
			}
			instance, moved, route = next, true, append(route, next)
			break
		}
	}
	if len(route) > 0 {
		// The peers imply a resource's key at the address where it is stored, and then move it with its module.
		if key := ms.impliedKeyOf(stored); key != instance.Key && key != stored.Key && key == ms.impliedKeyOf(instance) {
			instance.Key = key
			route = append(route, instance)
		}
		return route, refused
	}
	if implied := ms.implied(instance); implied != instance {
		return []address.Instance{implied}, refused
	}
	return nil, refused
}

// isBlocked reports whether the instance, whole resource or module instance that the move leads to has objects of its own.
func (m *move) isBlocked(to address.Instance, filled *occupancy) bool {
	switch {
	case m.From.IsModule():
		return filled.wholes[address.AbsResource{Module: to.Module}]
	case m.whole:
		return filled.wholes[to.AbsResource]
	default:
		return filled.instances[to]
	}
}

// occupancy is what has objects before any move.
type occupancy struct {
	instances map[address.Instance]bool
	wholes    map[address.AbsResource]bool // resources and, with no resource, module instances
}

func (ms *moves) filledIn(stored *state.State) *occupancy {
	if len(ms.all) == 0 {
		return nil
	}
	filled := &occupancy{map[address.Instance]bool{}, map[address.AbsResource]bool{}}
	for slot := range stored.Objects {
		filled.instances[slot.Instance] = true
		filled.wholes[slot.AbsResource], filled.wholes[address.AbsResource{Module: slot.Module}] = true, true
	}
	return filled
}

func moveBlocked(from, to address.Instance) hcl.Diagnostics {
	return diag.Warning(diag.Nowhere, "Move is blocked",
		"%s cannot move to %s, since the state already has objects where the moved block leads. It is destroyed if it is not "+
			"declared where it stays.", from, to)
}

// implied moves between no key and [0] where count has been added or removed.
func (ms *moves) implied(instance address.Instance) address.Instance {
	instance.Key = ms.impliedKeyOf(instance)
	steps, module, changed := instance.Module.Steps(), ms.tree, false
	for i, step := range steps {
		if module = module.Children[step.Name]; module == nil {
			break
		}
		key := impliedKey(module.Call.Repetition, step.Key)
		if key != step.Key && !ms.names(instance.Module.Steps()[:i+1], address.Resource{}) {
			steps[i].Key, changed = key, true
		}
	}
	if changed {
		instance.Module = address.Root.Descend(steps)
	}
	return instance
}

func (ms *moves) impliedKeyOf(instance address.Instance) address.Key {
	if r := ms.tree.Resource(instance.Config()); r != nil {
		if key := impliedKey(r.Repetition, instance.Key); key != instance.Key && !ms.names(instance.Module.Steps(), instance.Resource) {
			return key
		}
	}
	return instance.Key
}

// names reports whether a move starts or ends at a resource of the module instance at these steps or, with none, at their last call.
func (ms *moves) names(steps []address.Step, resource address.Resource) bool {
	var from address.Module
	for depth, step := range steps {
		if ms.named[mentionOf(from, steps[depth:], resource)] {
			return true
		}
		from = from.Child(step.Name)
	}
	return ms.named[mention{from, address.AbsResource{Module: address.Root, Resource: resource}}]
}

func impliedKey(r config.Repetition, key address.Key) address.Key {
	switch {
	case r.Count != nil && key == address.NoKey:
		return address.IntKey(0)
	case r.Count == nil && r.ForEach == nil && key == address.IntKey(0):
		return address.NoKey
	default:
		return key
	}
}

// apply returns a copy of the state with its objects moved, and for each moved instance its old address.
func (ms *moves) apply(stored *state.State) (_ *state.State, movedFrom map[address.Instance]address.Instance, diags hcl.Diagnostics) {
	routes, blocked := map[address.Instance][]address.Instance{}, map[address.Instance]bool{}
	filled := ms.filledIn(stored)
	for slot := range stored.Objects {
		route, refused := ms.route(slot.Instance, filled)
		if route != nil {
			routes[slot.Instance] = route
		}
		if refused != nil && !blocked[slot.Instance] {
			blocked[slot.Instance], diags = true, append(diags, moveBlocked(slot.Instance, refused[0])...)
		}
	}
	if len(routes) == 0 {
		return stored.Clone(), map[address.Instance]address.Instance{}, diags
	}
	occupied := make(map[address.Instance]bool, len(stored.Objects))
	for slot := range stored.Objects {
		occupied[slot.Instance] = true
	}
	// Of two that head for one address, the nearer gets it; and each that leaves makes room for the next.
	movers := slices.SortedFunc(maps.Keys(routes), func(a, b address.Instance) int {
		return cmp.Or(cmp.Compare(len(routes[a]), len(routes[b])), a.Compare(b))
	})
	movedFrom, movedTo := map[address.Instance]address.Instance{}, map[address.Instance]address.Instance{}
	for _, from := range movers {
		if to := routes[from][len(routes[from])-1]; !occupied[to] {
			occupied[from], occupied[to], movedFrom[to], movedTo[from] = false, true, from, to
		} else if to != from {
			diags = append(diags, moveBlocked(from, to)...)
		}
	}
	return stored.WithMoves(movedTo), movedFrom, diags
}
