package eval

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
)

// Instances is one resource in one module instance.
type Instances struct {
	*Resource
	Addr address.AbsResource
	All  []Instance // in the order of their keys

	leftovers []*Instance // see [Instances.AddLeftover]
	scope     *scope
	// shared is the context of a block that repeats. Any other would keep one for nothing, and there may be 100,000 such blocks.
	shared *hcl.EvalContext
	mu     sync.Mutex // guards the instances' values, which a provisioner may read early
	value  func() cty.Value
	// firstWait may be called once the instances are done. See [Instance.Defer].
	firstWait     func() *Wait
	isPlaceholder bool // see [Visitor.Placeholder]
}

// Find returns the instance with this key, or nil.
func (set *Instances) Find(key address.Key) *Instance {
	i, found := slices.BinarySearchFunc(set.All, key, func(instance Instance, key address.Key) int {
		return instance.iteration.key.Compare(key)
	})
	if !found {
		return nil
	}
	return &set.All[i]
}

// Each visits every instance, and reports whether all the visits went well.
func (set *Instances) Each(visit func(*Instance) bool) bool {
	ok := true
	for i := range set.All {
		ok = visit(&set.All[i]) && ok
	}
	return ok
}

func (set *Instances) currentValue() cty.Value {
	set.mu.Lock()
	defer set.mu.Unlock()
	visible := set.visible()
	return gatherValues(set.repetition.kind, len(visible), func(i int) (address.Key, cty.Value) {
		return visible[i].iteration.key, visible[i].markedValue()
	})
}

func (set *Instances) findWait() *Wait {
	for i := range set.All {
		if wait := set.All[i].wait; wait != nil {
			return wait
		}
	}
	return nil
}

// pendingKey says that a resource has a change pending somewhere inside a module instance.
type pendingKey struct {
	resource *Resource
	within   address.ModuleInstance
}

// MarkPending records that the plan changes one of a managed resource's objects in this module instance.
func (set *Instances) MarkPending() {
	if !set.awaited {
		return
	}
	w := set.scope.walk
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := set.scope; s != nil; s = s.parent {
		w.pending[pendingKey{set.Resource, s.addr}] = true
	}
}

// AwaitsChanges reports whether something that the resource depends on has a change pending.
// Other instances of a module that holds them both are not its concern.
func (set *Instances) AwaitsChanges() bool {
	w := set.scope.walk
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.IsDelayed(set.Resource) || slices.ContainsFunc(set.awaits, func(awaited *Resource) bool {
		common := set.scope
		for !common.module.config.Path.Contains(awaited.Addr.Module) {
			common = common.parent
		}
		return w.pending[pendingKey{awaited, common.addr}]
	})
}
