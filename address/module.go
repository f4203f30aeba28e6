// Package address names the things in a configuration and a state: modules,
// resources, their instances, and providers.
//
// What a configuration declares ([Module], [ConfigResource]) and what count and
// for_each make of it ([ModuleInstance], [Instance]) have distinct types. All
// but [Target] are comparable, and so work as map keys.
package address

import (
	"cmp"
	"strings"
	"unique"
)

// Module is a module's place in the configuration, with no instance keys:
// "module.a.module.b". The zero Module is the root.
type Module string

const modulePrefix = "module."

// Child returns the module that m calls by this name.
func (m Module) Child(name string) Module { return Module(join(string(m), modulePrefix+name)) }

// Names returns the names of the calls that lead from the root to m.
func (m Module) Names() []string {
	if m == "" {
		return nil
	}
	words := strings.Split(string(m), ".")
	names := make([]string, 0, len(words)/2)
	for i := 1; i < len(words); i += 2 {
		names = append(names, words[i])
	}
	return names
}

// Contains reports whether other is m or lies inside it.
func (m Module) Contains(other Module) bool {
	rest, found := strings.CutPrefix(string(other), string(m))
	return found && (m == "" || rest == "" || rest[0] == '.')
}

// Step is one call on the way to a module instance.
type Step struct {
	Name string
	Key  Key
}

// ModuleInstance is one instance of a module: `module.a["x"].module.b[0]`.
// The zero ModuleInstance is [Root].
type ModuleInstance struct{ link unique.Handle[moduleLink] }

// moduleLink is interned, so that comparing and hashing an address costs the same at any depth.
type moduleLink struct {
	parent ModuleInstance
	step   Step
	depth  int
	text   string
	module Module
}

// Root is the one instance of the root module.
var Root ModuleInstance

func (m ModuleInstance) value() moduleLink {
	if m == Root {
		return moduleLink{}
	}
	return m.link.Value()
}

// Child returns the instance with this key of the call with this name.
func (m ModuleInstance) Child(name string, key Key) ModuleInstance {
	parent := m.value()
	return ModuleInstance{unique.Make(moduleLink{
		parent: m,
		step:   Step{name, key},
		depth:  parent.depth + 1,
		text:   join(parent.text, modulePrefix+name+key.String()),
		module: parent.module.Child(name),
	})}
}

// Descend returns the instance that the steps lead to from m.
func (m ModuleInstance) Descend(steps []Step) ModuleInstance {
	for _, step := range steps {
		m = m.Child(step.Name, step.Key)
	}
	return m
}

// Parent returns the instance that calls m. The root is its own parent.
func (m ModuleInstance) Parent() ModuleInstance { return m.value().parent }

// Step returns the call and key that lead from m's parent to m.
func (m ModuleInstance) Step() Step { return m.value().step }

// Steps returns the way from the root to m.
func (m ModuleInstance) Steps() []Step {
	steps := make([]Step, m.Depth())
	for i := len(steps) - 1; i >= 0; i-- {
		steps[i], m = m.Step(), m.Parent()
	}
	return steps
}

// Depth returns the number of steps from the root to m.
func (m ModuleInstance) Depth() int { return m.value().depth }

// Module returns the module that m is an instance of.
func (m ModuleInstance) Module() Module { return m.value().module }

// String returns the address, which is empty for the root.
func (m ModuleInstance) String() string { return m.value().text }

// Compare orders shallower instances first, then by call name and key.
func (m ModuleInstance) Compare(other ModuleInstance) int {
	if m == other {
		return 0
	}
	a, b := m.value(), other.value()
	if a.depth != b.depth {
		return cmp.Compare(a.depth, b.depth)
	}
	return cmp.Or(a.parent.Compare(b.parent), strings.Compare(a.step.Name, b.step.Name), a.step.Key.Compare(b.step.Key))
}

// MarshalText implements [encoding.TextMarshaler].
func (m ModuleInstance) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *ModuleInstance) UnmarshalText(text []byte) (err error) {
	*m, err = ParseModuleInstance(string(text))
	return err
}

func join(prefix, rest string) string {
	if prefix == "" {
		return rest
	}
	return prefix + "." + rest
}
