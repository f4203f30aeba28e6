package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

func matchKeysFunc() function.Function {
	list := cty.List(cty.DynamicPseudoType)
	return function.New(&function.Spec{
		Params:       []function.Parameter{param("values", list), param("keys", list), param("searchset", list)},
		RefineResult: notNull,
		Type: func(args []cty.Value) (cty.Type, error) {
			if unify([]cty.Type{args[1].Type(), args[2].Type()}) == cty.NilType {
				return cty.NilType, refuse(wholeCall, "the keys and the search set must have the same type")
			}
			return args[0].Type(), nil
		},
		Impl: matchKeys,
	})
}

func matchKeys(args []cty.Value, result cty.Type) (cty.Value, error) {
	if args[0].LengthInt() != args[1].LengthInt() {
		return cty.NilVal, refuse(wholeCall, "there must be as many keys as values")
	}
	both, err := convert.Convert(cty.TupleVal(args[1:]), cty.List(unify([]cty.Type{args[1].Type(), args[2].Type()})))
	if err != nil {
		return cty.NilVal, err
	}
	if args[2].LengthInt() == 0 {
		return cty.ListValEmpty(result.ElementType()), nil
	}
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(result), nil
	}
	lists := both.AsValueSlice()
	wanted := membership(lists[1])
	var matched []cty.Value
	for position, key := range lists[0].Elements() {
		if found := wanted(key); !found.IsKnown() {
			return cty.UnknownVal(result), nil
		} else if found.True() {
			matched = append(matched, args[0].Index(position))
		}
	}
	return listOf(result.ElementType(), matched), nil
}

// membership returns a test of whether list holds a value. The first comparison that is unknown makes it unknown.
func membership(list cty.Value) func(cty.Value) cty.Value {
	known, members := list.IsWhollyKnown(), valueIndex{}
	if known {
		for _, member := range list.Elements() {
			members.add(member)
		}
	}
	return func(value cty.Value) cty.Value {
		if known && value.IsWhollyKnown() {
			return cty.BoolVal(members.has(value))
		}
		for _, member := range list.Elements() {
			if same := member.Equals(value); !same.IsKnown() || same.True() {
				return same
			}
		}
		return cty.False
	}
}
