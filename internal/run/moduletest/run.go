package moduletest

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/applier"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/engine/planner"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/funcs"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// blockRun is one run block at work.
type blockRun struct {
	*fileRun
	block  *config.Run
	result *RunResult

	scope   *scope
	tree    *config.Tree // with the test's providers in it
	harness *harness
	options applier.Options
	graph   *eval.Graph
}

func (t *blockRun) run(ctx context.Context) (Status, hcl.Diagnostics) {
	diags := t.prepare()
	if diags.HasErrors() {
		return Error, diags
	}
	expected := expectations{block: t.block, met: map[string]bool{}}
	if diags = append(diags, expected.sift(t.execute(ctx))...); diags.HasErrors() {
		return Error, diags
	}
	if missing := expected.missing(); missing != nil {
		return Error, append(diags, missing...)
	}
	outputs := t.outputValues()
	t.finished = append(t.finished, finishedRun{t.block.Name, outputs})
	status, more := t.assert(outputs)
	return status, append(diags, more...)
}

// prepare evaluates all that the test file gives the run.
func (t *blockRun) prepare() hcl.Diagnostics {
	t.options = t.Options.Options
	t.options.Functions.PlanTime = time.Now().UTC().Truncate(time.Second)
	functions := t.options.Functions
	functions.Impure = true // the values are worked out once, and serve both the plan and the apply
	t.scope = newScope(t.fileRun, t.block, funcs.Table(functions))
	var diags, more hcl.Diagnostics
	if t.options.Variables, t.options.VariablePlaces, diags = t.scope.moduleVariables(); diags.HasErrors() {
		return diags
	}
	t.tree, more = t.suite.withProviders(t.file, t.block, t.scope.bindProvider)
	diags = append(diags, more...)
	t.harness, more = t.newHarness()
	t.options.Harness = t.harness
	return slices.Concat(diags, more, checkTargets(t.block.Overrides, t.block.Tree))
}

// execute plans and, unless the block only plans, applies.
func (t *blockRun) execute(ctx context.Context) hcl.Diagnostics {
	stored := state.New()
	if shared := t.stateOf(t.block.StateKey); shared != nil {
		stored = shared.Ledger.State()
	}
	options := planner.Options{Mode: plan.Normal, Targets: t.block.Targets, Replace: t.block.Replace, SkipRefresh: t.block.SkipRefresh}
	if t.block.RefreshOnly {
		options.Mode = plan.RefreshOnly
	}
	planned, diags := t.plan(ctx, stored, options)
	if diags.HasErrors() && !t.block.PlanOnly {
		return tooEarly(t.block, diags)
	}
	if diags.HasErrors() {
		return diags
	}
	t.keepForShowing(planned)
	if t.block.PlanOnly {
		return diags
	}
	if !t.block.RefreshOnly {
		diags = slices.DeleteFunc(diags, diag.IsOfCheck) // the apply is about to check again
	}
	shared, more := t.claimState()
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	shared.imported = shared.imported || slices.ContainsFunc(planned.Changes, func(change *plan.Change) bool {
		return change.Import != nil
	})
	diags = append(diags, t.apply(ctx, shared, planned)...)
	t.result.State = shared.Ledger.State()
	return diag.Sorted(diags)
}

func (t *blockRun) plan(ctx context.Context, stored *state.State, options planner.Options) (*plan.Plan, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	if t.graph, diags = eval.Build(t.tree, t.Pool, stored.Providers(), false); diags.HasErrors() {
		return nil, diags
	}
	options.Options = t.options.Options
	planned, more := planner.Plan(ctx, t.graph, stored, options)
	t.Pool.EndPhase()
	return planned, append(diags, more...)
}

func (t *blockRun) keepForShowing(planned *plan.Plan) {
	t.result.Plan, t.result.Config, t.result.ProviderBlocks = planned, t.tree, map[address.Provider]*schema.Block{}
	for addr := range t.tree.AllProviderNeeds() {
		if declared, err := t.Pool.Schema(addr); err == nil { // the plan has reported any that it needed
			t.result.ProviderBlocks[addr] = declared.Config
		}
	}
}

// claimState returns the run's state, and makes it the first to be destroyed.
func (t *blockRun) claimState() (*sharedState, hcl.Diagnostics) {
	shared := t.stateOf(t.block.StateKey)
	if shared == nil {
		fresh, diags := t.NewState()
		if diags.HasErrors() {
			return nil, diags
		}
		shared = &sharedState{State: fresh, key: t.block.StateKey}
	}
	shared.applied = append(shared.applied, t)
	t.states = append(slices.DeleteFunc(t.states, func(other *sharedState) bool { return other == shared }), shared)
	return shared, nil
}

func (t *blockRun) apply(ctx context.Context, shared *sharedState, planned *plan.Plan) hcl.Diagnostics {
	recorder, err := shared.Begin(ctx, planned.Prior, nil)
	if err != nil {
		return shared.Explain(err)
	}
	_, diags := applier.Apply(ctx, t.graph, planned, recorder, t.options)
	t.Pool.EndPhase()
	return append(diags, shared.Explain(recorder.Close())...)
}

// destroy returns only errors: the run has shown any warning already.
func (t *blockRun) destroy(ctx context.Context, shared *sharedState) hcl.Diagnostics {
	options := planner.Options{Mode: plan.Destroy, Disposable: !shared.imported}
	planned, diags := t.plan(ctx, shared.Ledger.State(), options)
	if diags.HasErrors() {
		// A read that fails, perhaps the very one that failed the run, need not strand every object.
		options.SkipRefresh = true
		planned, diags = t.plan(ctx, shared.Ledger.State(), options)
	}
	if !diags.HasErrors() {
		diags = t.apply(ctx, shared, planned)
	}
	return diag.Errors(diags)
}

// needsDestroy reports whether a destroy would have any effect outside the state. Even a made-up object's provisioners have.
func (t *blockRun) needsDestroy(stored *state.State) bool {
	return len(RealObjects(stored)) > 0 || slices.ContainsFunc(stored.Slots(), func(slot state.Slot) bool {
		return slices.ContainsFunc(t.graph.ProvisionersOf(slot.Config()), func(p *eval.Provisioner) bool { return p.Config.OnDestroy })
	})
}

func (t *blockRun) hasMocks() bool {
	for _, block := range t.tree.Providers {
		if block.Mock != nil {
			return true
		}
	}
	return false
}

// outputValues returns the run's outputs. After an apply, one that it did not reach has its stored value, if any.
func (t *blockRun) outputValues() cty.Value {
	values := t.harness.walk.Outputs()
	for name, value := range values {
		if t.result.State != nil && !value.IsWhollyKnown() {
			values[name] = storedOutput(t.result.State, name)
		}
	}
	return cty.ObjectVal(values)
}

func (t *blockRun) assert(outputs cty.Value) (status Status, diags hcl.Diagnostics) {
	status = Pass
	for _, condition := range t.block.Asserts {
		names, more := t.scope.forAssertion(condition, t.options.Variables)
		outcome := state.CheckError
		if !more.HasErrors() {
			names["output"] = outputs
			outcome, more = t.harness.walk.Assert(condition, names)
		}
		diags = append(diags, more...)
		switch outcome {
		case state.CheckPass:
		case state.CheckFail:
			status = max(status, Fail)
		case state.CheckUnknown:
			status, diags = Error, append(diags, diag.Error(condition.Holds.Range(), "Unknown condition value",
				"The condition uses a value that this run did not work out. Use command = apply, or give the value in an override.")...)
		default:
			status = Error
		}
	}
	return status, diags
}
