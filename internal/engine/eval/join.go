package eval

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/funcs"
)

// join is the condition of a loop that picks elements from one collection again and again, as in
// [for s in local.subnets : s.id if s.zone == each.key]. The collection is indexed once, and not searched each time.
type join struct {
	ofElement, sought hclsyntax.Expression
	slot              int // of the context's memo that holds the index
}

// joinOf takes a loop's condition as it is written and as it is compiled. It returns nil unless that compares
// something made of the element alone with something that is the same for all elements.
func (c *compiler) joinOf(written, compiled hclsyntax.Expression, symbols []string) *join {
	comparison, _ := written.(*hclsyntax.BinaryOpExpr)
	sides, isOperation := compiled.(operation)
	if comparison == nil || !isOperation || comparison.Op != hclsyntax.OpEqual || !callsOnlyPure(comparison) {
		return nil
	}
	isOwn := func(used hcl.Traversal) bool { return slices.Contains(symbols, used.RootName()) }
	isOther := func(used hcl.Traversal) bool { return !isOwn(used) }
	left, right := comparison.LHS.Variables(), comparison.RHS.Variables()
	found := &join{sides.LHS, sides.RHS, c.inputs.memos}
	if slices.ContainsFunc(right, isOwn) {
		left, right, found.ofElement, found.sought = right, left, sides.RHS, sides.LHS
	}
	if slices.ContainsFunc(left, isOther) || slices.ContainsFunc(right, isOwn) {
		return nil
	}
	c.inputs.memos++
	return found
}

func callsOnlyPure(expr hclsyntax.Expression) bool {
	pure := true
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		pure = pure && (!isCall || funcs.IsPure(call.Name))
		return nil
	})
	return pure
}

// joinIndex holds a collection's elements by the text that the condition compares. It is nil if any has no plain text there.
type joinIndex map[string][]element

var joinIndexType = cty.Capsule("index", reflect.TypeFor[joinIndex]())

// matches returns the elements that meet the condition, in order. It reports false if only trying each can tell.
func (j *join) matches(p *pass) ([]element, bool) {
	if j == nil {
		return nil, false
	}
	slots := slotsIn(p.body, memoVariable)
	sought, ok := plainValue(j.sought, p.body, cty.String)
	if slots == nil || !ok {
		return nil, false
	}
	slot := &slots[j.slot]
	slot.once.Do(func() { slot.value = cty.CapsuleVal(joinIndexType, new(j.index(p))) })
	index := *slot.value.EncapsulatedValue().(*joinIndex)
	return index[sought.AsString()], index != nil
}

func (j *join) index(p *pass) joinIndex {
	index := joinIndex{}
	for e := range p.elements {
		p.enter(e)
		text, ok := plainValue(j.ofElement, p.body, cty.String)
		if !ok {
			return nil
		}
		index[text.AsString()] = append(index[text.AsString()], e)
	}
	return index
}
