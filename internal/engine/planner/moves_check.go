package planner

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/sys/digraph"
)

// place is an end of a move, or a resource or call that holds one, as it is seen from the root.
type place struct {
	steps    []address.Step
	resource address.Resource
	// free counts the steps to the block's own module, which stand for all its instances.
	free int
}

func (m *move) place(steps []address.Step, resource address.Resource) place {
	var outer []address.Step
	for _, name := range m.module.Names() {
		outer = append(outer, address.Step{Name: name})
	}
	return place{append(outer, steps...), resource, m.depth}
}

func (p place) block() address.ConfigResource {
	return address.Target{Steps: p.steps, Resource: p.resource}.Within("")
}

// meets reports whether two places name the same thing in some module instance.
func (p place) meets(other place) bool {
	free := max(p.free, other.free)
	return p.block() == other.block() && slices.Equal(p.steps[free:], other.steps[free:])
}

// holders returns the resource or call that an end of the move names, and then the calls around it, from the inside out.
func (m *move) holders(end address.Target) (holders []place) {
	if !end.IsModule() {
		holders = append(holders, m.place(end.Steps, end.Resource))
	}
	for depth := len(end.Steps); depth > 0; depth-- {
		call := slices.Clone(end.Steps[:depth])
		call[depth-1].Key = address.NoKey
		holders = append(holders, m.place(call, address.Resource{}))
	}
	return holders
}

// checkCircles finds the chains of moves that lead back to their start, through any modules.
func (ms *moves) checkCircles() (diags hcl.Diagnostics) {
	leadsTo := make([][]int, len(ms.all))
	for i, m := range ms.all {
		for _, next := range ms.from[m.endpoint(m.To)] {
			if m.place(m.To.Steps, m.To.Resource).meets(next.place(next.From.Steps, next.From.Resource)) {
				leadsTo[i] = append(leadsTo[i], next.index)
			}
		}
	}
	_, circles := digraph.Sort(leadsTo)
	for _, circle := range circles {
		m := ms.all[circle[0]]
		diags = append(diags, diag.Error(m.Range, "Moved blocks go in a circle", "Following the moves from %s leads back to it.", m.From)...)
	}
	return diags
}

// checkOverlaps finds the moves between the parts of two resources or calls, one of which moves whole to the other.
// Whichever move went first, the other would lose its objects or find its place taken.
func (ms *moves) checkOverlaps() (diags hcl.Diagnostics) {
	type join struct {
		*move
		one, other place
	}
	joins := map[[2]address.ConfigResource][]join{}
	for _, m := range ms.all {
		if m.whole {
			from, to := m.holders(m.From)[0], m.holders(m.To)[0]
			for _, j := range []join{{m, from, to}, {m, to, from}} {
				blocks := [2]address.ConfigResource{j.one.block(), j.other.block()}
				joins[blocks] = append(joins[blocks], j)
			}
		}
	}
	for _, m := range ms.all {
		starts, ends := m.holders(m.From), m.holders(m.To)
		for i, from := range starts {
			for j, to := range ends {
				if m.whole && i == 0 && j == 0 || slices.ContainsFunc(ends, from.meets) || slices.ContainsFunc(starts, to.meets) {
					continue // it is no part, or stays within one of the two
				}
				wholes := joins[[2]address.ConfigResource{from.block(), to.block()}]
				if at := slices.IndexFunc(wholes, func(w join) bool { return w.one.meets(from) && w.other.meets(to) }); at >= 0 {
					diags = append(diags, diag.Error(m.Range, "Moved blocks overlap",
						"%s cannot move to %s, since all of %s moves to %s. Move the whole first, and then the part within it.",
						m.From, m.To, wholes[at].From, wholes[at].To)...)
				}
			}
		}
	}
	return diags
}

// checkAmbiguity finds two moves that share only their start or their end, once the walk has run.
// As in the peers, a block counts only in the instances that its module has, or may have.
func (ms *moves) checkAmbiguity(p *planner) (diags hcl.Diagnostics) {
	if len(ms.all) < 2 {
		return nil
	}
	toOf, fromOf, undecided := map[string]string{}, map[string]string{}, p.undecidedModules()
	for _, m := range ms.all {
		for _, base := range append(p.walk.ModuleInstances(m.module), undecided[m.module]...) {
			from, to := m.spell(base, m.From), m.spell(base, m.To)
			if other, taken := toOf[from]; taken && other != to {
				diags = append(diags, diag.Error(m.Range, "Ambiguous moved blocks", "%s cannot move both to %s and to %s.", from, other, to)...)
				break
			}
			if other, taken := fromOf[to]; taken && other != from {
				diags = append(diags, diag.Error(m.Range, "Ambiguous moved blocks", "%s and %s cannot both move to %s.", other, from, to)...)
				break
			}
			toOf[from], fromOf[to] = to, from
		}
	}
	return diags
}

// spell returns an end of the move in one instance of its module. A whole resource or call is not its instance with no key.
func (m *move) spell(base address.ModuleInstance, end address.Target) string {
	text := config.Qualify(base.String(), end.String())
	if m.whole {
		return "all of " + text
	}
	return text
}

// undecidedModules returns, by module, the instances that have stored objects and that the walk has neither made nor ruled out.
func (p *planner) undecidedModules() map[address.Module][]address.ModuleInstance {
	found, seen := map[address.Module][]address.ModuleInstance{}, map[address.ModuleInstance]bool{address.Root: true}
	for _, b := range p.blocks {
		for _, o := range b.objects {
			for instance := o.slot.Module; !seen[instance]; instance = instance.Parent() {
				if seen[instance] = true; p.walk.IsModuleUndecided(instance) {
					found[instance.Module()] = append(found[instance.Module()], instance)
				}
			}
		}
	}
	return found
}

// checkVacated finds the moves that start from something that is still declared.
func (ms *moves) checkVacated(p *planner) (diags hcl.Diagnostics) {
	for _, m := range ms.all {
		if slices.ContainsFunc(p.walk.ModuleInstances(m.module),
			func(base address.ModuleInstance) bool { return m.startsAtDeclared(p, base) }) {
			diags = append(diags, diag.Error(m.Range, "Moved object still exists",
				"This block says that %s has moved, but the configuration still declares it.", m.From)...)
		}
	}
	return diags
}

func (m *move) startsAtDeclared(p *planner, base address.ModuleInstance) bool {
	module := base.Descend(m.From.Steps)
	switch set := p.declared[address.AbsResource{Module: module, Resource: m.From.Resource}]; {
	case !m.From.IsModule():
		return set != nil && (m.whole || set.Find(m.From.Key) != nil)
	case m.whole:
		return p.walk.HasModule(module.Parent()) && p.graph.Config().Find(module.Module()) != nil
	default:
		return p.walk.HasModule(module)
	}
}
