package cli

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/funcs"
	"github.com/loam/loam/internal/run/initialize"
	"github.com/loam/loam/internal/run/inspect"
	"github.com/loam/loam/internal/ui/view/jsondoc"
)

func requiredJSONFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print JSON, the only form; must be given", Required: true}
}

func (a *app) providersCommand() *cli.Command {
	with := func(own ...cli.Flag) []cli.Flag { return flags(own, variableFlags(), outputFlags()) }
	platforms := func() cli.Flag {
		return listFlag("platform", "cover `OS_ARCH` rather than this platform; may be repeated")
	}
	return &cli.Command{
		Name: "providers", Usage: "print the providers that each module and the state need", Flags: with(testDirectoryFlag()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.NArg() > 0 {
				return a.needSubcommand(ctx, cmd)
			}
			return a.action(0, 0, runProviders)(ctx, cmd)
		},
		Commands: []*cli.Command{
			{Name: "schema", Usage: "print the providers' schemas", Flags: with(requiredJSONFlag()), Action: a.action(0, 0, runProvidersSchema)},
			{
				Name: "lock", Usage: "add to the lock file the hashes of all providers, or of the given ones", ArgsUsage: "[PROVIDER...]",
				Flags: with(platforms(), testDirectoryFlag(),
					textFlag("fs-mirror", "take the packages from the mirror in `DIR`, not from their registries"),
					textFlag("net-mirror", "take the packages from the mirror at `URL`, not from their registries"),
					textFlag("oci-mirror", "take the packages from the OCI repositories that `TEMPLATE` names, not from their registries")),
				Action: a.action(0, anyNumber, runProvidersLock),
			},
			{
				Name: "mirror", Usage: "copy the providers into a folder that can serve as a mirror", ArgsUsage: "DIR", Flags: with(platforms()),
				Action: a.action(1, 1, func(ctx context.Context, c *call) hcl.Diagnostics {
					return initialize.MirrorProviders(ctx, c.root, c.Args().First(), c.StringSlice("platform"))
				}),
			},
		},
	}
}

func runProviders(ctx context.Context, c *call) hcl.Diagnostics {
	root := c.root.ForPreparing()
	tree, stored, diags := c.state.Of(root).WithConfig(ctx)
	if !diags.HasErrors() {
		c.view.Providers(tree, stored)
		diags = append(diags, c.printTestProviders(ctx, root)...)
	}
	return diags
}

func runProvidersSchema(ctx context.Context, c *call) hcl.Diagnostics {
	tree, stored, diags := c.state.Of(c.root.ForPreparing()).WithConfig(ctx)
	if diags.HasErrors() {
		return diags
	}
	schemas, diags := inspect.Providers(c.providers, tree, stored)
	if diags.HasErrors() {
		return diags
	}
	return c.document(jsondoc.Schemas(schemas))
}

func runProvidersLock(ctx context.Context, c *call) hcl.Diagnostics {
	options := install.LockOptions{
		Platforms: c.StringSlice("platform"), FilesystemMirror: c.String("fs-mirror"), NetworkMirror: c.String("net-mirror"),
		OCIMirror: c.String("oci-mirror"),
	}
	if options.FilesystemMirror != "" && options.NetworkMirror != "" {
		return conflict("-fs-mirror and -net-mirror cannot be used together.")
	}
	for _, source := range c.Args().Slice() {
		addr, err := address.ParseProvider(source)
		if err != nil {
			return diag.FromError("Invalid provider address", err)
		}
		options.Only = append(options.Only, addr.Canonical())
	}
	diags := initialize.LockProviders(ctx, c.root, c.String("test-directory"), options)
	if !diags.HasErrors() {
		c.view.Success("\nSuccess! The lock file has the hashes for these platforms.")
	}
	return diags
}

func (a *app) metadataCommand() *cli.Command {
	return &cli.Command{
		Name: "metadata", Usage: "describe the language to tools", Action: a.needSubcommand,
		Commands: []*cli.Command{{
			Name: "functions", Usage: "print the signature of each built-in function", Flags: flags([]cli.Flag{requiredJSONFlag()}, outputFlags()),
			Action: a.action(0, 0, func(_ context.Context, c *call) hcl.Diagnostics { return c.document(funcs.Metadata()) }),
		}},
	}
}
