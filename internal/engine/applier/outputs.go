package applier

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// readShownOutputs holds the apply to what the plan showed of each output, whatever a file that it reads says by now.
func (a *applier) readShownOutputs() {
	a.walk.KnownOutputs, a.partlyShown = map[string]cty.Value{}, map[string]cty.Value{}
	for _, change := range a.plan.Outputs {
		switch shown := change.After; {
		case change.Action == plan.Delete:
		case shown.Value.IsWhollyKnown():
			a.walk.KnownOutputs[change.Name] = shown.Secrets().Mark(shown.Value)
		default:
			a.partlyShown[change.Name] = shown.Value
		}
	}
}

func (a *applier) visitOutput(name string, output state.Output) {
	if a.deferredOutputs[name] || !a.plan.Round.HoldsOutput(name) {
		return
	}
	if !output.Value.IsWhollyKnown() {
		return // under -target an output may rest on an instance that was left out, and then keeps its stored value
	}
	shown, found := a.partlyShown[name]
	if n := a.graph.Output(name); found && len(a.contradictions(n, shown, output.Value)) > 0 &&
		!slices.ContainsFunc(n.Upstream(), a.isInexact) {
		var fits bool
		if output.Value, fits = fillUnknown(shown, output.Value); !fits {
			a.walk.Report(changedSincePlan("The output %q no longer has the shape that the plan showed. It is not stored.", name))
			return
		}
	}
	a.storeOutput(name, output)
}

func (a *applier) storeOutput(name string, output state.Output) {
	a.recorder.Edit(state.OutputEdit{Name: name, Value: output.Value, Sensitive: output.Sensitive, Concealed: output.Concealed})
	if a.outputs != nil {
		a.outputs.set(name, output, a.plan.Mode)
	}
}

// isInexact reports whether the resource has an object that differs from its plan, as the protocol lets an older provider's.
func (a *applier) isInexact(r *eval.Resource) bool {
	_, found := a.inexact.Load(r)
	return found
}

// fillUnknown returns shown with each unknown part taken from final, if final has all those parts.
func fillUnknown(shown, final cty.Value) (_ cty.Value, fits bool) {
	ty := shown.Type()
	switch {
	case !shown.IsKnown():
		return final, true
	case shown.IsWhollyKnown():
		return shown, true
	case ty.IsSetType(): // nothing tells which of its elements were the unknown ones
		return final, len(schema.CheckFinal(shown, final)) == 0
	}
	var elements []cty.Value
	members := map[string]cty.Value{}
	for key, part := range shown.Elements() {
		finalPart, exists := marks.Step(final, cty.IndexStep{Key: key})
		if !exists && !part.IsWhollyKnown() {
			return cty.NilVal, false
		}
		if part, fits = fillUnknown(part, finalPart); !fits {
			return cty.NilVal, false
		}
		if key.Type() == cty.String {
			members[key.AsString()] = part
		} else {
			elements = append(elements, part)
		}
	}
	switch {
	case ty.IsObjectType():
		return cty.ObjectVal(members), true
	case ty.IsMapType() && cty.CanMapVal(members):
		return cty.MapVal(members), true
	case ty.IsMapType(), len(elements) != final.LengthInt(): // in a sequence of another length, the places mean nothing
		return cty.NilVal, false
	case ty.IsTupleType():
		return cty.TupleVal(elements), true
	case cty.CanListVal(elements):
		return cty.ListVal(elements), true
	default:
		return cty.NilVal, false
	}
}
