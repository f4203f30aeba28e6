package provider

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/sys/sorted"
)

// Pool starts provider instances when they are needed or just before, and sees to it that each is closed.
type Pool struct {
	kinds map[address.Provider]*kind

	mu         sync.Mutex
	live       map[*instance]bool
	background parallel.Group
}

// kind is one provider's part of the pool.
type kind struct {
	source Source
	schema func() (*schema.Provider, error)
	spares []*instance // started, and not yet taken
	shared *instance   // answers what needs no configuration, whether or not it is taken
}

type instance struct {
	started func() (Provider, error)
	// schema asks this very instance. Older providers set themselves up in that call.
	schema   func() (*schema.Provider, error)
	released bool
}

// NewPool returns a pool that has started nothing.
func NewPool(sources Sources) *Pool {
	p := &Pool{kinds: map[address.Provider]*kind{}, live: map[*instance]bool{}}
	p.Add(sources)
	return p
}

// Add gives the pool the sources that it lacks, and the built-in one in any case. Nothing else may be using the pool.
func (p *Pool) Add(sources Sources) {
	for addr, source := range sources {
		if p.kinds[addr] != nil && addr != address.Builtin {
			continue
		}
		k := &kind{source: source}
		k.schema = sync.OnceValues(func() (*schema.Provider, error) {
			if known := source.KnownSchema(); known != nil {
				return known, nil
			}
			return p.sharedInstance(k).schema()
		})
		p.kinds[addr] = k
	}
}

func (p *Pool) kind(addr address.Provider) (*kind, error) {
	if k := p.kinds[addr.Canonical()]; k != nil {
		return k, nil
	}
	return nil, fmt.Errorf(`the provider %s is not installed; run "loam init"`, addr)
}

// Providers returns the canonical address of each provider in the pool, in order.
func (p *Pool) Providers() []address.Provider {
	return sorted.Keys(p.kinds)
}

// launch starts a spare instance in the background. The caller holds the lock.
func (p *Pool) launch(k *kind) {
	first := k.shared
	i := &instance{started: sync.OnceValues(func() (Provider, error) {
		if source, ok := k.source.(SlowToDescribe); ok && first != nil && source.WillDescribe() {
			_, _ = first.started() // all wait for its schema, so it gets the processors first. Its user reports any error
		}
		return k.source.Start()
	})}
	i.schema = sync.OnceValues(func() (*schema.Provider, error) {
		provider, err := i.started()
		if err != nil {
			return nil, err
		}
		return provider.Schema()
	})
	p.live[i], k.spares = true, append(k.spares, i)
	if k.shared == nil {
		k.shared = i
	}
	p.background.Go(func() { _, _ = i.started() }) // whoever uses or closes the instance waits for this, and gets the error
}

func (p *Pool) sharedInstance(k *kind) *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	if k.shared == nil {
		if len(k.spares) == 0 {
			p.launch(k)
		}
		k.shared = k.spares[0]
	}
	return k.shared
}

// Warm starts instances in the background until this many are spare.
func (p *Pool) Warm(addr address.Provider, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k := p.kinds[addr.Canonical()]; k != nil && len(k.spares) < count; {
		p.launch(k)
	}
}

// Schema returns a provider's schema. It is fetched once.
func (p *Pool) Schema(addr address.Provider) (*schema.Provider, error) {
	k, err := p.kind(addr)
	if err != nil {
		return nil, err
	}
	return k.schema()
}

// Type returns a resource's type, as a module with no provider_meta block uses it. An error points at the given place.
func (p *Pool) Type(addr address.Provider, resource address.Resource, at hcl.Range) (Type, hcl.Diagnostics) {
	declared, err := p.Schema(addr)
	if err != nil {
		return Type{}, diag.Failure("Failed to load provider schema", "%s: %s", addr, err)
	}
	of := Type{TypeName: schema.TypeName{Mode: resource.Mode, Name: resource.Type}}
	decode := declared.Types[of.TypeName]
	if decode == nil {
		what := map[address.Mode]string{
			address.Managed: "resource type", address.Data: "data source", address.Ephemeral: "ephemeral resource",
			address.Action: "action type", address.List: "list type",
		}[resource.Mode]
		return Type{}, diag.Error(at, "Invalid "+what, "The provider %s has no %s %q.%s",
			addr.Short(), what, resource.Type, diag.Suggest(resource.Type, slices.Values(declared.TypeNames(resource.Mode))))
	}
	if of.Resource, err = decode(); err != nil {
		return Type{}, diag.Error(at, "Invalid provider schema", "%s describes %s wrongly: %s.", addr, resource.Type, err)
	}
	if of.Mode == address.List {
		of.Resource = &schema.Resource{Block: ListBlock(of.Block)}
	}
	if declared.Meta != nil {
		of.Meta = cty.NullVal(declared.Meta.Type())
	}
	return of, nil
}

func (k *kind) ready(i *instance) (Provider, error) {
	declared, err := k.schema()
	if err == nil && !declared.SchemaOptional {
		_, err = i.schema()
	}
	if err != nil {
		return nil, err
	}
	return i.started()
}

// Shared returns an instance for validation and functions. The caller neither configures nor closes it.
func (p *Pool) Shared(addr address.Provider) (Setup, error) {
	k, err := p.kind(addr)
	if err != nil {
		return nil, err
	}
	return k.ready(p.sharedInstance(k))
}

// Take returns an instance that is the caller's to configure, and the function that gives it up.
func (p *Pool) Take(addr address.Provider) (_ Provider, release func(), _ error) {
	k, err := p.kind(addr)
	if err != nil {
		return nil, nil, err
	}
	p.mu.Lock()
	if len(k.spares) == 0 {
		p.launch(k)
	}
	i := k.spares[0]
	k.spares = k.spares[1:]
	p.mu.Unlock()
	provider, err := k.ready(i)
	return provider, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		i.released = true
		if i != k.shared {
			p.close(i)
		}
	}, err
}

// EndPhase closes the configured instances that stayed only to be shared.
func (p *Pool) EndPhase() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.kinds {
		if k.shared != nil && k.shared.released {
			p.close(k.shared)
			k.shared = nil
		}
	}
}

// Rest closes each instance that nobody has taken, or that has been given up. Others start when they are needed.
func (p *Pool) Rest() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.kinds {
		if k.shared != nil && (k.shared.released || slices.Contains(k.spares, k.shared)) {
			p.close(k.shared)
			k.shared = nil
		}
		for _, spare := range k.spares {
			p.close(spare)
		}
		k.spares = nil
	}
}

// close ends an instance in the background. The caller holds the lock.
func (p *Pool) close(i *instance) {
	if !p.live[i] {
		return
	}
	delete(p.live, i)
	p.background.Go(func() {
		if provider, err := i.started(); err == nil {
			provider.Close()
		}
	})
}

// Stop interrupts the calls that any instance has in progress.
func (p *Pool) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.live {
		p.background.Go(func() {
			if provider, err := i.started(); err == nil {
				provider.Stop()
			}
		})
	}
}

// Close ends every instance, and waits for their processes.
func (p *Pool) Close() {
	p.mu.Lock()
	for i := range p.live {
		p.close(i)
	}
	for _, k := range p.kinds {
		k.spares, k.shared = nil, nil
	}
	p.mu.Unlock()
	_ = p.background.Join() // a panic in starting an instance is raised again for each of its users
}
