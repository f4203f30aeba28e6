// Package providers finds the providers that a folder has installed, starts them ahead of need, and links a configuration to them.
package providers

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"path/filepath"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/eval"
	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/provider/builtin"
	"github.com/loam/loam/internal/provider/plugin"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/workdir/folder"
)

// Set is the provider processes of one root. One goroutine at a time opens it, and the caller must close it.
type Set struct {
	// AmongMany is set for one of the roots of an estate.
	AmongMany bool

	folder    folder.Folder
	installer *install.Installer
	log       io.Writer
	running   runningProviders

	pool      *provider.Pool
	headStart parallel.Group
}

// New returns a set that has started nothing. The log, which may be nil, receives the providers' own.
func New(f folder.Folder, installer *install.Installer, log io.Writer) (*Set, hcl.Diagnostics) {
	running, err := parseRunningProviders(f.Env.Get("TF_REATTACH_PROVIDERS"))
	set := &Set{folder: f, installer: installer, log: log, running: running, pool: provider.NewPool(nil)}
	return set, diag.FromError("Invalid TF_REATTACH_PROVIDERS", err)
}

// Pool returns the providers that have been opened.
func (s *Set) Pool() *provider.Pool {
	s.headStart.Wait()
	return s.pool
}

// Close ends the processes.
func (s *Set) Close() { s.Pool().Close() }

// Use is what providers are opened for. A plugin keeps the use with which it was first opened.
type Use struct {
	// OnlyReads says that no object or state is to change, so that a cached schema will do.
	OnlyReads bool
	// ReadState serves terraform_remote_state. It is nil if nothing is to be read.
	ReadState builtin.StateReader
	// WithStore gives terraform_data its store block. See [UsesStore].
	WithStore bool
}

// UsesStore reports whether a terraform_data has a store in the state, which may be nil, or in one of the configurations.
func UsesStore(stored *state.State, trees ...*config.Tree) bool {
	for _, tree := range trees {
		for module := range tree.All() {
			for addr, resource := range module.Resources {
				if builtin.DeclaresStore(addr, resource.Body) {
					return true
				}
			}
		}
	}
	return builtin.HoldsStore(stored)
}

// Needs returns the providers that the configuration and the state need. Either may be nil.
func Needs(tree *config.Tree, stored *state.State) install.Requirements {
	needs := install.Requirements{}
	if tree != nil {
		needs = tree.AllProviderNeeds()
	}
	if stored != nil {
		for _, used := range stored.Providers() {
			if _, listed := needs[used.Provider.Canonical()]; !listed {
				needs[used.Provider.Canonical()] = nil // any version will do
			}
		}
	}
	return needs
}

// Packaged returns those of the needs that a package must meet.
func (s *Set) Packaged(needs install.Requirements) install.Requirements {
	needs = maps.Clone(needs)
	maps.DeleteFunc(needs, func(addr address.Provider, _ version.Constraints) bool {
		return addr == address.Builtin || s.running[addr] != nil
	})
	return needs
}

// Open adds providers to the pool, and returns the hash of each package. It starts no process.
func (s *Set) Open(needs install.Requirements, use Use) (map[address.Provider]string, hcl.Diagnostics) {
	s.headStart.Wait()
	return s.open(needs, use)
}

func (s *Set) open(needs install.Requirements, use Use) (map[address.Provider]string, hcl.Diagnostics) {
	packages, diags := s.installer.Locate(s.Packaged(needs))
	if diags.HasErrors() {
		return nil, diags
	}
	sources := provider.Sources{address.Builtin: builtin.Provider{ReadState: use.ReadState, WithStore: use.WithStore}}
	hashes := map[address.Provider]string{}
	for addr, installed := range packages {
		sources[addr] = &plugin.Source{
			Provider: addr, Executable: installed.Executable, Dir: s.folder.Dir, Env: s.folder.Env, Log: s.log,
			CacheDir: s.schemaCache(installed), OnlyReads: use.OnlyReads, TakesTurns: s.AmongMany,
		}
		hashes[addr] = installed.Hash
	}
	for addr, running := range s.running {
		sources[addr] = &plugin.Source{Provider: addr, Reattach: running}
	}
	s.pool.Add(sources)
	return hashes, diags
}

// schemaCache names the cache of a package's schemas by its hash. A package with none may change at any time.
func (s *Set) schemaCache(installed install.Package) string {
	if installed.Hash == "" || s.folder.CacheDir == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(installed.Hash))
	return filepath.Join(s.folder.CacheDir, "loam", "schemas", "3", installed.Provider.Type+"-"+hex.EncodeToString(sum[:16]))
}

// Link is a graph to build.
type Link struct {
	Use
	Tree   *config.Tree
	Stored *state.State // may be nil
	// Draft passes over what is unfinished in blocks, as [eval.Build] says.
	Draft bool
	// Demand says which processes to start meanwhile.
	Demand Demand
	// Options are for finding the other mistakes of a configuration that has one.
	Options eval.Options
}

// Link opens the providers that a graph needs, and builds it. It also returns the hash of each package.
func (s *Set) Link(ctx context.Context, link Link) (*eval.Graph, map[address.Provider]string, hcl.Diagnostics) {
	link.Stored.Complete(link.Tree)
	link.WithStore = UsesStore(link.Stored, link.Tree)
	hashes, diags := s.Open(Needs(link.Tree, link.Stored), link.Use)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	s.Warm(link.Demand)
	var schemas parallel.Group
	for addr := range link.Demand {
		schemas.Go(func() { _, _ = s.pool.Schema(addr) }) // whoever uses one is told of any failure
	}
	schemas.Wait()
	var stored []address.ProviderConfig
	if link.Stored != nil {
		stored = link.Stored.Providers()
	}
	graph, more := eval.Build(link.Tree, s.pool, stored, link.Draft)
	more = append(more, link.Tree.CheckAsRoot()...)
	if more.HasErrors() && graph != nil {
		more = diag.Sorted(append(more, eval.Validate(ctx, graph, link.Options)...))
	}
	return graph, hashes, append(diags, more...)
}
