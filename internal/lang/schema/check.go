package schema

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/sys/sorted"
)

// violations collects where a provider's answer breaks the rules. It names places
// and never values, which may be secret.
type violations []error

func (f *violations) add(path cty.Path, problem string) {
	place := "the object"
	if len(path) > 0 {
		place = marks.FormatPath(path)
	}
	*f = append(*f, fmt.Errorf("%s %s", place, problem))
}

// CheckPlan returns each place where a planned value is neither what the
// configuration asks for, nor what it was before, nor the provider's to decide.
func (b *Block) CheckPlan(prior, config, planned cty.Value) []error {
	var found violations
	b.checkPlan(prior, config, planned, nil, &found)
	return found
}

func (b *Block) checkPlan(prior, config, planned cty.Value, path cty.Path, found *violations) {
	if !bothPresent(config, planned, path, found) {
		return
	}
	member := func(name string) cty.Value {
		if !marks.IsPresent(prior) {
			return cty.NullVal(b.Type().AttributeType(name))
		}
		return prior.GetAttr(name)
	}
	for _, name := range b.facts().attributes {
		b.Attributes[name].checkPlan(member(name), config.GetAttr(name), planned.GetAttr(name), path, name, found)
	}
	for _, name := range b.facts().blocks {
		given, answer := config.GetAttr(name), planned.GetAttr(name)
		if !Same(answer, given) && !b.Blocks[name].isLeftToProvider(given) {
			b.Blocks[name].checkPlan(member(name), given, answer, path.GetAttr(name), found)
		}
	}
}

// bothPresent reports whether there are members to compare, and adds a violation if only one side has them.
func bothPresent(config, planned cty.Value, path cty.Path, found *violations) bool {
	switch {
	case planned.IsNull() && !config.IsNull():
		found.add(path, "is planned to be absent, but the configuration has it")
	case config.IsNull() && !planned.IsNull():
		found.add(path, "is planned, but the configuration does not have it")
	case config.IsKnown() && !planned.IsKnown():
		found.add(path, "is planned as unknown, but the configuration gives it")
	case !config.IsKnown() && planned.IsKnown():
		found.add(path, "is planned as known, but is unknown in the configuration")
	default:
		return marks.IsPresent(config)
	}
	return false
}

func (a *Attribute) checkPlan(prior, config, planned cty.Value, parent cty.Path, name string, found *violations) {
	switch {
	case a.WriteOnly || a.Computed && (config.IsNull() || !a.Optional):
	case Same(planned, config) || planned.IsNull() && config.IsNull():
	case !prior.IsNull() && !config.IsNull() && Same(planned, prior):
		// The provider finds the configured value to mean the same as the stored one.
	case a.Nested != nil:
		a.Nested.checkPlan(prior, config, planned, parent.GetAttr(name), found)
	case config.IsNull():
		found.add(parent.GetAttr(name), "is planned, but is not computed and not in the configuration")
	case !withoutRefinements(planned).RawEquals(withoutRefinements(config)):
		found.add(parent.GetAttr(name), "is planned with a value other than the configured one")
	}
}

func (n *Nested) checkPlan(prior, config, planned cty.Value, path cty.Path, found *violations) {
	switch {
	case !n.IsCollection():
		n.Block.checkPlan(prior, config, planned, path, found)
	case !bothPresent(config, planned, path, found):
	case n.Nesting == Set:
		// Elements cannot be paired, and unknown ones may turn out to be the same.
		if config.IsWhollyKnown() && planned.IsWhollyKnown() && config.LengthInt() != planned.LengthInt() {
			found.add(path, "is planned with a number of elements other than the configured one")
		}
	case !planned.CanIterateElements() || config.LengthInt() != planned.LengthInt():
		found.add(path, "is planned with a number of elements other than the configured one")
	default:
		for key, object := range config.Elements() {
			n.Block.checkPlan(n.objectAt(prior, key), object, n.objectAt(planned, key), path.Index(key), found)
		}
	}
}

// withoutRefinements forgets what is known about unknown values, as most providers do.
func withoutRefinements(value cty.Value) cty.Value {
	plain, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if !part.IsKnown() {
			return cty.UnknownVal(part.Type()), nil
		}
		return part, nil
	})
	return plain
}

// CheckFinal returns each place where actual contradicts what was known in planned.
func CheckFinal(planned, actual cty.Value) []error {
	var found violations
	checkFinal(planned, actual, make(cty.Path, 0, 8), &found)
	return found
}

func checkFinal(planned, actual cty.Value, path cty.Path, found *violations) {
	switch ty := planned.Type(); {
	case !planned.IsKnown():
		if marks.IsPresent(actual) && actual.Type().TestConformance(ty) != nil {
			found.add(path, "has a type other than the planned one")
		}
	case areObjects(planned, actual) && len(ty.AttributeTypes()) == len(actual.Type().AttributeTypes()):
		checkFinalObject(planned, actual, path, found)
	case Same(planned, actual) || planned.IsNull() && actual.IsNull():
	case !actual.IsKnown():
		found.add(path, "was known, but is now unknown")
	case planned.IsNull():
		found.add(path, "was null, but now has a value")
	case actual.IsNull():
		found.add(path, "had a value, but is now null")
	case ty.IsPrimitiveType() || kindOf(ty) != kindOf(actual.Type()):
		found.add(path, "has a value other than the planned one")
	case ty.IsSetType():
		checkFinalSet(planned, actual, path, found)
	case planned.LengthInt() != actual.LengthInt():
		found.add(path, "has a number of elements other than the planned one")
	default:
		for key, element := range planned.Elements() {
			step := cty.PathStep(cty.IndexStep{Key: key})
			if final, err := step.Apply(actual); err != nil {
				found.add(append(path, step), "has vanished")
			} else {
				checkFinal(element, final, append(path, step), found)
			}
		}
	}
}

// checkFinalObject does not first compare the objects whole, since most differ in what was unknown.
func checkFinalObject(planned, actual cty.Value, path cty.Path, found *violations) {
	if areCopies(planned, actual) {
		return
	}
	for _, name := range sorted.Names(planned.Type().AttributeTypes()) {
		if !actual.Type().HasAttribute(name) {
			found.add(append(path, cty.GetAttrStep{Name: name}), "has vanished")
		} else {
			checkFinal(planned.GetAttr(name), actual.GetAttr(name), append(path, cty.GetAttrStep{Name: name}), found)
		}
	}
}

func kindOf(ty cty.Type) [5]bool {
	return [5]bool{ty.IsListType(), ty.IsSetType(), ty.IsMapType(), ty.IsTupleType(), ty.IsObjectType()}
}

// checkFinalSet pairs elements by compatibility. Unknown elements may merge, so the set may shrink.
func checkFinalSet(planned, actual cty.Value, path cty.Path, found *violations) {
	if planned.LengthInt() < actual.LengthInt() {
		found.add(path, "has more elements than were planned")
		return
	}
	switch {
	case !eachHasMatch(planned, actual, CheckFinal):
		found.add(path, "lacks an element that was planned")
	case !eachHasMatch(actual, planned, func(final, element cty.Value) []error { return CheckFinal(element, final) }):
		found.add(path, "has an element that was not planned")
	}
}

func eachHasMatch(set, other cty.Value, check func(own, other cty.Value) []error) bool {
	others := other.AsValueSlice()
	return !slices.ContainsFunc(set.AsValueSlice(), func(own cty.Value) bool {
		fits := func(candidate cty.Value) bool { return check(own, candidate) == nil }
		return !other.HasElement(own).RawEquals(cty.True) && !slices.ContainsFunc(others, fits)
	})
}
