package cli

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/diag"
)

func (a *app) importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "adopt an existing object at a declared address", ArgsUsage: "ADDRESS ID",
		Flags:  flags([]cli.Flag{inputFlag(), parallelismFlag()}, variableFlags(), lockFlags(), stateFileFlags(), outputFlags()),
		Action: a.action(2, 2, runImport),
	}
}

func runImport(ctx context.Context, c *call) hcl.Diagnostics {
	to, err := address.ParseInstance(c.Args().Get(0))
	if err != nil {
		return diag.FromError("Invalid import address", err)
	}
	diags := c.project.Import(ctx, to, c.Args().Get(1))
	if !diags.HasErrors() {
		c.view.Success("\nImport successful!")
	}
	return diags
}
