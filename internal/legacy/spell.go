package legacy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/funcs"
)

// spelled is an expression in today's language.
type spelled struct {
	text string
	ty   cty.Type // that it has today, as far as is known
	// loose is how loosely it binds: 0 for a term, and more for each level of operators.
	loose int
}

const (
	unaryLevel = 1 + iota
	productLevel
	sumLevel
	orderLevel
	equalityLevel
	andLevel
	orLevel
	conditionalLevel
)

var levels = map[string]int{
	"*": productLevel, "/": productLevel, "%": productLevel, "+": sumLevel, "-": sumLevel, "<": orderLevel, "<=": orderLevel,
	">": orderLevel, ">=": orderLevel, "==": equalityLevel, "!=": equalityLevel, "&&": andLevel, "||": orLevel,
}

// within returns the text for a place that allows this level of operators.
func (s spelled) within(level int) string {
	if s.loose > level {
		return "(" + s.text + ")"
	}
	return s.text
}

func called(ty cty.Type, name string, args ...string) spelled {
	return spelled{text: name + "(" + strings.Join(args, ", ") + ")", ty: ty}
}

func (k kind) today() cty.Type {
	switch k {
	case stringKind:
		return cty.String
	case intKind, floatKind:
		return cty.Number
	case boolKind:
		return cty.Bool
	case listKind:
		return cty.List(cty.DynamicPseudoType)
	case mapKind:
		return cty.Map(cty.DynamicPseudoType)
	default:
		return cty.DynamicPseudoType
	}
}

func isList(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() || ty.IsSetType() }

func isMap(ty cty.Type) bool { return ty.IsMapType() || ty.IsObjectType() }

// partType returns the type of a collection's or object's member, as far as it is known.
func partType(ty cty.Type, name string) cty.Type {
	var all []cty.Type
	switch {
	case ty.IsCollectionType():
		return ty.ElementType()
	case ty.IsObjectType() && ty.HasAttribute(name):
		return ty.AttributeType(name)
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			all = append(all, attribute)
		}
	case ty.IsTupleType():
		all = ty.TupleElementTypes()
	}
	return common(all)
}

func common(types []cty.Type) cty.Type {
	every := func(is func(cty.Type) bool) bool {
		return len(types) > 0 && !slices.ContainsFunc(types, func(ty cty.Type) bool { return !is(ty) })
	}
	switch {
	case len(types) > 0 && every(types[0].Equals):
		return types[0]
	case every(isList):
		return listKind.today()
	case every(isMap):
		return mapKind.today()
	default:
		return cty.DynamicPseudoType
	}
}

// exact spells e so that its type is the one that 0.11 gave it.
func (p *printer) exact(e *expr) spelled { return p.as(e, cty.DynamicPseudoType) }

// as spells e for a place that converts what it is given to a type.
func (p *printer) as(e *expr, want cty.Type) spelled {
	switch {
	case e.op == fitOp:
		return p.as(e.args[0], e.ty)
	case e.op == literalOp:
		return p.literal(e, want)
	case e.op == listOp || e.isCall("list"):
		return p.reshaped(p.list(e, want), want)
	case e.op == objectOp || e.isCall("map"):
		return p.reshaped(p.object(e, want), want)
	case e.op == convertOp && e.args[0].op == conditionalOp && e.conversion() != "truncate" && want.IsPrimitiveType():
		return p.as(e.args[0], want)
	}
	s := p.spell(e)
	if want == cty.DynamicPseudoType {
		return p.retyped(s, e)
	}
	return p.reshaped(s, want)
}

func (p *printer) reshaped(s spelled, want cty.Type) spelled {
	switch {
	case want == cty.Bool && s.ty == cty.Number:
		return spelled{s.within(orderLevel) + " == 1", cty.Bool, equalityLevel}
	case isMap(want) && isList(s.ty):
		return called(want, "merge", s.text+"...")
	case isList(want) && isMap(s.ty):
		return spelled{text: "[" + s.text + "]", ty: want}
	case want.IsListType():
		return ordered(s)
	}
	return s
}

func ordered(s spelled) spelled {
	if s.ty.IsSetType() {
		return called(cty.List(s.ty.ElementType()), "tolist", s.text)
	}
	return s
}

// retyped converts what has another type today than e had.
func (p *printer) retyped(s spelled, e *expr) spelled {
	want := e.kind.today()
	if e.kind == anyKind {
		want = cty.String
	}
	switch element := partType(s.ty, ""); {
	case s.ty == want || s.ty == cty.DynamicPseudoType && (e.op != convertOp || e.args[0].kind == anyKind && want == cty.String):
		return s
	case want == cty.Bool && s.ty == cty.Number:
		return p.reshaped(s, want)
	case want == cty.Number && s.ty == cty.Bool:
		return s // it failed in 0.11 too
	case s.ty.IsPrimitiveType() || s.ty == cty.DynamicPseudoType:
		return called(want, "to"+want.FriendlyName(), s.text)
	case !holdsNumberOrBool(s.ty):
		return ordered(s)
	case element.IsPrimitiveType() && isList(s.ty):
		return spelled{text: "[for value in " + s.text + " : tostring(value)]", ty: cty.List(cty.String)}
	case element.IsPrimitiveType():
		return spelled{text: "{ for key, value in " + s.text + " : key => tostring(value) }", ty: cty.Map(cty.String)}
	}
	p.inexact(e.at, "The numbers and booleans inside this value were strings, and no longer are.")
	return ordered(s)
}

func holdsNumberOrBool(ty cty.Type) bool {
	switch {
	case ty.IsCollectionType():
		return holdsNumberOrBool(ty.ElementType())
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			if holdsNumberOrBool(attribute) {
				return true
			}
		}
	}
	return ty == cty.Number || ty == cty.Bool
}

func (p *printer) literal(e *expr, want cty.Type) spelled {
	text, ty := e.text, e.kind.today()
	if want == cty.Number || want == cty.Bool {
		if fitted := funcs.LegacyFit(cty.StringVal(text), want); fitted.IsNull() {
			return spelled{text: "null", ty: want}
		} else if usual := fitted.AsString(); want == cty.Bool && isOneOf(usual, "true false") || want == cty.Number && isNumber(usual) {
			text, ty = usual, want
		}
	}
	switch {
	case ty == cty.String || want == cty.String || ty == cty.Number && !isNumber(text):
		return spelled{text: p.template(e, []*expr{e}), ty: cty.String}
	case e.kind == floatKind:
		number, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if strings.HasPrefix(text, "-") {
		return spelled{text, ty, unaryLevel}
	}
	return spelled{text: text, ty: ty}
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789.e+-") == "" && !strings.HasPrefix(text, "+") && !strings.HasSuffix(text, ".") && !strings.HasPrefix(strings.TrimPrefix(text, "-"), ".")
}

// spell returns e with whatever type is natural today.
func (p *printer) spell(e *expr) spelled {
	switch e.op {
	case nullOp:
		p.inexact(e.at, "A connection needs a host today, and providers no longer supply one. Write it in place of the empty string.")
		return spelled{text: `""`, ty: cty.String}
	case keywordOp:
		return spelled{text: p.keyword(e.steps), ty: cty.DynamicPseudoType}
	case templateOp:
		return spelled{text: p.template(e, e.args), ty: cty.String}
	case referenceOp:
		return p.reference(e.ref, "")
	case operatorOp:
		return p.operation(e)
	case convertOp:
		return p.conversion(e)
	case conditionalOp:
		return p.conditional(e)
	case indexOp:
		return p.index(e.args[0], e.args[1])
	case blocksOp:
		return p.blocks(e)
	case memberOp:
		return called(cty.DynamicPseudoType, "lookup", p.keyword(e.steps), strconv.Quote(e.text), "null")
	case callOp:
		if !e.isCall("list", "map") {
			return p.call(e)
		}
	}
	return p.exact(e)
}

func (p *printer) keyword(steps hcl.Traversal) string {
	text := steps.RootName()
	for _, step := range steps[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			text += "." + identifier(step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				text += `["` + escapeQuoted(step.Key.AsString()) + `"]`
			} else {
				text += fmt.Sprintf("[%s]", step.Key.AsBigFloat().Text('f', 0))
			}
		}
	}
	return text
}

// identifier returns a name that is valid today.
func identifier(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return name
	}
	return "_" + strings.Map(func(r rune) rune {
		if !hclsyntax.ValidIdentifier("_" + string(r)) {
			return '_'
		}
		return r
	}, name)
}

func (p *printer) conversion(e *expr) spelled {
	from := e.args[0]
	s := p.spell(from)
	switch {
	case e.conversion() == "truncate":
		p.inexact(e.at, "Terraform 0.11 cut this number toward zero, and floor rounds a negative one down.")
		return called(cty.Number, "floor", s.text)
	case from.kind == floatKind && from.op != operatorOp:
		p.inexactFraction(e)
	case from.op == convertOp && s.ty == cty.String:
		return p.retyped(s, from) // "010" became 8 on the way
	}
	return s
}

func (p *printer) inexactFraction(e *expr) {
	p.inexact(e.at, "Terraform 0.11 computed this with 64 bits, and printed it with an exponent from a million on. Its digits may differ today.")
}

func (p *printer) operation(e *expr) spelled {
	left, right, level := e.args[0], e.args[1], levels[e.text]
	operands := left.kind.today()
	switch {
	case e.text == "==" && left.op == literalOp && left.kind == boolKind && left.text == "false":
		return spelled{"!" + p.as(right, cty.Bool).within(unaryLevel), cty.Bool, unaryLevel}
	case e.text == "-" && left.op == literalOp && left.text == "0":
		return spelled{"-" + p.as(right, cty.Number).within(0), cty.Number, unaryLevel}
	case level == equalityLevel:
		operands = cty.DynamicPseudoType // today's equality converts nothing
	}
	a, b := p.as(left, operands), p.as(right, operands)
	s := spelled{a.within(level) + " " + e.text + " " + b.within(level-1), e.kind.today(), level}
	const longest = 100 // that is worth writing twice
	switch {
	case e.kind == floatKind:
		p.inexactFraction(e)
		return s
	case e.text != "/" || e.kind != intKind:
		return s
	case left.isNeverNegative() && right.isNeverNegative():
	case len(s.text) <= longest:
		return spelled{fmt.Sprintf("(%s - %s %% %s) / %[3]s", a.within(sumLevel), a.within(productLevel), b.within(unaryLevel)), cty.Number, productLevel}
	default:
		p.inexact(e.at, "Terraform 0.11 cut this quotient toward zero, and floor rounds a negative one down.")
	}
	return called(cty.Number, "floor", s.text)
}

func (e *expr) isNeverNegative() bool {
	switch e.op {
	case literalOp:
		return !strings.HasPrefix(e.text, "-")
	case operatorOp:
		return e.text != "-" && e.args[0].isNeverNegative() && e.args[1].isNeverNegative()
	default:
		return e.isCall("length", "index") || e.op == referenceOp && e.kind == intKind
	}
}

func (p *printer) conditional(e *expr) spelled {
	condition, ifTrue, ifFalse := p.as(e.args[0], cty.Bool), p.exact(e.args[1]), p.exact(e.args[2])
	return spelled{condition.within(orLevel) + " ? " + ifTrue.within(orLevel) + " : " + ifFalse.text, e.kind.today(), conditionalLevel}
}

func (p *printer) index(collection, key *expr) spelled {
	if r := collection.ref; r != nil && r.instance == allInstances && r.counted {
		return p.reference(r, p.as(key, cty.Number).text)
	}
	s, want := ordered(p.spell(collection)), cty.String
	if isList(s.ty) || !isMap(s.ty) && key.op == literalOp && len(key.text) == 1 {
		want = cty.Number
	}
	if collection.ref != nil && collection.ref.instance == allInstances {
		s.text = "(" + s.text + ")"
	}
	return spelled{text: s.text + "[" + p.as(key, want).text + "]", ty: partType(s.ty, key.text)}
}

func (p *printer) blocks(e *expr) spelled {
	value := e.args[0]
	switch s := p.spell(value); {
	case value.op == memberOp && e.ty.IsMapType():
		return called(e.ty, "lookup", p.keyword(value.steps), strconv.Quote(value.text), "{}")
	case value.op == memberOp:
		return called(e.ty, "flatten", "["+called(e.ty, "try", p.keyword(value.steps)+"."+value.text, "[]").text+"]")
	case s.ty == cty.DynamicPseudoType && e.ty.IsListType():
		return called(e.ty, "flatten", "["+s.text+"]") // it may be one map, or a list of them
	default:
		s = p.reshaped(s, e.ty)
		s.ty = listKind.today()
		return s
	}
}
