package variables

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/sys/sorted"
)

// Given returns what is given for a variable, and where. It asks if it must. The value is cty.NilVal if there is none.
func (s *Set) Given(v *config.Variable) (cty.Value, hcl.Range, hcl.Diagnostics) {
	all, diags := s.all()
	if diags.HasErrors() {
		return cty.DynamicVal, diag.Nowhere, diags
	}
	if given := all[v.Name]; given != nil {
		return valueOf(given, v)
	}
	return valueOf(s.answer(v), v)
}

func valueOf(given *config.Given, v *config.Variable) (cty.Value, hcl.Range, hcl.Diagnostics) {
	if given == nil {
		return cty.NilVal, diag.Nowhere, nil
	}
	value, diags := given.Value(v)
	return value, given.Place(), diags
}

// Early returns a variable's converted value, or its default, for what is needed before planning.
func (s *Set) Early(v *config.Variable) (cty.Value, hcl.Diagnostics) {
	given, at, diags := s.Given(v)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return v.Accept(given, at)
}

// ForPlan returns the value given for each of the root's variables that has one, and where the files give them.
func (s *Set) ForPlan(root *config.Tree) (map[string]cty.Value, map[string]hcl.Range, hcl.Diagnostics) {
	diags := s.check(root)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	values, places := map[string]cty.Value{}, map[string]hcl.Range{}
	for _, name := range sorted.Names(root.Variables) {
		v := root.Variables[name]
		given, at, more := s.Given(v)
		if !more.HasErrors() {
			_, more = v.Accept(given, at)
		}
		diags = append(diags, more...)
		if given == cty.NilVal {
			continue
		}
		values[name], places[name] = given, at
		if v.Deprecated != "" {
			diags = append(diags, diag.Deprecated(v.Range, false, "Deprecated variable set",
				"The variable %q is deprecated: %s", name, v.Deprecated)...)
		}
	}
	return values, places, diags
}

// check returns the mistakes in the sources, and finds the values that no variable takes. The environment may hold any.
func (s *Set) check(root *config.Tree) hcl.Diagnostics {
	all, diags := s.all()
	var undeclared diag.Collector
	for _, name := range sorted.Names(all) {
		given := all[name]
		if root.Variables[name] != nil || given.FromEnv || s.isShared(given) {
			continue
		}
		report := diag.Warning
		if given.Expr == nil && s.dialect.RefusesUndeclared() {
			report = diag.Error
		}
		advice := cmp.Or(undeclared.Suggest(name, maps.Keys(root.Variables)), " Add a variable block for it, or leave the value out.")
		undeclared.Add(report(given.Place(), "Value for undeclared variable",
			"The root module declares no variable named %q.%s", name, advice))
	}
	return append(diags, diag.Sorted(undeclared.Diags)...)
}

func (s *Set) isShared(given *config.Given) bool {
	return slices.ContainsFunc(s.inputs.Assignments, func(a Assignment) bool {
		return a.Shared && (given.Expr == nil && !a.IsFile || a.IsFile && given.Place().Filename == a.Text)
	})
}

// ForSaved returns a saved plan's variables, with the ephemeral ones that are given again.
func (s *Set) ForSaved(root *config.Tree, saved *plan.Plan) (map[string]cty.Value, hcl.Diagnostics) {
	values, declared := maps.Clone(saved.Variables), slices.Collect(maps.Values(root.Variables))
	if len(s.inputs.Assignments) == 0 && !slices.ContainsFunc(declared, func(v *config.Variable) bool { return v.Ephemeral }) {
		return values, nil
	}
	all, _ := s.all()
	diags := diag.Errors(s.check(root))
	for name, v := range root.Variables {
		if !v.Ephemeral && !all.isExplicit(name) {
			continue
		}
		given, at, more := s.Given(v)
		now, cannot := v.Accept(given, at)
		switch planned, _ := v.Accept(values[name], at); {
		case more.HasErrors() || cannot.HasErrors():
			diags = slices.Concat(diags, more, cannot)
		case !v.Ephemeral && !now.RawEquals(planned):
			diags = append(diags, diag.Error(v.Range, "Cannot change a variable of a saved plan",
				"The value given for var.%s is not the one that the plan was made with.", name)...)
		case v.Ephemeral && given == cty.NilVal && slices.Contains(saved.EphemeralVariables, name):
			diags = append(diags, diag.Error(v.Range, "No value for ephemeral variable",
				"var.%s was set for the plan, and is not saved with it. Give it again.", name)...)
		case v.Ephemeral:
			values[name] = given
		}
	}
	return values, diag.Sorted(diags)
}

func (all byName) isExplicit(name string) bool { return all[name] != nil && all[name].Explicit }

// Partial returns the values that are given, and an unknown one for each required variable that is missing.
func (s *Set) Partial(root *config.Tree) (values map[string]cty.Value, missing []*config.Variable, diags hcl.Diagnostics) {
	values = map[string]cty.Value{}
	for _, name := range sorted.Names(root.Variables) {
		v := root.Variables[name]
		given, _, more := s.Given(v)
		diags = append(diags, more...)
		if given != cty.NilVal {
			values[name] = given
		} else if v.Required() {
			values[name], missing = v.Unknown(), append(missing, v)
		}
	}
	return values, missing, diag.Sorted(diags)
}

// ForConsole is [Set.Partial], but also finds the values that no variable takes.
func (s *Set) ForConsole(root *config.Tree) (map[string]cty.Value, hcl.Diagnostics) {
	values, _, diags := s.Partial(root)
	return values, diag.Sorted(append(diags, s.check(root)...))
}

// ForTest is [Set.Given] for the runs of one test file.
type ForTest = func(*config.TestFile, *config.Variable) (cty.Value, hcl.Range, hcl.Diagnostics)

// ForTests takes the clean name of the test folder. For the test files there, the
// variable files there that are read unasked override all else but the flags.
func (s *Set) ForTests(testDir string) (ForTest, hcl.Diagnostics) {
	all, diags := s.all()
	nearer := byName{}
	diags = append(diags, s.addAutomatic(testDir, nearer)...)
	return func(file *config.TestFile, v *config.Variable) (cty.Value, hcl.Range, hcl.Diagnostics) {
		if given := nearer[v.Name]; given != nil && path.Dir(file.Name) == testDir && !all.isExplicit(v.Name) {
			return valueOf(given, v)
		}
		return s.Given(v)
	}, diags
}

// Origins says where each of the values that [Set.ForPlan] returned came from.
func (s *Set) Origins(values map[string]cty.Value) map[string]plan.Given {
	all, _ := s.all() // the plan has reported any mistake
	origins := map[string]plan.Given{}
	for name := range values {
		switch given := all[name]; {
		case given == nil:
			origins[name] = plan.Given{By: "a prompt"}
		case given.Expr != nil:
			origins[name] = plan.Given{File: given.Place().Filename, Line: given.Place().Start.Line}
		case given.Explicit:
			origins[name] = plan.Given{By: "-var"}
		default:
			origins[name] = plan.Given{By: "TF_VAR_" + name}
		}
	}
	return origins
}
