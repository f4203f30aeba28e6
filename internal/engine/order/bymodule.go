package order

import "github.com/loam/loam/address"

// byModule is a map from module instances that costs nothing while it holds only the root.
// Every block has some, and the configurations with the most blocks have them there.
type byModule[T any] struct {
	ofRoot *T
	others map[address.ModuleInstance]*T
}

func (m *byModule[T]) get(module address.ModuleInstance) *T {
	if module == address.Root {
		return m.ofRoot
	}
	return m.others[module]
}

func (m *byModule[T]) set(module address.ModuleInstance, to *T) {
	switch {
	case module == address.Root:
		m.ofRoot = to
	case m.others == nil:
		m.others = map[address.ModuleInstance]*T{module: to}
	default:
		m.others[module] = to
	}
}
