// Package store says what loam needs from a place that keeps state. A store
// handles bytes: what they mean, and when to write them, is the ledger's concern.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// DefaultWorkspace always exists, unless the backend says [ErrNoDefault].
const DefaultWorkspace = "default"

// ErrNoWorkspaces is how a backend that has only the default workspace refuses to list or open others.
var ErrNoWorkspaces = errors.New("this backend holds one state, and has no workspaces")

// ErrNoDefault is how a backend whose workspaces all have names of their own refuses to open the default one.
var ErrNoDefault = errors.New(`this backend has no default workspace. Choose one with "loam init", "loam workspace select" or ` +
	`"loam workspace new"`)

// ErrUnlisted says that a backend forbids the listing of its workspaces. Each may still be opened by its name.
var ErrUnlisted = errors.New("the workspaces may not be listed")

// ErrSuperseded says that a write was refused, because another run has written the state or taken its lock.
var ErrSuperseded = errors.New("another run has taken over")

// ErrNoLocking says that a backend has no lock to release.
var ErrNoLocking = errors.New("the backend is configured without locking")

// ErrNotKept says that the store has no place for a journal, or forbids one, so that it exists only on this machine.
var ErrNotKept = errors.New("the store keeps no journal")

// Backend is a place that holds the states of several workspaces.
type Backend interface {
	// Open returns a workspace's store, which need not exist yet. It reads and writes nothing.
	Open(workspace string) (Store, error)
	// Workspaces returns the names, the default first and the rest in order.
	Workspaces(ctx context.Context) ([]string, error)
	// CreateWorkspace prepares a workspace. A remote one is listed only once a state is saved in it.
	CreateWorkspace(ctx context.Context, name string) error
	// DeleteWorkspace removes a workspace with its state.
	DeleteWorkspace(ctx context.Context, name string) error
}

// Store keeps one workspace's snapshot, and the journal beside it.
// Its journal and Confirm are safe for concurrent use, with each other and with one Save.
type Store interface {
	// Load returns the snapshot, which is empty if there is none.
	Load(ctx context.Context) ([]byte, error)
	// Save replaces the snapshot, all or nothing. It is durable once Save returns nil.
	// A remote store fails with [ErrSuperseded] rather than replace a snapshot that it has not loaded or saved.
	Save(ctx context.Context, snapshot []byte) error
	// Lock tries once to shut out other writers, the peers included. It returns a [*LockedError] if one holds the lock.
	Lock(ctx context.Context, info LockInfo) error
	// Confirm asks whether this run has held the lock ever since it took it. If not, it fails with [ErrSuperseded], then and for good.
	Confirm(ctx context.Context) error
	// Unlock releases the lock if it is held, and whatever else the store has open.
	Unlock(ctx context.Context) error
	// ForceUnlock releases another's lock, if it has this ID. It fails with [ErrNoLocking] if there can be none.
	ForceUnlock(ctx context.Context, id string) error
	// Holders returns who holds the lock now. One whom the store cannot name has a record with no ID.
	Holders(ctx context.Context) ([]LockInfo, error)
	// Alone reports whether, once Lock has succeeded, the run that wrote the journal is known to be over.
	// A store that is configured without locking cannot always tell.
	Alone() bool
	// IsRemote reports whether the store outlives this machine's disk.
	IsRemote() bool
	Journal() Log
	// Pace is the least time between two snapshots during an apply.
	Pace() time.Duration
	// String says where the snapshot is, with no secret in it. A saved plan is bound to it.
	String() string
}

// Rewriter is a [Store] that may hold its contents in another form or place than it writes, such as under a retired key.
type Rewriter interface {
	// Outdated reports whether what was read is worth saving again, even unchanged.
	Outdated() bool
}

// Outdated reports whether the store is a [Rewriter] that wants saving.
func Outdated(s Store) bool {
	rewriter, ok := s.(Rewriter)
	return ok && rewriter.Outdated()
}

// BackupKeeper is a [Store] whose first Save sets aside a copy of what was loaded.
type BackupKeeper interface {
	// BackUpAs gives the bytes to set aside in place of those.
	BackUpAs(snapshot []byte)
}

// Log is a file that grows at its end. Sync may be called during an Append.
type Log interface {
	// Read returns all of it, which is nothing if it does not exist.
	Read() ([]byte, error)
	// Append adds all of data or none of it. Once it returns nil, data outlives the process.
	Append(data []byte) error
	// Sync makes all that has been appended outlive a power cut.
	Sync() error
	// Publish makes all that has been appended as lasting as the snapshot is, or fails with [ErrNotKept].
	Publish() error
	// Spacing is the least time that the service allows between two calls of Publish, or zero.
	Spacing() time.Duration
	// IsWhole reports whether Read returned the very file that the last writer appended to, and not a copy that may lag.
	IsWhole() bool
	// Replace exchanges the contents, all or nothing and durably. With no data it removes the log.
	Replace(data []byte) error
	// Archive sets the log aside where no run reads it, and says where.
	Archive() (string, error)
	String() string
}

// LockInfo says who holds a lock, in the form that the peers write and read.
type LockInfo struct {
	ID        string
	Operation string
	Info      string
	Who       string
	Version   string
	Created   time.Time
	Path      string
	// Shared asks a store that has a [Commons] to let in the other runs that ask so. Any other store pays it no heed.
	Shared bool `json:"-"`
}

// LockedError says that another run holds the lock.
type LockedError struct {
	Holder *LockInfo // nil if the store cannot tell
}

func (e *LockedError) Error() string {
	const locked = "another run holds the state's lock"
	if e.Holder == nil {
		return locked
	}
	return fmt.Sprintf("%s.\n\nLock Info:\n  ID:        %s\n  Path:      %s\n  Operation: %s\n  Who:       %s\n  Version:   %s\n  "+
		"Created:   %s",
		locked, e.Holder.ID, e.Holder.Path, e.Holder.Operation, e.Holder.Who, e.Holder.Version, e.Holder.Created.UTC())
}
