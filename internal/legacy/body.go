package legacy

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/diag"
	"github.com/loam/loam/internal/schema"
)

// body is a translated block's content. It is an [hcl.Body] and a [schema.Loose].
type body struct {
	entries []*entry
	at      hcl.Range
}

func (b *body) add(entries ...*entry) { b.entries = append(b.entries, entries...) }

// find returns the last entry of this name, or nil.
func (b *body) find(name string) *entry {
	for _, e := range slices.Backward(b.entries) {
		if e.text == name {
			return e
		}
	}
	return nil
}

func (b *body) MissingItemRange() hcl.Range {
	return hcl.Range{Filename: b.at.Filename, Start: b.at.Start, End: b.at.Start}
}

func (e *entry) attribute() *hcl.Attribute {
	return &hcl.Attribute{Name: e.text, Expr: e.value.lower(), Range: e.span(), NameRange: e.at}
}

func (e *entry) block() *hcl.Block {
	made := &hcl.Block{Type: e.text, Body: e.body, DefRange: hcl.RangeBetween(e.at, e.header()), TypeRange: e.at}
	if e.at.Start.Line != e.header().Start.Line {
		made.DefRange = e.header() // in JSON, many blocks share one type
	}
	for _, label := range e.labels {
		made.Labels, made.LabelRanges = append(made.Labels, label.text), append(made.LabelRanges, label.at)
	}
	return made
}

func (b *body) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	attributes := hcl.Attributes{}
	for _, e := range distinct(slices.DeleteFunc(slices.Clone(b.entries), func(e *entry) bool { return e.value == nil })) {
		attributes[e.text] = e.attribute()
	}
	return attributes, nil
}

func (b *body) PartialContent(shape *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	attributes, labels := map[string]bool{}, map[string]int{}
	for _, attribute := range shape.Attributes {
		attributes[attribute.Name] = true
	}
	for _, header := range shape.Blocks {
		labels[header.Type] = len(header.LabelNames)
	}
	content := &hcl.BodyContent{MissingItemRange: b.MissingItemRange()}
	taken, rest := &body{}, &body{at: b.at}
	for _, e := range b.entries {
		switch count, isBlock := labels[e.text]; {
		case e.value != nil && attributes[e.text]:
			taken.add(e)
		case e.body != nil && isBlock && count == len(e.labels):
			content.Blocks = append(content.Blocks, e.block())
		case e.open && isBlock && count == 0 && e.value.op == objectOp:
			content.Blocks = append(content.Blocks, block(e.word, nil, e.value.asBody()).block())
		default:
			rest.add(e)
		}
	}
	var diags hcl.Diagnostics
	content.Attributes, _ = taken.JustAttributes()
	for _, attribute := range shape.Attributes {
		if attribute.Required && content.Attributes[attribute.Name] == nil {
			diags = append(diags, diag.Error(b.MissingItemRange(), "Missing required argument", "The argument %q is required, but no definition was found.", attribute.Name)...)
		}
	}
	return content, rest, diags
}

func (b *body) Content(shape *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	content, rest, diags := b.PartialContent(shape)
	names := map[string]bool{}
	for _, attribute := range shape.Attributes {
		names[attribute.Name] = true
	}
	for _, header := range shape.Blocks {
		names[header.Type] = true
	}
	for _, e := range rest.(*body).entries {
		if names[e.text] {
			diags = append(diags, diag.Error(e.at, "Invalid block", "%q must be a block, or a list of maps.", e.text)...)
		} else {
			diags = append(diags, diag.Error(e.at, "Unsupported argument", "An argument named %q is not expected here.%s", e.text, diag.Suggest(e.text, maps.Keys(names)))...)
		}
	}
	return content, diags
}

// asBody reads a map as a block's content.
func (e *expr) asBody() *body {
	b := &body{at: e.at}
	for _, member := range e.members {
		opened := *member
		opened.open = true
		b.add(&opened)
	}
	return b
}

// Settle implements [schema.Loose].
func (b *body) Settle(of *schema.Block) hcl.Body { return b.settle(of) }

// settle makes each open entry of this one body an argument or blocks. Those that the schema lacks become arguments.
func (b *body) settle(of *schema.Block) *body {
	settled := &body{at: b.at}
	open := map[string][]*entry{}
	for _, e := range b.entries {
		if e.open {
			open[e.text] = append(open[e.text], e)
		}
	}
	for _, e := range b.entries {
		attribute, nested, group := of.Attributes[e.text], of.Blocks[e.text], open[e.text]
		if e.open && attribute != nil && attribute.Nested == nil && !isEmptyList(group[0]) {
			nested = schema.AsBlocks(attribute.Type)
		}
		switch {
		case !e.open:
			settled.add(e)
		case nested != nil:
			settled.add(blocksOf(e.word, e.value, nested)...)
		case e != group[0]:
		case attribute == nil:
			settled.add(argument(e.word, merged(group).value))
		default:
			settled.add(argument(e.word, fit(group, attribute.ValueType())))
		}
	}
	return settled
}

// isEmptyList finds what blocks cannot say: that there are none, rather than that the provider may choose.
func isEmptyList(e *entry) bool { return e.value.op == listOp && len(e.value.args) == 0 }

// fit returns the value of an argument that may be written several times.
func fit(group []*entry, ty cty.Type) *expr {
	var objects []*expr
	for _, e := range group {
		more, written := e.value.objects()
		if objects = append(objects, more...); !written {
			objects = nil
			break
		}
	}
	value := merged(group).value
	switch {
	case len(objects) == 0:
	case ty.IsMapType() || ty.IsObjectType():
		value = union(objects)
	case ty.IsListType() || ty.IsSetType():
		value = &expr{op: listOp, kind: listKind, args: objects, at: hcl.RangeBetween(group[0].value.at, group[len(group)-1].value.at)}
	}
	return &expr{op: fitOp, kind: value.kind, args: []*expr{value}, ty: ty, at: value.at}
}

// blocksOf returns the blocks that a value stands for.
func blocksOf(name word, value *expr, nested *schema.Nested) (blocks []*entry) {
	switch {
	case value.op == listOp:
		for i, element := range value.args {
			if i > 0 || element.at.Start.Line > name.at.Start.Line {
				name.at = hcl.Range{Filename: element.at.Filename, Start: element.at.Start, End: element.at.Start}
			}
			blocks = append(blocks, blocksOf(name, element, nested)...)
		}
	case value.op == objectOp && nested.Nesting == schema.Map:
		for _, member := range value.members {
			if member.value.op != objectOp {
				return []*entry{argument(name, value)}
			}
			blocks = append(blocks, block(name, []word{member.word}, member.value.asBody()))
		}
	case value.op == objectOp:
		blocks = append(blocks, block(name, nil, value.asBody()))
	case value.kind.isCollection() || value.kind == anyKind:
		blocks = append(blocks, dynamicBlock(name, value, nested))
	default:
		blocks = append(blocks, argument(name, value)) // for Content to refuse
	}
	return blocks
}

// dynamicBlock makes blocks of a computed list of maps, any of which may set any of the schema's arguments.
func dynamicBlock(name word, value *expr, nested *schema.Nested) *entry {
	here := func(text string) word { return word{text, name.at} }
	iterator, ty := name.text, cty.List(nested.Block.Type())
	dynamic, content := &body{at: name.at}, &body{at: name.at}
	if nested.Nesting == schema.Map {
		ty = cty.Map(nested.Block.Type())
	}
	dynamic.add(argument(here("for_each"), &expr{op: blocksOp, kind: listKind, args: []*expr{value}, ty: ty, at: value.at}))
	if nested.Nesting == schema.Map {
		dynamic.add(argument(here("labels"), &expr{op: listOp, kind: listKind, args: []*expr{keyword(name.at, iterator, "key")}, at: name.at}))
	}
	members := slices.Concat(slices.Sorted(maps.Keys(nested.Block.Attributes)), slices.Sorted(maps.Keys(nested.Block.Blocks)))
	for _, member := range members {
		if attribute := nested.Block.Attributes[member]; attribute == nil || attribute.Optional || attribute.Required {
			read := &expr{op: memberOp, kind: anyKind, text: member, steps: traversal(name.at, iterator, "value"), at: name.at}
			content.add(&entry{word: here(member), value: read, open: true, end: name.at.End})
		}
	}
	dynamic.add(block(here("content"), nil, content))
	made := block(here("dynamic"), []word{name}, dynamic)
	made.end = value.at.End
	return made
}
