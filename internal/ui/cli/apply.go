package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/run/estate"
	"github.com/loam/loam/internal/run/proposal"
	"github.com/loam/loam/internal/storage/store"
)

func applyFlags() []cli.Flag {
	return flags([]cli.Flag{
		switchFlag("auto-approve", "apply without asking"), concurrentFlag(),
		switchFlag("converge", "as -allow-deferral, and go on round after round until nothing is deferred"),
		switchFlag("suppress-forget-errors", "let a destroy succeed though destroy = false has left objects in place"),
	}, rootFlags(), planningFlags(), runFlags())
}

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "create, change and destroy objects to match the configuration", ArgsUsage: "[PLANFILE]",
		Metadata: map[string]any{streams: true}, Flags: applyFlags(),
		Action: a.action(0, 1, func(ctx context.Context, c *call) hcl.Diagnostics {
			if c.NArg() == 1 {
				return c.applySaved(ctx, c.Args().First())
			}
			return c.planAndApply(ctx, plan.Normal)
		}),
	}
}

func (a *app) destroyCommand() *cli.Command {
	return &cli.Command{
		Name: "destroy", Usage: "destroy every object that the state holds", Metadata: map[string]any{streams: true}, Flags: applyFlags(),
		Action: a.action(0, 0, func(ctx context.Context, c *call) hcl.Diagnostics { return c.planAndApply(ctx, plan.Destroy) }),
	}
}

func (c *call) applySaved(ctx context.Context, path string) hcl.Diagnostics {
	saved, diags := c.readSavedPlan(ctx, path)
	if diags.HasErrors() {
		return diags
	}
	plans := saved.set()
	asked, diags := c.request(plans.Mode())
	diags = diag.UntilError(diags, func() hcl.Diagnostics { return c.checkFlagsForSaved(saved, asked) })
	if diags.HasErrors() {
		return diags
	}
	asked.target, asked.exclude, asked.replace, asked.Invokes = nil, nil, nil, false
	asked.Expect = func(refreshes int) { c.view.WatchPlan(refreshes, hasEnded(ctx)) }
	members, more := c.members(saved.roots, asked)
	if more.HasErrors() {
		return more
	}
	proposed, more := proposal.Load(ctx, members, saved.plans, c.rootsAtOnce())
	if more.HasErrors() {
		return more
	}
	c.view.Diagnostics(append(diags, more...))
	if diags := proposal.CheckProgress(plans, c.Bool("converge")); diags.HasErrors() {
		return diags
	}
	c.view.Recap(plans)
	return c.apply(ctx, proposed)
}

// checkFlagsForSaved lets wrappers repeat the flags that they planned with, which is harmless. Anything else would be ignored in silence.
func (c *call) checkFlagsForSaved(saved *savedRun, asked request) hcl.Diagnostics {
	globs := c.choice().Globs
	isUnchosen := func(root *estate.Root) bool { return len(globs) > 0 && !slices.ContainsFunc(globs, root.Matches) }
	switch {
	case c.estate != nil && c.checkFlagsForRoots() != nil:
		return c.checkFlagsForRoots()
	case c.estate == nil && c.isOverRoots():
		return conflict("This plan was made for one root, without -all.")
	case slices.ContainsFunc(saved.roots, isUnchosen):
		return conflict("A saved plan is applied whole, and this one has roots that -root leaves out. Plan again with -root.")
	case c.Bool("converge") && c.Bool("json") && !c.Bool("auto-approve"):
		return conflict("With -json nobody can be asked to approve the later rounds of -converge. Give -auto-approve.")
	case asked.Mode != saved.set().Mode(), len(asked.target)+len(asked.exclude)+len(asked.replace) > 0:
		return diag.Warning(diag.Nowhere, "Planning flags have no effect",
			"A saved plan is applied as it was made, whatever -destroy, -refresh-only, -target, -exclude, -replace and -invoke now say.")
	}
	return nil
}

func (c *call) planAndApply(ctx context.Context, mode plan.Mode) hcl.Diagnostics {
	asked, diags := c.request(mode)
	if c.Bool("json") && !c.Bool("auto-approve") {
		return conflict("With -json nobody can be asked for approval. Give -auto-approve, or a saved plan.")
	}
	if diags.HasErrors() {
		return diags
	}
	asked.WillApply = !c.isOverRoots() // the providers of many roots do not outlive their plans
	proposed, diags := c.plan(ctx, proposal.Applying, asked)
	if approved, diags := c.approve(ctx, proposed, diags); !approved {
		return diags
	}
	return c.apply(ctx, proposed)
}

// converges reports whether the command goes on round after round.
func (c *call) converges() bool { return c.Bool("converge") || c.isOverRoots() && c.NArg() == 0 }

// approve shows new plans and what planning said, and asks whether to apply them if that needs asking. The run may be nil.
func (c *call) approve(ctx context.Context, proposed *proposal.Run, diags hcl.Diagnostics) (approved bool, _ hcl.Diagnostics) {
	if proposed == nil {
		return false, diags
	}
	plans := proposed.Plans()
	if !diags.HasErrors() {
		proposed.Anticipate()
		diags = append(diags, proposal.CheckProgress(plans, c.converges())...)
	}
	c.view.Plans(plans)
	if diags.HasErrors() {
		return false, diags
	}
	approved = c.Bool("auto-approve") || !plans.HasChanges()
	if approved && plans.Mode() == plan.Normal {
		diags = slices.DeleteFunc(diags, diag.IsOfCheck) // the apply is about to check again
	}
	c.view.Diagnostics(diags)
	if approved {
		return true, nil
	}
	// As in the peers, -input=false does not stop this question: scripts pipe the answer in.
	approved, err := c.askYes(ctx, c.approvalQuestion(plans), "")
	if errors.Is(err, io.EOF) && !c.canAsk() {
		return false, diag.Failure("Approval needed", "Standard input holds no answer. Give -auto-approve, or a saved plan.")
	}
	if !approved {
		c.view.Printf("%s cancelled.\n", map[bool]string{true: "Destroy", false: "Apply"}[plans.Mode() == plan.Destroy])
		c.exit = exitError
	}
	return approved, nil
}

func (c *call) approvalQuestion(plans plan.Set) string {
	question := map[plan.Mode]string{
		plan.Normal:      "Do you want to perform these actions",
		plan.Destroy:     "Do you really want to destroy all resources",
		plan.RefreshOnly: "Would you like to update the state to reflect these detected changes",
	}[plans.Mode()]
	if len(plans) > 0 && plans[0].Invoked != nil {
		question = "Would you like to invoke the specified actions"
	}
	if workspace := c.folder.Workspace; workspace != store.DefaultWorkspace && c.estate == nil {
		question += fmt.Sprintf(" in workspace %q", workspace)
	}
	return question + "?"
}

// apply applies an approved proposal and, under -converge, each round that follows it.
func (c *call) apply(ctx context.Context, proposed *proposal.Run) hcl.Diagnostics {
	var total plan.Counts
	for round := 1; ; round++ {
		done, diags := c.watchedApply(ctx, proposed)
		isLast := diags.HasErrors() || !c.converges() || !proposed.Plans().HasDeferred()
		if isLast {
			diags = append(diags, incompleteWarning(proposed.Plans())...)
		}
		if diags.HasErrors() {
			return diags
		}
		c.view.Diagnostics(diags)
		if total = total.Plus(done); isLast {
			return c.reportApplied(proposed, total)
		}
		c.view.RoundDone(round, done)
		diags = proposed.NextRound(ctx)
		c.view.StopWatching()
		if approved, diags := c.approve(ctx, proposed, diags); !approved {
			return diags
		}
	}
}

// incompleteWarning follows a targeted apply. For a saved plan, it is all that tells of the flags.
func incompleteWarning(plans plan.Set) hcl.Diagnostics {
	if !slices.ContainsFunc(plans, func(p plan.Named) bool { return p.IsTargeted() && len(p.Invoked) == 0 }) {
		return nil
	}
	return diag.Warning(diag.Nowhere, "Applied changes may be incomplete",
		`The plan was made with -target or -exclude, so other changes and some outputs may still be pending. "loam plan" shows them.`)
}

func (c *call) reportApplied(proposed *proposal.Run, done plan.Counts) hcl.Diagnostics {
	// As in the peers, the command chooses the summary and not the plan's mode: scripts wait for "Apply complete".
	destroying := c.Name == "destroy"
	c.view.Applied(destroying, done)
	if proposed.Plans().HasDeferred() {
		c.view.Printf("Some work is deferred. Apply again to go on with it.\n")
	}
	spared := false
	for _, p := range proposed.Proposals {
		if !destroying {
			c.view.In(p.Name()).Outputs(p.Stored.State().Outputs)
		}
		spared = spared || p.Mode == plan.Destroy && slices.ContainsFunc(p.Changes, func(c *plan.Change) bool { return c.Reason.Spares() })
	}
	if spared && !c.Bool("suppress-forget-errors") {
		return diag.Failure("Destroy left objects in place",
			"Those with destroy = false have left the state, and still exist. If that is expected, give -suppress-forget-errors.")
	}
	return nil
}
