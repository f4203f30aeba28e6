package moduletest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/model/state"
)

// scope gives values to the names in a test file, as one run sees them. It evaluates a
// variable only when that is used, since one may name the output of a run that is still to come.
type scope struct {
	*fileRun
	block     *config.Run
	functions map[string]function.Function
	known     map[*hcl.Attribute]setting
	open      map[*hcl.Attribute]bool // being evaluated
	earlier   int                     // how many of the finished runs it can refer to
}

// setting is a variable's value and where it is given. The value is cty.NilVal if nothing gives one.
type setting struct {
	value cty.Value
	at    hcl.Range
	diags hcl.Diagnostics
}

func newScope(f *fileRun, block *config.Run, functions map[string]function.Function) *scope {
	return &scope{f, block, functions, map[*hcl.Attribute]setting{}, map[*hcl.Attribute]bool{}, len(f.finished)}
}

// lookUp returns the nearest setting of a variable: the run's, if withRun is set, then the file's, then one from outside.
func (s *scope) lookUp(name string, withRun bool) setting {
	written := s.file.Variables[name]
	if own := s.block.Variables[name]; withRun && own != nil {
		written = own
	}
	if written == nil || s.open[written] { // in its own expression, a name means the value from outside
		return s.fromOutside(name)
	}
	if _, found := s.known[written]; !found {
		s.open[written] = true
		value, diags := s.evaluate(written.Expr, false)
		s.known[written], s.open[written] = setting{value, written.Expr.Range(), diags}, false
	}
	return s.known[written]
}

func (s *scope) fromOutside(name string) (found setting) {
	inFile := s.file.Declared[name]
	declared := cmp.Or(inFile, s.block.Tree.Variables[name], s.suite.Root.Variables[name], &config.Variable{Name: name})
	found.value, found.at, found.diags = s.Given(s.file, declared)
	switch {
	case found.diags.HasErrors():
	case inFile != nil && (found.value != cty.NilVal || !inFile.Required()):
		found.value, found.diags = inFile.Accept(found.value, found.at)
	case found.value != cty.NilVal && declared.Sensitive:
		found.value = found.value.Mark(marks.Sensitive)
	}
	return found
}

// referenced returns the name that follows a reference's root, or "".
func referenced(reference hcl.Traversal) string {
	if path := marks.PathOf(reference); len(path) > 0 && marks.IsText(marks.KeyOf(path[0])) {
		return marks.KeyOf(path[0]).AsString()
	}
	return ""
}

// names returns the objects var and run, with all that the references need. Variables holds those that have a value already.
func (s *scope) names(
	references []hcl.Traversal, withRun bool, variables map[string]cty.Value,
) (_ map[string]cty.Value, diags hcl.Diagnostics) {
	runs := map[string]cty.Value{}
	for _, reference := range references {
		name, at := referenced(reference), reference.SourceRange()
		_, bound := variables[name]
		switch root := reference.RootName(); {
		case root == "run" && name == "":
			maps.Copy(runs, s.earlierOutputs())
		case name == "":
		case root == "run" && s.outputsOf(name) != cty.NilVal:
			runs[name] = s.outputsOf(name)
		case root == "run":
			diags = append(diags, diag.Error(at, "Reference to unavailable run block",
				"No run named %q comes before this one in the file.%s", name,
				diag.Suggest(name, maps.Keys(s.earlierOutputs())))...)
		case root == "var" && !bound:
			var more hcl.Diagnostics
			variables[name], more = s.variable(name, withRun, at)
			diags = append(diags, more...)
		}
	}
	return map[string]cty.Value{"var": cty.ObjectVal(variables), "run": cty.ObjectVal(runs)}, diags
}

// outputsOf returns those of the last earlier run of a name, or cty.NilVal. Runs may share a name.
func (s *scope) outputsOf(name string) cty.Value {
	for _, finished := range slices.Backward(s.finished[:s.earlier]) {
		if finished.name == name {
			return finished.outputs
		}
	}
	return cty.NilVal
}

func (s *scope) earlierOutputs() map[string]cty.Value {
	outputs := map[string]cty.Value{}
	for _, finished := range s.finished[:s.earlier] {
		outputs[finished.name] = finished.outputs
	}
	return outputs
}

func (s *scope) variable(name string, withRun bool, at hcl.Range) (cty.Value, hcl.Diagnostics) {
	if found := s.lookUp(name, withRun); found.value != cty.NilVal {
		return found.value, found.diags
	}
	if declared := cmp.Or(s.block.Tree.Variables[name], s.suite.Root.Variables[name]); declared != nil && !declared.Required() {
		return declared.Accept(cty.NilVal, at)
	}
	return cty.DynamicVal, diag.Error(at, "Reference to unavailable variable",
		"Nothing gives var.%s a value here. Set it in the file's variables block, or with -var.", name)
}

func (s *scope) context(references []hcl.Traversal, withRun bool) (*hcl.EvalContext, hcl.Diagnostics) {
	names, diags := s.names(references, withRun, map[string]cty.Value{})
	maps.Copy(names, s.block.Tree.Constants(s.Environment))
	return &hcl.EvalContext{Variables: names, Functions: s.functions}, diags
}

func (s *scope) evaluate(expr hcl.Expression, withRun bool) (cty.Value, hcl.Diagnostics) {
	ctx, diags := s.context(expr.Variables(), withRun)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return expr.Value(ctx)
}

// moduleVariables returns the value given for each variable of the run's module that has one, and where.
func (s *scope) moduleVariables() (values map[string]cty.Value, places map[string]hcl.Range, diags hcl.Diagnostics) {
	values, places = map[string]cty.Value{}, map[string]hcl.Range{}
	for name, declared := range s.block.Tree.Variables {
		found := s.lookUp(name, true)
		if !found.diags.HasErrors() {
			_, found.diags = declared.Accept(found.value, found.at)
		}
		diags = append(diags, found.diags...)
		if found.value == cty.NilVal {
			continue
		}
		values[name], places[name] = found.value, found.at
		if !found.diags.HasErrors() && !s.block.PlanOnly && !found.value.IsWhollyKnown() {
			diags = append(diags, diag.Error(found.at, "Unknown variable value",
				"A run that applies needs a known value for var.%s, but this one comes from a run that only planned.", name)...)
		}
	}
	return values, places, diag.Sorted(append(diags, s.checkUsed()...))
}

// checkUsed finds the run's variables that its module does not declare and nothing else could use.
func (s *scope) checkUsed() (diags hcl.Diagnostics) {
	asserted := map[string]bool{}
	for _, condition := range s.block.Asserts {
		for _, reference := range referencesOf(condition) {
			asserted[referenced(reference)] = true
		}
	}
	for name, written := range s.block.Variables {
		if s.block.Tree.Variables[name] == nil && s.file.Variables[name] == nil && s.file.Declared[name] == nil && !asserted[name] {
			diags = append(diags, diag.Warning(written.NameRange, "Value for undeclared variable",
				"The run's module declares no variable named %q.%s", name, diag.Suggest(name, maps.Keys(s.block.Tree.Variables)))...)
		}
	}
	return diags
}

func referencesOf(condition *config.Condition) []hcl.Traversal {
	return slices.Concat(condition.Holds.Variables(), condition.Message.Variables())
}

// forAssertion returns the objects var and run. The module's own variables are as the module sees them.
func (s *scope) forAssertion(condition *config.Condition, given map[string]cty.Value) (map[string]cty.Value, hcl.Diagnostics) {
	variables, references := map[string]cty.Value{}, referencesOf(condition)
	for _, reference := range references {
		if declared := s.block.Tree.Variables[referenced(reference)]; declared != nil {
			variables[declared.Name], _ = declared.Accept(given[declared.Name], diag.Nowhere) // the run has accepted it once
		}
	}
	s.earlier = len(s.finished) // an assertion may name its own run
	return s.names(references, true, variables)
}

func storedOutput(stored *state.State, name string) cty.Value {
	output, found := stored.Outputs[name]
	if !found {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return output.Secrets().Mark(output.Value)
}
