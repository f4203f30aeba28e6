package funcs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func setBuiltins() []builtin {
	return []builtin{
		define("setintersection", "Gives the elements that all the sets share.", stdlib.SetIntersectionFunc),
		define("setproduct", "Gives every combination of one element from each collection.", stdlib.SetProductFunc).withShortcut(setProduct),
		define("setsubtract", "Gives the elements of one set that another lacks.", stdlib.SetSubtractFunc),
		define("setunion", "Gives the elements that are in any of the sets.", stdlib.SetUnionFunc),
	}
}

// setProduct turns long tuples into lists first, which the library would do in quadratic time.
func setProduct(args []cty.Value) (cty.Value, bool) {
	lists, changed := slices.Clone(args), false
	for i, arg := range args {
		if !arg.Type().IsTupleType() || arg.Type().Length() <= smallCollection || !arg.IsKnown() {
			continue
		}
		if list, err := Convert(arg, cty.List(cty.DynamicPseudoType)); err == nil {
			lists[i], changed = list, true
		}
	}
	if !changed {
		return cty.NilVal, false
	}
	product, err := stdlib.SetProduct(lists...)
	return product, err == nil
}

// A valueIndex remembers values of one type, wholly known and unmarked. Unlike
// a cty set, it stays linear for numbers that share their first ten digits.
type valueIndex map[any][]cty.Value

func indexKey(value cty.Value) any {
	switch {
	case value.IsNull():
		return nil
	case value.Type() == cty.String:
		return value.AsString()
	case value.Type() == cty.Number && value.AsBigFloat().IsInt():
		whole, _ := value.AsBigFloat().Float64()
		return whole
	}
	return value.Hash()
}

func (index valueIndex) has(value cty.Value) bool { return holds(index[indexKey(value)], value) }

// add reports whether value is new.
func (index valueIndex) add(value cty.Value) bool {
	key := indexKey(value)
	if holds(index[key], value) {
		return false
	}
	index[key] = append(index[key], value)
	return true
}

func holds(bucket []cty.Value, value cty.Value) bool {
	return slices.ContainsFunc(bucket, func(other cty.Value) bool { return other.Equals(value).True() })
}
