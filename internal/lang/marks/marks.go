// Package marks defines the marks that loam puts on values, and moves them
// between a value and a list of paths, which is how they are stored.
package marks

import "github.com/zclconf/go-cty/cty"

// Mark is a property that follows a value through every expression that uses it.
type Mark string

const (
	// Sensitive values are stored, but never shown unless asked for.
	Sensitive Mark = "sensitive"
	// Concealed values are not shown either, but may be used wherever a plain value can. They come from a secret by
	// way of terraform_data's output, which the peers leave unmarked. So the mark must change no plan, and refuse nothing.
	Concealed Mark = "concealed"
	// Ephemeral values are neither stored nor shown.
	Ephemeral Mark = "ephemeral"
)

// Any reports whether the value or a part of it is marked, as ContainsMarked does. That sorts
// each object's names and builds each part's path, and every instance's block passes through here.
func Any(value cty.Value) bool {
	switch ty := value.Type(); {
	case value.IsMarked():
		return true
	case ty.IsPrimitiveType(), ty.IsSetType() && value.IsKnown(): // a set takes on the marks of its elements
		return false
	case !ty.IsObjectType() || !IsPresent(value):
		return value.ContainsMarked()
	default:
		for name := range ty.AttributeTypes() {
			if Any(value.GetAttr(name)) {
				return true
			}
		}
		return false
	}
}

// Split returns value with no marks at all, and the paths that had them.
func Split(value cty.Value) (plain cty.Value, secrets Secrets, ephemeral []cty.Path) {
	if !Any(value) {
		return value, Secrets{}, nil
	}
	plain, found := value.UnmarkDeepWithPaths()
	for _, at := range found {
		if at.Marks.Has(Sensitive) {
			secrets.Sensitive = append(secrets.Sensitive, at.Path)
		}
		if at.Marks.Has(Concealed) {
			secrets.Concealed = append(secrets.Concealed, at.Path)
		}
		if at.Marks.Has(Ephemeral) {
			ephemeral = append(ephemeral, at.Path)
		}
	}
	return plain, secrets, ephemeral
}

// Apply marks the parts of value at these paths. A path that leads nowhere is ignored.
func Apply(value cty.Value, mark Mark, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return value
	}
	if members, ok := markedMembers(value, mark, paths); ok {
		return cty.ObjectVal(members)
	}
	set := cty.NewValueMarks(mark)
	marked := make([]cty.PathValueMarks, len(paths))
	for i, path := range paths {
		marked[i] = cty.PathValueMarks{Path: path, Marks: set}
	}
	return value.MarkWithPaths(marked)
}

// markedMembers is a shortcut for an object whose paths all lead into attributes. It leaves
// the other attributes as they are, where cty would rebuild each part and try every path on it.
func markedMembers(object cty.Value, mark Mark, paths []cty.Path) (_ map[string]cty.Value, ok bool) {
	if !object.Type().IsObjectType() || !IsPlain(object) {
		return nil, false
	}
	within := map[string][]cty.Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return nil, false
		}
		step, ok := path[0].(cty.GetAttrStep)
		if !ok {
			return nil, false
		}
		within[step.Name] = append(within[step.Name], path[1:])
	}
	names := object.Type().AttributeTypes()
	members := make(map[string]cty.Value, len(names))
	for name := range names {
		members[name] = Apply(object.GetAttr(name), mark, within[name])
	}
	return members, true
}
