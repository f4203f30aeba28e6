package planner

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/diag"
	"github.com/loam/loam/internal/eval"
	"github.com/loam/loam/internal/plan"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/schedule"
	"github.com/loam/loam/internal/state"
)

// inventory is the stored objects, after moves. Its maps do not change during the walk.
type inventory struct {
	objects    map[state.Slot]*object
	byResource map[address.AbsResource][]*object
	blocks     []*block
}

// block is the stored objects of one resource block, which may no longer be declared.
type block struct {
	addr     address.ConfigResource
	resource *eval.Resource // nil if it is not declared
	objects  []*object
}

// object is one stored object on its way through the plan.
type object struct {
	slot      state.Slot
	block     *block
	stored    *state.Object
	movedFrom *address.Instance
	// chosen is set if the plan is responsible for it: -target or -exclude may leave it out.
	chosen bool

	start   sync.Once
	refresh *schedule.Task
	// These are set by the refresh. The current value is null, and prior nil, if the object is gone.
	connection *eval.Connection
	of         provider.Type
	current    provider.Object
	prior      *state.Object
	unread     bool // under -minimal-refresh, until the plan has a reason to read it
}

func (p *planner) takeInventory(movedFrom map[address.Instance]address.Instance) {
	p.objects, p.byResource = make(map[state.Slot]*object, len(p.plan.Prior.Objects)), map[address.AbsResource][]*object{}
	blocks := map[address.ConfigResource]*block{}
	for _, slot := range p.plan.Prior.Slots() {
		addr := slot.Config()
		if blocks[addr] == nil {
			blocks[addr] = &block{addr: addr, resource: p.graph.Resource(addr)}
			p.blocks = append(p.blocks, blocks[addr])
		}
		o := &object{slot: slot, block: blocks[addr], stored: p.plan.Prior.Objects[slot]}
		if from, moved := movedFrom[slot.Instance]; moved {
			o.movedFrom = &from
		}
		p.objects[slot], p.byResource[slot.AbsResource], o.block.objects = o, append(p.byResource[slot.AbsResource], o), append(o.block.objects, o)
	}
}

// chooseObjects settles which objects the plan is responsible for, and which nodes the walk needs for that.
func (p *planner) chooseObjects() (diags hcl.Diagnostics) {
	p.selection = p.graph.Select(p.Targets, p.Exclude)
	chosen := p.selection.Covers
	if p.Mode == plan.Destroy {
		// Nothing is evaluated for its own sake, so that what cannot be evaluated can still be destroyed.
		p.selection, chosen = p.graph.SelectNone(), Doomed(p.plan.Prior, p.Targets, p.Exclude)
		p.selection.AddVariables()
	}
	var strandedMoves []string
	for _, b := range p.blocks {
		for _, o := range b.objects {
			if o.chosen = chosen(o.slot.Instance); o.movedFrom != nil && p.Import == nil {
				if !p.names(*o.movedFrom) {
					strandedMoves = append(strandedMoves, o.movedFrom.String())
				}
				if !o.chosen || !p.names(o.slot.Instance) {
					strandedMoves = append(strandedMoves, o.slot.Instance.String())
				}
			}
			o.chosen = o.chosen && hasTargetedRole(p.Targets, o)
		}
	}
	for _, b := range p.blocks {
		providers, more := p.providersOf(b)
		for _, needed := range providers {
			p.selection.Add(needed.Node)
		}
		diags = append(diags, more...)
	}
	if strandedMoves != nil {
		diags = append(diags, diag.Error(diag.Nowhere, "Moved objects are left out by targeting",
			"A plan must cover both ends of each move. Add these to the targets, or do not exclude them:\n  %s", strings.Join(slices.Compact(strandedMoves), "\n  "))...)
	}
	return diags
}

// names reports whether -target and -exclude themselves leave an address in, whatever uses it.
func (p *planner) names(instance address.Instance) bool {
	covers := func(t address.Target) bool { return t.Covers(instance) }
	return (len(p.Targets) == 0 || slices.ContainsFunc(p.Targets, covers)) && !slices.ContainsFunc(p.Exclude, covers)
}

// providerOf returns the provider block that serves an object that no instance claims, or nil if it is gone.
// An object follows its resource block, unless only the state knows the key of its provider's instance.
func (p *planner) providerOf(o *object) (*eval.Provider, address.Key) {
	if r := o.block.resource; r != nil && !r.Provider.HasKeys() {
		return r.Provider, address.NoKey
	}
	return p.graph.Provider(o.stored.Provider.ProviderConfig), o.stored.Provider.Key
}

// providersOf returns the provider blocks that a block's chosen objects may need.
func (p *planner) providersOf(b *block) ([]*eval.Provider, hcl.Diagnostics) {
	if b.addr.Mode != address.Managed {
		return nil, nil
	}
	needed := map[*eval.Provider]bool{}
	for _, o := range b.objects {
		if !o.chosen {
			continue
		}
		if found, _ := p.providerOf(o); found != nil {
			needed[found] = true
		} else if b.resource == nil {
			return nil, providerGone(o)
		}
	}
	return slices.Collect(maps.Keys(needed)), nil
}

func providerGone(o *object) hcl.Diagnostics {
	return diag.Error(diag.Nowhere, "Provider configuration not present",
		"%s was made by %s, which the configuration no longer has. Bring that back until the object is destroyed.", o.slot, o.stored.Provider)
}

// Doomed returns whether a destroy takes an instance. It takes a target with all
// that uses it, and spares what is excluded with all that it uses.
func Doomed(stored *state.State, targets, exclude []address.Target) func(address.Instance) bool {
	if len(targets)+len(exclude) == 0 {
		return func(address.Instance) bool { return true }
	}
	named := slices.Concat(targets, exclude)
	isNamed := func(instance address.Instance) bool {
		return slices.ContainsFunc(named, func(t address.Target) bool { return t.Covers(instance) })
	}
	// reached holds, for a block's address, the module instances from which the named objects reach it.
	reached := map[string]map[address.ModuleInstance]bool{}
	reach := func(block string, from address.ModuleInstance) {
		if reached[block] == nil {
			reached[block] = map[address.ModuleInstance]bool{}
		}
		reached[block][from] = true
	}
	for slot, object := range stored.Objects {
		switch {
		case !isNamed(slot.Instance):
		case len(targets) > 0:
			reach(slot.Config().String(), slot.Module)
		default:
			for used := range object.Dependencies.All() {
				reach(used, slot.Module)
			}
		}
	}
	// Dependencies carry no keys, but two instances of one module do not use each other's resources.
	joined := func(block string, instance address.Instance) bool {
		for from := range reached[block] {
			if from.Module() != instance.Module.Module() {
				return true
			}
		}
		return reached[block][instance.Module]
	}
	affected := map[address.Instance]bool{}
	for slot, object := range stored.Objects {
		hit := isNamed(slot.Instance) || len(exclude) > 0 && joined(slot.Config().String(), slot.Instance)
		for used := range object.Dependencies.All() {
			hit = hit || len(targets) > 0 && joined(used, slot.Instance)
		}
		affected[slot.Instance] = affected[slot.Instance] || hit
	}
	return func(instance address.Instance) bool { return affected[instance] == (len(targets) > 0) }
}

// hasStrays reports whether the resource has stored objects that none of its instances claims.
func (p *planner) hasStrays(set *eval.Instances) bool {
	return slices.ContainsFunc(p.byResource[set.Addr], func(o *object) bool { return o.chosen && (o.slot.Deposed != "" || set.Find(o.slot.Key) == nil) })
}
