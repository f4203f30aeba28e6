// Package planner decides what happens to each object. It refreshes what is
// stored and asks providers for their plans, but changes nothing.
package planner

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/guard"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/model/targets"
	"github.com/loam/loam/internal/provider"
)

// Options says what to plan.
type Options struct {
	eval.Options
	Mode             plan.Mode
	Targets, Exclude []address.Target
	// Spread holds more of whichever of those two the run has, that follow from the ones of other roots.
	Spread          []address.Target
	SpreadExcludes  bool
	Replace         []address.Instance
	ReplaceMatching []address.Target // the patterns of -replace
	SkipRefresh     bool
	// Expect, if set, is told how many objects will be refreshed, before the first is.
	Expect func(refreshes int)
	// MinimalRefresh refreshes only the objects that the plan would change if it trusted the state.
	MinimalRefresh bool
	// AllowDeferral leaves to a later round what is not known yet, with all that uses it. Only a normal plan has need to.
	AllowDeferral bool
	// Round, if set, is what the last round deferred. Nothing else is planned.
	Round *plan.Remainder
	// Roots is set in a run over many. The graph must have been joined to theirs.
	Roots Roots
	// Guards holds what loam.hcl says, and Unprotect the patterns for which its protect blocks are lifted.
	Guards    guard.Rules
	Unprotect []address.Target
	// Disposable lets a plan pass over prevent_destroy, as a test's destroy does with what it has made.
	Disposable bool
	// WillApply starts a provider's process for the apply as soon as the plan has work for it.
	WillApply bool
	// AwaitsCreates has a refresh-only plan keep each output that rests on a missing object, as the refresh command does.
	AwaitsCreates bool
	// Invokes runs the action that is the one target of a refresh-only plan.
	Invokes bool
	// List serves each instance of a list block, in a refresh-only plan whose targets those are. Its connection is ready.
	List func(*eval.Instance, provider.Provider) bool
	// Import adopts one object in a refresh-only plan, as the import command does.
	Import *eval.Import
	// AlsoImported is given each other object that the provider returns for it.
	AlsoImported func(address.Instance, *state.Object)
	// GenerateConfig, if set, writes the resource block for an import whose address is not declared.
	GenerateConfig func(block *eval.ImportBlock, to address.Instance, found plan.Side) string
}

// planner is one run of [Plan].
type planner struct {
	Options
	graph     *eval.Graph
	selection *eval.Selection
	walk      *eval.Walk
	visitor   eval.Visitor
	stored    *state.State
	inventory
	removals                            removals
	spell                               func(address.ProviderInstance) address.ProviderInstance
	requested                           map[address.Instance]bool         // by -replace
	unvisited                           func() map[moduleCall]func() bool // built on first need
	targeted, excluded, replaceMatching *targets.Set
	givenTargets, givenExclude          []address.Target // without [Options.Spread]
	// createsFirst holds, by node, whether a replacement creates before it destroys.
	createsFirst []bool
	lateDiags    hcl.Diagnostics // found after the walk

	mu       sync.Mutex
	plan     *plan.Plan
	declared map[address.AbsResource]*eval.Instances
	watched  watched
	outputs  map[string]*plan.OutputChange
	unstored map[string]state.Output       // the outputs that a refresh can neither tell nor find in the state
	delayed  map[*eval.Resource]*eval.Wait // the data sources whose read waits for another root
}

// Plan compares the configuration with the stored state, which it leaves as it is.
// With errors the plan is nil or, if the text itself is sound, [plan.Plan.Errored].
func Plan(ctx context.Context, graph *eval.Graph, stored *state.State, options Options) (*plan.Plan, hcl.Diagnostics) {
	return newPlanner(graph, stored, options).makePlan(ctx)
}

func newPlanner(graph *eval.Graph, stored *state.State, options Options) *planner {
	givenTargets, givenExclude := options.Targets, options.Exclude
	if options.SpreadExcludes {
		options.Exclude = slices.Concat(options.Exclude, options.Spread)
	} else {
		options.Targets = slices.Concat(options.Targets, options.Spread)
	}
	p := &planner{
		givenTargets: givenTargets, givenExclude: givenExclude,
		Options: options, graph: graph, stored: stored, spell: spelling(stored), requested: map[address.Instance]bool{},
		declared: map[address.AbsResource]*eval.Instances{}, watched: newWatched(), outputs: map[string]*plan.OutputChange{},
		unstored: map[string]state.Output{}, delayed: map[*eval.Resource]*eval.Wait{},
		plan: &plan.Plan{
			Mode: options.Mode, Targets: options.Targets, Exclude: widened(options.Exclude),
			Time: options.Functions.PlanTime, Schemas: plan.Schemas{}, Round: options.Round, Unprotected: options.Unprotect,
			Deferred: plan.Deferral{Read: map[state.Slot]bool{}},
		},
	}
	p.targeted, p.excluded, p.replaceMatching = targets.NewSet(p.Targets), targets.NewSet(p.plan.Exclude), targets.NewSet(p.ReplaceMatching)
	if p.Mode != plan.Destroy {
		p.targeted = targets.NewSet(givenTargets) // what another root's target uses is not itself named
	}
	for _, instance := range options.Replace {
		p.requested[instance] = true
	}
	p.visitor = eval.Visitor{Resource: p.visitResource, Output: p.visitOutput, OnlyRefreshes: p.describesObjects()}
	// The peers check the variables of a destroy only as they refresh.
	p.visitor.ExcusesVariables = p.Mode == plan.Destroy && (p.SkipRefresh || len(stored.Objects) == 0)
	// A refresh or a destroy does not bring objects in line with their blocks, so what cannot be evaluated must not stop it.
	if p.Mode == plan.Normal {
		p.visitor.Unexpanded, p.visitor.EnforcesConditions, p.visitor.TakesImports = eval.RequireKeys, true, true
		p.visitor.Triggering = p.scheduleTriggered
	}
	if p.Invokes || p.List != nil {
		p.visitor.Unexpanded = eval.RequireKeys
	}
	if p.Invokes {
		p.visitor.Action = p.scheduleInvoked
	}
	if p.AllowDeferral = p.AllowDeferral && p.Mode == plan.Normal; p.AllowDeferral {
		p.visitor.Placeholder = p.schedulePlaceholder
	}
	if p.Round != nil {
		for _, change := range p.Round.Made {
			p.watched.add(p.graph, change)
		}
	}
	return p
}

func (p *planner) makePlan(ctx context.Context) (*plan.Plan, hcl.Diagnostics) {
	d := p.draft(ctx)
	_, unordered := Finish(d)
	return d.Plan, diag.Sorted(append(d.Diags, unordered...))
}

// run walks the graph. What it planned is not worth showing after an interrupt or at a limit, or with a mistake in the text.
func (p *planner) run(ctx context.Context) (_ hcl.Diagnostics, worthShowing bool) {
	p.walk = eval.NewWalk(p.graph, p.selection, p.Options.Options, &p.visitor)
	p.meetNeighbours()
	if p.Import != nil {
		p.walk.Report(p.walk.AddImport(p.Import))
	}
	for _, block := range p.blocks {
		p.scheduleBlock(block)
	}
	p.scheduleUndeclaredImports()
	diags := p.walk.Run(ctx)
	switch {
	case ctx.Err() != nil || p.walk.HasTooManyInstances():
		return diags, false
	case p.Import != nil:
		return diags, true // the blocks need not be finished until the next plan
	case p.Round != nil:
		return diags, true // the first round has validated the text
	case !diags.HasErrors():
		mistakes := p.walk.ValidateRest(ctx)
		return append(diags, mistakes...), !mistakes.HasErrors()
	}
	// A mistake in the text is the better thing to hear of, and may be the cause of the rest.
	if mistakes := eval.Validate(ctx, p.graph, p.Options.Options); mistakes.HasErrors() {
		return mistakes, false
	}
	return diags, true
}

func (p *planner) visitResource(set *eval.Instances) bool {
	p.mu.Lock()
	p.declared[set.Addr] = set
	p.mu.Unlock()
	if p.Mode == plan.Normal && set.Addr.Mode == address.Managed && p.hasOrphans(set) {
		set.MarkPending()
	}
	if set.Addr.Mode == address.Managed && p.describesObjects() {
		p.publishLeftovers(set)
	}
	return set.Each(p.scheduleInstance)
}

func (p *planner) scheduleInstance(instance *eval.Instance) bool {
	if instance.Of.Addr.Mode == address.List {
		return p.scheduleList(instance)
	}
	stored := p.objects[instance.Slot()]
	// What another root has stored since the last round must be seen, and costs no read.
	if !p.selection.Covers(instance.Addr()) && (p.Round == nil || !instance.Of.HasNeighbours()) {
		if stored != nil {
			instance.PublishStored(stored.stored)
		} else if p.Mode == plan.Normal && p.plan.IsTargeted() || p.describesObjects() {
			instance.MarkAbsent()
		}
		return true
	}
	if instance.Of.Addr.Mode == address.Managed && p.Mode != plan.Normal && stored == nil && instance.Import() == nil {
		p.noteMissing(instance)
		return true // nothing will create it
	}
	if instance.Of.Addr.Mode == address.Data && p.Mode == plan.Destroy &&
		p.SkipRefresh && stored != nil && instance.PublishStored(stored.stored) {
		return true // so that a data source that can no longer be read does not stop a destroy
	}
	connection := instance.Connection()
	if connection == nil {
		return false
	}
	ready, work := connection.Ready(), func() bool { return p.planManaged(instance, connection, stored, nil) }
	if instance.Of.Addr.Mode == address.Data {
		work = func() bool { return p.planData(instance, connection) }
	} else if stored != nil {
		ready = p.startRefresh(stored, connection)
	}
	instance.Do(func() bool {
		return work() || instance.WasDeclined() && p.deferAsWritten(instance, connection.Addr, "")
	}, ready)
	return true
}

func (p *planner) scheduleList(instance *eval.Instance) bool {
	connection := instance.Connection()
	if connection != nil {
		instance.Do(func() bool { return p.List(instance, connection.ClientFor(instance.Addr())) }, connection.Ready())
	}
	return connection != nil
}

// record adds a change to the plan, and an object to the state that the apply starts from. Either may be nil.
func (p *planner) record(slot state.Slot, prior *state.Object, change *plan.Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Prior.Set(slot, prior)
	if o := p.objects[slot]; o != nil {
		o.outcome = recorded
	}
	if change == nil {
		return
	}
	if p.plan.Changes = append(p.plan.Changes, change); p.WillApply && change.Action != plan.NoOp {
		p.graph.Pool().Warm(change.Provider.Provider, 1)
	}
	p.watched.add(p.graph, change)
}

func (p *planner) finish() {
	if p.Mode == plan.RefreshOnly && !p.excluded.IsEmpty() {
		p.noteSkippedMoves()
	}
	bySlot := func(a, b *plan.Change) int { return a.Compare(b.Slot) }
	slices.SortFunc(p.plan.Changes, bySlot)
	slices.SortFunc(p.plan.Drift, bySlot)
	slices.SortFunc(p.plan.Invoked, func(a, b *plan.Invocation) int { return a.Action.Compare(b.Action) })
	p.finishOutputs()
	p.plan.Checks = p.walk.Checks()
	if p.Mode == plan.RefreshOnly {
		p.plan.Prior.Checks = p.plan.Checks
	}
	p.plan.Relevant = p.relevantAttributes()
	for _, o := range p.objects {
		if o.unread {
			p.plan.Unrefreshed++
		}
	}
	for _, change := range slices.Concat(p.plan.Changes, p.plan.Drift) {
		p.addSchema(change.Provider.Provider, change.Resource)
	}
	for _, node := range p.graph.Nodes { // the JSON of the configuration needs those of blocks with no instance too
		if declared := node.Resource(); declared != nil {
			p.addSchema(declared.Provider.Addr.Provider, declared.Addr.Resource)
		}
	}
	for slot, object := range p.plan.Prior.Objects {
		p.addSchema(object.Provider.Provider, slot.Resource)
	}
}

func (p *planner) addSchema(provider address.Provider, resource address.Resource) {
	key := plan.KeyOf(provider, resource)
	if _, known := p.plan.Schemas[key]; !known {
		// An object that the plan leaves out may be of a type that is gone. It then has no schema to show it by.
		if of, diags := p.graph.Pool().Type(provider, resource, diag.Nowhere); !diags.HasErrors() {
			p.plan.Schemas[key] = of.Resource
		}
	}
}

func (p *planner) checkReplacements() (diags hcl.Diagnostics) {
	for _, instance := range p.Replace {
		set := p.declared[instance.AbsResource]
		if (set == nil || set.Find(instance.Key) == nil) && p.Round.Holds(instance) && !p.isUndecided(instance) {
			diags = append(diags, diag.Warning(diag.Nowhere, "Nothing to replace",
				"-replace names %s, but the plan has no such instance. An instance of a resource with count or for_each needs its key.",
				instance)...)
		}
	}
	return diags
}

// isUndecided reports whether only a later round will know if the configuration has the instance.
func (p *planner) isUndecided(instance address.Instance) bool {
	return p.AllowDeferral && p.graph.Resource(instance.Config()) != nil && p.walk.Presence(instance) == eval.Undecided
}

// spelling returns a function that gives a provider the registry's name that the state already uses.
func spelling(stored *state.State) func(address.ProviderInstance) address.ProviderInstance {
	hosts, usual := map[address.Provider]string{}, address.DefaultRegistry
	for _, used := range stored.Providers() {
		if hosts[used.Provider.Canonical()] = used.Provider.Host; used.Provider.Host == address.TerraformRegistry {
			usual = address.TerraformRegistry
		}
	}
	return func(instance address.ProviderInstance) address.ProviderInstance {
		if host, found := hosts[instance.Provider]; found {
			instance.Provider.Host = host
		} else if instance.Provider.Host == address.DefaultRegistry {
			instance.Provider.Host = usual
		}
		return instance
	}
}
