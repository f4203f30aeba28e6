package eval

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/loam/loam/internal/lang/funcs"
	"github.com/loam/loam/internal/lang/syntax"
	"github.com/loam/loam/internal/testkit/valuetest"
)

// drawExpression fills each "_" of a form with a smaller expression. Within a for, "x" is bound.
func drawExpression(t *rapid.T, depth int, bound bool) string {
	forms := []string{"local.a", "local.b", "local.tuple", "local.other", "each.value", "each.key", "[]", "7", `"text"`, "true", "null"}
	if bound {
		forms = append(forms, "x", "x", "x")
	}
	if depth > 0 {
		forms = []string{
			"_", "(_ ? _ : _)", "(true ? _ : _)", "(each.key == \"a\" ? local.tuple : _)", "(false ? _ : local.other)",
			"(local.a == local.b ? local.tuple : local.other)", `"<${_}>${_}"`, "[_, _]",
			"{ k = _, (_) = 1 }", "(_)[0]", "(_)[*]", "(_)[*][_]", "(_).a",
			"[for x in _ : X]", "[for x in local.tuple : X if X != null]", `"%{for x in local.tuple}${X}%{endfor}"`,
			"{ for x in local.tuple : X => X }", `{ for k, x in local.other : "k${k}" => [X, each.key] if k != X }`,
			`{ for x in ["p", "q", "p"] : "${x}${X}" => X }`,
			`[for x in [1, 2] : [for y in [3, x] : "${x + y}${each.key}${[y][0]}${X}"]]`,
			`[for x in [1, 2] : [for y in [3, 4] : [x * y, -y, -x, each.key, X]]]`, `{ for x in _ : "k" => X... }`,
			"(_ + _)", "(_ != _)", "(_ <= 7)", "(0.1 * 3 - _)", `(each.key != "a")`, "(1 / 0 - 1 / 0)", "(0 * (1 / 0))",
			"[for x in [-1, 0, 0.1, 7, 1e30] : [x + 7, x - 0.1, x * x, x < 7, x <= 7, x > 0, x >= 0, x == 0.1, x != 7]]",
			`[for x in ["a", "b", "a"] : [x, X] if x == each.key]`, `{ for k, x in { p = "b", q = "a" } : k => X if _ == "${x}" }`,
			`[for x in local.tuple : X if x == each.key]`, `[for x in ["a", 7, null] : X if x == X]`,
			`[for x in ["a", "b"] : [for i, y in ["B", "A", "B"] : [i, lower(y), X] if lower(y) == x]]`,
			`[for x in [{ k = "a" }, {}] : 1 if x.k == each.key]`, `[for x in ["a"] : X if "${x}${each.key}" == "aa"]`,
			"(_ == _)", "(-_)", "length(_)", "try(_, _)", "can(_)", "element(_, 1)", "tostring(_)", "flatten([_, _])",
			"contains(local.tuple, _)", "contains(_, each.value)", `contains([local.a, "a", 7, local.b], _)`, `index([7, "b", "a", "b"], each.key)`,
			"index([[1], [2], true, [2]], [[2], each.key][0])", "contains(local.other, [local.other[0], each.key][0])",
			"(each.value ? local.a : local.b)", "(each.value == local.a ? local.tuple : [])",
			`(each.key == "a" ? { for i, x in local.tuple : "k${i}" => x } : {})`, "(_ ? { p = local.tuple[0], q = local.tuple[1] } : { p = _ })",
		}
	}
	var text strings.Builder
	for _, r := range rapid.SampledFrom(forms).Draw(t, "form") {
		if r == '_' || r == 'X' {
			text.WriteString(drawExpression(t, depth-1, bound || r == 'X'))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// A compiled expression, evaluated for several instances in iteration, must give each what hcl alone would.
func TestShortcutsGiveWhatHCLGives(t *testing.T) {
	base := &hcl.EvalContext{Functions: funcs.Table(funcs.Options{})}
	odd := valuetest.Oddities{Unknown: true, Marked: true}
	valuetest.Check(t, func(t *rapid.T) {
		some := func() cty.Value { return valuetest.Value(t, valuetest.Type(t, 2), odd) }
		element := valuetest.Type(t, 1)
		tuple := func(length int) cty.Value {
			elements := make([]cty.Value, length)
			for i := range elements {
				elements[i] = valuetest.Value(t, element, odd)
			}
			return cty.TupleVal(elements)
		}
		locals := map[string]cty.Value{"a": some(), "b": some(), "tuple": tuple(3), "other": tuple(2)}
		m := &module{locals: map[string]*Node{"a": {}, "b": {}, "tuple": {}, "other": {}}}
		for range 20 {
			text := drawExpression(t, 3, false)
			plain, diags := syntax.ParseExpression("test", text)
			s := site{builder: &builder{Graph: &Graph{}}, module: m, inputs: &inputs{}, each: true, repeated: true}
			compiled := s.expression(plain)
			if diags.HasErrors() || s.Diags.HasErrors() {
				t.Fatalf("%s: %v %v", text, diags, s.Diags)
			}
			shared := withVariable(withVariable(base, "local", cty.ObjectVal(locals)),
				memoVariable, slotsValue(new(make([]memoSlot, s.inputs.memos))))
			for _, key := range []string{"a", "b"} {
				ctx := withVariable(shared, "each", cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(key), "value": some()}))
				want, wantDiags, survived := valueOrPanic(plain, ctx)
				if !survived {
					break
				}
				if got, diags := compiled.Value(ctx); diags.HasErrors() != wantDiags.HasErrors() ||
					!diags.HasErrors() && !got.RawEquals(want) {
					t.Fatalf("%s\n got %#v %v\nwant %#v %v", text, got, diags, want, wantDiags)
				}
			}
		}
	})
}

// valueOrPanic passes over the few marked values on which hcl itself panics.
func valueOrPanic(expr hcl.Expression, ctx *hcl.EvalContext) (value cty.Value, diags hcl.Diagnostics, survived bool) {
	defer func() { survived = recover() == nil }()
	value, diags = expr.Value(ctx)
	return value, diags, true
}

func TestWhatIsMemoised(t *testing.T) {
	for text, want := range map[string]int{
		"element(local.a[*].id, count.index)":               1,
		"length(local.a)":                                   1,
		"[for x in local.a : x + length(local.a)]":          2,
		"[for x in range(count.index) : length(x)]":         0,
		"[count.index, uuid(), file(local.a), timestamp()]": 0,
		"[for x in local.a : [length(x), count.index]]":     1, // the table of each element's length
		"[for x in local.a : x if x == count.index]":        1, // the index of its elements
		"[for x in local.a : x if x == uuid()]":             0,
		"local.a[count.index]":                              0,
	} {
		expr, _ := syntax.ParseExpression("test", text)
		s := site{
			builder: &builder{Graph: &Graph{}}, module: &module{locals: map[string]*Node{"a": {}}},
			inputs: &inputs{}, count: true, repeated: true,
		}
		if s.expression(expr); s.inputs.memos != want {
			t.Errorf("%s has %d memos, want %d", text, s.inputs.memos, want)
		}
	}
}
