package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loam/loam/compat/internal/process"
)

// A study times single commands on one state, which the first engine makes. It runs only if it is named.
type study struct {
	name    string
	arrange func(scratch string) (arrangement, error)
	works   []work
	// floor, if set, is the least that making the state could take.
	floor time.Duration
}

// An arrangement is a study's configuration and surroundings.
type arrangement struct {
	files map[string]string
	env   []string
	stop  func() // ends its server, if it has one
}

type work struct {
	name string
	args []string
	cold bool // the user's cache folder is empty
}

func studies() []study {
	replan := work{name: "replan", args: []string{"plan", "-detailed-exitcode", "-out=tfplan"}}
	return []study{
		{name: "aws", arrange: awsStack, works: []work{
			{name: "validate", args: []string{"validate"}}, replan,
			{name: "show", args: []string{"show", "-json", "tfplan"}}, {name: "cold", args: replan.args, cold: true},
		}},
		{name: "latency", arrange: latencyChain, works: []work{replan}, floor: chainDepth * latency},
		{name: "edit", arrange: oneEdit, works: []work{{name: "plan", args: []string{"plan", "-var=edited=1", "-out=tfplan"}}, {name: "apply", args: []string{"apply", "tfplan"}}}},
	}
}

const (
	chainDepth = 50
	latency    = 100 * time.Millisecond
)

// latencyChain is a chain four objects wide, in a cloud that takes its time.
func latencyChain(scratch string) (arrangement, error) {
	var text strings.Builder
	for i := range chainDepth {
		fmt.Fprintf(&text, "resource \"lab_object\" \"r%d\" {\n  count = 4\n  name = \"r%[1]d_${count.index}\"\n", i)
		if i > 0 {
			fmt.Fprintf(&text, "  needs = [lab_object.r%d[count.index].id]\n", i-1)
		}
		text.WriteString("}\n")
	}
	return arrangement{files: mainFile(text.String()), env: []string{"LAB_DIR=" + filepath.Join(scratch, "cloud"), fmt.Sprint("LAB_LATENCY_MS=", latency.Milliseconds())}}, nil
}

// oneEdit changes one object among 10,000.
func oneEdit(string) (arrangement, error) {
	return arrangement{files: mainFile(`variable "edited" { default = "0" }
resource "terraform_data" "a" {
  count = 10000
  input = count.index == 0 ? var.edited : "steady"
}
`)}, nil
}

func (b bench) study(ctx context.Context, s study, scratch string, out io.Writer) error {
	arranged, err := s.arrange(scratch)
	if arranged.stop != nil {
		defer arranged.stop()
	}
	if err != nil {
		return err
	}
	b.env = arranged.env
	folders := make([]string, len(b.engines))
	for i, engine := range b.engines {
		folders[i] = filepath.Join(scratch, fmt.Sprint(i))
		if err := process.WriteFiles(folders[i], arranged.files); err != nil {
			return err
		}
		if _, err := b.timed(ctx, folders[i], engine, "init"); err != nil {
			return err
		}
	}
	if err := b.shareState(ctx, s, folders, out); err != nil {
		return err
	}
	for _, w := range s.works {
		if err := b.timeWork(ctx, s.name, w, folders, out); err != nil {
			return err
		}
	}
	return nil
}

// shareState has the first engine make the state, and gives it to each under the registry's name that all take.
func (b bench) shareState(ctx context.Context, s study, folders []string, out io.Writer) error {
	if _, err := b.timed(ctx, folders[0], b.engines[0], "plan", "-out=tfplan"); err != nil {
		return err
	}
	spent, err := b.timed(ctx, folders[0], b.engines[0], "apply", "tfplan")
	if err == nil && s.floor > 0 {
		_, err = fmt.Fprintf(out, "%-9s%-9s%s %.2f, %.1f%% over the critical path\n", s.name, "apply", filepath.Base(b.engines[0]), spent.wall.Seconds(), 100*(float64(spent.wall)/float64(s.floor)-1))
	}
	state, readErr := os.ReadFile(filepath.Join(folders[0], "terraform.tfstate"))
	err = errors.Join(err, readErr)
	for _, folder := range folders[1:] {
		err = errors.Join(err, process.WriteFiles(folder, map[string]string{"terraform.tfstate": strings.ReplaceAll(string(state), "registry.opentofu.org", "registry.terraform.io")}))
	}
	return err
}

func (b bench) timeWork(ctx context.Context, name string, w work, folders []string, out io.Writer) error {
	line, seconds := fmt.Sprintf("%-9s%-9s", name, w.name), make([]float64, len(b.engines))
	for i, engine := range b.engines {
		if w.cold {
			b.env = append(slices.Clip(b.env), "XDG_CACHE_HOME="+filepath.Join(folders[i], "empty"))
		}
		spent, err := b.timed(ctx, folders[i], engine, w.args...)
		if err != nil {
			return err
		}
		seconds[i] = spent.wall.Seconds()
		line += fmt.Sprintf("%s %.2f  ", filepath.Base(engine), seconds[i])
	}
	if len(seconds) > 1 {
		line += fmt.Sprintf("lead %.1fx", slices.Min(seconds[1:])/seconds[0])
	}
	_, err := fmt.Fprintln(out, line)
	return err
}
