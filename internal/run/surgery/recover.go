package surgery

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/storage/ledger"
	"github.com/loam/loam/internal/storage/store"
	"github.com/loam/loam/internal/workdir/states"
)

const recovering = "state-recover"

// Recover brings the results of a run that was cut short into the snapshot.
func Recover(ctx context.Context, source states.Source) (ledger.Recovery, hcl.Diagnostics) {
	locked, diags := source.Lock(ctx, recovering)
	if diags.HasErrors() {
		return ledger.Recovery{}, diags
	}
	var recovery ledger.Recovery
	written := source.Recorded(ctx, locked, func() (err error) { recovery, err = locked.Recover(ctx); return err })
	for _, entry := range recovery.Conflicts {
		diags = append(diags, diag.About(entry.Slot, diag.Failure("Two objects for "+entry.Slot.String(),
			"The state keeps the object that another program stored there. The one that loam had made, with the id %q, is no "+
				"longer managed: delete it, or import it at another address. All that loam knew of it is in %s.",
			entry.Object.ID(), recovery.Archive))...)
	}
	return recovery, slices.Concat(diags, written, states.MayExist(locked.Ledger))
}

// DiscardJournal sets the journal aside, and returns where. That is empty if there was none.
// It also ends the warnings that the snapshot itself holds, and reports whether there were any.
func DiscardJournal(ctx context.Context, source states.Source) (archived string, named bool, _ hcl.Diagnostics) {
	from, diags := source.Store(ctx)
	if diags = diag.UntilError(diags, func() hcl.Diagnostics { return source.Locks.Take(ctx, from, recovering) }); diags.HasErrors() {
		return "", false, diags
	}
	file, err := from.Journal().Read()
	if err == nil && len(file) > 0 {
		archived, err = from.Journal().Archive()
	}
	if err != nil {
		return "", false, diag.FromError("Cannot set the journal aside", err)
	}
	ciphers, diags := source.Keys.Ciphers()
	if !diags.HasErrors() {
		named, err = ledger.ForgetNames(ctx, ciphers.State.Wrap(ctx, from))
		diags = diag.FromError("Cannot clear the state of the objects that may exist", err)
	}
	// A journal that no key opens is one reason to be here, so a state that none opens is no failure.
	return archived, named, diag.AsWarnings(diags)
}

// ForceUnlock releases the lock that has this ID, whoever holds it.
func ForceUnlock(ctx context.Context, source states.Source, id string) hcl.Diagnostics {
	locked, diags := source.Store(ctx)
	if diags.HasErrors() {
		return diags
	}
	err := locked.ForceUnlock(ctx, id)
	if errors.Is(err, store.ErrNoLocking) { // Terraform succeeds, and scripts that clean up rely on it
		return diag.Warning(diag.Nowhere, "Nothing to unlock", "The backend is configured without locking, so no lock was released.")
	}
	return diag.FromError("Failed to unlock the state", err)
}
