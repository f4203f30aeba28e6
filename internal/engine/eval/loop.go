package eval

import (
	"iter"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/marks"
)

// loop is a for expression. It runs the ordinary case itself, in one context for all elements,
// and leaves to hcl any loop with a mistake, or a collection, key or condition that is not plain.
type loop struct {
	*hclsyntax.ForExpr
	// shared is set if every evaluation has the same collection, so that what depends only on an element is computed once.
	shared *elementMemos
	join   *join // nil unless the collection is shared, too
}

// elementMemos describes the parts of one loop's body that depend on nothing but the element.
type elementMemos struct {
	slot     int    // of the context's memo that holds the table of all elements' slots
	variable string // where the body's context has the current element's slots
	count    int
}

func newElementMemos(depth int) *elementMemos {
	return &elementMemos{slot: -1, variable: memoVariable + strconv.Itoa(depth)}
}

func (m *elementMemos) memoise(in *inputs, expr hclsyntax.Expression) hclsyntax.Expression {
	if isQuick(expr) {
		return expr
	}
	if m.count++; m.slot < 0 {
		m.slot, in.memos = in.memos, in.memos+1
	}
	return &memo{visible(expr), m.variable, m.count - 1}
}

// table returns the slots of all elements, one element after another. It is nil if there is nothing to share.
func (m *elementMemos) table(ctx *hcl.EvalContext, elements int) []memoSlot {
	if m == nil || m.count == 0 {
		return nil
	}
	slots := slotsIn(ctx, memoVariable)
	if slots == nil {
		return nil
	}
	holder := &slots[m.slot]
	holder.once.Do(func() { holder.value = slotsValue(new(make([]memoSlot, elements*m.count))) })
	return *holder.value.EncapsulatedValue().(*[]memoSlot)
}

func (l loop) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	collection := evaluate(l.CollExpr, ctx)
	if len(collection.diags) == 0 && marks.IsIterable(collection.value) {
		if value, ok := l.ordinary(collection.value, ctx.NewChild()); ok {
			return value, nil
		}
	}
	general := *l.ForExpr
	general.CollExpr = collection
	return general.Value(ctx)
}

func (l loop) ordinary(collection cty.Value, body *hcl.EvalContext) (cty.Value, bool) {
	body.Variables = map[string]cty.Value{}
	// hcl tries the condition on an unknown element first, and refuses the loop if that fails.
	if l.bind(body, cty.DynamicVal, cty.DynamicVal); l.CondExpr != nil {
		trial, diags := l.CondExpr.Value(body)
		if ty := trial.Type(); len(diags) > 0 || trial.IsNull() || trial.IsMarked() || ty != cty.Bool && ty != cty.DynamicPseudoType {
			return cty.NilVal, false
		}
	}
	p := l.begin(collection, body)
	elements, condition, length := iter.Seq[element](p.elements), l.CondExpr, collection.LengthInt()
	if matches, ok := l.join.matches(p); ok {
		elements, condition, length = slices.Values(matches), nil, len(matches)
	}
	keys, values := []string(nil), make([]cty.Value, 0, length)
	for e := range elements {
		if p.enter(e); condition != nil {
			if included, ok := plainValue(condition, body, cty.Bool); !ok {
				return cty.NilVal, false
			} else if included.False() {
				continue
			}
		}
		if l.KeyExpr != nil {
			name, ok := plainValue(l.KeyExpr, body, cty.String)
			if !ok {
				return cty.NilVal, false
			}
			keys = append(keys, name.AsString())
		}
		value, diags := l.ValExpr.Value(body)
		if len(diags) > 0 {
			return cty.NilVal, false
		}
		values = append(values, value)
	}
	return l.collect(keys, values)
}

// pass is one evaluation of a loop.
type pass struct {
	loop
	collection cty.Value
	body       *hcl.EvalContext
	table      []memoSlot  // see [elementMemos.table]
	current    *[]memoSlot // the part of it that the body sees
}

type element struct {
	position   int
	key, value cty.Value
}

func (l loop) begin(collection cty.Value, body *hcl.EvalContext) *pass {
	p := &pass{l, collection, body, l.shared.table(body, collection.LengthInt()), new([]memoSlot)}
	if p.table != nil {
		body.Variables[l.shared.variable] = slotsValue(p.current)
	}
	return p
}

func (p *pass) elements(yield func(element) bool) {
	for it, position := p.collection.ElementIterator(), 0; it.Next(); position++ {
		if key, value := it.Element(); !yield(element{position, key, value}) {
			return
		}
	}
}

// enter has the body see an element.
func (p *pass) enter(e element) {
	if p.bind(p.body, e.key, e.value); p.table != nil {
		*p.current = p.table[e.position*p.shared.count:][:p.shared.count]
	}
}

func (l loop) bind(body *hcl.EvalContext, key, element cty.Value) {
	if l.KeyVar != "" {
		body.Variables[l.KeyVar] = key
	}
	body.Variables[l.ValVar] = element
}

func plainValue(expr hclsyntax.Expression, ctx *hcl.EvalContext, ty cty.Type) (cty.Value, bool) {
	value, diags := expr.Value(ctx)
	return value, len(diags) == 0 && marks.IsPlain(value) && value.Type() == ty
}

// collect reports false if two elements have one key.
func (l loop) collect(keys []string, values []cty.Value) (cty.Value, bool) {
	if l.KeyExpr == nil {
		return cty.TupleVal(values), true
	}
	members := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		members[key] = values[i]
	}
	return cty.ObjectVal(members), len(members) == len(keys)
}
