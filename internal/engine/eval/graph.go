// Package eval gives a configuration its meaning. It builds one graph of
// declarations from their references, and walks it to validate, plan or apply:
// expanding modules and resources, evaluating values and configuring providers.
// What happens to a resource instance is left to a [Visitor]. A [Lookup] evaluates the same declarations on demand.
package eval

import (
	"iter"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/neighbours"
	"github.com/loam/loam/internal/provider"
	"github.com/loam/loam/internal/sys/sorted"
)

// Graph is a configuration's declarations and what each uses. Its size follows
// the source text, not the number of instances. It does not change once built and joined.
type Graph struct {
	// Nodes is in an order in which each node follows all that it uses, and a node's ID is its position.
	Nodes []*Node
	// These are set by [Graph.Join], in a run over many roots.
	Links neighbours.Links
	Name  string
	After []*Graph

	root      *module
	modules   []*module
	resources map[address.ConfigResource]*Resource
	providers map[address.ProviderConfig]*Provider
	removed   map[address.ConfigResource][]*Provisioner
	imports   []*ImportBlock
	pool      *provider.Pool
	reads     map[*Resource][]*Graph
	foreign   func() [][]*Resource // by node
	// hasEphemeral spares configurations with no ephemeral value the search for one.
	hasEphemeral bool
}

// Node is one declaration, in every instance of its module.
type Node struct {
	ID    int
	Uses  []*Node
	Users []*Node
	// Height is the length of the longest chain of resources that waits for this node.
	Height   int
	upstream []*Resource // see [Node.Upstream]
	analysis *analysis
	// Remote holds its direct uses of other roots.
	Remote []RemoteUse

	module      *module
	slot        int // its position among the module's nodes
	name        string
	at          hcl.Range
	inputs      inputs
	decl        declaration
	remoteReads []remoteRead
	awaitsApply bool // it calls a function that only an apply evaluates
}

// declaration is what one kind of node does.
type declaration interface {
	// link compiles its expressions, which finds what it uses.
	link(b *builder, n *Node)
	// run evaluates it in one module instance, and reports whether its users can go on.
	run(s *scope, n *Node) bool
}

func (n *Node) String() string { return config.Qualify(string(n.module.config.Path), n.name) }

// Resource returns the resource that n declares, or nil.
func (n *Node) Resource() *Resource {
	resource, _ := n.decl.(*Resource)
	return resource
}

// module is one module of the tree, with its declarations by name.
type module struct {
	config *config.Tree
	parent *module
	call   *call // in the parent
	id     int
	depth  int
	nodes  []*Node

	variables, validations, locals, outputs map[string]*Node
	calls                                   map[string]*call
	actions                                 map[address.Resource]*Resource
	bindings                                map[config.ProviderName]*config.Binding
	providerKeys                            map[hcl.Expression]*Node
	functions                               map[string]providerFunction // those that its expressions call
}

// Config returns the configuration that the graph was built from.
func (g *Graph) Config() *config.Tree { return g.root.config }

// Pool returns the providers that the graph's walks use.
func (g *Graph) Pool() *provider.Pool { return g.pool }

// Resource returns the block with this address, or nil.
func (g *Graph) Resource(addr address.ConfigResource) *Resource { return g.resources[addr] }

// Resources yields every block, each after those that it uses.
func (g *Graph) Resources() iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		for _, n := range g.Nodes {
			if r := n.Resource(); r != nil && r.Addr.Mode != address.Action && !yield(r) {
				return
			}
		}
	}
}

// Provider returns the provider configuration with this address, under either registry's name, or nil.
func (g *Graph) Provider(addr address.ProviderConfig) *Provider { return g.providers[addr.Canonical()] }

// Output returns the node of a root output, or nil.
func (g *Graph) Output(name string) *Node { return g.root.outputs[name] }

// builder adds to a graph, and collects the mistakes that need no evaluation to be found.
type builder struct {
	*Graph
	diag.Collector
	bound  map[boundName]*binding
	drafts bool // see [Build]
}

// Build links a configuration against its providers' schemas. Stored lists the
// provider configurations that the state names, which may be implied ones.
//
// With errors, the graph is nil if it cannot be walked at all, and otherwise only fit for [Validate].
//
// A draft serves a walk that takes managed resources from the state, and so plans none. Their arguments
// may be missing or wrong, as those of an object that is about to be imported often are.
func Build(tree *config.Tree, pool *provider.Pool, stored []address.ProviderConfig, draft bool) (*Graph, hcl.Diagnostics) {
	b := declare(tree, pool)
	b.drafts = draft
	for _, addr := range stored {
		if addr.Module == "" && addr.Alias == "" {
			b.providerFor(config.Binding{Addr: addr.Canonical()})
		}
	}
	for _, m := range b.modules {
		b.declareImports(m)
	}
	for i := 0; i < len(b.Nodes); i++ { // linking may add nodes
		b.Nodes[i].decl.link(b, b.Nodes[i])
	}
	for _, m := range b.modules {
		b.linkRemoved(m)
	}
	b.judgeProviders()
	if !b.sort() {
		return nil, diag.Sorted(b.Diags)
	}
	b.analyse()
	return b.Graph, diag.Sorted(b.Diags)
}

// BuildValues links only the variables, locals and outputs of a configuration that has been planned, and so needs
// no provider. The graph serves a [Lookup], and cannot be walked.
func BuildValues(tree *config.Tree) *Graph {
	b := declare(tree, nil)
	for _, n := range b.Nodes {
		switch decl := n.decl.(type) {
		case *variable, *local:
			decl.link(b, n)
		case *output: // its conditions speak of the objects that were planned, and not of those that a lookup is given
			decl.expr = b.siteOf(n).expression(decl.config.Expr)
		}
	}
	return b.Graph
}

func declare(tree *config.Tree, pool *provider.Pool) *builder {
	b := &builder{Graph: &Graph{
		pool: pool, resources: map[address.ConfigResource]*Resource{},
		providers: map[address.ProviderConfig]*Provider{}, removed: map[address.ConfigResource][]*Provisioner{},
	}}
	b.root = b.declareModule(tree, nil)
	return b
}

func (b *builder) node(m *module, name string, at hcl.Range, decl declaration) *Node {
	n := &Node{ID: len(b.Nodes), module: m, slot: len(m.nodes), name: name, at: at, decl: decl}
	if m.call != nil {
		n.Uses = []*Node{m.call.expand}
	}
	m.nodes, b.Nodes = append(m.nodes, n), append(b.Nodes, n)
	return n
}

func (b *builder) declareModule(tree *config.Tree, from *call) *module {
	m := &module{
		config: tree, call: from, id: len(b.modules),
		variables: map[string]*Node{}, validations: map[string]*Node{}, locals: map[string]*Node{}, outputs: map[string]*Node{},
		calls: map[string]*call{}, providerKeys: map[hcl.Expression]*Node{}, functions: map[string]providerFunction{},
		bindings: map[config.ProviderName]*config.Binding{},
	}
	if from != nil {
		m.parent, m.depth, from.child = from.expand.module, from.expand.module.depth+1, m
	}
	b.modules = append(b.modules, m)
	b.declareValues(m)
	b.declareProviders(m)
	for _, addr := range sorted.Keys(tree.Resources) {
		b.declareResource(m, tree.Resources[addr])
	}
	if b.pool != nil && len(tree.Actions) > 0 {
		m.actions = map[address.Resource]*Resource{}
		for _, addr := range sorted.Keys(tree.Actions) {
			b.declareResource(m, tree.Actions[addr])
		}
	}
	for _, block := range sorted.Values(tree.Checks) {
		b.node(m, "check."+block.Name, block.Range, &check{config: block})
	}
	for _, child := range sorted.Values(tree.Children) {
		b.declareModule(child, b.declareCall(m, child.Call))
	}
	return m
}
