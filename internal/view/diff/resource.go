package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/plan"
	"github.com/loam/loam/internal/schema"
	"github.com/loam/loam/internal/state"
	"github.com/loam/loam/internal/view/datum"
	"github.com/loam/loam/internal/view/ink"
)

// Change writes a planned change under its heading.
func (p *Printer) Change(change *plan.Change, block *schema.Block) {
	c := p.sides(change, block)
	c.before.Blame(change.ReplacePaths)
	c.after.Blame(change.ReplacePaths)
	p.heading(change)
	at := place{showAll: change.Import != nil}
	switch change.Action {
	case plan.Forget:
		c.after, at.showAll = c.before, true
	case plan.Read:
		c.before = nil
	}
	p.resource(change, c.withoutNulls(), block, at)
}

// Drift writes what changed outside loam within these paths, or nothing if nothing did.
func (p *Printer) Drift(change *plan.Change, block *schema.Block, relevant []cty.Path) {
	c := p.sides(change, block)
	c.after = within(c, relevant)
	switch {
	case change.Action == plan.NoOp:
		p.heading(change)
	case datum.Same(c.before, c.after):
		return
	case change.Action == plan.Delete:
		p.comment(change.String(), " has been deleted")
	default:
		p.comment(change.String(), " has changed")
		p.movedNote(change)
	}
	p.resource(change, c.withoutNulls(), block, place{})
}

// within returns the value before, changed only at the paths.
func within(c pair, paths []cty.Path) *datum.Value {
	switch {
	case len(paths) == 0:
		return c.before
	case !c.before.Present() || !c.before.HasKeys() || c.sensitive() || c.after.Present() && !c.after.HasKeys(),
		slices.ContainsFunc(paths, func(path cty.Path) bool { return len(path) == 0 }):
		return c.after
	}
	mixed := &datum.Value{Kind: c.before.Kind, Untyped: c.before.Untyped}
	eachMember(c, func(name string, part pair) {
		var rests []cty.Path
		for _, path := range paths {
			if stepName(path[0]) == name {
				rests = append(rests, path[1:])
			}
		}
		if kept := within(part, rests); kept != nil {
			mixed.Keys, mixed.Items = append(mixed.Keys, name), append(mixed.Items, *kept)
		}
	})
	return mixed
}

func stepName(step cty.PathStep) string {
	switch step := step.(type) {
	case cty.GetAttrStep:
		return step.Name
	case cty.IndexStep:
		if step.Key.Type() == cty.String && step.Key.IsKnown() && !step.Key.IsNull() {
			return step.Key.AsString()
		}
	}
	return ""
}

func (p *Printer) sides(change *plan.Change, block *schema.Block) pair {
	c := pair{datum.OfSide(change.Before, block), datum.OfSide(change.After, block)}
	p.redact(change.Provider.Provider, c.before, c.after)
	p.redact(change.Provider.Provider, c.after, c.before)
	return c
}

// redact settles what is hidden of an object. The output of terraform_data is a copy of
// its input that the peers do not mark, so it is hidden wherever the input is, or is about to be.
func (p *Printer) redact(provider address.Provider, object, otherSide *datum.Value) {
	if p.ShowSensitive {
		object.Reveal()
	} else if provider == address.Builtin {
		object.Get("output").HideLike(object.Get("input"))
		object.Get("output").HideLike(otherSide.Get("input"))
	}
}

func (p *Printer) resource(change *plan.Change, c pair, block *schema.Block, at place) {
	p.lead(0, change.Action)
	p.opening(change.Resource)
	p.block(c, block, at)
	p.write("\n\n")
}

func (p *Printer) opening(resource address.Resource) {
	keyword := "resource"
	if resource.Mode != address.Managed {
		keyword = resource.Mode.String()
	}
	p.write(keyword, ` "`, ink.Line(resource.Type), `" "`, ink.Line(resource.Name), `" `)
}

func (p *Printer) comment(subject, rest string) {
	p.write(p.Pen.In(ink.Bold, "  # "+ink.Line(subject)), rest, "\n")
}

func (p *Printer) note(text string) {
	if text != "" {
		p.write("  # (", ink.Line(text), ")\n")
	}
}

func (p *Printer) heading(change *plan.Change) {
	if change.Action == plan.NoOp && change.MovedFrom != nil {
		p.comment(change.MovedFrom.String(), " has moved to "+p.Pen.In(ink.Bold, ink.Line(change.String())))
	} else {
		p.comment(change.String(), p.fate(change))
		p.note(cause(change))
		p.movedNote(change)
	}
	if adopted := change.Import; adopted != nil {
		if change.Action != plan.NoOp && adopted.ID != "" {
			p.note(fmt.Sprintf("imported from %q", adopted.ID))
		} else if change.Action != plan.NoOp {
			p.note("will be imported first")
		}
		if adopted.Config != "" {
			p.note("config will be generated")
		}
		if change.Action.Replaces() {
			p.write("  # ", p.Pen.In(ink.Yellow, "Warning: this will destroy the imported resource"), "\n")
		}
	}
}

func (p *Printer) movedNote(change *plan.Change) {
	if change.MovedFrom != nil {
		p.note("moved from " + change.MovedFrom.String())
	}
}

func (p *Printer) fate(change *plan.Change) string {
	switch change.Action {
	case plan.NoOp:
		return " will be imported"
	case plan.Create:
		return " will be created"
	case plan.Read:
		return " will be read during apply"
	case plan.Update:
		return " will be updated in-place"
	case plan.Delete:
		return " will be " + p.Pen.In(ink.Bold+ink.Red, "destroyed")
	case plan.Forget:
		return " will be removed from the loam state " + p.Pen.In(ink.Bold+ink.Red, "but will not be destroyed")
	}
	replaced := p.Pen.In(ink.Bold+ink.Red, "replaced")
	switch change.Reason {
	case plan.ReplaceTainted:
		return " is tainted, so it must be " + replaced
	case plan.ReplaceByRequest:
		return " will be " + replaced + ", as requested"
	case plan.ReplaceByTriggers:
		return " will be " + replaced + " due to changes in replace_triggered_by"
	default:
		return " must be " + replaced
	}
}

func cause(change *plan.Change) string {
	switch {
	case change.Deposed != "":
		return "left over from a partially-failed replacement of this instance"
	case change.Action == plan.Forget:
		return ""
	}
	switch change.Reason {
	case plan.ReadConfigUnknown:
		return "config refers to values not yet known"
	case plan.ReadDependencyPending:
		return "depends on a resource or a module with changes pending"
	case plan.ReadCheckNested:
		return "config will be reloaded to verify a check block"
	case plan.DeleteNoResourceConfig:
		return fmt.Sprintf("because %s is not in configuration", change.Resource)
	case plan.DeleteNoModule:
		return fmt.Sprintf("because %s is not in configuration", change.Module)
	case plan.DeleteNoMoveTarget:
		return fmt.Sprintf("because %s was moved to %s, which is not in configuration", change.MovedFrom, change.Instance)
	case plan.DeleteCountIndex:
		return fmt.Sprintf("because index %s is out of range for count", change.Key)
	case plan.DeleteEachKey:
		return fmt.Sprintf("because key %s is not in for_each map", change.Key)
	case plan.DeleteEnabledFalse:
		return "because enabled is false"
	case plan.DeleteWrongRepetition:
		if _, counted := change.Key.AsInt(); counted {
			return "because resource does not use count"
		}
		if change.Key != address.NoKey {
			return "because resource does not use for_each"
		}
		return "because resource uses count or for_each"
	}
	return ""
}

// OutputChanges writes a line for each output that changes.
func (p *Printer) OutputChanges(changes []*plan.OutputChange) {
	width := 0
	for _, change := range changes {
		width = max(width, len(change.Name))
	}
	for _, change := range changes {
		if change.Action == plan.NoOp {
			continue
		}
		secret := !p.ShowSensitive && len(change.Before.Sensitive)+len(change.After.Sensitive) > 0
		c := pair{datum.OfOutput(change.Before.Value, secret), datum.OfOutput(change.After.Value, secret)}
		if set := c.withoutNulls(); set != (pair{}) {
			c = set
		}
		p.lead(0, change.Action)
		p.write(ink.Line(change.Name))
		p.pad(width - len(change.Name))
		p.write(" = ")
		p.value(c, nil, place{toNull: true})
		p.write("\n")
	}
}

// listed is the place of an outermost value in a listing of the state.
func listed() place { return place{depth: -1, showAll: true} }

// Stored writes an object of the state like a block of configuration.
func (p *Printer) Stored(slot state.Slot, object *state.Object, schemas plan.Schemas) error {
	value, resource, err := datum.OfStored(slot, object, schemas)
	if err != nil {
		return err
	}
	p.redact(object.Provider.Provider, value, nil)
	var remarks strings.Builder
	if slot.Deposed != "" {
		fmt.Fprintf(&remarks, " (deposed object %s)", slot.Deposed)
	} else if object.Tainted {
		remarks.WriteString(" (tainted)")
	}
	p.write("# ", ink.Line(slot.Instance.String()+":"+remarks.String()), "\n")
	p.opening(slot.Resource)
	p.block(pair{value, value}, resource.Block, listed())
	p.write("\n")
	return nil
}

// StoredOutputs writes the outputs as they end a listing of the state.
func (p *Printer) StoredOutputs(outputs map[string]state.Output) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value := datum.OfOutput(outputs[name].Value, outputs[name].Sensitive && !p.ShowSensitive)
		p.write(ink.Line(name), " = ")
		p.value(pair{value, value}, nil, listed())
		p.write("\n")
	}
}
