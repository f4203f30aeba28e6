package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/loam/loam/internal/storage/store"
	"github.com/loam/loam/internal/sys/safefile"
)

// holderOf returns who is in the way, if err says so.
func holderOf(err error) *store.LockInfo {
	if held, _ := errors.AsType[*store.LockedError](err); held != nil {
		return held.Holder
	}
	return nil
}

func isHeld(err error) bool {
	_, held := errors.AsType[*store.LockedError](err)
	return held
}

// take counts it a success to find the lock already this run's, as after a request whose answer was lost.
func take(ctx context.Context, lock Locker, info store.LockInfo) error {
	err := lock.Lock(ctx, info)
	if holder := holderOf(err); holder != nil && holder.ID == info.ID {
		return nil
	}
	return err
}

func (w *workspace) Lock(ctx context.Context, info store.LockInfo) error {
	if w.held != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for i, lock := range w.place.Locks {
		err := take(ctx, lock, info)
		if holder := holderOf(err); holder != nil && slices.Contains(w.abandoned(), holder.ID) && lock.Unlock(ctx, holder.ID) == nil {
			err = take(ctx, lock, info)
		}
		if err != nil {
			w.backOut(ctx, i, info.ID, !isHeld(err) && !errors.Is(err, ErrForbidden))
			return err
		}
	}
	w.held, w.tenure = &info, tenure{}
	if w.abandoned() != nil {
		_ = safefile.Remove(w.files + abandonedSuffix) // if it stays, it names locks that nobody will hold again
	}
	return nil
}

// backOut releases the locks before the one that failed, and that one too if it may have been taken after all.
func (w *workspace) backOut(ctx context.Context, failed int, id string, inDoubt bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if inDoubt && !w.place.Blind {
		failed++
	}
	if w.release(ctx, w.place.Locks[:failed], id) != nil || inDoubt && w.place.Blind {
		w.abandon(id)
	}
}

// release unlocks those of the locks that have this ID.
func (w *workspace) release(ctx context.Context, locks []Locker, id string) (problems error) {
	for _, lock := range locks {
		switch err := lock.Unlock(ctx, id); {
		case isHeld(err):
			w.tenure.taken = true
		case !errors.Is(err, ErrNotLocked):
			problems = errors.Join(problems, err)
		}
	}
	return problems
}

func (w *workspace) Unlock(ctx context.Context) error {
	if w.place.Close != nil {
		defer w.place.Close()
	}
	held, knownLost := w.held, w.tenure.taken
	w.held = nil
	w.journal.close(held != nil)
	if held == nil || knownLost && w.place.Blind {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := w.release(ctx, w.place.Locks, held.ID); err != nil {
		w.abandon(held.ID)
		return fmt.Errorf(`%w. The next run in this folder releases it. From elsewhere, run "loam force-unlock %s"`, err, held.ID)
	}
	if w.tenure.taken && !knownLost {
		w.around.Warn("The state's lock was lost", fmt.Sprintf("Another run took the lock of %s while this one was at work.", w))
	}
	return nil
}

func (w *workspace) ForceUnlock(ctx context.Context, id string) error {
	if len(w.place.Locks) == 0 {
		return store.ErrNoLocking
	}
	var other error
	released := false
	for _, lock := range w.place.Locks {
		switch err := lock.Unlock(ctx, id); {
		case err == nil:
			released = true
		case isHeld(err):
			other = fmt.Errorf("the lock does not have the ID %q: %w", id, err)
		case !errors.Is(err, ErrNotLocked):
			return err
		}
	}
	if other == nil && !released {
		return ErrNotLocked
	}
	return other
}

func (w *workspace) Holders(ctx context.Context) ([]store.LockInfo, error) {
	for _, lock := range w.place.Locks {
		if watcher, can := lock.(Watcher); can {
			return watcher.Holders(ctx)
		}
		nobody := store.LockInfo{ID: uuid.NewString(), Operation: "locks", Created: time.Now().UTC()}
		var err error
		if !w.place.Blind {
			err = lock.Check(ctx, nobody)
		} else if err = lock.Lock(ctx, nobody); err == nil { // its protocol has no other way to ask
			err = lock.Unlock(context.WithoutCancel(ctx), nobody.ID)
		}
		switch {
		case isHeld(err) || errors.Is(err, ErrInDoubt):
			return []store.LockInfo{*cmp.Or(holderOf(err), &store.LockInfo{})}, nil
		case err != nil && !errors.Is(err, ErrNotLocked):
			return nil, err
		}
	}
	return nil, nil
}

// A run that ends without being able to release its lock notes the ID in a local file.
// That run is certainly over, so the next one here may release the lock for it.
const (
	abandonedSuffix = ".unlock"
	abandonedHeader = "loam unlock 1\n"
)

func (w *workspace) abandoned() []string {
	if w.files == "" {
		return nil
	}
	text, _ := safefile.Read(w.files + abandonedSuffix) // without it, the user is told to use force-unlock
	if ids, known := strings.CutPrefix(string(text), abandonedHeader); known {
		return strings.Fields(ids)
	}
	return nil
}

func (w *workspace) abandon(id string) {
	if w.files != "" {
		_ = safefile.Write(w.files+abandonedSuffix, []byte(abandonedHeader+strings.Join(append(w.abandoned(), id), "\n")+"\n")) // as above
	}
}

// Held returns the error for a lock that has this record, which may be unreadable.
func Held(record []byte) *store.LockedError {
	var holder store.LockInfo
	if json.Unmarshal(record, &holder) != nil || holder.ID == "" {
		return &store.LockedError{}
	}
	return &store.LockedError{Holder: &holder}
}

// Compare returns what [Locker.Check] makes of a lock's record, if there is one.
func Compare(exists bool, record []byte, id string) error {
	if !exists {
		return ErrNotLocked
	}
	if held := Held(record); held.Holder == nil || held.Holder.ID != id {
		return held
	}
	return nil
}

// Record returns a lock's record as the peers write it.
func Record(info store.LockInfo, path string) []byte {
	info.Path = path
	record, _ := json.Marshal(info) // it has only strings, and the time now
	return record
}
