// Package lifecycle_test holds loam's plans against tofu's, on the random lives that loam's own tests draw.
package lifecycle_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loam/loam/compat/internal/process"
)

var scenarios = flag.Int("scenarios", 10, "how many random lifecycles to compare")

type step struct {
	Files           map[string]string
	Destroy         bool
	Target, Replace string
	Faults          map[string]string
}

func (s step) flags() (flags []string) {
	if s.Destroy {
		flags = append(flags, "-destroy")
	}
	if s.Target != "" {
		flags = append(flags, "-target="+s.Target)
	}
	if s.Replace != "" {
		flags = append(flags, "-replace="+s.Replace)
	}
	return flags
}

func TestPlansAreThePeers(t *testing.T) {
	if _, err := exec.LookPath("tofu"); err != nil || os.Getenv("LOAM") == "" {
		t.Skip("set LOAM to the absolute path of a loam binary, run ./setup and source ./env.sh")
	}
	drawn, err := exec.Command("go", "run", "-C", "../..", "./internal/scenario/draw", "-n", fmt.Sprint(*scenarios)).Output()
	if err != nil {
		t.Fatal(err)
	}
	for seed, line := range slices.Collect(bytes.Lines(drawn)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var steps []step
			if err := json.Unmarshal(line, &steps); err != nil {
				t.Fatal(err)
			}
			folder := project(t.TempDir())
			for i, s := range steps[:len(steps)-1] { // the last only destroys all
				folder.take(t, s, i == 0)
			}
		})
	}
}

// project is one folder, in which loam applies and both engines plan.
type project string

func (p project) run(engine string, args ...string) ([]byte, error) {
	command := exec.Command(engine, args...)
	command.Dir, command.Env = string(p), append(os.Environ(), "LAB_DIR="+filepath.Join(string(p), "cloud"), "TF_CLI_ARGS=-no-color")
	// These only spare tofu most of its time to start a provider.
	command.Env = append(command.Env, "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off", "GOGC=400")
	out, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(failed.Stderr))
	}
	return out, err
}

func (p project) take(t *testing.T, s step, first bool) {
	loam, files := os.Getenv("LOAM"), s.Files
	for name, fault := range s.Faults {
		files["cloud/faults/"+name] = fault
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(string(p), "cloud/faults")), process.WriteFiles(string(p), files)); err != nil {
		t.Fatal(err)
	}
	if first {
		// With no state there is nothing to decide, and so nothing to compare.
		_, err := p.run(loam, "init")
		p.apply(t, s, err, append(s.flags(), "-auto-approve")...)
		return
	}
	want, peerErr := p.actions("tofu", s)
	got, err := p.actions(loam, s, "-out=tfplan")
	switch {
	case peerErr != nil && strings.Contains(peerErr.Error(), "Error: Cycle"):
		// loam's own tests show that an order exists.
		t.Logf("tofu finds a cycle where loam plans %q", got)
	case (err != nil) != (peerErr != nil) || err == nil && !slices.Equal(got, want):
		t.Errorf("%v\nloam: %q %v\ntofu: %q %v", s.flags(), got, err, want, peerErr)
	}
	p.apply(t, s, err, "tfplan")
}

// apply does nothing after an earlier error. Only a step with a target or a fault may fail.
func (p project) apply(t *testing.T, s step, err error, args ...string) {
	if err == nil {
		_, err = p.run(os.Getenv("LOAM"), append([]string{"apply"}, args...)...)
	}
	if err != nil && s.Target == "" && len(s.Faults) == 0 {
		t.Fatal(err)
	}
}

// Both engines print each change as a heading, its reasons, and a line that starts with the action's symbol.
var actionLine = regexp.MustCompile(`(?m)^(  # .*|(  [-+~]|-/\+|\+/-) resource .*)$`)

func (p project) actions(engine string, s step, flags ...string) ([]string, error) {
	text, err := p.run(engine, slices.Concat([]string{"plan"}, flags, s.flags())...)
	_, actions, _ := strings.Cut(string(text), "will perform the following actions:")
	return actionLine.FindAllString(actions, -1), err
}
