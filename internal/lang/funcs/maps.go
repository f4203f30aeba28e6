package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/valueconvert"
)

func mapBuiltins() []builtin {
	lists := cty.Map(cty.List(cty.String))
	return []builtin{
		define("keys", "Lists the keys of a map, in order.", stdlib.KeysFunc),
		define("lookup", "Gives the element of a map with a key, or a default.", lookupFunc()).
			withShortcut(shallowLookup).withVeto(publicKeyMissing),
		define("merge", "Combines maps or objects; a later key wins.", stdlib.MergeFunc).withShortcut(mergeOfNulls),
		define("transpose", "Swaps the keys and values of a map of lists of strings.", returning(lists, transpose, param("values", lists))),
		define("values", "Lists the elements of a map, in the order of their keys.", stdlib.ValuesFunc),
		define("zipmap", "Makes a map from a list of keys and a list of values.", stdlib.ZipmapFunc),
	}
}

// mergeOfNulls gives an empty object for null objects of one type, where the library would want that type's attributes.
func mergeOfNulls(args []cty.Value) (cty.Value, bool) {
	var found []cty.ValueMarks
	for _, arg := range args {
		if !arg.IsNull() || !arg.Type().IsObjectType() {
			return cty.NilVal, false
		}
		found = append(found, arg.Marks())
	}
	return cty.EmptyObjectVal.WithMarks(found...), true
}

func lookupFunc() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{
			{Name: "inputMap", Type: cty.DynamicPseudoType, AllowMarked: true, AllowUnknown: true},
			{Name: "key", Type: cty.String, AllowMarked: true, AllowUnknown: true},
		},
		VarParam: new(anyValue("default")),
		Type:     lookupType,
		Impl:     lookup,
	})
}

func lookupType(args []cty.Value) (cty.Type, error) {
	ty := args[0].Type()
	key, _ := args[1].Unmark()
	switch {
	case len(args) > 3:
		return cty.NilType, refuse(3, "there can be only one default")
	case !isMapping(ty):
		return cty.NilType, refuse(0, "must be a map or an object")
	case ty.IsMapType():
		if len(args) == 3 {
			if _, err := valueconvert.Convert(args[2], ty.ElementType()); err != nil {
				return cty.NilType, refuse(2, "the default must have the same type as the map's elements")
			}
		}
		return ty.ElementType(), nil
	case !key.IsKnown():
		return cty.DynamicPseudoType, nil
	case ty.HasAttribute(key.AsString()):
		return ty.AttributeType(key.AsString()), nil
	case len(args) == 3:
		return args[2].Type(), nil
	}
	return cty.NilType, missingKey(key)
}

func missingKey(key cty.Value) error {
	return function.NewArgErrorf(1, "there is no element with the key %q, and no default", key.AsString())
}

func lookup(args []cty.Value, result cty.Type) (cty.Value, error) {
	mapping, mapMarks := args[0].Unmark()
	key, keyMarks := args[1].Unmark()
	if !key.IsKnown() || !mapping.IsKnown() {
		return cty.UnknownVal(result).WithMarks(mapMarks, keyMarks), nil
	}
	if member, found := memberOf(mapping, key); found {
		return member.WithMarks(mapMarks, keyMarks), nil
	}
	if len(args) < 3 {
		return cty.NilVal, missingKey(key)
	}
	fallback, err := valueconvert.Convert(args[2], result)
	if err != nil {
		return cty.NilVal, function.NewArgError(2, err)
	}
	return fallback.WithMarks(mapMarks, keyMarks), nil
}

// publicKeyMissing spares a lookup that fails, as one inside try often does, the search of the whole map for secrets.
func publicKeyMissing(args []cty.Value) error {
	if len(args) != 2 || !marks.IsPlain(args[0]) || !isMapping(args[0].Type()) || !marks.IsText(args[1]) {
		return nil
	}
	if _, found := memberOf(args[0], args[1]); found {
		return nil
	}
	return refuse(1, missingKey(args[1]).Error())
}

func shallowLookup(args []cty.Value) (cty.Value, bool) {
	ty, err := lookupType(args)
	if err != nil {
		return cty.NilVal, false
	}
	result, err := lookup(args, ty)
	return result, err == nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	}
	owners := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() {
			return cty.NilVal, refuse(0, "no list may be null")
		}
		for _, element := range list.Elements() {
			if element.IsNull() {
				return cty.NilVal, refuse(0, "no list may hold null")
			}
			owners[element.AsString()] = append(owners[element.AsString()], key)
		}
	}
	if len(owners) == 0 {
		return cty.MapValEmpty(cty.List(cty.String)), nil
	}
	lists := make(map[string]cty.Value, len(owners))
	for element, keys := range owners {
		lists[element] = cty.ListVal(keys)
	}
	return cty.MapVal(lists), nil
}
