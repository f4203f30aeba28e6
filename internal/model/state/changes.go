package state

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Edit is one change to a state: an [Entry], an [OutputEdit], a [ChecksEdit], or all of some [Changes].
type Edit interface{ addTo(*Changes) }

// OutputEdit stores a root output's known, unmarked value. A null one leaves the state.
type OutputEdit struct {
	Name      string
	Value     cty.Value
	Sensitive bool
	Concealed bool
}

// ChecksEdit replaces the outcomes of all conditions.
type ChecksEdit []Check

// Changes is what a run has done, apart from the state that it began with, so that it can be laid over that or any other.
// Its zero value changes nothing. Of two edits to one thing, the later holds.
type Changes struct {
	// Objects has nil for a slot that is emptied.
	Objects map[Slot]*Object
	Outputs map[string]OutputEdit
	Checks  *ChecksEdit
}

// Add lays edits over the changes so far.
func (c *Changes) Add(edits ...Edit) {
	if c.Objects == nil {
		c.Objects, c.Outputs = map[Slot]*Object{}, map[string]OutputEdit{}
	}
	for _, edit := range edits {
		edit.addTo(c)
	}
}

func (e Entry) addTo(c *Changes)      { c.Objects[e.Slot] = e.Object }
func (e OutputEdit) addTo(c *Changes) { c.Outputs[e.Name] = e }
func (e ChecksEdit) addTo(c *Changes) { c.Checks = &e }

func (c Changes) addTo(earlier *Changes) {
	maps.Copy(earlier.Objects, c.Objects)
	maps.Copy(earlier.Outputs, c.Outputs)
	if c.Checks != nil {
		earlier.Checks = c.Checks
	}
}

// With returns a copy of the state with the changes made.
func (s *State) With(changes Changes) *State {
	next := s.Clone()
	if len(next.Objects) == 0 {
		next.Objects = make(map[Slot]*Object, len(changes.Objects))
	}
	for slot, object := range changes.Objects {
		next.Set(slot, object)
	}
	for name, output := range changes.Outputs {
		next.SetOutput(name, Output{Value: output.Value, Sensitive: output.Sensitive, Concealed: output.Concealed})
	}
	if changes.Checks != nil {
		next.Checks = *changes.Checks
	}
	return next
}

// Beside returns the edit with those of the other checks that it has no outcome for.
func (e ChecksEdit) Beside(others []Check) ChecksEdit {
	has := map[string]bool{}
	for _, check := range e {
		has[check.Address] = true
	}
	return slices.Concat(e, slices.DeleteFunc(slices.Clone(others), func(check Check) bool { return has[check.Address] }))
}
