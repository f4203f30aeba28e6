package provisioner

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/schema"
)

// lingerLimit is how long output is awaited from processes that a command left in the background.
const lingerLimit = time.Second

type localExec struct{}

func (localExec) Schema() *schema.Block {
	return attributes(map[string]cty.Type{
		"command": cty.String, "working_dir": cty.String, "interpreter": cty.List(cty.String),
		"environment": cty.Map(cty.String), "quiet": cty.Bool,
	}, "command")
}

func (localExec) NeedsConnection() bool { return false }

func (localExec) Validate(config cty.Value) error {
	if config.GetAttr("command").IsNull() {
		return errors.New("the argument command must not be null")
	}
	return nil
}

func (localExec) Run(ctx context.Context, req Request) error {
	argv, err := commandLine(req.Config)
	if err != nil {
		return err
	}
	out := newLines(req.Output)
	defer out.close()
	cmd := req.Env.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = req.path(text(req.Config, "working_dir")), environment(req)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, lingerLimit
	killTreeOnCancel(cmd)
	if req.Config.GetAttr("quiet").RawEquals(cty.True) {
		out.say("local-exec: Executing: Suppressed by quiet=true")
	} else {
		out.say(fmt.Sprintf("Executing: %q", argv))
	}
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the command was stopped: %w", ctx.Err())
	default:
		return fmt.Errorf("the command failed: %w", err)
	}
}

func commandLine(config cty.Value) ([]string, error) {
	command := text(config, "command")
	if command == "" {
		return nil, errors.New("the argument command must not be empty")
	}
	switch interpreter := config.GetAttr("interpreter"); {
	case !interpreter.IsNull() && interpreter.LengthInt() > 0:
		var words []string
		for _, word := range interpreter.Elements() {
			if !word.IsNull() { // the peers leave a null out, so that a flag can depend on a condition
				words = append(words, word.AsString())
			}
		}
		return append(words, command), nil
	case runtime.GOOS == "windows":
		return []string{"cmd", "/C", command}, nil
	default:
		return []string{"/bin/sh", "-c", command}, nil
	}
}

func environment(req Request) []string {
	env := append([]string{}, req.Env...) // never nil, which would mean this process's own
	if extra := req.Config.GetAttr("environment"); !extra.IsNull() {
		for name, value := range extra.Elements() {
			if !value.IsNull() {
				env = append(env, name.AsString()+"="+value.AsString())
			}
		}
	}
	return env
}
