package flatmap

import (
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// Flatten returns the flat form of named values. A value may be a string, a bool, a
// number, a slice, a map with string keys, or an unmarked [cty.Value], which can
// also be a set, an object or unknown. Nil and null values are left out.
func Flatten(values map[string]any) (Map, error) {
	m := Map{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := m.add(name, reflect.ValueOf(values[name]), 1); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m Map) put(key, value string) error {
	if _, taken := m[key]; taken {
		return &Error{key, "would stand for two values"}
	}
	m[key] = value
	return nil
}

func (m Map) add(key string, value reflect.Value, depth int) error {
	if depth >= MaxDepth {
		return &Error{key, "nests too deep, or holds itself"}
	}
	switch {
	case !value.IsValid():
		return nil
	case value.Kind() == reflect.Interface:
		return m.add(key, value.Elem(), depth)
	case value.Type() == reflect.TypeFor[cty.Value]():
		return m.addTyped(key, value.Interface().(cty.Value))
	case value.Kind() == reflect.String:
		return m.put(key, value.String())
	case value.Kind() == reflect.Bool:
		return m.put(key, strconv.FormatBool(value.Bool()))
	case value.CanInt():
		return m.put(key, strconv.FormatInt(value.Int(), 10))
	case value.CanUint():
		return m.put(key, strconv.FormatUint(value.Uint(), 10))
	case value.CanFloat():
		return m.put(key, strconv.FormatFloat(value.Float(), 'f', -1, value.Type().Bits()))
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Array:
		for i := range value.Len() {
			if err := m.add(key+"."+strconv.Itoa(i), value.Index(i), depth+1); err != nil {
				return err
			}
		}
		return m.put(key+"."+listCount, strconv.Itoa(value.Len()))
	case value.Kind() == reflect.Map:
		return m.addMap(key, value, depth)
	default:
		return &Error{key, fmt.Sprintf("would hold a %s, which has no flat form", value.Type())}
	}
}

func (m Map) addMap(key string, value reflect.Value, depth int) error {
	members := make(map[string]reflect.Value, value.Len())
	for name, member := range value.Seq2() {
		if name.Kind() == reflect.Interface {
			name = name.Elem()
		}
		if name.Kind() != reflect.String {
			return &Error{key, "would hold a map whose keys are not strings"}
		}
		members[name.String()] = member
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := m.add(key+"."+name, members[name], depth+1); err != nil {
			return err
		}
	}
	return m.put(key+"."+mapCount, strconv.Itoa(len(members)))
}

func (m Map) addTyped(key string, value cty.Value) error {
	switch ty := value.Type(); {
	case value.IsMarked():
		return &Error{key, "would hold a marked value, and the flat form has no marks"}
	case value.IsNull():
		return nil
	case !value.IsKnown() && (ty.IsListType() || ty.IsSetType()):
		return m.put(key+"."+listCount, Unknown)
	case !value.IsKnown() && ty.IsMapType():
		return m.put(key+"."+mapCount, Unknown)
	case !value.IsKnown():
		return m.put(key, Unknown)
	case ty == cty.String:
		return m.put(key, value.AsString())
	case ty == cty.Bool:
		return m.put(key, strconv.FormatBool(value.True()))
	case ty == cty.Number:
		return m.put(key, value.AsBigFloat().Text('f', -1))
	case ty.IsSetType():
		return m.addSet(key, value)
	case ty.IsListType() || ty.IsTupleType():
		for i, element := range value.AsValueSlice() {
			if err := m.addTyped(key+"."+strconv.Itoa(i), element); err != nil {
				return err
			}
		}
		return m.put(key+"."+listCount, strconv.Itoa(value.LengthInt()))
	case ty.IsMapType() || ty.IsObjectType():
		for name, member := range value.Elements() {
			if err := m.addTyped(key+"."+name.AsString(), member); err != nil {
				return err
			}
		}
		return m.put(key+"."+mapCount, strconv.Itoa(value.LengthInt()))
	default:
		return &Error{key, fmt.Sprintf("would hold a %s, which has no flat form", ty.FriendlyName())}
	}
}

// addSet keys each element by a hash of its own flat form. Providers had hash
// functions of their own, and none depends on the keys that it reads.
func (m Map) addSet(key string, set cty.Value) error {
	taken := map[uint32]uint32{} // a hash that is in use, to the next one worth trying
	for _, element := range set.AsValueSlice() {
		flat := Map{}
		if err := flat.addTyped(key, element); err != nil {
			return err
		}
		wanted := crc32.ChecksumIEEE(fmt.Append(nil, flat))
		hash := wanted
		for next, used := taken[hash]; used; next, used = taken[hash] {
			hash = next
		}
		taken[wanted], taken[hash] = hash+1, hash+1
		name := strconv.FormatUint(uint64(hash), 10)
		if !element.IsWhollyKnown() {
			name = computedPrefix + name
		}
		for inner, value := range flat {
			if err := m.put(key+"."+name+inner[len(key):], value); err != nil {
				return err
			}
		}
	}
	return m.put(key+"."+listCount, strconv.Itoa(set.LengthInt()))
}
