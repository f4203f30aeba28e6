package cli

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/run/inspect"
	"github.com/loam/loam/internal/run/surgery"
	"github.com/loam/loam/internal/ui/view/jsondoc"
)

func (a *app) stateCommand() *cli.Command {
	return &cli.Command{
		Name: "state", Usage: "read or change the state", Action: a.needSubcommand,
		Commands: append([]*cli.Command{
			{
				Name: "list", Aliases: []string{"ls"}, Usage: "print the address of each instance, or of those within the given addresses or patterns",
				ArgsUsage: "[ADDRESS...]",
				Flags: flags([]cli.Flag{textFlag("id", "list only the instances whose id is `ID`"), statePathFlag()}, variableFlags(),
					outputFlags()),
				Action: a.action(0, anyNumber, runStateList),
			},
			{
				Name: "identities", Usage: "print the identity of each object that has one, or of those within the given addresses or patterns",
				ArgsUsage: "[ADDRESS...]",
				Flags: flags([]cli.Flag{
					switchFlag("json", "print one JSON document, which is the only form"),
					textFlag("id", "list only the instances whose id is `ID`"), statePathFlag(),
				}, variableFlags(), outputFlags()),
				Action: a.action(0, anyNumber, runStateIdentities),
			},
			{Name: "pull", Usage: "print the state as a file", Flags: flags(variableFlags(), outputFlags()), Action: a.action(0, 0, runStatePull)},
			{
				Name: "recover", Usage: "bring into the state what a run that was cut short had done",
				Flags: flags([]cli.Flag{switchFlag("discard", "set the journal aside instead")}, variableFlags(), lockFlags(), stateFileFlags(),
					outputFlags()),
				Action: a.action(0, 0, runStateRecover),
			},
		}, a.stateEditCommands()...),
	}
}

// listedSlots returns the state, and the objects in it that the arguments and -id choose.
func (c *call) listedSlots(ctx context.Context) (*state.State, []state.Slot, hcl.Diagnostics) {
	stored, diags := c.readState(ctx)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	if stored.Lineage == "" && len(stored.Objects) == 0 {
		return nil, nil, diag.Error(diag.Nowhere, "No state file was found!", "Nothing has been applied or imported in this workspace.")
	}
	slots := stored.Slots()
	var listed []state.Slot
	if c.NArg() == 0 {
		listed = slots
	}
	for _, text := range c.Args().Slice() {
		target, err := address.ParsePattern(text)
		if err != nil {
			return nil, nil, diag.FromError("Invalid address", err)
		}
		matching := slices.DeleteFunc(slices.Clone(slots), func(slot state.Slot) bool { return !target.Covers(slot.Instance) })
		listed = append(listed, matching...)
		isVacant := func(resource address.AbsResource) bool {
			return target.Key == address.NoKey && target.Overlaps(resource)
		}
		if len(matching) == 0 && !slices.ContainsFunc(stored.Vacant, isVacant) {
			return nil, nil, diag.Error(diag.Nowhere, "Unknown address", "The state has nothing at %s.", target)
		}
	}
	listed = slices.DeleteFunc(listed, func(slot state.Slot) bool { return c.IsSet("id") && stored.Objects[slot].ID() != c.String("id") })
	return stored, listed, nil
}

func runStateIdentities(ctx context.Context, c *call) hcl.Diagnostics {
	if !c.Bool("json") {
		return conflict("state identities prints only JSON. Give -json.")
	}
	stored, listed, diags := c.listedSlots(ctx)
	if diags.HasErrors() {
		return diags
	}
	identities := map[string]jsontext.Value{}
	for _, slot := range listed {
		if identity := stored.Objects[slot].Identity; slot.Deposed == "" && identity.Kind() == '{' {
			identities[slot.String()] = identity
		}
	}
	text, err := jsondoc.Marshal(identities)
	if err == nil {
		err = (*jsontext.Value)(&text).Indent(jsontext.WithIndent("  "))
	}
	return c.document(text, err)
}

func runStateList(ctx context.Context, c *call) hcl.Diagnostics {
	_, listed, diags := c.listedSlots(ctx)
	if diags.HasErrors() {
		return diags
	}
	for _, slot := range slices.CompactFunc(listed, func(a, b state.Slot) bool { return a.Instance == b.Instance }) {
		c.view.Address(slot.Instance)
	}
	return nil
}

func runStatePull(ctx context.Context, c *call) hcl.Diagnostics {
	stored, diags := c.readState(ctx)
	if diags.HasErrors() || stored.Lineage == "" && len(stored.Objects)+len(stored.Outputs) == 0 {
		return diags
	}
	file, err := stored.Encode()
	if err == nil {
		c.view.Raw(file)
	}
	return diag.FromError("Cannot write the state", err)
}

func runStateRecover(ctx context.Context, c *call) hcl.Diagnostics {
	if c.Bool("discard") {
		archived, named, diags := surgery.DiscardJournal(ctx, c.state)
		switch {
		case diags.HasErrors():
		case archived != "":
			c.view.Printf("The journal is set aside as %s.\n", archived)
		case named:
			c.view.Printf("The state no longer names any object that may exist.\n")
		default:
			c.view.Printf("There is no journal.\n")
		}
		return diags
	}
	recovery, diags := surgery.Recover(ctx, c.state)
	for _, slot := range recovery.Merged {
		c.view.Printf("Recovered %s\n", slot)
	}
	if !diags.HasErrors() {
		c.view.Success("The state has all that the journal knew.")
	}
	return diags
}

func runStateShow(ctx context.Context, c *call) hcl.Diagnostics {
	const summary = "Cannot show the instance"
	only, schemas, diags := c.oneInstance(ctx)
	switch {
	case c.Bool("json"):
		resource, err := jsondoc.Resource(only, schemas)
		return c.answer("resource", resource, append(diags, diag.FromError(summary, err)...))
	case diags.HasErrors():
		return diags
	}
	slot := only.Slots()[0]
	return diag.FromError(summary, c.view.Instance(slot, only.Objects[slot], schemas))
}

// oneInstance returns a state that has only the object that the argument names, and its schema. With errors it is nil.
func (c *call) oneInstance(ctx context.Context) (*state.State, plan.Schemas, hcl.Diagnostics) {
	instance, err := address.ParseInstance(c.Args().First())
	if err != nil {
		return nil, nil, diag.FromError("Invalid address", err)
	}
	stored, diags := c.readState(ctx)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	slot, only := state.Current(instance), state.New()
	if stored.Objects[slot] == nil {
		return nil, nil, diag.Error(diag.Nowhere, "No instance found for the given address",
			`The state has no object for %s. "loam state list" shows the addresses that it has.`, instance)
	}
	only.Set(slot, stored.Objects[slot])
	schemas, diags := inspect.State(c.providers, only)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	return only, schemas, diags
}
