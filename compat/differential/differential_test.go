package differential

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the first batch of calls")
	count = flag.Int("calls", batchSize, "calls in each comparison")
)

// batchSize is the number of calls in one run of an engine.
const batchSize = 5000

// perOutput keeps each output's type small.
const perOutput = 50

// engines returns loam and the peer, or skips the test.
func engines(t *testing.T) (loam, peer string) {
	t.Helper()
	if os.Getenv("LOAM") == "" {
		t.Skip("set LOAM to the absolute path of a loam binary to compare it with tofu")
	}
	peer, err := exec.LookPath("tofu")
	if err != nil {
		t.Skip("tofu is not on the PATH; run ./setup and source ./env.sh")
	}
	return os.Getenv("LOAM"), peer
}

// attempt gives [result], or "error". The inner try contains what a peer lets escape as a panic.
func attempt(expression string) string { return fmt.Sprintf(`try(try([%s]), "error")`, expression) }

func each(expressions []string, wrap func(string) string) []string {
	changed := make([]string, len(expressions))
	for i, expression := range expressions {
		changed[i] = wrap(expression)
	}
	return changed
}

// observed adds to a call's result where it is sensitive. Infinity cannot be stored, so it is only noted.
func observed(call string) string {
	return fmt.Sprintf(`[for r in [%s] : try([r, issensitive(r[0]), [for v in try(values(r[0]), flatten([r[0]])) : issensitive(v)], jsonencode(r)], r == "error" ? "error" : "infinite")][0]`, attempt(call))
}

func TestKnownArgumentsGiveThePeersResult(t *testing.T) {
	loam, peer := engines(t)
	errors := 0
	for calls := range batches(false) {
		expressions := each(calls, observed)
		want := applied(t, peer, expressions)
		compare(t, calls, applied(t, loam, expressions), want)
		for _, result := range want {
			if result[0] == "error" {
				errors++
			}
		}
	}
	t.Logf("%d calls, of which %d are errors for tofu", *count, errors)
}

// A try hides what is known of a partly unknown value, so this test first finds
// the calls that fail, and then plans the others bare.
func TestUnknownArgumentsGiveThePeersResult(t *testing.T) {
	loam, peer := engines(t)
	for calls := range batches(true) {
		probes := each(calls, func(call string) string { return `can(try(jsonencode([` + call + `])))` })
		got, want := planned(t, loam, probes), planned(t, peer, probes)
		var sound []string
		for i, call := range calls {
			if fails := want[i][0] == false; fails != (got[i][0] == false) {
				t.Errorf("%s\n\tonly one engine refuses it (tofu does: %t)", call, fails)
			} else if !fails {
				sound = append(sound, call)
			}
		}
		expressions := each(sound, func(call string) string {
			return "[for r in [" + call + "] : [r, r == null, issensitive(r)]][0]"
		})
		compare(t, sound, planned(t, loam, expressions), planned(t, peer, expressions))
	}
	t.Logf("%d calls", *count)
}

func TestEveryPureFunctionOfThePeerIsCalled(t *testing.T) {
	_, peer := engines(t)
	var listed struct {
		Functions map[string]any `json:"function_signatures"`
	}
	decode(t, run(t, peer, t.TempDir(), "metadata", "functions", "-json"), &listed)
	impure := strings.Fields("abspath pathexpand templatefile bcrypt plantimestamp timestamp uuid")
	table := signatures()
	for name := range listed.Functions {
		if table[name] == nil && !strings.HasPrefix(name, "core::") && !strings.HasPrefix(name, "file") && !slices.Contains(impure, name) {
			t.Errorf("no calls of %s are generated", name)
		}
	}
}

func TestTheSeedFixesTheCalls(t *testing.T) {
	if !slices.Equal(Calls(7, 500, true), Calls(7, 500, true)) {
		t.Error("one seed gave different calls")
	}
	if slices.Equal(Calls(7, 500, true), Calls(8, 500, true)) {
		t.Error("two seeds gave the same calls")
	}
}

func batches(unknowns bool) func(func([]string) bool) {
	return func(yield func([]string) bool) {
		for done := 0; done < *count; done += batchSize {
			if !yield(Calls(*seed+uint64(done/batchSize), min(batchSize, *count-done), unknowns)) {
				return
			}
		}
	}
}

// A result is a value with its type or, from a plan, with its unknown parts.
type result [2]any

func compare(t *testing.T, calls []string, got, want []result) {
	t.Helper()
	for i, call := range calls {
		if !reflect.DeepEqual(rounded(got[i][:]), rounded(want[i][:])) {
			// Decoded JSON can always be encoded.
			ours, _ := json.Marshal(got[i])
			theirs, _ := json.Marshal(want[i])
			t.Errorf("%s\n\tloam: %s\n\ttofu: %s", call, ours, theirs)
		}
	}
}

// rounded puts floats for the numbers in decoded JSON. A peer's plan loses the
// sign of zero and some last digits, which is no function's doing. The exact
// numbers are compared in each result's jsonencode.
func rounded(value any) any {
	switch value := value.(type) {
	case json.Number:
		number, _ := value.Float64() // Out of range is infinity, for both engines.
		return number
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = rounded(element)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, element := range value {
			object[key] = rounded(element)
		}
		return object
	}
	return value
}

func outputName(index int) string { return fmt.Sprintf("o%d", index/perOutput) }

func configure(t *testing.T, expressions []string) string {
	t.Helper()
	var config bytes.Buffer
	for start := 0; start < len(expressions); start += perOutput {
		group := strings.Join(expressions[start:min(start+perOutput, len(expressions))], ",\n")
		fmt.Fprintf(&config, "output %q {\nsensitive = true\nvalue = [\n%s\n]\n}\n", outputName(start), group)
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "main.tf"), config.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

func applied(t *testing.T, engine string, expressions []string) []result {
	t.Helper()
	folder := configure(t, expressions)
	run(t, engine, folder, "apply", "-auto-approve", "-no-color")
	var outputs map[string]struct {
		Value []any
		Type  [2]any // "tuple", and the elements' types
	}
	decode(t, run(t, engine, folder, "output", "-json"), &outputs)
	results := make([]result, len(expressions))
	for i := range results {
		output := outputs[outputName(i)]
		results[i] = result{output.Value[i%perOutput], output.Type[1].([]any)[i%perOutput]}
	}
	return results
}

func planned(t *testing.T, engine string, expressions []string) []result {
	t.Helper()
	folder := configure(t, expressions)
	run(t, engine, folder, "plan", "-out=tfplan", "-no-color")
	var plan struct {
		Changes map[string]struct {
			After   []any
			Unknown any `json:"after_unknown"`
		} `json:"output_changes"`
	}
	decode(t, run(t, engine, folder, "show", "-json", "tfplan"), &plan)
	results := make([]result, len(expressions))
	for i := range results {
		change := plan.Changes[outputName(i)]
		results[i][0] = change.After[i%perOutput]
		if unknown, partly := change.Unknown.([]any); partly {
			results[i][1] = unknown[i%perOutput]
		}
	}
	return results
}

func run(t *testing.T, engine, folder string, args ...string) []byte {
	t.Helper()
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), engine, args...)
	command.Dir, command.Stderr = folder, &problems
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.3000s", command, err, problems.Bytes())
	}
	return printed
}

func decode(t *testing.T, document []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}
