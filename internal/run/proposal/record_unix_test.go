//go:build unix

package proposal_test

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/loam/loam/internal/testkit/foldertest"
)

// The history is a pipe here, so that the run waits for it for as long as the test likes.
func TestNothingChangesUntilTheHistoryNamesTheRunNorAfterAnInterruptMeanwhile(t *testing.T) {
	f := foldertest.New(t, "main.tf", counted)
	history := f.Path("terraform.tfstate.history")
	foldertest.Run(t, f, func(c foldertest.Command) {
		c.State.Locks.Command = "apply"
		proposed := c.Plan(t)
		if err := syscall.Mkfifo(history, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		released := make(chan error)
		go func() {
			pipe, err := os.OpenFile(history, os.O_WRONLY, 0) // which returns once the run reads it
			time.Sleep(100 * time.Millisecond)                // for the create to come up
			interrupt()
			released <- errors.Join(err, os.Remove(history), pipe.Close())
		}()
		_, diags := proposed.Apply(ctx)
		if err := <-released; err != nil {
			t.Fatal(err)
		}
		if len(diags) != 1 || diags[0].Summary != "Interrupted" {
			t.Errorf("it said %v", diags)
		}
	})
	if got := foldertest.Addresses(t, f); got != "" {
		t.Errorf("it created %s", got)
	}
}
