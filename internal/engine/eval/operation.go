package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/marks"
)

// operation is a binary operator. It works out plain numbers and strings itself, since
// hcl calls a function for each, which costs ten times the operation. All else is left to hcl.
type operation struct{ *hclsyntax.BinaryOpExpr }

// onNumbers holds the operators that cannot fail on finite numbers.
var onNumbers = map[*hclsyntax.Operation]func(a, b cty.Value) cty.Value{
	hclsyntax.OpAdd: cty.Value.Add, hclsyntax.OpSubtract: cty.Value.Subtract, hclsyntax.OpMultiply: cty.Value.Multiply,
	hclsyntax.OpEqual: cty.Value.Equals, hclsyntax.OpNotEqual: cty.Value.NotEqual,
	hclsyntax.OpLessThan: cty.Value.LessThan, hclsyntax.OpLessThanOrEqual: cty.Value.LessThanOrEqualTo,
	hclsyntax.OpGreaterThan: cty.Value.GreaterThan, hclsyntax.OpGreaterThanOrEqual: cty.Value.GreaterThanOrEqualTo,
}

func (o operation) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	operate := onNumbers[o.Op]
	if operate == nil {
		return o.BinaryOpExpr.Value(ctx)
	}
	left, leftDiags := o.LHS.Value(ctx)
	right, rightDiags := o.RHS.Value(ctx)
	comparesText := (o.Op == hclsyntax.OpEqual || o.Op == hclsyntax.OpNotEqual) && marks.IsText(left) && marks.IsText(right)
	if len(leftDiags)+len(rightDiags) == 0 && (comparesText || isFinite(left) && isFinite(right)) {
		return operate(left, right), nil
	}
	general := *o.BinaryOpExpr
	general.LHS, general.RHS = &evaluated{visible(o.LHS), left, leftDiags}, &evaluated{visible(o.RHS), right, rightDiags}
	return general.Value(ctx)
}

func isFinite(value cty.Value) bool {
	return value.Type() == cty.Number && marks.IsPlain(value) && !value.AsBigFloat().IsInf()
}
