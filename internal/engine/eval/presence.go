package eval

import (
	"slices"

	"github.com/loam/loam/address"
)

// Presence is what the expansions of a walk say of an address.
type Presence uint8

// The answers. Each kind of absence rests on a known expansion, or on a block that is gone.
const (
	Undecided Presence = iota // an expansion on the way is unknown or failed, or the walk did not get to it
	Present
	NoModule
	NoInstance
)

// Presence says whether the configuration has an instance of a declared resource, whose node must have finished.
func (w *Walk) Presence(addr address.Instance) Presence {
	s, presence := w.findScope(addr.Module)
	if presence != Present {
		return presence
	}
	switch set := s.slots[w.graph.resources[addr.Config()].Node.slot].instances; {
	case s.overridden:
		return NoModule
	case set == nil:
		return Undecided
	case set.Find(addr.Key) == nil:
		return NoInstance
	default:
		return Present
	}
}

// HasModule reports whether the walk made this module instance. The call that would make it must have finished.
func (w *Walk) HasModule(addr address.ModuleInstance) bool {
	_, presence := w.findScope(addr)
	return presence == Present
}

// IsModuleUndecided reports whether the walk could not tell if the configuration has this module instance, once it has run.
func (w *Walk) IsModuleUndecided(addr address.ModuleInstance) bool {
	_, presence := w.findScope(addr)
	return presence == Undecided
}

func (w *Walk) findScope(addr address.ModuleInstance) (*scope, Presence) {
	s := w.root
	for _, step := range addr.Steps() {
		c := s.module.calls[step.Name]
		if c == nil || s.overridden {
			return nil, NoModule
		}
		made := s.slots[c.expand.slot].children
		if made == nil || !made.known {
			return nil, Undecided
		}
		i, found := slices.BinarySearchFunc(made.scopes, step.Key, func(child *scope, key address.Key) int {
			return child.iteration.key.Compare(key)
		})
		if !found {
			return nil, NoModule
		}
		s = made.scopes[i]
	}
	return s, Present
}

// ModuleInstances returns the instances that the walk made of a module, once it has run.
func (w *Walk) ModuleInstances(path address.Module) (found []address.ModuleInstance) {
	scopes := []*scope{w.root}
	for _, name := range path.Names() {
		var children []*scope
		for _, s := range scopes {
			if made := s.slots[s.module.calls[name].expand.slot].children; made != nil && made.known {
				children = append(children, made.scopes...)
			}
		}
		scopes = children
	}
	for _, s := range scopes {
		found = append(found, s.addr)
	}
	return found
}
