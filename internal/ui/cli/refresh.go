package cli

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/run/proposal"
)

func (a *app) refreshCommand() *cli.Command {
	return &cli.Command{
		Name: "refresh", Usage: "bring the state in line with the objects, without asking", Metadata: map[string]any{streams: true},
		Flags: runFlags(), Action: a.action(0, 0, runRefresh),
	}
}

func runRefresh(ctx context.Context, c *call) hcl.Diagnostics {
	asked, diags := c.request(plan.RefreshOnly)
	if diags.HasErrors() {
		return diags
	}
	asked.WillApply, asked.AwaitsCreates = true, true
	proposed, diags := c.plan(ctx, proposal.Refreshing, asked)
	if diags.HasErrors() {
		return diags
	}
	_, more := proposed.Apply(ctx)
	if !more.HasErrors() {
		c.view.Outputs(proposed.Proposals[0].Stored.State().Outputs)
	}
	return append(diags, more...)
}
