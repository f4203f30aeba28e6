package eval

import (
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/funcs"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/lang/syntax"
)

// site is a place in the configuration, with what an expression may use there.
type site struct {
	*builder
	node   *Node   // gains an edge to each declaration that is used
	module *module // in which names are looked up
	inputs *inputs

	count, each bool
	self        *Resource
	action      *Resource // set in its config, where "caller" has a meaning
	// selfUses, if set, takes the errors for a resource's uses of its own name.
	selfUses *hcl.Diagnostics
	// inProvisioner lets a resource use its own name; destroying allows no declaration at all.
	inProvisioner, destroying bool
	// repeated is set if the expressions are evaluated many times in one module instance.
	repeated bool
}

func (b *builder) siteOf(n *Node) site {
	return site{builder: b, node: n, module: n.module, inputs: &n.inputs}
}

// siteIn returns the site of an expression that is no declaration's, and comes after the graph was built.
func (g *Graph) siteIn(m *module, in *inputs) site {
	return site{builder: &builder{Graph: g}, module: m, inputs: in}
}

// within returns the site of the expressions that a repetition applies to.
func (s site) within(r repetition) site {
	s.count, s.each = r.kind == config.ByCount, r.kind == config.ByEach
	s.repeated = s.count || s.each
	return s
}

// expression records what expr uses, and returns a copy in which each part that
// is the same for all instances is computed only once. It returns nil for nil.
func (s site) expression(expr hcl.Expression) hcl.Expression {
	compiled, _ := s.compile(expr, nil)
	return compiled
}

func (s site) body(block *schema.Block, body hcl.Body, at hcl.Range) (*schema.Body, hcl.Diagnostics) {
	return block.Compile(body, at, func(expr hcl.Expression, iterators []string) hcl.Expression {
		before := len(s.Diags)
		compiled, _ := s.compile(expr, iterators)
		if mistakes := s.Diags[before:]; len(iterators) > 0 && mistakes.HasErrors() {
			// As in the peers, the names in a dynamic block's content matter only if it makes a block.
			compiled = &evaluated{visible(&hclsyntax.LiteralValueExpr{SrcRange: expr.Range()}), cty.DynamicVal, s.withdraw(before)}
		}
		return compiled
	})
}

// withdraw takes back the diagnostics from this position on, for the caller to report if it comes to that.
func (b *builder) withdraw(from int) hcl.Diagnostics {
	taken := slices.Clip(slices.Clone(b.Diags[from:]))
	b.Diags = b.Diags[:from]
	return taken
}

// compile also reports whether the whole expression is the same for all instances.
func (s site) compile(expr hcl.Expression, iterators []string) (_ hcl.Expression, invariant bool) {
	if expr == nil {
		return nil, true
	}
	native, diags := syntax.Native(expr)
	s.Add(diags)
	c := &compiler{site: s, iterators: iterators}
	c.repeated = s.repeated || len(iterators) > 0
	before := len(s.Diags)
	compiled, varies := c.rewrite(native)
	if s.Diags[before:].HasErrors() || c.unrepeatable {
		return hcl.StaticExpr(cty.DynamicVal, expr.Range()), true // so that validation does not report the mistake again
	}
	if varies == never && c.repeated {
		compiled = s.inputs.memoise(compiled)
	}
	return compiled, varies == never
}

// variance says what makes an expression's value differ between evaluations:
// the depth of the outermost for expression or splat whose symbol it uses.
type variance int

const (
	always variance = 0 // it uses count, each, self, a dynamic block's iterator or an impure function
	never  variance = math.MaxInt
)

type compiler struct {
	site
	iterators []string
	loops     []*enclosing // outermost first
	// unrepeatable is set, in a graph of [BuildValues], if the expression calls a function whose result no plan holds.
	unrepeatable bool
}

// enclosing is a for expression or a splat around the expression at hand.
type enclosing struct {
	symbols []string // a splat binds none
	shared  *elementMemos
}

// repeats reports whether the expression at hand is evaluated many times in one module instance.
func (c *compiler) repeats() bool { return c.repeated || len(c.loops) > 0 }

// rewrite returns a copy of expr, since one module's syntax serves every place that calls it.
func (c *compiler) rewrite(expr hclsyntax.Expression) (hclsyntax.Expression, variance) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return expr, never
	case *hclsyntax.ScopeTraversalExpr:
		return expr, c.traversal(expr.Traversal)
	case *hclsyntax.AnonSymbolExpr:
		return expr, c.innermostSplat()
	case *hclsyntax.ParenthesesExpr:
		e := *expr
		return &e, c.parts(never, &e.Expression)
	case *hclsyntax.RelativeTraversalExpr:
		e := *expr
		c.noteOutputOfInstance(e.Source, e.Traversal)
		return &e, c.parts(never, &e.Source)
	case *hclsyntax.IndexExpr:
		e := *expr
		return &e, c.parts(never, &e.Collection, &e.Key)
	case *hclsyntax.UnaryOpExpr:
		e := *expr
		return &e, c.parts(never, &e.Val)
	case *hclsyntax.BinaryOpExpr:
		e := *expr
		return operation{&e}, c.parts(never, &e.LHS, &e.RHS)
	case *hclsyntax.ConditionalExpr:
		return c.conditional(*expr)
	case *hclsyntax.TemplateWrapExpr:
		e := *expr
		return &e, c.parts(never, &e.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		e := *expr
		return &e, c.parts(never, &e.Tuple)
	case *hclsyntax.TemplateExpr:
		return c.template(*expr)
	case *hclsyntax.TupleConsExpr:
		e := *expr
		return &e, c.parts(never, cloneParts(&e.Exprs)...)
	case *hclsyntax.ObjectConsExpr:
		return c.object(expr)
	case *hclsyntax.ObjectConsKeyExpr:
		e := *expr
		if !e.ForceNonLiteral && hcl.ExprAsKeyword(e.Wrapped) != "" {
			return expr, never
		}
		return &e, c.parts(never, &e.Wrapped)
	case *hclsyntax.FunctionCallExpr:
		return c.functionCall(*expr)
	case *hclsyntax.ForExpr:
		return c.forLoop(*expr)
	case *hclsyntax.SplatExpr:
		e := *expr
		return &e, c.loop(&e.Source, &enclosing{}, &e.Each)
	default:
		for _, used := range expr.Variables() {
			c.traversal(used)
		}
		return expr, always
	}
}

func cloneParts(list *[]hclsyntax.Expression) []*hclsyntax.Expression {
	*list = slices.Clone(*list)
	parts := make([]*hclsyntax.Expression, len(*list))
	for i := range *list {
		parts[i] = &(*list)[i]
	}
	return parts
}

// parts rewrites the parts of an expression that itself varies as given, and memoises those that vary less than the whole.
func (c *compiler) parts(whole variance, parts ...*hclsyntax.Expression) variance {
	return slices.Min(append(c.eachPart(whole, parts...), whole))
}

// eachPart is [compiler.parts], and returns how each varies.
func (c *compiler) eachPart(whole variance, parts ...*hclsyntax.Expression) []variance {
	variances := make([]variance, len(parts), len(parts)+1)
	for i, part := range parts {
		if variances[i] = never; *part != nil {
			*part, variances[i] = c.rewrite(*part)
			whole = min(whole, variances[i])
		}
	}
	for i, part := range parts {
		if *part != nil && variances[i] > whole {
			*part = c.memoise(*part, variances[i])
		}
	}
	return variances
}

// memoise shares the value of a part that never varies, or only with the element of the innermost loop.
func (c *compiler) memoise(part hclsyntax.Expression, varies variance) hclsyntax.Expression {
	switch depth := len(c.loops); {
	case varies == never && c.repeats():
		return c.inputs.memoise(part)
	case varies == variance(depth) && c.loops[depth-1].shared != nil:
		return c.loops[depth-1].shared.memoise(c.inputs, part)
	default:
		return part
	}
}

func (c *compiler) template(e hclsyntax.TemplateExpr) (hclsyntax.Expression, variance) {
	if e.IsStringLiteral() {
		return &hclsyntax.LiteralValueExpr{Val: e.Parts[0].(*hclsyntax.LiteralValueExpr).Val, SrcRange: e.SrcRange}, never
	}
	return template{&e}, c.parts(never, cloneParts(&e.Parts)...)
}

func (c *compiler) object(written *hclsyntax.ObjectConsExpr) (hclsyntax.Expression, variance) {
	e := *written
	e.Items = slices.Clone(e.Items)
	parts := make([]*hclsyntax.Expression, 0, 2*len(e.Items))
	for i := range e.Items {
		parts = append(parts, &e.Items[i].KeyExpr, &e.Items[i].ValueExpr)
	}
	varies := c.parts(never, parts...)
	if slices.EqualFunc(e.Items, written.Items, isLeftAsWritten) {
		return written, varies // most blocks have such an object, and the graph need not keep a copy of each
	}
	return new(e), varies
}

func isLeftAsWritten(item, written hclsyntax.ObjectConsItem) bool {
	return isQuick(item.KeyExpr) && isQuick(item.ValueExpr) && item == written
}

func (c *compiler) functionCall(e hclsyntax.FunctionCallExpr) (hclsyntax.Expression, variance) {
	args, varies := cloneParts(&e.Args), always
	switch {
	case funcs.IsPure(e.Name):
		varies = never
	case c.pool == nil:
		c.unrepeatable = true
	case funcs.OnlyReadsFiles(e.Name) && c.self == nil && c.action == nil && !c.inProvisioner:
		// An instance's own change may write the file before those run. Its arguments must be as they were planned.
		varies = never
	case strings.HasPrefix(e.Name, "provider::"):
		c.providerFunction(e.Name, e.NameRange)
	}
	if c.node != nil && funcs.AwaitsApply(e.Name) {
		c.node.awaitsApply = true
	}
	if funcs.Unqualified(e.Name) == "convert" && len(args) == 2 {
		args = args[:1] // the second is a type, whose words are not references
	}
	variances := c.eachPart(varies, args...)
	if funcs.IsSearch(e.Name) && len(args) == 2 && !e.ExpandFinal && variances[0] == never && variances[1] != never && c.repeats() {
		c.inputs.memos++
		return search{&e, c.inputs.memos - 1}, variances[1]
	}
	return &e, slices.Min(append(variances, varies))
}

func (c *compiler) forLoop(e hclsyntax.ForExpr) (hclsyntax.Expression, variance) {
	around, condition := &enclosing{symbols: []string{e.KeyVar, e.ValVar}}, e.CondExpr
	varies := c.loop(&e.CollExpr, around, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
	if e.Group {
		return &e, varies
	}
	compiled := loop{ForExpr: &e, shared: around.shared}
	if around.shared != nil {
		compiled.join = c.joinOf(condition, e.CondExpr, around.symbols)
	}
	return compiled, varies
}

// loop rewrites a for expression or a splat: its collection, and the parts that are evaluated for each element.
func (c *compiler) loop(collection *hclsyntax.Expression, around *enclosing, body ...*hclsyntax.Expression) variance {
	var source variance
	*collection, source = c.rewrite(*collection)
	depth := len(c.loops) + 1
	if source == never && c.repeats() && around.symbols != nil {
		around.shared = newElementMemos(depth)
	}
	c.loops = append(c.loops, around)
	whole := c.parts(variance(depth), body...)
	if c.loops = c.loops[:depth-1]; whole == variance(depth) {
		whole = never
	}
	if source > whole {
		*collection = c.memoise(*collection, source)
	}
	return min(whole, source)
}

func (c *compiler) innermostSplat() variance {
	for i, around := range slices.Backward(c.loops) {
		if around.symbols == nil {
			return variance(i + 1)
		}
	}
	return always
}

func (c *compiler) traversal(traversal hcl.Traversal) variance {
	root := traversal.RootName()
	for i, around := range slices.Backward(c.loops) {
		if slices.Contains(around.symbols, root) {
			return variance(i + 1)
		}
	}
	if slices.Contains(c.iterators, root) {
		return always
	}
	if root == "caller" && c.action != nil {
		c.action.UsesCaller = true
		return always
	}
	c.reference(traversal)
	if root == "count" || root == "each" || root == "self" {
		return always
	}
	return never
}

// noteOutputOfInstance sees the output in module.name[key].output, which is two expressions.
func (c *compiler) noteOutputOfInstance(source hclsyntax.Expression, rest hcl.Traversal) {
	index, _ := source.(*hclsyntax.IndexExpr)
	if index == nil {
		return
	}
	if whole, _ := index.Collection.(*hclsyntax.ScopeTraversalExpr); whole != nil &&
		len(whole.Traversal) == 2 && whole.Traversal.RootName() == "module" {
		if call := c.module.calls[config.NameAt(whole.Traversal, 1)]; call != nil {
			c.warnIfDeprecated(call, config.NameAt(rest, 0), hcl.RangeBetween(source.Range(), rest.SourceRange()))
		}
	}
}
