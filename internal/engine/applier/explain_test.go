package applier_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/engine/explain"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/storage/history"
	"github.com/loam/loam/internal/testkit/memory"
	"github.com/loam/loam/internal/testkit/scenario"
)

var edits = flag.Uint64("edits", 60, "how many random edits to explain")

// After one edit, the record of what was last applied makes it the only root of every change, and a sure one.
// With no record it is still a root, and nothing else is ever called a sure one.
func TestTheOneEditIsTheRootOfEveryChange(t *testing.T) {
	var inferred [explain.Possible + 1]int
	dir, kinds := t.TempDir(), map[explain.Kind]int{}
	for seed := range *edits {
		draw := scenario.DrawEdit
		if seed%2 == 1 {
			draw = scenario.DrawValueEdit
		}
		before, after := draw(seed / 2)
		explainers, err := explainersAfter(dir, before, after)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		edit := editBetween(before, after)
		for record, explainer := range explainers {
			for _, change := range explainer.Changes() {
				roots := explainer.Why(change).Roots()
				i := slices.IndexFunc(roots, edit.is)
				isWrong := func(root explain.Link) bool { return root.Certainty == explain.Sure && !edit.is(root) }
				if record == "kept" {
					isWrong = func(root explain.Link) bool { return root.Certainty != explain.Sure || !edit.is(root) }
				}
				if i < 0 || slices.ContainsFunc(roots, isWrong) {
					t.Errorf("seed %d, record %s: %s %s: the edit is %v, but the roots are %s",
						seed, record, change.Action, change.Slot, edit, describeRoots(roots))
					break
				}
				if record == "kept" {
					kinds[roots[i].Kind]++
				} else if seed%2 == 0 {
					inferred[roots[i].Certainty]++
				}
			}
		}
	}
	t.Logf("with the record, the roots were %v; without, edits to blocks were sure, likely and possible for %v changes", kinds, inferred)
	if kinds[explain.Edit] == 0 || kinds[explain.Variable] == 0 || kinds[explain.Function] == 0 {
		t.Errorf("some kind of edit changed nothing: %v", kinds)
	}
	// Naming every line as a possibility would pass the rest.
	if all := inferred[explain.Sure] + inferred[explain.Likely] + inferred[explain.Possible]; all == 0 || inferred[explain.Possible]*10 > all {
		t.Errorf("the edit was not the first choice for %d of %d changes", inferred[explain.Possible], all)
	}
}

// planIn plans a step whose functions read its files, and digests them.
func (e *engine) planIn(step scenario.Step) (*planned, error) {
	for name, text := range step.Files {
		if path.Ext(name) != ".tf" {
			if err := os.WriteFile(filepath.Join(e.dir, name), []byte(text), 0o600); err != nil {
				return nil, err
			}
		}
	}
	p, err := e.plan(step)
	if err != nil {
		return nil, err
	}
	p.Variables = maps.Clone(e.variables)
	for name, v := range p.graph.Config().Variables {
		if !v.Required() {
			p.Variables[name] = v.Default
		}
	}
	p.Recall.Sheet = explain.TakeSheet(p.graph, p.Plan, nil, e.options().Functions)
	return p, nil
}

// explainersAfter explains the second step's plan with the first one's record kept, removed, and voided by another program.
func explainersAfter(dir string, before, after scenario.Step) (map[string]*explain.Explainer, error) {
	e, ctx := newEngine(), context.Background()
	e.dir = dir
	first, err := e.planIn(before)
	if err != nil {
		return nil, err
	}
	if diags, err := e.apply(first, nil); err != nil || diags.HasErrors() {
		return nil, errors.Join(err, diags)
	}
	stored := first.ledger.State()
	outcome := history.Outcome{
		Before: state.New(), After: stored, Notable: true, Sheet: first.Recall.Sheet, Whole: true,
	}
	rewritten := stored.Clone()
	rewritten.Serial++
	for slot, object := range stored.Objects {
		outcome.Applied, rewritten.Objects[slot] = append(outcome.Applied, history.Applied{Instance: slot.Instance}), object.Clone()
		rewritten.Objects[slot].Attributes = []byte("{}")
	}
	book := history.Open(memory.NewHistory(), nil)
	if err := book.Record(plan.Stamp{}, "apply", nil).End(ctx, outcome); err != nil {
		return nil, err
	}
	h, err := book.Read(ctx)
	if err != nil {
		return nil, err
	}
	p, err := e.planIn(after)
	if err != nil {
		return nil, errors.Join(errors.New("after the edit"), err)
	}
	explainers := map[string]*explain.Explainer{}
	for record, against := range map[string]*state.State{"kept": p.ledger.State(), "voided": rewritten, "removed": nil} {
		own := *p.Plan
		if against != nil {
			h.Recall(&own, against)
		}
		explainers[record] = explain.New(&own, p.graph.Config(), &plan.Inputs{}, config.Environment{})
	}
	return explainers, nil
}

func describeRoots(roots []explain.Link) (text string) {
	for _, root := range roots {
		text += fmt.Sprintf("\n\t%s: %s (%s)", root.Certainty, root.Text, root.At)
	}
	return text
}

// edit is what differs between two configurations, found from their text alone.
type edit struct {
	// lines holds each argument that is new or differs, and the header of each block that is new or has lost one.
	lines   []string
	removed []string // the addresses of blocks
	// variable is a root's that has another value, and readers holds each line that reads an edited file.
	variable string
	readers  []string
}

func (e edit) is(root explain.Link) bool {
	switch root.Kind {
	case explain.Variable:
		return root.Subject == e.variable
	case explain.Function:
		return slices.Contains(e.readers, root.At.String())
	}
	if root.At == (explain.Place{}) {
		return root.Kind == explain.Edit && slices.Contains(e.removed, root.Subject)
	}
	return root.Kind == explain.Edit && slices.Contains(e.lines, root.At.String())
}

type writtenPart struct{ text, line string }

// partsOf returns each block's header under its address, and each argument under that and its name.
func partsOf(files map[string]string) map[[2]string]writtenPart {
	parts := map[[2]string]writtenPart{}
	for name, text := range files {
		if path.Ext(name) != ".tf" {
			continue
		}
		file, _ := hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos)
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			addr := strings.TrimPrefix(strings.Join(append([]string{block.Type}, block.Labels...), "."), "resource.")
			if dir := path.Dir(name); dir != "." {
				addr = "module." + dir + "." + addr
			}
			parts[[2]string{addr}] = writtenPart{line: fmt.Sprint(name, ":", block.TypeRange.Start.Line)}
			for _, argument := range block.Body.Attributes {
				parts[[2]string{addr, argument.Name}] = writtenPart{
					string(argument.SrcRange.SliceBytes(file.Bytes)), fmt.Sprint(name, ":", argument.SrcRange.Start.Line),
				}
			}
		}
	}
	return parts
}

func editBetween(before, after scenario.Step) (e edit) {
	for name, value := range after.Variables {
		if before.Variables[name] != value {
			e.variable = "var." + name
		}
	}
	was, is := partsOf(before.Files), partsOf(after.Files)
	for key, part := range is {
		switch old, found := was[key]; {
		case found && old.text == part.text:
		case found && strings.HasPrefix(key[0], "variable."):
			e.variable = "var." + strings.TrimPrefix(key[0], "variable.")
		default:
			e.lines = append(e.lines, part.line)
		}
		for name, text := range after.Files {
			if text != before.Files[name] && strings.Contains(part.text, name) {
				e.readers = append(e.readers, part.line)
			}
		}
	}
	for key := range was {
		_, kept := is[key]
		if header, declared := is[[2]string{key[0]}]; declared && !kept {
			e.lines = append(e.lines, header.line)
		} else if !declared && key[1] == "" {
			e.removed = append(e.removed, key[0])
		}
	}
	return e
}

func TestDriftIsARoot(t *testing.T) {
	step := scenario.Step{Files: map[string]string{"main.tf": `
		resource "lab_object" "put_back" {
		  name  = "put_back"
		  value = "v"
		}
		resource "lab_object" "accepted" {
		  name  = "accepted"
		  value = "v"
		  lifecycle { ignore_changes = [value] }
		}
		resource "lab_object" "follower" {
		  name  = "follower"
		  value = lab_object.accepted.value
		}
		resource "lab_object" "lost" { name = "lost" }
		resource "lab_object" "user" {
		  name = "user"
		  zone = lab_object.lost.id
		}`}}
	e := newEngine()
	if err := e.run(step); err != nil {
		t.Fatal(err)
	}
	delete(e.cloud.Objects, "lost-1")
	for _, id := range []string{"put_back-1", "accepted-1"} {
		members := e.cloud.Objects[id].AsValueMap()
		members["value"] = cty.StringVal("meddled")
		e.cloud.Objects[id] = cty.ObjectVal(members)
	}
	p, err := e.plan(step)
	if err != nil {
		t.Fatal(err)
	}
	explainer, got := explain.New(p.Plan, p.graph.Config(), nil, config.Environment{}), map[string]string{}
	for _, change := range explainer.Changes() {
		for _, root := range explainer.Why(change).Roots() {
			got[change.Name] += fmt.Sprint(root.Certainty, " ", root.Kind, ": ", root.Text)
		}
	}
	if difference := cmp.Diff(map[string]string{
		"put_back": "sure drift: lab_object.put_back was changed outside loam",
		"follower": "sure drift: lab_object.accepted was changed outside loam",
		"lost":     "sure drift: lab_object.lost was deleted outside loam",
		"user":     "sure drift: lab_object.lost was deleted outside loam",
	}, got); difference != "" {
		t.Error(difference)
	}
}
