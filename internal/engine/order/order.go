// Package order works out how a plan's deletes lie among its other operations, and breaks the cycles that can be broken.
// Planning asks it, so that an impossible order is found before anything changes. Turning it into tasks is the applier's job.
package order

import (
	"slices"

	"github.com/loam/loam/internal/sys/digraph"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
)

// Order says how a plan's deletes lie among its other operations. It is empty if there are no deletes.
//
// The rules join cohorts, and each holds apart in every module instance, so that one instance's failure holds back
// no other. Its size follows the blocks of each module instance and what they use, and not their instances.
type Order struct {
	Steps []*Step // by vertex
	edges []edge

	parts   []*part
	partOf  map[*eval.Graph]*part
	uses    *Uses
	cohorts []*cohort
	byKey   map[cohortKey]*cohort
	// isSparse leaves out edges that others imply. It is set until there proves to be a cycle, which may have to lose those others.
	isSparse, hasLeftOut bool
	scratch              []string // for [Order.impliedFor]
}

// rule is why one vertex waits for another, and so how the edge may give way in a cycle.
type rule uint8

const (
	// inSpan joins a step to the start or the end of a span.
	inSpan rule = iota
	// inConfiguration is one block's use of another, which the walk keeps.
	inConfiguration
	// ownReplacement orders the two halves of a replacement. It is kept for each instance alone.
	ownReplacement
	// needsProvider is a delete's use of its provider.
	needsProvider
	// usersFirst deletes an object after those that the state says use it.
	usersFirst
	// releasedFirst deletes a create_before_destroy object after its users have been changed.
	releasedFirst

	// The rest are preferences. One is dropped where it cannot hold together with those above it.

	// perhapsUsed orders the deletes of a root after what is done to the objects that have read it.
	perhapsUsed
	// withWhatItUsed orders a delete against the change of something that the deleted object used.
	withWhatItUsed
	// beforeUsers deletes an object before its users are changed.
	beforeUsers
	// beforeReads has a data source see what it depends on after the plain deletes there.
	beforeReads
	// letsGo deletes a removed object after a former user's update, or once that has failed or been skipped.
	letsGo
	// beforeFormerUsers deletes a replaced object before the update of something that no longer uses it.
	beforeFormerUsers
	// afterReads deletes a create_before_destroy object after the data sources that use its block have been read.
	afterReads

	dropped
)

const firstPreference = perhapsUsed

type edge struct {
	waiter, input int
	rule          rule
}

// Find finds an order for the deletes of a run, or says why there is none. Where the
// only order creates an object before deleting its predecessor, it changes the plan to say so.
func Find(roots ...Root) (*Order, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	deletes := false
	for _, root := range roots {
		diags = append(diags, checkChanges(root.Graph, root.Plan)...)
		deletes = deletes || slices.ContainsFunc(root.Plan.Changes, (*plan.Change).Deletes)
	}
	if diags.HasErrors() || !deletes {
		return &Order{}, diags
	}
	for uses, isSparse := NewUses(roots), true; ; {
		o := &Order{byKey: map[cohortKey]*cohort{}, partOf: map[*eval.Graph]*part{}, uses: uses, isSparse: isSparse}
		for i, root := range roots {
			p := &part{
				Root: root, index: i, deletesOf: map[string][]*cohort{}, changesOf: map[string][]*cohort{}, depths: map[[2]address.Module]int{},
			}
			o.parts, o.partOf[root.Graph] = append(o.parts, p), p
			o.collect(p)
		}
		o.connect()
		o.connectAcross()
		if o.hasLeftOut && o.components(func(rule) bool { return true }) != nil {
			isSparse = false
			continue
		}
		diags := o.breakStoredCycles()
		if replanned, more := o.breakCycles(); !replanned {
			return o, diag.Sorted(append(diags, more...))
		}
	}
}

// wait orders two cohorts, wherever their objects could use each other.
func (o *Order) wait(waiter, input *cohort, why rule) {
	depth := 0
	if waiter.part == input.part {
		depth = waiter.part.enclosingDepth(waiter.block.Module, input.block.Module)
	}
	o.waitWithin(depth, waiter, input, why)
}

// waitWithin orders two cohorts in each module instance of this depth that has steps of both.
func (o *Order) waitWithin(depth int, waiter, input *cohort, why rule) {
	waiters, inputs := waiter.divide(depth), input.divide(depth)
	fewer := waiters.spans
	if len(inputs.spans) < len(fewer) {
		fewer = inputs.spans
	}
	for _, s := range fewer {
		if waiting, awaited := waiters.byModule.get(s.module), inputs.byModule.get(s.module); waiting != nil && awaited != nil {
			e := edge{o.startOf(waiting), o.endOf(awaited), why}
			o.edges = append(o.edges, e)
		}
	}
}

func (o *Order) connect() {
	for _, c := range o.cohorts {
		switch c.Work {
		case Configuring:
			o.connectUpstream(c, c.Provider.Node.Upstream())
		case Deleting:
			o.connectOwnBlock(c)
			if o.connectDeletes(c); c.part.Plan.Mode == plan.Destroy {
				o.connectUnapplied(c)
			}
		default:
			r := c.part.Graph.Resource(c.block)
			if o.connectUpstream(c, r.Node.Upstream()); c.Work != Reading {
				o.connectUser(c, r)
			}
		}
	}
	o.connectReads()
}

// connectUpstream mirrors the walk, so that a cycle that passes through it is seen.
func (o *Order) connectUpstream(c *cohort, upstream []*eval.Resource) {
	for _, used := range upstream {
		for _, input := range o.partOf[used.Graph()].changesOf[used.String()] {
			o.wait(c, input, inConfiguration)
		}
	}
}

func (o *Order) connectOwnBlock(deletes *cohort) {
	depth := len(deletes.block.Module.Names())
	for _, own := range deletes.part.changesOf[deletes.block.String()] {
		switch halves := deletes.replaced && own.Work == Creating; {
		case halves && deletes.last:
			o.waitWithin(depth, deletes, own, ownReplacement)
		case halves:
			o.waitWithin(depth, own, deletes, ownReplacement)
		case deletes.last && !deletes.replaced:
			o.waitWithin(depth, deletes, own, withWhatItUsed) // its successors may have other keys
		}
	}
}

// connectDeletes orders deletes against their provider, and against what the state says that their objects use.
func (o *Order) connectDeletes(deletes *cohort) {
	o.wait(deletes, o.byKey[cohortKey{part: deletes.part, Work: Configuring, Provider: deletes.Provider}], needsProvider)
	own, implied := deletes.block.String(), o.impliedFor(deletes)
	for used := range deletes.Stored.All() {
		if used != own && !implied(used) {
			o.connectDeletesTo(deletes, deletes.part, used)
		}
	}
}

// manyDependencies is how many an object must have for it to be worth looking for edges that others imply.
const manyDependencies = 32

// impliedFor returns whether the deletes of a block already wait for these, by way of those of another that these use.
// Stored dependencies are transitive, so a chain of n would otherwise take n×n edges. It must be asked in the order of the addresses.
func (o *Order) impliedFor(deletes *cohort) func(used string) bool {
	in, between := deletes.part, (*cohort)(nil)
	isWhole := func(a, b *cohort) bool { return in.enclosingDepth(a.block.Module, b.block.Module) == 0 }
	if o.isSparse && deletes.Stored.Len() >= manyDependencies {
		for used := range deletes.Stored.All() {
			for _, other := range in.deletesOf[used] {
				size := other.Stored.Len()
				if size < deletes.Stored.Len() && (between == nil || size > between.Stored.Len()) && other.block != deletes.block {
					between = other
				}
			}
		}
	}
	if between == nil || !isWhole(deletes, between) {
		return func(string) bool { return false }
	}
	o.scratch = slices.AppendSeq(o.scratch[:0], between.Stored.All())
	behind, itself := o.scratch, between.block.String()
	return func(used string) bool {
		for len(behind) > 0 && behind[0] < used {
			behind = behind[1:]
		}
		others := in.deletesOf[used]
		isImplied := len(behind) > 0 && behind[0] == used && used != itself && len(in.changesOf[used]) == 0 &&
			(len(others) == 0 || isWhole(between, others[0]))
		o.hasLeftOut = o.hasLeftOut || isImplied
		return isImplied
	}
}

// connectDeletesTo orders deletes against one block that their objects use.
func (o *Order) connectDeletesTo(deletes *cohort, in *part, used string) {
	for _, other := range in.deletesOf[used] {
		o.wait(other, deletes, usersFirst)
	}
	for _, changes := range in.changesOf[used] {
		switch {
		case changes.Work == Reading:
		case deletes.last:
			o.wait(deletes, changes, withWhatItUsed)
		default:
			o.wait(changes, deletes, withWhatItUsed)
		}
	}
}

// connectUnapplied has a destroy respect a dependency that was written but never applied, which may be real all the same.
func (o *Order) connectUnapplied(deletes *cohort) {
	r := deletes.part.Graph.Resource(deletes.block)
	if r == nil || r.Dependencies() == deletes.Stored {
		return
	}
	for used := range r.Dependencies().All() {
		for _, other := range deletes.part.deletesOf[used] {
			o.wait(other, deletes, withWhatItUsed)
		}
	}
}

// connectUser orders creates or updates against the deletes of what their block uses, or their objects used.
func (o *Order) connectUser(user *cohort, r *eval.Resource) {
	uses, used := slices.Collect(r.Dependencies().All()), slices.Collect(user.Stored.All())
	for block := range r.Dependencies().With(user.Stored).All() {
		for _, deletes := range user.part.deletesOf[block] {
			_, usesNow := slices.BinarySearch(uses, block)
			_, usedBefore := slices.BinarySearch(used, block)
			if deletes.block != user.block {
				o.connectUserTo(user, deletes, usesNow, usedBefore)
			}
		}
	}
}

func (o *Order) connectUserTo(user, deletes *cohort, usesNow, usedBefore bool) {
	// An update that waits for a create cannot go first, since the new object may need the name of the deleted one.
	switch mayGoFirst := user.Work == Updating && !user.awaitsCreate; {
	case deletes.last:
		o.wait(deletes, user, releasedFirst)
	case mayGoFirst && usedBefore && !deletes.replaced:
		o.wait(deletes, user, letsGo)
	case mayGoFirst && !usesNow:
		o.wait(user, deletes, beforeFormerUsers)
	default:
		o.wait(user, deletes, beforeUsers)
	}
}

func (o *Order) connectReads() {
	undeclaredIn := map[Block][]*cohort{} // by module
	for _, c := range o.cohorts {
		if c.Work != Deleting || c.part.Graph.Resource(c.block) != nil {
			continue
		}
		var module address.Module
		for _, name := range c.block.Module.Names() {
			module = module.Child(name)
			in := Block{c.part.Graph, address.ConfigResource{Module: module}}
			undeclaredIn[in] = append(undeclaredIn[in], c)
		}
	}
	for _, c := range o.cohorts {
		if c.Work != Reading {
			continue
		}
		r := c.part.Graph.Resource(c.block)
		var awaited []*cohort
		for used := range r.Dependencies().All() {
			awaited = append(awaited, c.part.deletesOf[used]...)
		}
		for _, deletes := range awaited {
			if deletes.last {
				o.wait(deletes, c, afterReads)
			}
		}
		for _, module := range r.AwaitedModules {
			awaited = append(awaited, undeclaredIn[Block{c.part.Graph, address.ConfigResource{Module: module}}]...)
		}
		for _, deletes := range awaited {
			if !deletes.last && !deletes.replaced {
				o.wait(c, deletes, beforeReads)
			}
		}
	}
}

// Wait is one step's wait for another, by their places among [Order.Steps].
type Wait struct {
	Waiter, Input int
	// Regardless is set if the waiter goes ahead even when its input fails. Those that then do go by their rounds, the lowest first.
	Regardless bool
	Round      int
}

// Waits returns the waits that the applier must add to those that the walk and each replacement already have.
func (o *Order) Waits() []Wait {
	waits, rounds := make([]Wait, 0, len(o.edges)), o.roundsOfLettingGo()
	for _, e := range o.edges {
		switch e.rule {
		case inConfiguration, ownReplacement, dropped:
		case letsGo:
			waits = append(waits, Wait{e.waiter, e.input, true, rounds[e.input]})
		default:
			waits = append(waits, Wait{Waiter: e.waiter, Input: e.input})
		}
	}
	return waits
}

// roundsOfLettingGo counts, for each vertex, the longest chain of letsGo edges that it waits for. After
// a failure the deletes go ahead in that order, so that none overtakes an update that can yet be made.
func (o *Order) roundsOfLettingGo() []int {
	if !slices.ContainsFunc(o.edges, func(e edge) bool { return e.rule == letsGo }) {
		return nil
	}
	waits, hopes := o.waits(func(r rule) bool { return r != dropped }), o.waits(func(r rule) bool { return r == letsGo })
	vertices, _ := digraph.Sort(waits)
	rounds := make([]int, len(vertices))
	for _, vertex := range vertices {
		for _, input := range waits[vertex] {
			rounds[vertex] = max(rounds[vertex], rounds[input])
		}
		for _, input := range hopes[vertex] {
			rounds[vertex] = max(rounds[vertex], rounds[input]+1)
		}
	}
	return rounds
}
