package eval

import (
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/funcs"
)

// This file holds the expressions that stand in for hcl's own where those are
// slow, or would make a run quadratic. Each gives exactly the result of the one that it wraps.

func unknownExpression(at hcl.Range) hcl.Expression {
	return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: at}
}

// memo is an expression that has one value for all the instances that share a context.
type memo struct {
	hclsyntax.Expression
	slot int
}

type memoSlot struct {
	once  sync.Once
	value cty.Value
	diags hcl.Diagnostics
}

// memoVariable is where a context keeps its slots. No expression can spell this name.
const memoVariable = "\x00memo"

var memoType = cty.Capsule("memo", reflect.TypeFor[[]memoSlot]())

func (in *inputs) memoise(expr hclsyntax.Expression) hclsyntax.Expression {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.ScopeTraversalExpr, *hclsyntax.ObjectConsKeyExpr:
		return expr // as quick as a slot
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			return &hclsyntax.LiteralValueExpr{Val: e.Parts[0].(*hclsyntax.LiteralValueExpr).Val, SrcRange: e.SrcRange}
		}
	}
	in.memos++
	return &memo{expr, in.memos - 1}
}

func (m *memo) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	for holder := ctx; holder != nil; holder = holder.Parent() {
		if slots, found := holder.Variables[memoVariable]; found {
			slot := &(*slots.EncapsulatedValue().(*[]memoSlot))[m.slot]
			slot.once.Do(func() { slot.value, slot.diags = m.Expression.Value(ctx) })
			return slot.value, slices.Clip(slot.diags)
		}
	}
	return m.Expression.Value(ctx)
}

// interpolation is a part of a template. The parentheses keep it visible to whatever walks the tree.
type interpolation struct{ *hclsyntax.ParenthesesExpr }

func (i interpolation) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := i.Expression.Value(ctx)
	if text, ok := funcs.WholeNumberText(value); ok {
		return text, diags
	}
	return value, diags
}

// conditional spares hcl the unifying of a long tuple's types with those of a
// tuple of another length, which compares each element with every other.
type conditional struct{ *hclsyntax.ConditionalExpr }

func (c conditional) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ifTrue, ifFalse := evaluate(c.TrueResult, ctx), evaluate(c.FalseResult, ctx)
	if element, ok := commonElementType(ifTrue.value, ifFalse.value); ok {
		ifTrue.value, ifFalse.value = tupleAsList(ifTrue.value, element), tupleAsList(ifFalse.value, element)
	}
	settled := *c.ConditionalExpr
	settled.TrueResult, settled.FalseResult = ifTrue, ifFalse
	return settled.Value(ctx)
}

// evaluated is an expression whose result is already at hand.
type evaluated struct {
	hclsyntax.Expression
	value cty.Value
	diags hcl.Diagnostics
}

func evaluate(expr hclsyntax.Expression, ctx *hcl.EvalContext) *evaluated {
	value, diags := expr.Value(ctx)
	return &evaluated{expr, value, diags}
}

func (e *evaluated) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) { return e.value, e.diags }

// commonElementType finds the one type of all elements of two tuples of different lengths, which then unify to a list of it.
func commonElementType(a, b cty.Value) (cty.Type, bool) {
	for _, tuple := range []cty.Value{a, b} {
		if !tuple.Type().IsTupleType() || !tuple.IsKnown() || tuple.IsNull() {
			return cty.NilType, false
		}
	}
	all := slices.Concat(a.Type().TupleElementTypes(), b.Type().TupleElementTypes())
	if a.Type().Length() == b.Type().Length() || slices.ContainsFunc(all, func(ty cty.Type) bool { return !ty.Equals(all[0]) }) {
		return cty.NilType, false
	}
	return all[0], !all[0].HasDynamicTypes()
}

func tupleAsList(marked cty.Value, element cty.Type) cty.Value {
	tuple, found := marked.Unmark()
	if tuple.LengthInt() == 0 {
		return cty.ListValEmpty(element).WithMarks(found)
	}
	return cty.ListVal(tuple.AsValueSlice()).WithMarks(found)
}
