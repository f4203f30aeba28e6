// Package memo lets the parts of one command share what is costly to make.
package memo

import "sync"

// Table holds things by key. Its zero value is empty, and it is safe for concurrent use.
type Table struct{ things sync.Map }

// Get returns the thing that is kept under a key, which the first caller makes. A nil table keeps nothing.
func Get[Thing any](t *Table, key any, build func() Thing) Thing {
	if t == nil {
		return build()
	}
	get, _ := t.things.LoadOrStore(key, sync.OnceValue(build))
	return get.(func() Thing)()
}

// Map is for things of one type whose making can fail. It keeps errors too. Its zero value is empty, and it is safe for concurrent use.
type Map[K comparable, V any] struct{ results sync.Map }

// Do returns the result of the first work that was given for the key, waiting for it if need be.
func (m *Map[K, V]) Do(key K, work func() (V, error)) (V, error) {
	once, found := m.results.Load(key)
	if !found {
		once, _ = m.results.LoadOrStore(key, sync.OnceValues(work))
	}
	return once.(func() (V, error))()
}
