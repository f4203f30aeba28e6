package cli

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/run/moduletest"
	"github.com/loam/loam/internal/workdir/modules"
)

func testDirectoryFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "test-directory", Value: modules.DefaultTestDir, Local: true,
		Usage: "read the test files in `DIR`, besides those in the working folder",
	}
}

func (a *app) testCommand() *cli.Command {
	return &cli.Command{
		Name: "test", Usage: "run the test files, and destroy what they create", Metadata: map[string]any{streams: true},
		Flags: flags([]cli.Flag{
			listFlag("filter", "run only the test file at `PATH`; may be repeated"),
			switchFlag("verbose", "print each run's plan or state"),
			switchFlag("json", "print a stream of JSON events"), jsonIntoFlag(),
			textFlag("junit-xml", "write a report in JUnit's XML to `FILE`"),
			testDirectoryFlag(), parallelismFlag(),
		}, variableFlags(), outputFlags()),
		Action: a.action(0, 0, runTest),
	}
}

func runTest(ctx context.Context, c *call) hcl.Diagnostics {
	progress := c.view.Tests(c.Bool("verbose"))
	results, diags := moduletest.Test(ctx, c.state, c.providers, moduletest.Request{
		Options: c.quietOptions(), TestDir: c.String("test-directory"), Filter: c.StringSlice("filter"), Progress: progress,
	})
	if diags.HasErrors() {
		return diags
	}
	c.view.Diagnostics(diags)
	progress.Summary(results)
	if results.Status() != moduletest.Pass || ctx.Err() != nil {
		c.exit = exitError
	}
	if c.String("junit-xml") == "" {
		return nil
	}
	report, err := progress.JUnit(results)
	if err == nil {
		err = os.WriteFile(c.folder.Path(c.String("junit-xml")), report, 0o666)
	}
	return diag.FromError("Cannot write the JUnit report", err)
}

// printTestProviders adds to the providers command those that the test files name.
func (c *call) printTestProviders(ctx context.Context, root *modules.Root) hcl.Diagnostics {
	suite, diags := moduletest.Load(ctx, root, c.String("test-directory"), nil)
	if diags.HasErrors() {
		return diags
	}
	needs := suite.ProviderNeeds()
	if len(needs) > 0 {
		c.view.Printf("Providers required by tests:\n\n")
	}
	for _, source := range slices.SortedFunc(maps.Keys(needs), address.Provider.Compare) {
		c.view.Printf("    provider[%s]\n\n", source)
	}
	return diags
}
