package order

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/event"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// This file sorts a plan's operations into the vertices of its order.

// Work is what a cohort does.
type Work uint8

// The kinds of work.
const (
	Deleting Work = iota
	Creating
	Updating
	Reading
	Configuring // a provider that deletes
	Joining     // nothing: see [hub]
)

// cohort is the operations of one block that the same rules order, in all module instances.
type cohort struct {
	cohortKey
	number   int
	steps    []*Step
	byModule byModule[Step]
	divided  []*division // by depth, on first need
}

type cohortKey struct {
	part  *part
	hub   hub
	Work  Work
	block address.ConfigResource
	// Stored is what the state says that the objects use, for deletes and updates.
	Stored   state.Dependencies
	Provider *eval.Provider // for deletes, and for configuring
	// last is set for the deletes of create_before_destroy, which follow the changes of their users.
	last bool
	// replaced is set for deletes that are half of a replacement.
	replaced bool
	// awaitsCreate is set for updates that use something that is yet to be created.
	awaitsCreate bool
}

// Step is a vertex: a cohort's operations in one module instance. One with no changes only stands between others.
type Step struct {
	*cohort
	vertex  int
	module  address.ModuleInstance
	Changes []*plan.Change
}

// division is a cohort's steps, by the module instance of one depth that they lie in.
type division struct {
	spans    []*span
	byModule byModule[span]
}

// span is some steps that are ordered as one. Where all of n wait for all of m, one edge between two spans does for n×m.
type span struct {
	module     address.ModuleInstance
	steps      []*Step
	start, end *Step // on first need
}

// checkChanges makes sure that each change has the blocks and the stored object that applying it needs.
func checkChanges(graph *eval.Graph, p *plan.Plan) hcl.Diagnostics {
	for _, change := range p.Changes {
		declared, stored := graph.Resource(change.Config()) != nil, p.Prior.Objects[change.Slot] != nil
		switch action := change.Action; {
		case !declared && (action.Creates() || action == plan.Update), !stored && (action.Deletes() || action == plan.Update):
			return diag.Failure("Invalid plan",
				"The change to %s does not fit the plan's own configuration and state.", change.Slot)
		case action.Deletes() && graph.Provider(change.Provider.ProviderConfig) == nil:
			return diag.Failure("Invalid plan",
				"%s is to be deleted by %s, which the plan's configuration lacks.", change.Slot, change.Provider)
		}
	}
	return nil
}

// collect gives each operation its step. Updates come last, since their cohort depends on the creates.
func (o *Order) collect(in *part) {
	p, graph := in.Plan, in.Graph
	for _, change := range p.Changes {
		if change.Deletes() {
			provider := graph.Provider(change.Provider.ProviderConfig)
			o.stepOf(cohortKey{part: in, Work: Configuring, Provider: provider}, address.Root)
			o.add(in, change, cohortKey{
				Work: Deleting, Stored: p.Prior.Objects[change.Slot].Dependencies, Provider: provider,
				last: change.DeleteLast || change.Action == plan.CreateThenDelete, replaced: change.Action.Replaces(),
			})
		}
		if change.Action.Creates() {
			o.add(in, change, cohortKey{Work: Creating})
		}
		if change.Action == plan.Read {
			// A check's own data source waits for everything, and nothing waits for it.
			if r := graph.Resource(change.Config()); r != nil && r.Config.Check == nil {
				o.add(in, change, cohortKey{Work: Reading})
			}
		}
	}
	var resource address.AbsResource
	var awaitsCreate bool
	for _, change := range p.Changes {
		if change.Action != plan.Update {
			continue
		}
		if change.AbsResource != resource {
			resource, awaitsCreate = change.AbsResource, o.awaitsCreate(in, change.AbsResource)
		}
		o.add(in, change, cohortKey{Work: Updating, Stored: p.Prior.Objects[change.Slot].Dependencies, awaitsCreate: awaitsCreate})
	}
}

func (o *Order) add(in *part, change *plan.Change, key cohortKey) {
	key.part, key.block = in, change.Config()
	s := o.stepOf(key, change.Module)
	s.Changes = append(s.Changes, change)
}

func (o *Order) stepOf(key cohortKey, module address.ModuleInstance) *Step {
	c := o.byKey[key]
	if c == nil {
		c = &cohort{cohortKey: key, number: len(o.cohorts)}
		o.byKey[key], o.cohorts = c, append(o.cohorts, c)
		switch key.Work {
		case Configuring, Joining:
		case Deleting:
			key.part.deletesOf[key.block.String()] = append(key.part.deletesOf[key.block.String()], c)
		default:
			key.part.changesOf[key.block.String()] = append(key.part.changesOf[key.block.String()], c)
		}
	}
	s := c.byModule.get(module)
	if s == nil {
		s = o.newStep(c, module)
		c.byModule.set(module, s)
		c.steps = append(c.steps, s)
	}
	return s
}

func (o *Order) newStep(c *cohort, module address.ModuleInstance) *Step {
	s := &Step{cohort: c, vertex: len(o.Steps), module: module}
	o.Steps = append(o.Steps, s)
	return s
}

// awaitsCreate reports whether the plan creates an object that the resource may use, directly or not.
func (o *Order) awaitsCreate(in *part, resource address.AbsResource) bool {
	n := in.Graph.Resource(resource.Config()).Node
	createsOf := func(used *eval.Resource) *cohort {
		return o.byKey[cohortKey{part: o.partOf[used.Graph()], Work: Creating, block: used.Addr}]
	}
	inSameInstance := func(used *eval.Resource) bool {
		depth := in.enclosingDepth(resource.Module.Module(), used.Addr.Module)
		return createsOf(used).divide(depth).byModule.get(ancestorAt(resource.Module, depth)) != nil
	}
	return slices.ContainsFunc(n.Upstream(), func(used *eval.Resource) bool { return createsOf(used) != nil && inSameInstance(used) }) ||
		slices.ContainsFunc(in.Graph.Foreign(n), func(used *eval.Resource) bool { return createsOf(used) != nil })
}

func (p *part) enclosingDepth(a, b address.Module) int {
	if a == "" || b == "" {
		return 0
	}
	pair := [...]address.Module{a, b}
	depth, found := p.depths[pair]
	if !found {
		depth = p.Graph.EnclosingDepth(a, b)
		p.depths[pair] = depth
	}
	return depth
}

// Root returns the place of the step's root among those that were given to [Find].
func (s *Step) Root() int { return s.part.index }

func ancestorAt(module address.ModuleInstance, depth int) address.ModuleInstance {
	for module.Depth() > depth {
		module = module.Parent()
	}
	return module
}

func (c *cohort) divide(depth int) *division {
	for len(c.divided) <= depth {
		c.divided = append(c.divided, nil)
	}
	if c.divided[depth] == nil {
		d := &division{}
		for _, s := range c.steps {
			module := ancestorAt(s.module, depth)
			within := d.byModule.get(module)
			if within == nil {
				within = &span{module: module}
				d.byModule.set(module, within)
				d.spans = append(d.spans, within)
			}
			within.steps = append(within.steps, s)
		}
		c.divided[depth] = d
	}
	return c.divided[depth]
}

// startOf returns the vertex that all of a span's steps wait for.
func (o *Order) startOf(s *span) int {
	if len(s.steps) == 1 {
		return s.steps[0].vertex
	}
	if s.start == nil {
		s.start = o.newStep(s.steps[0].cohort, s.module)
		for _, member := range s.steps {
			o.edges = append(o.edges, edge{member.vertex, s.start.vertex, inSpan})
		}
	}
	return s.start.vertex
}

// endOf returns the vertex that waits for all of a span's steps.
func (o *Order) endOf(s *span) int {
	if len(s.steps) == 1 {
		return s.steps[0].vertex
	}
	if s.end == nil {
		s.end = o.newStep(s.steps[0].cohort, s.module)
		for _, member := range s.steps {
			o.edges = append(o.edges, edge{s.end.vertex, member.vertex, inSpan})
		}
	}
	return s.end.vertex
}

func (c *cohort) String() string {
	name := c.block.String()
	switch c.Work {
	case Configuring:
		name = c.Provider.Node.String()
	case Deleting:
		name += " (destroy)"
	case Joining:
		name = "(its readers)"
	default:
	}
	return event.InRoot(c.part.Graph.Name, name)
}
