package funcs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// smallCollection is the length up to which cty's conversion, which compares
// every element's type with every other's, is cheap.
const smallCollection = 16

// maxKinds bounds the search for the distinct types among a value's elements.
const maxKinds = 64

// Convert gives the result of [convert.Convert], in linear time for a long
// tuple or a wide object whose elements have few distinct types.
func Convert(value cty.Value, want cty.Type) (cty.Value, error) {
	if want == cty.DynamicPseudoType {
		return value, nil
	}
	if want.IsCollectionType() && value.IsKnown() && !value.IsNull() {
		plain, outer := value.Unmark()
		if converted, ok := convertByElement(plain, want); ok {
			return converted.WithMarks(outer), nil
		}
	}
	return convert.Convert(value, want)
}

// convertByElement reports false for whatever is out of the ordinary, errors
// included, so that the library has the last word.
func convertByElement(value cty.Value, want cty.Type) (cty.Value, bool) {
	ty := value.Type()
	fits := ty.IsTupleType() && !want.IsMapType() || ty.IsObjectType() && want.IsMapType()
	if !fits || value.LengthInt() == 0 || !hasLongPart(ty) {
		return cty.NilVal, false
	}
	elements := value.AsValueSlice()
	element, ok := elementType(elements, want)
	if !ok {
		return cty.NilVal, false
	}
	for i, original := range elements {
		converted, err := Convert(original, element)
		if err != nil || !converted.Type().Equals(element.WithoutOptionalAttributesDeep()) {
			return cty.NilVal, false
		}
		elements[i] = converted
	}
	switch {
	case want.IsListType():
		return cty.ListVal(elements), true
	case want.IsSetType():
		return cty.SetVal(elements), true
	}
	byKey := make(map[string]cty.Value, len(elements))
	for key := range value.Elements() {
		byKey[key.AsString()] = elements[len(byKey)]
	}
	return cty.MapVal(byKey), true
}

func hasLongPart(ty cty.Type) bool {
	switch {
	case ty.IsTupleType():
		return ty.Length() > smallCollection || slices.ContainsFunc(ty.TupleElementTypes(), hasLongPart)
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			if len(ty.AttributeTypes()) > smallCollection || hasLongPart(attribute) {
				return true
			}
		}
	}
	return false
}

// elementType finds the type that the elements get in a collection of type
// want, by having the library convert one element of each distinct type.
func elementType(elements []cty.Value, want cty.Type) (cty.Type, bool) {
	if !want.ElementType().HasDynamicTypes() {
		return want.ElementType(), true
	}
	var kinds []cty.Value
	for _, element := range elements {
		if slices.ContainsFunc(kinds, func(kind cty.Value) bool { return kind.Type().Equals(element.Type()) }) {
			continue
		}
		if kinds = append(kinds, element); len(kinds) > maxKinds {
			return cty.NilType, false
		}
	}
	if len(kinds) == 1 && want.ElementType() == cty.DynamicPseudoType {
		return kinds[0].Type(), true
	}
	sample := cty.TupleVal(kinds)
	if want.IsMapType() {
		named := make(map[string]cty.Value, len(kinds))
		for i, kind := range kinds {
			named[string(rune('0'+i))] = kind
		}
		sample = cty.ObjectVal(named)
	}
	converted, err := convert.Convert(sample, want)
	if err != nil {
		return cty.NilType, false
	}
	return converted.Type().ElementType(), true
}
