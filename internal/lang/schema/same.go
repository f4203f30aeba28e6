package schema

import (
	"reflect"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/marks"
)

// Same gives the result of RawEquals for unmarked values. An object mostly passes
// through planning untouched, and then the two share their members and need no walk.
func Same(a, b cty.Value) bool {
	ty := a.Type()
	switch {
	case ty.IsPrimitiveType() && b.Type().IsPrimitiveType() && marks.IsPlain(a) && a == b: // a number that was only passed on
		return true
	case ty.IsSetType() && reflect.DeepEqual(a, b): // RawEquals would sort both, and hash two elements for each comparison
		return true
	case !areObjects(a, b):
		return a.RawEquals(b)
	case areCopies(a, b):
		return true
	case len(ty.AttributeTypes()) != len(b.Type().AttributeTypes()):
		return false
	}
	for name := range ty.AttributeTypes() {
		if !b.Type().HasAttribute(name) || !Same(a.GetAttr(name), b.GetAttr(name)) {
			return false
		}
	}
	return true
}

func areObjects(a, b cty.Value) bool {
	return a.Type().IsObjectType() && b.Type().IsObjectType() && marks.IsPresent(a) && marks.IsPresent(b)
}

// areCopies quickly finds that two objects are one. cty makes a new type for each object that it builds, so only copies
// are likely to share theirs, and DeepEqual does not enter what they share. Neither fact decides the result, only the speed.
func areCopies(a, b cty.Value) bool {
	typeOf := func(object cty.Value) uintptr { return reflect.ValueOf(object.Type().AttributeTypes()).Pointer() }
	return typeOf(a) == typeOf(b) && reflect.DeepEqual(a, b)
}
