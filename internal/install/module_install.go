package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/modlock"
	"github.com/loam/loam/internal/install/modsource"
)

// ModuleInstaller is the [ModuleResolver] of one run of init or get. The run must end with Finish.
type ModuleInstaller struct {
	ModuleOptions
	in         *Installer
	lock       modlock.Lock // as it was read; nil if modules are not locked
	lockDiags  hcl.Diagnostics
	startsLock bool
	before     manifest // never written
	damaged    bool     // modules.json could not be read
	fetches    *moduleFetches

	mu        sync.Mutex
	now       manifest
	locked    modlock.Lock
	replaced  map[string]bool   // keys whose folders no longer hold what before says
	packages  map[string]string // for each key in a fetched package, that package's folder
	withdrawn bool              // modules.json was removed for the length of this run
}

// ModuleOptions says how modules are installed.
type ModuleOptions struct {
	Upgrade      bool // fetch everything, whatever is installed or locked
	Lock         bool // start a loam.lock.hcl if there is none
	ReadonlyLock bool
}

// InstallModules starts a run that fetches what is missing or changed.
func (in *Installer) InstallModules(options ModuleOptions) *ModuleInstaller {
	before, err := in.readManifest()
	m := &ModuleInstaller{
		ModuleOptions: options, in: in, before: before, damaged: err != nil, fetches: newModuleFetches(in),
		now: manifest{}, locked: modlock.Lock{}, replaced: map[string]bool{}, packages: map[string]string{},
	}
	if m.lock, m.lockDiags = modlock.Read(in.dir); m.lock == nil && options.Lock {
		m.lock, m.startsLock = modlock.Lock{}, true
	}
	return m
}

// Check returns the mistakes in loam.lock.hcl. With any, nothing may be resolved.
func (m *ModuleInstaller) Check() hcl.Diagnostics { return m.lockDiags }

// Resolve implements [ModuleResolver].
func (m *ModuleInstaller) Resolve(ctx context.Context, request ModuleRequest) (string, hcl.Diagnostics) {
	source, diags := request.parse()
	if diags.HasErrors() {
		return "", diags
	}
	if !validKey(request.Key) {
		return "", request.failure("Invalid module name", "%q cannot name a module call", request.Key)
	}
	record, root, err := m.install(ctx, request, source)
	if err != nil {
		return "", request.failure("Cannot install a module", "Installing module %q from %s: %s", request.Key, source.Redacted(), err)
	}
	m.mu.Lock()
	m.now[request.Key], m.packages[request.Key] = record, root
	changed := m.replaced[request.Key] || record != m.before[request.Key]
	m.mu.Unlock()
	if changed {
		m.in.report(ModuleInstalled{record.Key, source.Redacted(), record.Version, record.Dir})
	}
	return record.Dir, nil
}

// install returns a call's record, and the folder of the fetched package that it lies in, if any.
func (m *ModuleInstaller) install(
	ctx context.Context, request ModuleRequest, source modsource.Source,
) (record moduleRecord, root string, err error) {
	record = moduleRecord{Key: request.Key, Source: source.String()}
	if source.Kind == modsource.Local {
		record.Dir, root, err = m.findLocal(request, source.Path)
		return record, root, err
	}
	root = filepath.Join(m.in.modulesDir(), request.Key)
	pin, err := m.pinned(request, source)
	if err != nil {
		return record, "", err
	}
	if old := m.before[request.Key]; !m.Upgrade && m.in.checkRecord(old, request, source) == nil {
		if kept, err := m.keeps(old, pin, root); kept {
			return old, root, err
		}
	}
	allowed := request.Version
	if pin.Version != "" {
		allowed, _ = version.NewConstraint(pin.Version) // it has been read as a version
	}
	pkg, err := m.fetches.get(ctx, source, allowed, pin.Revision)
	if err != nil {
		return record, "", err
	}
	entry, err := entryFor(source, pkg, pin)
	if err != nil {
		return record, "", err
	}
	if err := m.placeLocked(ctx, request.Key, pkg, entry, pin); err != nil {
		return record, "", err
	}
	record.Version, record.Dir = pkg.version, m.in.recordedDir(filepath.Join(root, pkg.subdir))
	return record, root, nil
}

// findLocal returns a local module's folder, and that of the fetched package that its caller lies in, if any.
func (m *ModuleInstaller) findLocal(request ModuleRequest, relative string) (dir, root string, err error) {
	if i := strings.LastIndex(request.Key, "."); i >= 0 {
		m.mu.Lock()
		root = m.packages[request.Key[:i]]
		m.mu.Unlock()
	}
	dir = path.Join(request.ParentDir, relative)
	if !disk.IsDir(m.in.abs(dir)) {
		return "", "", fmt.Errorf("there is no folder %s", dir)
	}
	actual := m.in.actual(dir)
	if root != "" {
		if inner, err := filepath.Rel(m.in.actual(root), actual); err != nil || !filepath.IsLocal(inner) {
			return "", "", fmt.Errorf("the path leads out of the package that its caller came in, %s", m.in.recordedDir(root))
		}
	}
	if actual == filepath.Join(m.in.actual(request.ParentDir), relative) {
		return dir, root, nil
	}
	// The peers follow a symlink here, which decides path.module and what "../" means inside the module.
	target, _ := os.Readlink(m.in.abs(dir)) // the link may be further up
	if fromHere, err := filepath.Rel(m.in.actual("."), actual); err == nil && !filepath.IsAbs(target) {
		actual = fromHere
	}
	return filepath.ToSlash(actual), root, nil
}

// actual returns an absolute path with its symlinks resolved, if it exists.
func (in *Installer) actual(dir string) string {
	if resolved, err := filepath.EvalSymlinks(in.abs(dir)); err == nil {
		return resolved
	}
	return in.abs(dir)
}

// withdraw comes before a key's folder changes. If modules.json speaks of that
// folder, it is removed until Finish, so that it cannot mislead a run after a kill.
func (m *ModuleInstaller) withdraw(key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replaced[key] = true
	if _, recorded := m.before[key]; !recorded || m.withdrawn {
		return nil
	}
	m.withdrawn = true
	return os.RemoveAll(m.in.manifestPath())
}

// Finish writes modules.json. If complete, every call in the configuration was resolved,
// and modules that none asked for are removed; otherwise they are kept for the next run.
func (m *ModuleInstaller) Finish(complete bool) hcl.Diagnostics {
	m.fetches.close()
	for key, record := range m.before {
		if _, resolved := m.now[key]; !complete && !resolved && !m.replaced[key] {
			m.now[key] = record
		}
	}
	if m.damaged || m.withdrawn || !maps.Equal(m.before, m.now) {
		if err := m.in.writeManifest(m.now); err != nil {
			return failure("Cannot record the installed modules", "%s", err)
		}
	}
	if !complete {
		return nil
	}
	if diags := m.writeLock(); diags != nil {
		return diags
	}
	if err := m.prune(); err != nil {
		return warning("Cannot remove an unused module", "%s", err)
	}
	return nil
}

// prune removes the folders of recorded keys that no longer name a fetched package.
func (m *ModuleInstaller) prune() error {
	// In lower case, since on some systems a call renamed from "A" to "a" keeps its folder.
	used := map[string]bool{filepath.Base(m.in.manifestPath()): true}
	for key, root := range m.packages {
		if filepath.Base(root) == key {
			used[strings.ToLower(key)] = true
		}
	}
	for key := range m.before {
		if validKey(key) && !used[strings.ToLower(key)] {
			if err := os.RemoveAll(filepath.Join(m.in.modulesDir(), key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// validKey reports whether a key is a plain name for a folder. Terraform 0.11's keys hold paths.
func validKey(key string) bool {
	return filepath.IsLocal(key) && key != "." && !strings.ContainsAny(key, `/\`)
}
