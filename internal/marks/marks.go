// Package marks defines the marks that loam puts on values, and moves them
// between a value and a list of paths, which is how they are stored.
package marks

import "github.com/zclconf/go-cty/cty"

// Mark is a property that follows a value through every expression that uses it.
type Mark string

const (
	// Sensitive values are stored, but never shown unless asked for.
	Sensitive Mark = "sensitive"
	// Ephemeral values are neither stored nor shown.
	Ephemeral Mark = "ephemeral"
)

// Contains reports whether value, or any part of it, has the mark.
func Contains(value cty.Value, mark Mark) bool { return value.HasMarkDeep(mark) }

// Split returns value with no marks at all, and the paths that were sensitive and ephemeral.
func Split(value cty.Value) (plain cty.Value, sensitive, ephemeral []cty.Path) {
	if !value.ContainsMarked() {
		return value, nil, nil
	}
	plain, found := value.UnmarkDeepWithPaths()
	for _, at := range found {
		if at.Marks.Has(Sensitive) {
			sensitive = append(sensitive, at.Path)
		}
		if at.Marks.Has(Ephemeral) {
			ephemeral = append(ephemeral, at.Path)
		}
	}
	return plain, sensitive, ephemeral
}

// Apply marks the parts of value at these paths. A path that leads nowhere is ignored.
func Apply(value cty.Value, mark Mark, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return value
	}
	set := cty.NewValueMarks(mark)
	marked := make([]cty.PathValueMarks, len(paths))
	for i, path := range paths {
		marked[i] = cty.PathValueMarks{Path: path, Marks: set}
	}
	return value.MarkWithPaths(marked)
}
