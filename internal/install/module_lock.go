package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/modlock"
	"github.com/loam/loam/internal/install/modsource"
	"github.com/loam/loam/internal/sys/safefile"
)

const relock = `To take what it gives now, remove its block from loam.lock.hcl, or run "loam init -upgrade"`

// isLockable is false for a folder of this machine, which is used where it is.
func (in *Installer) isLockable(key string, source modsource.Source) bool {
	_, err := os.Readlink(filepath.Join(in.modulesDir(), key))
	return source.Kind != modsource.Local && (source.Method != "file" || err != nil)
}

// receiptPath names the file that holds the hash with which a call was installed, so that a plan need not read all its files.
func (in *Installer) receiptPath(key string) string {
	return filepath.Join(in.dataDir, "loam", "locked", key)
}

// checkLocked says why what is installed is not what the lock names, as the rest of a sentence.
func (in *Installer) checkLocked(lock modlock.Lock, record moduleRecord, source modsource.Source) error {
	if lock == nil || !in.isLockable(record.Key, source) {
		return nil
	}
	entry, locked := lock[record.Key]
	if !locked {
		return errors.New("is not in loam.lock.hcl")
	}
	receipt, _ := os.ReadFile(in.receiptPath(record.Key)) // with none, it was installed without the lock
	if string(receipt) != entry.Hash || record.Version != entry.Version || source.Redacted() != entry.Source {
		return errors.New("is not installed as loam.lock.hcl says")
	}
	return nil
}

// pinned returns the entry that a call must be installed by, which is zero if it is free.
func (m *ModuleInstaller) pinned(request ModuleRequest, source modsource.Source) (modlock.Entry, error) {
	entry, locked := m.lock[request.Key]
	if !locked || m.Upgrade {
		return modlock.Entry{}, nil
	}
	if entry.Source != source.Redacted() {
		return entry, fmt.Errorf("it is locked to the source %s. %s", entry.Source, relock)
	}
	v, err := version.NewVersion(entry.Version)
	if source.Kind == modsource.Registry && (err != nil || !moduleVersionFits(request.Version, v)) {
		return entry, fmt.Errorf("it is locked to version %s, which %q does not allow. %s", entry.Version, request.Version, relock)
	}
	return entry, nil
}

// entryFor returns a fetched package's entry, but for its hash. The lock cannot see an edit to a parameter that it hides. Most
// show in the hash, but not one that has a server name another ref, since the locked commit is fetched in place of that.
func entryFor(source modsource.Source, pkg modulePackage, pin modlock.Entry) (modlock.Entry, error) {
	entry := modlock.Entry{Source: source.Redacted(), Version: pkg.version, Ref: pin.Ref, Revision: pkg.Revision}
	if pin.Ref != "" && pin.Ref != pkg.ReferredRef {
		return entry, fmt.Errorf("it is locked to the ref %q, which its server no longer names. %s", pin.Ref, relock)
	}
	if pin.Hash == "" && source.HidesParameters() {
		entry.Ref = pkg.ReferredRef
	}
	return entry, nil
}

// keeps reports whether what is installed for a call may stay. Under a lock, its files must be just those that were locked.
func (m *ModuleInstaller) keeps(old moduleRecord, pin modlock.Entry, root string) (bool, error) {
	if m.lock == nil {
		return true, nil
	}
	if hash, err := modlock.Hash(root, pin.Revision != ""); err != nil || hash != pin.Hash || old.Version != pin.Version {
		return false, nil // fetching it again mends whatever is wrong
	}
	return true, m.note(old.Key, pin)
}

// placeLocked is [moduleFetches.place], once the package is known to be the one that was locked.
func (m *ModuleInstaller) placeLocked(ctx context.Context, key string, pkg modulePackage, entry, pin modlock.Entry) (err error) {
	root, locks := filepath.Join(m.in.modulesDir(), key), m.lock != nil && !pkg.InPlace
	if locks {
		if entry.Hash, err = modlock.Hash(pkg.Dir, entry.Revision != ""); err != nil {
			return err
		}
		if pin.Hash != "" && entry.Hash != pin.Hash {
			return fmt.Errorf("its files have the hash %s, and those that were locked %s. %s", entry.Hash, pin.Hash, relock)
		}
	}
	disk.Discard(m.in.receiptPath(key))
	if err := m.withdraw(key); err != nil {
		return err
	}
	if err := m.fetches.place(ctx, pkg, root); err != nil || !locks {
		return err
	}
	return m.note(key, entry)
}

func (m *ModuleInstaller) note(key string, entry modlock.Entry) error {
	m.mu.Lock()
	m.locked[key] = entry
	m.mu.Unlock()
	path := m.in.receiptPath(key)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(entry.Hash), 0o666))
}

// writeLock is for a run that has resolved every call.
func (m *ModuleInstaller) writeLock() hcl.Diagnostics {
	switch {
	case m.lock == nil || !m.startsLock && maps.Equal(m.lock, m.locked):
		return nil
	case m.ReadonlyLock:
		return failure("Module lock needs changes", "The module calls are not those of loam.lock.hcl, and -lockfile=readonly forbids changing it")
	}
	if err := safefile.WriteShared(filepath.Join(m.in.dir, modlock.Name), m.locked.Text()); err != nil {
		return failure("Cannot record the installed modules", "%s", err)
	}
	return nil
}
