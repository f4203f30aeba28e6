// Package schema describes what a provider's objects look like, and holds the
// rules that follow from that: how a block of configuration becomes a value, what
// to propose to a provider, and whether its answer is allowed.
package schema

import (
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/sys/sorted"
)

// Docs is what a provider says about one part of its schema.
type Docs struct {
	Description string `json:"-"`
	Markdown    bool   `json:"-"`
	Deprecated  bool   `json:"deprecated,omitzero"`
	Deprecation string `json:"-"` // what to do about that
}

// Block is the shape of an object. It must not change after its first use.
type Block struct {
	Attributes map[string]*Attribute `json:"attributes,omitempty"`
	Blocks     map[string]*Nested    `json:"blocks,omitempty"`
	Docs

	once    sync.Once
	derived derived
}

// Attribute is a member that the configuration sets with "=". It has either Type or Nested.
type Attribute struct {
	Type      cty.Type `json:"type,omitzero"`
	Nested    *Nested  `json:"nested,omitzero"`
	Required  bool     `json:"required,omitzero"`
	Optional  bool     `json:"optional,omitzero"`
	Computed  bool     `json:"computed,omitzero"`
	Sensitive bool     `json:"sensitive,omitzero"`
	WriteOnly bool     `json:"write_only,omitzero"`
	Docs
}

// Nesting says how many objects a nested block or attribute holds. The numbers are the protocol's.
type Nesting uint8

// The nestings. Group is Single, but never null.
const (
	Single Nesting = iota + 1
	List
	Set
	Map
	Group
)

// Nested is a type of nested block, or the type of a nested attribute.
type Nested struct {
	Nesting  Nesting `json:"nesting"`
	Block    *Block  `json:"block"`
	MinItems int     `json:"min_items,omitzero"`
	MaxItems int     `json:"max_items,omitzero"`
	// Computed lets the provider decide the blocks, if the configuration has none.
	Computed bool `json:"computed,omitzero"`
}

// Resource is the schema of a resource type, a data source or an ephemeral resource.
type Resource struct {
	Version  int64     `json:"version"`
	Block    *Block    `json:"block"`
	Identity *Identity `json:"identity,omitzero"`
}

// Identity is the shape of what names an object in its cloud. An attribute is
// Required or Optional according to whether an import must give it.
type Identity struct {
	Version int64  `json:"version"`
	Block   *Block `json:"block"`
}

// Function is the signature of a function that a provider defines.
type Function struct {
	Params      []Param
	Variadic    *Param
	Returns     cty.Type
	Summary     string
	Description string
	Deprecation string
}

// ParamAt returns the parameter that takes the argument at this position.
func (f *Function) ParamAt(i int) *Param {
	if i < len(f.Params) {
		return &f.Params[i]
	}
	return f.Variadic
}

// Param is one parameter of a [Function].
type Param struct {
	Name, Description       string
	Type                    cty.Type
	AllowNull, AllowUnknown bool
}

// TypeName names one of a provider's resource types, data sources or ephemeral resources.
type TypeName struct {
	Mode address.Mode
	Name string
}

// Provider is all that a provider declares.
type Provider struct {
	Config    *Block
	Meta      *Block // of provider_meta blocks; nil if the provider takes none
	Functions map[string]*Function
	// Types holds a decoder for each type, which must remember its result: a
	// large provider has thousands of types, and a project uses few.
	Types map[TypeName]func() (*Resource, error)

	SchemaOptional bool // an instance works without having been asked for its schema
	PlansDestroy   bool // it wants to be asked before a delete is planned
	MovesState     bool // it can take over an object of another type
}

// TypeNames returns the provider's types of one mode, sorted.
func (p *Provider) TypeNames(mode address.Mode) []string {
	var names []string
	for name := range p.Types {
		if name.Mode == mode {
			names = append(names, name.Name)
		}
	}
	slices.Sort(names)
	return names
}

// derived is computed once for a block, since every instance needs it.
type derived struct {
	valueType, constraint cty.Type
	attributes, blocks    []string
	names                 []string             // of both
	sensitive, writeOnly  bool                 // at any depth
	nestedAttributes      bool                 // at any depth
	nulls                 map[string]cty.Value // each member when it is not written
	empty                 cty.Value
	required              []string // the attributes and blocks that a body must have
}

func (b *Block) facts() *derived {
	b.once.Do(b.derive)
	return &b.derived
}

func (b *Block) derive() {
	d := &b.derived
	d.attributes, d.blocks = sorted.Names(b.Attributes), sorted.Names(b.Blocks)
	d.names = slices.Concat(d.attributes, d.blocks)
	slices.Sort(d.names)
	types, constraints, nulls := map[string]cty.Type{}, map[string]cty.Type{}, map[string]cty.Value{}
	var optional []string
	inherit := func(n *Nested) {
		inner := n.Block.facts()
		d.sensitive, d.writeOnly = d.sensitive || inner.sensitive, d.writeOnly || inner.writeOnly
		d.nestedAttributes = d.nestedAttributes || inner.nestedAttributes
	}
	for name, attribute := range b.Attributes {
		types[name], constraints[name] = attribute.ValueType(), attribute.constraint()
		nulls[name] = cty.NullVal(types[name])
		d.sensitive, d.writeOnly = d.sensitive || attribute.Sensitive, d.writeOnly || attribute.WriteOnly
		if attribute.Required {
			d.required = append(d.required, name)
		} else {
			optional = append(optional, name)
		}
		if attribute.Nested != nil {
			inherit(attribute.Nested)
			d.nestedAttributes = true
		}
	}
	for name, nested := range b.Blocks {
		types[name], nulls[name] = nested.blockType(), nested.noBlocks()
		constraints[name], optional = types[name], append(optional, name)
		if inherit(nested); nested.MinItems > 0 {
			d.required = append(d.required, name)
		}
	}
	d.valueType, d.constraint = cty.Object(types), cty.ObjectWithOptionalAttrs(constraints, optional)
	d.nulls, d.empty = nulls, cty.ObjectVal(nulls)
}

// Type returns the type of the block's values.
func (b *Block) Type() cty.Type { return b.facts().valueType }

// Names returns the names of the attributes and nested blocks, sorted. The caller must not change them.
func (b *Block) Names() []string { return b.facts().names }

// Constraint returns [Block.Type], with every member optional that is not required.
func (b *Block) Constraint() cty.Type { return b.facts().constraint }

// Empty returns the value of a block in which nothing is written.
func (b *Block) Empty() cty.Value { return b.facts().empty }

// HasWriteOnly reports whether the block has a write-only attribute at any depth.
func (b *Block) HasWriteOnly() bool { return b.facts().writeOnly }

// ValueType returns the type of the attribute's values.
func (a *Attribute) ValueType() cty.Type {
	if a.Nested == nil {
		return a.Type.WithoutOptionalAttributesDeep()
	}
	return a.Nested.collectionOf(a.Nested.Block.Type())
}

func (a *Attribute) constraint() cty.Type {
	if a.Nested == nil {
		return a.Type
	}
	return a.Nested.collectionOf(a.Nested.Block.Constraint())
}

func (n *Nested) collectionOf(element cty.Type) cty.Type {
	switch n.Nesting {
	case List:
		return cty.List(element)
	case Set:
		return cty.Set(element)
	case Map:
		return cty.Map(element)
	default:
		return element
	}
}

// mixed reports whether blocks of this type may differ in type, and so make a tuple or an object.
func (n *Nested) mixed() bool {
	return (n.Nesting == List || n.Nesting == Map) && n.Block.Type().HasDynamicTypes()
}

func (n *Nested) blockType() cty.Type {
	if n.mixed() {
		return cty.DynamicPseudoType
	}
	return n.collectionOf(n.Block.Type())
}

// noBlocks returns the value of a block type that is not written at all.
func (n *Nested) noBlocks() cty.Value {
	element := n.Block.Type()
	switch {
	case n.Nesting == Single:
		return cty.NullVal(element)
	case n.Nesting == Group:
		return n.Block.Empty()
	case n.Nesting == Set:
		return cty.SetValEmpty(element)
	case n.Nesting == List && n.mixed():
		return cty.EmptyTupleVal
	case n.Nesting == List:
		return cty.ListValEmpty(element)
	case n.mixed():
		return cty.EmptyObjectVal
	default:
		return cty.MapValEmpty(element)
	}
}

// IsCollection reports whether the nesting holds any number of objects rather than one.
func (n *Nested) IsCollection() bool { return n.Nesting != Single && n.Nesting != Group }

// Child returns the nested block or nested attribute of this name, or nil.
func (b *Block) Child(name string) *Nested {
	if attribute, found := b.Attributes[name]; found {
		return attribute.Nested
	}
	return b.Blocks[name]
}

// AttributeAt returns the innermost attribute that holds what the path leads to, or nil.
func (b *Block) AttributeAt(path cty.Path) (found *Attribute) {
	for _, step := range path {
		name, isName := step.(cty.GetAttrStep)
		if !isName {
			continue
		}
		if attribute := b.Attributes[name.Name]; attribute != nil {
			found = attribute
			if attribute.WriteOnly {
				break
			}
		}
		child := b.Child(name.Name)
		if child == nil {
			break
		}
		b = child.Block
	}
	return found
}

// IsWellFormed reports whether a block that was read from a file can be used.
func (b *Block) IsWellFormed() bool {
	if b == nil {
		return false
	}
	wellFormed := func(n *Nested) bool {
		return n != nil && n.Nesting >= Single && n.Nesting <= Group && n.Block.IsWellFormed()
	}
	for _, a := range b.Attributes {
		if a == nil || a.Nested == nil && a.Type == cty.NilType || a.Nested != nil && !wellFormed(a.Nested) {
			return false
		}
	}
	for _, nested := range b.Blocks {
		if !wellFormed(nested) {
			return false
		}
	}
	return true
}

// ArgumentsStartingWith returns, in order, the attributes and blocks that a configuration may set and whose names have a prefix.
func (b *Block) ArgumentsStartingWith(prefix string) (names []string) {
	for name := range b.Type().AttributeTypes() {
		attribute := b.Attributes[name]
		if strings.HasPrefix(name, prefix) && (attribute == nil || attribute.Required || attribute.Optional) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
