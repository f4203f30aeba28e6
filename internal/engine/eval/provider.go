package eval

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/engine/schedule"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/deferral"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/provider/pace"
	"github.com/loam/loam/internal/sys/sorted"
)

// Provider is a provider block, written or implied. Its node's module has only one instance.
type Provider struct {
	Node *Node
	Addr address.ProviderConfig // canonical

	block      *config.Provider // nil if implied
	schema     *schema.Block
	body       *schema.Body
	repetition repetition
	references []hcl.Traversal // of its arguments
	// unfilled says what an empty block lacks. That matters only if the provider is used.
	unfilled hcl.Diagnostics
	// mistakes is what linking found in the block. They stop a run only if the provider is used, or is opened for stored objects.
	mistakes hcl.Diagnostics
	used     bool // by some declaration
}

// HasKeys reports whether the block has for_each.
func (p *Provider) HasKeys() bool { return p.block != nil && p.block.ForEach != nil }

func (b *builder) declareProviders(m *module) {
	for _, name := range slices.SortedFunc(maps.Keys(m.config.Providers), sorted.ByText) {
		block := m.config.Providers[name]
		addr := address.ProviderConfig{Module: m.config.Path, Provider: m.config.ProviderSource(name.Local), Alias: name.Alias}
		switch chosen := m.config.ProviderBlock(addr.Provider, addr.Alias); {
		case chosen == block:
			b.declareProvider(m, addr, block)
		case chosen != nil && !m.saySame(chosen, block):
			// The peers take one of the two at random in each run, and so may look for an object in the wrong place.
			b.Fail(block.Range, "Duplicate provider configuration",
				"%q and %q are the same provider, so both blocks configure %s. Give one of them an alias.", chosen.Local, name.Local, addr)
		}
	}
}

// saySame reports whether two provider blocks of the module are both empty, or have the very same text.
func (m *module) saySame(one, other *config.Provider) bool {
	text := func(block *config.Provider) []byte {
		body, isNative := block.Body.(*hclsyntax.Body)
		for _, file := range m.config.Files {
			if isNative && file.Name == body.SrcRange.Filename {
				return body.SrcRange.SliceBytes(file.Text)
			}
		}
		return nil
	}
	return one.IsEmpty() && other.IsEmpty() || len(text(one)) > 0 && bytes.Equal(text(one), text(other))
}

func (b *builder) declareProvider(m *module, addr address.ProviderConfig, block *config.Provider) {
	p, local := &Provider{Addr: addr, block: block}, addr
	if p.isEmpty() {
		m = b.modules[0] // it uses nothing, and serves all of its module's instances, even those that are gone
	} else {
		local.Module = ""
	}
	p.Node = b.node(m, local.String(), diag.Nowhere, p)
	if block != nil {
		p.Node.at = block.Range
	}
	b.providers[addr] = p
}

// providerFor returns the node that a binding leads to. One that is not yet declared is the root's implied one.
func (b *builder) providerFor(binding config.Binding) *Provider {
	if b.providers[binding.Addr] == nil {
		b.declareProvider(b.modules[0], binding.Addr, nil)
	}
	return b.providers[binding.Addr]
}

func (p *Provider) link(b *builder, n *Node) {
	declared, err := b.pool.Schema(p.Addr.Provider)
	if err != nil {
		b.Fail(diag.Nowhere, "Failed to load provider schema", "%s: %s", p.Addr.Provider, err)
		return
	}
	s, written := b.siteOf(n), hcl.EmptyBody()
	if p.block != nil {
		p.repetition, written = s.repetition(config.Repetition{ForEach: p.block.ForEach}, n.at), p.block.Body
	}
	before := len(b.Diags)
	body, diags := s.within(p.repetition).body(declared.Config, written, n.at)
	if p.isEmpty() {
		p.unfilled = diags
	} else {
		p.mistakes, b.Diags = slices.Concat(b.Diags[before:], diags), b.Diags[:before]
	}
	p.schema, p.body = declared.Config, body
	_, _ = declared.Config.Compile(written, n.at, func(expr hcl.Expression, _ []string) hcl.Expression { // the mistakes are known
		p.references = append(p.references, expr.Variables()...)
		return expr
	})
}

// judgeProviders reports the mistakes in provider blocks, once linking has shown which blocks are used.
func (b *builder) judgeProviders() {
	for _, n := range b.Nodes {
		for _, used := range n.Uses {
			if p, ok := used.decl.(*Provider); ok {
				p.used = true
			}
		}
	}
	for _, p := range b.providers {
		b.Add(p.excuse(p.mistakes))
	}
}

// excuse makes warnings of the errors in a block that nothing uses.
func (p *Provider) excuse(diags hcl.Diagnostics) hcl.Diagnostics {
	if p.used {
		return diags
	}
	return diag.AsWarnings(diags)
}

func (p *Provider) isEmpty() bool { return p.block == nil || p.block.Mock != nil || p.block.IsEmpty() }

func (p *Provider) run(s *scope, n *Node) bool {
	w, ctx := s.walk, s.context(&n.inputs)
	if p.body == nil {
		return false // linking has said why
	}
	found := p.repetition.expand(ctx)
	// Every run needs a provider's instances, but validation, which takes one stand-in.
	if (found.State != Unknown || !w.validates()) && !w.Report(found.Problems) {
		return false
	}
	if w.validates() {
		found = standIn
	}
	connections := map[address.Key]*Connection{}
	for i := range found.count {
		t := found.at(i)
		c := &Connection{
			Addr: address.ProviderInstance{ProviderConfig: p.Addr, Key: t.key}, walk: w, decl: p, scope: s,
			ctx: t.context(ctx, p.repetition.kind),
		}
		c.opened, c.functions = sync.OnceValue(c.open), sync.OnceValues(c.listFunctions)
		c.Ready = sync.OnceValue(func() *schedule.Task { return w.queue.Start(schedule.Call(n.Height+1, c.opened)) })
		connections[t.key] = c
	}
	if p.isEmpty() {
		w.exercised[n.ID].Store(true)
	} else if w.validates() {
		return connections[address.NoKey].validate()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.connections[p] = connections
	return true
}

// Connection is one instance of a provider block. It starts and configures a process only if something needs it.
type Connection struct {
	Addr address.ProviderInstance
	// Ready returns the task that opens the connection, and schedules it on the first call.
	Ready func() *schedule.Task

	client  provider.Provider // set once that task has finished
	walk    *Walk
	decl    *Provider
	ctx     *hcl.EvalContext
	release func()
	scope   *scope
	unknown *deferral.Unknown // what its configuration lacks, in a plan that defers

	waking     sync.Mutex
	resting    bool                // see [Walk.rest]
	hasLeases  atomic.Bool         // only the process that opened an ephemeral resource can close it
	extensible provider.Extensible // nil if the provider adds no functions
	// opened and functions each do their work once, for whoever asks first.
	opened    func() bool
	functions func() (map[string]*schema.Function, error)
}

// ClientFor returns what serves one instance, once the connection is ready.
func (c *Connection) ClientFor(instance address.Instance) provider.Provider {
	client := c.awake()
	if addressed, ok := client.(provider.Addressed); ok && instance.Mode == address.Data {
		client = addressed.For(instance)
	}
	if !c.walk.isHarnessed() {
		return client
	}
	return c.walk.Harness.Client(client, c.decl.mock(), instance)
}

func (c *Connection) report(diags hcl.Diagnostics) bool {
	ok := !diags.HasErrors()
	if c.walk.validates() {
		diags = c.decl.excuse(diags)
	}
	c.walk.Report(diag.About(c.Addr, Place(diags, c.decl.body)))
	return ok
}

func (c *Connection) config() (cty.Value, bool) {
	c.walk.exercised[c.decl.Node.ID].Store(true)
	if c.decl.mistakes.HasErrors() {
		// Linking has reported them, but only as warnings if no declaration uses the block.
		if !c.decl.used && !c.walk.validates() {
			c.walk.Report(c.decl.mistakes)
		}
		return cty.NilVal, false
	}
	for _, d := range c.decl.unfilled {
		c.report(diag.Error(c.decl.Node.at, "Invalid provider configuration",
			"%s needs a provider block that sets more. %s", c.Addr.Provider.Short(), d.Detail))
	}
	value, diags := c.Arguments()
	return value, c.report(diags) && len(c.decl.unfilled) == 0
}

func (c *Connection) validate() bool {
	value, ok := c.config()
	if !ok {
		return false
	}
	shared, err := c.walk.graph.pool.Shared(c.Addr.Provider)
	return c.report(diag.FromError("Provider failed", err)) && c.report(shared.ValidateConfig(c.decl.schema, value))
}

func (c *Connection) open() bool {
	if c.decl.mock() != nil {
		return c.take() // it only validates, so it is never configured
	}
	value, ok := c.config()
	if !ok {
		return false
	}
	if c.walk.Applying && !value.IsWhollyKnown() {
		return c.report(diag.Failure("Provider configuration is not known",
			"%s is configured from an object that does not exist, and that this plan does not create.", c.Addr))
	}
	if !c.take() {
		return false
	}
	if c.walk.plansDeferral() {
		c.allowDeferral(value)
	}
	if c.isPaced() {
		c.client = c.walk.Pace.Govern(c.Addr.Provider, c.client)
	}
	return c.report(c.client.ValidateConfig(c.decl.schema, value)) && c.report(c.client.Configure(c.decl.schema, value))
}

func (c *Connection) isPaced() bool { return c.walk.Pace != nil && c.Addr.Provider != address.Builtin }

// RefreshLane returns the lane for refreshes through the connection, or nil if they are like any other call.
// It is wide enough for the provider's governor to be what holds them back.
func (c *Connection) RefreshLane() *schedule.Lane {
	w := c.walk
	if !c.isPaced() || !w.Pace.Widen {
		return nil
	}
	lane, _ := w.lanes.LoadOrStore(c.Addr.Provider, sync.OnceValue(func() *schedule.Lane { return w.queue.NewLane(pace.Widest) }))
	return lane.(func() *schedule.Lane)()
}

func (c *Connection) take() bool {
	var err error
	c.client, c.release, err = c.walk.graph.pool.Take(c.Addr.Provider)
	c.extensible, _ = c.client.(provider.Extensible) // now, since the client is about to be wrapped
	return c.report(diag.FromError("Provider failed", err))
}

func (c *Connection) close() {
	if c.release != nil {
		c.release()
	}
}

// Connection returns the instance of a provider that has this key, or nil. The provider's task must have finished.
func (w *Walk) Connection(p *Provider, key address.Key) *Connection {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.connections[p][key]
}

// Connection returns the provider instance that serves the instance, or reports why there is none and returns nil.
func (i *Instance) Connection() *Connection {
	r, key := i.Of.Resource, address.NoKey
	if r.Provider.HasKeys() {
		var value cty.Value
		var diags hcl.Diagnostics
		if r.providerKey != nil {
			value, diags = r.providerKey.Value(i.context())
		} else {
			value = i.Of.scope.scopeOf(r.providerKeyNode).valueOf(r.providerKeyNode)
		}
		if !i.Report(diags) {
			return nil
		}
		text, ok := marks.AsText(marks.Unconceal(value))
		if !ok {
			i.Report(diag.Error(r.binding.Key.Range(), "Invalid provider instance key",
				"The key must be a string that is known, and neither null nor sensitive."))
			return nil
		}
		key = address.StringKey(text)
	}
	c := i.walk().Connection(r.Provider, key)
	if c == nil {
		i.Report(diag.Error(r.binding.Key.Range(), "Provider instance not present", "%s has no instance %s.", r.Provider.Addr, key))
	}
	return c
}

// providerKey is the key by which a module call picks the provider instance that it passes.
type providerKey struct {
	written  hcl.Expression
	argument argument
}

func (b *builder) providerKeyOf(m *module, binding config.Binding) *Node {
	for m.config != binding.KeyFor {
		m = m.parent
	}
	if m.providerKeys[binding.Key] == nil {
		m.providerKeys[binding.Key] = b.node(m, "(the key of a provider)", binding.Key.Range(), &providerKey{written: binding.Key})
	}
	return m.providerKeys[binding.Key]
}

func (k *providerKey) link(b *builder, n *Node) { k.argument = b.linkArgument(n, k.written) }

func (k *providerKey) run(s *scope, n *Node) bool {
	value, diags := s.argumentValue(n, k.argument, func(key cty.Value) (cty.Value, hcl.Diagnostics) { return key, nil })
	s.slots[n.slot].value = value
	return s.walk.Report(diags)
}
