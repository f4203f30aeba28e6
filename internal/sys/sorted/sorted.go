// Package sorted goes through maps in the order of their keys, so that no result depends on the order of a map.
package sorted

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Names returns the keys of a map, in order.
func Names[K cmp.Ordered, V any](m map[K]V) []K {
	keys := keysOf(m)
	slices.Sort(keys)
	return keys
}

// keysOf returns nil for an empty map.
func keysOf[K comparable, V any](m map[K]V) []K {
	return slices.AppendSeq(slices.Grow([]K(nil), len(m)), maps.Keys(m))
}

// Values returns the values of a map, in the order of their keys.
func Values[K cmp.Ordered, V any](m map[K]V) (values []V) {
	for _, key := range Names(m) {
		values = append(values, m[key])
	}
	return values
}

// Keys is [Names] for keys that order themselves, as addresses do.
func Keys[K interface {
	comparable
	Compare(K) int
}, V any](m map[K]V) []K {
	keys := keysOf(m)
	slices.SortFunc(keys, K.Compare)
	return keys
}

// ByText orders by what String returns.
func ByText[T fmt.Stringer](a, b T) int { return cmp.Compare(a.String(), b.String()) }
