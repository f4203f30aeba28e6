// Package moduletest runs test files: it plans and applies each run with the test's
// variables and stand-ins, checks its assertions, and destroys what it made.
// Finding the files, and choosing where their states are kept, is the caller's job.
package moduletest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/applier"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/storage/ledger"
)

// Suite is a root module and its test files, with the tree of each run loaded.
type Suite struct {
	Root  *config.Tree
	Files []*config.TestFile
}

// Options is all that a suite needs from its surroundings.
type Options struct {
	applier.Options
	Pool *provider.Pool
	// Given returns what flags, variable files and the environment give a variable in this test file, or cty.NilVal.
	Given func(*config.TestFile, *config.Variable) (cty.Value, hcl.Range, hcl.Diagnostics)
	// NewState returns an empty state that outlives the process.
	NewState func() (State, hcl.Diagnostics)
	Progress Progress
}

// State is where the objects of some runs are recorded.
type State struct {
	*ledger.Ledger
	// Explain gives the diagnostics for a failed write, and nothing for nil.
	Explain func(error) hcl.Diagnostics
	// Close discards the state or, if it still holds a real object, keeps it and says where.
	Close func() (Leftover, hcl.Diagnostics)
}

// Leftover is the real objects that a test made and could not destroy.
type Leftover struct {
	Objects []state.Slot
	KeptIn  string
}

// Progress is told of each step as it happens.
type Progress interface {
	Found(*Suite)
	FileStarted(file string)
	RunStarted(file, run string)
	RunFinished(file string, result *RunResult)
	CleaningUp(file string)
	FileFinished(*FileResult)
}

// Status is the outcome of a run, a file or a suite. A worse one is greater.
type Status int

// The statuses.
const (
	Skip Status = iota
	Pass
	Fail  // an assertion does not hold
	Error // the run could not be carried out, so the rest of its file is skipped
)

func (s Status) String() string { return [...]string{"skip", "pass", "fail", "error"}[s] }

// RunResult is the outcome of one run block.
type RunResult struct {
	Name        string
	Status      Status
	Diagnostics hcl.Diagnostics
	Started     time.Time
	Elapsed     time.Duration

	// Plan is set if one was made, with what it takes to show it. State is set if that was applied.
	Plan           *plan.Plan
	Config         *config.Tree
	ProviderBlocks map[address.Provider]*schema.Block
	State          *state.State
}

// FileResult is the outcome of one test file. Its diagnostics are those that belong to no run.
type FileResult struct {
	Name        string
	Status      Status
	Runs        []*RunResult
	Diagnostics hcl.Diagnostics
	Leftovers   []Leftover
}

// Results is the outcome of a suite.
type Results []*FileResult

// Status returns the worst of the files', and Pass if there are none.
func (r Results) Status() Status {
	if len(r) == 0 {
		return Pass
	}
	return slices.MaxFunc(r, func(a, b *FileResult) int { return int(a.Status - b.Status) }).Status
}

// Count returns how many runs have this status.
func (r Results) Count(status Status) (count int) {
	for _, file := range r {
		for _, run := range file.Runs {
			if run.Status == status {
				count++
			}
		}
	}
	return count
}

// Run runs one file after another. When ctx ends it skips the rest, but still destroys what it has made.
func (s *Suite) Run(ctx context.Context, options Options) (results Results) {
	options.Progress.Found(s)
	for _, file := range s.Files {
		f := &fileRun{Options: options, suite: s, file: file}
		results = append(results, f.run(ctx))
	}
	return results
}

// fileRun is one test file at work.
type fileRun struct {
	Options
	suite    *Suite
	file     *config.TestFile
	finished []finishedRun
	states   []*sharedState // in the order in which they were last applied
}

type finishedRun struct {
	name    string
	outputs cty.Value
}

// sharedState is the state of the runs that have one key.
type sharedState struct {
	State
	key     string
	applied []*blockRun // the runs that were applied to it, in order
	// imported is set if it may hold an object that the test did not make, for which prevent_destroy must hold.
	imported bool
}

func (f *fileRun) run(ctx context.Context) (result *FileResult) {
	result = &FileResult{Name: f.file.Name, Status: Pass, Diagnostics: f.checkFileTargets()}
	if ctx.Err() != nil {
		result.Status = Skip
	}
	f.Progress.FileStarted(f.file.Name)
	defer f.Progress.FileFinished(result)
	defer f.cleanUp(ctx, result) // after a panic too
	for _, block := range f.file.Runs {
		run := &RunResult{Name: block.Name, Started: time.Now()}
		if result.Status != Error && ctx.Err() == nil {
			f.Progress.RunStarted(f.file.Name, block.Name)
			t := &blockRun{fileRun: f, block: block, result: run}
			run.Status, run.Diagnostics = t.run(ctx)
			run.Elapsed = time.Since(run.Started)
		}
		f.Progress.RunFinished(f.file.Name, run)
		run.Plan, run.State = nil, nil // they have been shown, and can be large
		result.Runs, result.Status = append(result.Runs, run), max(result.Status, run.Status)
	}
	return result
}

func (f *fileRun) stateOf(key string) *sharedState {
	if i := slices.IndexFunc(f.states, func(s *sharedState) bool { return s.key == key }); i >= 0 {
		return f.states[i]
	}
	return nil
}

func (f *fileRun) cleanUp(ctx context.Context, result *FileResult) {
	f.Progress.CleaningUp(f.file.Name)
	if ctx.Err() != nil {
		f.Pool.Close() // a provider that was told to stop refuses all further work
	}
	for _, shared := range slices.Backward(f.states) {
		var diags hcl.Diagnostics
		for _, t := range slices.Backward(shared.applied) {
			if !t.needsDestroy(shared.Ledger.State()) {
				break
			}
			// A run that mocks a provider cannot delete what an earlier one really made.
			diags = t.destroy(context.WithoutCancel(ctx), shared)
			if !t.hasMocks() {
				break
			}
		}
		left, more := shared.Close()
		diags = append(diags, more...)
		if len(left.Objects) > 0 {
			result.Leftovers, result.Status = append(result.Leftovers, left), Error
		}
		result.Diagnostics = diag.Sorted(append(result.Diagnostics, diags...))
		if diags.HasErrors() {
			result.Status = Error
		}
	}
}

func (l Leftover) String() string {
	var text strings.Builder
	text.WriteString("These objects were made by a test, and still exist:\n\n")
	for _, slot := range l.Objects {
		fmt.Fprintf(&text, "  - %s\n", slot)
	}
	fmt.Fprintf(&text,
		"\nTheir state is in %s. Delete them by hand, or with the test's module, variables and provider settings run:\n\n  loam destroy "+
			"-state=%[1]s", l.KeptIn)
	return text.String()
}
