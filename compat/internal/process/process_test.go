package process

import (
	"errors"
	"os/exec"
	"testing"
	"time"
)

func TestRunTellsATimeoutFromAFailure(t *testing.T) {
	if err := Run(t.Context(), exec.Command("sleep", "60"), 10*time.Millisecond); !errors.Is(err, ErrTimedOut) {
		t.Errorf("a slow program gave %v", err)
	}
	err := Run(t.Context(), exec.Command("sh", "-c", "exit 3"), time.Minute)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 {
		t.Errorf("a failing program gave %v", err)
	}
}
