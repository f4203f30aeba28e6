package applier

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
)

// No state holds a null output. So one that was unknown in the plan and turns out null leaves the "outputs" of each
// terraform_remote_state that reads it. Serving it as null would keep the planned shape, but would also defeat the defaults
// of lookup and try, and apply what the root alone never would. This file lets a value lose such a member instead.

// contradictions returns where the final value of a node departs from the planned one.
func (a *applier) contradictions(n *eval.Node, planned, final cty.Value) []error {
	faults := schema.CheckFinal(planned, final)
	if len(faults) > 0 && a.mayMissOutputs(n) && fitsWithFewerMembers(planned, final) {
		return nil
	}
	return faults
}

// mayMissOutputs reports whether the node rests on another root, in a run in which an unknown output has turned out null.
func (a *applier) mayMissOutputs(n *eval.Node) bool {
	for _, root := range a.neighbours {
		if root.outputs != nil && root.outputs.hasLostOne.Load() {
			return slices.ContainsFunc(n.Upstream(), (*eval.Resource).HasNeighbours)
		}
	}
	return false
}

// fitsWithFewerMembers reports whether final is as planned, but that its maps and objects may lack members that were unknown.
func fitsWithFewerMembers(planned, final cty.Value) bool {
	ty := planned.Type()
	hasMembers := func(ty cty.Type) bool { return ty.IsObjectType() || ty.IsMapType() }
	switch {
	case !planned.IsKnown():
		return true // its type may have such a member too
	case planned.IsWhollyKnown() || !marks.IsPresent(final) || ty.IsSetType() || final.Type().IsSetType() ||
		!final.CanIterateElements() || hasMembers(ty) != hasMembers(final.Type()):
		return len(schema.CheckFinal(planned, final)) == 0
	}
	kept := 0
	for key, part := range planned.Elements() {
		switch finalPart, exists := marks.Step(final, cty.IndexStep{Key: key}); {
		case exists && fitsWithFewerMembers(part, finalPart):
			kept++
		case exists || part.IsKnown() || !hasMembers(ty):
			return false
		}
	}
	return kept == final.LengthInt()
}
