// Package memo does a piece of work once for each key, however many goroutines ask.
package memo

import "sync"

// Map remembers results, errors included. Its zero value is ready for use.
type Map[K comparable, V any] struct{ results sync.Map }

// Do returns the result of the first work that was given for the key, waiting for it if need be.
func (m *Map[K, V]) Do(key K, work func() (V, error)) (V, error) {
	once, _ := m.results.LoadOrStore(key, sync.OnceValues(work))
	return once.(func() (V, error))()
}
