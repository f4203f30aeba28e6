package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/sys/sorted"
)

// Body is a block of configuration matched against its schema. The matching is
// done once, and [Body.Value] then costs only what each instance's values do.
type Body struct {
	schema    *Block
	at        hcl.Range
	arguments []argument
	groups    []*blockGroup
}

type argument struct {
	name   string
	schema *Attribute
	expr   hcl.Expression
}

// blockGroup is all the blocks of one type in a body, in the order written.
type blockGroup struct {
	name   string
	nested *Nested
	// standsForAttribute is set where blocks are written for an attribute whose elements are objects.
	standsForAttribute bool
	blocks             []*writtenBlock
}

type writtenBlock struct {
	body  *Body
	label hcl.Expression // for a map of blocks
	// forEach and iterator are set for a dynamic block.
	forEach  hcl.Expression
	iterator string
	// markedWhole puts the marks of forEach on each block as well as on its arguments. The peers do that
	// only for a collection of blocks in a schema with nested attributes, and plan an update if the state differs.
	markedWhole bool
	// misfits says how a dynamic block's content differs from the schema. That is no error while for_each is empty.
	misfits hcl.Diagnostics
}

// Prepare is given each expression of a body, with the iterators of the dynamic
// blocks around it, and returns the expression to evaluate in its place.
type Prepare func(expr hcl.Expression, iterators []string) hcl.Expression

// Compile matches a body against the schema. The place is that of the block's header.
func (b *Block) Compile(body hcl.Body, at hcl.Range, prepare Prepare) (*Body, hcl.Diagnostics) {
	c := compiler{prepare: prepare, root: b}
	compiled := c.body(b, body, at, nil)
	return compiled, c.Diags
}

type compiler struct {
	prepare Prepare
	root    *Block
	diag.Collector
}

func (c *compiler) body(block *Block, body hcl.Body, at hcl.Range, iterators []string) *Body {
	if loose, ok := body.(Loose); ok {
		body = loose.Resolve(block)
	}
	content, groups := c.content(block, body)
	compiled := &Body{schema: block, at: at}
	for _, name := range sorted.Names(content.Attributes) {
		compiled.arguments = append(compiled.arguments,
			argument{name, block.Attributes[name], c.prepare(content.Attributes[name].Expr, iterators)})
	}
	for _, written := range content.Blocks {
		if written.Type == "dynamic" && groups["dynamic"] == nil {
			c.dynamic(groups, written, iterators)
			continue
		}
		group := groups[written.Type]
		next := &writtenBlock{body: c.body(group.nested.Block, written.Body, written.DefRange, iterators)}
		if len(written.Labels) > 0 {
			next.label = hcl.StaticExpr(cty.StringVal(written.Labels[0]), written.LabelRanges[0])
		}
		group.blocks = append(group.blocks, next)
	}
	for _, name := range sorted.Names(groups) {
		switch group := groups[name]; {
		case len(group.blocks) > 0 || group.nested.MinItems > 0:
			compiled.groups = append(compiled.groups, group)
		case group.standsForAttribute && block.Attributes[name].Required:
			c.Fail(at, "Missing required argument", "The argument %q is required, but no definition was found.", name)
		}
	}
	return compiled
}

// content reads a body by the schema. Most hold a few fitting arguments and nothing else,
// which is quicker to see than it is to describe a schema of a hundred names to hcl.
func (c *compiler) content(block *Block, body hcl.Body) (*hcl.BodyContent, map[string]*blockGroup) {
	if native, ok := body.(*hclsyntax.Body); ok && len(native.Blocks) == 0 {
		if arguments, _ := native.JustAttributes(); block.isSatisfiedBy(arguments) { // only a block could be in its way
			return &hcl.BodyContent{Attributes: arguments}, nil
		}
	}
	shape, groups := block.shapeFor(body)
	content, diags := body.Content(shape)
	c.Add(diags)
	return content, groups
}

func (b *Block) isSatisfiedBy(arguments hcl.Attributes) bool {
	for name := range arguments {
		if b.Attributes[name] == nil {
			return false
		}
	}
	return !slices.ContainsFunc(b.facts().required, func(name string) bool { return arguments[name] == nil })
}

// shapeFor says which names are arguments in this body and which are blocks. An attribute
// that holds objects may be written either way, as the older plugin SDK's providers expect.
func (b *Block) shapeFor(body hcl.Body) (*hcl.BodySchema, map[string]*blockGroup) {
	var shape, either hcl.BodySchema
	groups := map[string]*blockGroup{}
	for _, name := range b.facts().attributes {
		attribute := b.Attributes[name]
		if attribute.Nested == nil && holdsObjects(attribute.Type) {
			either.Attributes = append(either.Attributes, hcl.AttributeSchema{Name: name})
		} else {
			shape.Attributes = append(shape.Attributes, hcl.AttributeSchema{Name: name, Required: attribute.Required})
		}
	}
	if len(either.Attributes) > 0 {
		probe, _, _ := body.PartialContent(&either) // the caller's reading reports any mistake
		for _, candidate := range either.Attributes {
			if name := candidate.Name; probe.Attributes[name] != nil {
				shape.Attributes = append(shape.Attributes, candidate)
			} else {
				groups[name] = &blockGroup{name: name, nested: asBlocks(b.Attributes[name].ValueType()), standsForAttribute: true}
			}
		}
	}
	for name, nested := range b.Blocks {
		groups[name] = &blockGroup{name: name, nested: nested}
	}
	for name, group := range groups {
		header := hcl.BlockHeaderSchema{Type: name}
		if group.nested.Nesting == Map {
			header.LabelNames = []string{"key"}
		}
		shape.Blocks = append(shape.Blocks, header)
	}
	if groups["dynamic"] == nil && b.Attributes["dynamic"] == nil {
		shape.Blocks = append(shape.Blocks, hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}})
	}
	return &shape, groups
}

func holdsObjects(ty cty.Type) bool {
	return (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsObjectType()
}

func asBlocks(collection cty.Type) *Nested {
	nested := &Nested{Nesting: List, Block: &Block{Attributes: map[string]*Attribute{}}}
	if collection.IsSetType() {
		nested.Nesting = Set
	}
	for name, ty := range collection.ElementType().AttributeTypes() {
		nested.Block.Attributes[name] = &Attribute{Type: ty, Optional: true}
	}
	return nested
}

func (c *compiler) dynamic(groups map[string]*blockGroup, written *hcl.Block, iterators []string) {
	name := written.Labels[0]
	group := groups[name]
	if group == nil {
		c.Fail(written.LabelRanges[0], "Unsupported block type",
			"Blocks of type %q are not expected here.%s", name, diag.Suggest(name, maps.Keys(groups)))
		return
	}
	shape := &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
	}
	if group.nested.Nesting == Map {
		shape.Attributes = append(shape.Attributes, hcl.AttributeSchema{Name: "labels", Required: true})
	}
	content, diags := written.Body.Content(shape)
	if !diags.HasErrors() && len(content.Blocks) != 1 {
		diags = diag.Error(written.DefRange, "Invalid dynamic block", "A dynamic block needs exactly one content block.")
	}
	if !c.Add(diags) {
		return
	}
	next := &writtenBlock{iterator: name, forEach: c.prepare(content.Attributes["for_each"].Expr, iterators)}
	next.markedWhole = group.nested.IsCollection() && c.root.facts().nestedAttributes
	if iterator := content.Attributes["iterator"]; iterator != nil {
		if next.iterator = hcl.ExprAsKeyword(iterator.Expr); next.iterator == "" {
			c.Fail(iterator.Expr.Range(), "Invalid dynamic iterator name", "An iterator is a single name.")
		}
	}
	iterators = append(slices.Clone(iterators), next.iterator)
	if labels := content.Attributes["labels"]; labels != nil {
		list, diags := hcl.ExprList(labels.Expr)
		if diags.HasErrors() || len(list) != 1 {
			c.Fail(labels.Expr.Range(), "Invalid dynamic block labels", "Blocks of type %q take a list of one label.", name)
			return
		}
		next.label = c.prepare(list[0], iterators)
	}
	inner := compiler{prepare: c.prepare, root: c.root}
	next.body = inner.body(group.nested.Block, content.Blocks[0].Body, written.DefRange, iterators)
	next.misfits = inner.Diags
	group.blocks = append(group.blocks, next)
}

// HasMisfits reports whether the content of some dynamic block differs from the schema.
func (b *Body) HasMisfits() bool {
	return slices.ContainsFunc(b.groups, func(g *blockGroup) bool {
		return slices.ContainsFunc(g.blocks, func(w *writtenBlock) bool { return w.misfits.HasErrors() || w.body.HasMisfits() })
	})
}

// Place returns where the part of the value at this path is written, or the nearest block around it.
func (b *Body) Place(path cty.Path) hcl.Range {
	if len(path) == 0 {
		return b.at
	}
	step, _ := path[0].(cty.GetAttrStep)
	for _, argument := range b.arguments {
		if argument.name == step.Name {
			return argument.expr.Range()
		}
	}
	for _, group := range b.groups {
		if group.name == step.Name && len(group.blocks) > 0 {
			return group.place(path[1:])
		}
	}
	return b.at
}

func (g *blockGroup) place(path cty.Path) hcl.Range {
	if !g.nested.IsCollection() || len(path) == 0 {
		return g.blocks[0].body.Place(path)
	}
	position := 0
	if step, ok := path[0].(cty.IndexStep); ok && step.Key.Type() == cty.Number {
		whole, _ := step.Key.AsBigFloat().Int64()
		position = int(whole)
	}
	for i, block := range g.blocks {
		// Past a dynamic block, positions no longer tell which block is meant.
		if i == position || block.forEach != nil {
			return block.body.Place(path[1:])
		}
	}
	return g.blocks[0].body.at
}

// Expressions returns all that is written for one argument, or in the blocks of one type. For "" it returns those of the whole body.
func (b *Body) Expressions(member string) (found []hcl.Expression) {
	for _, written := range b.arguments {
		if member == "" || written.name == member {
			found = append(found, written.expr)
		}
	}
	for _, group := range b.groups {
		if member != "" && group.name != member {
			continue
		}
		for _, block := range group.blocks {
			if block.forEach != nil {
				found = append(found, block.forEach)
			}
			if block.body != nil {
				found = append(found, block.body.Expressions("")...)
			}
		}
	}
	return found
}
