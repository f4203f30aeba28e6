package applier

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestOnlyUnknownMembersMayBeMissing(t *testing.T) {
	type members = map[string]cty.Value
	a, b, unknown := cty.StringVal("a"), cty.StringVal("b"), cty.UnknownVal(cty.String)
	planned := cty.ObjectVal(members{"known": a, "open": unknown})
	list := func(elements ...cty.Value) cty.Value { return cty.TupleVal(elements) }
	for name, c := range map[string]struct {
		planned, final cty.Value
		fits           bool
	}{
		"the unknown member is missing": {planned, cty.ObjectVal(members{"known": a}), true},
		"it is missing further in":      {list(planned), list(cty.ObjectVal(members{"known": a})), true},
		"the known member is missing":   {planned, cty.ObjectVal(members{"open": a}), false},
		"the known member differs":      {planned, cty.ObjectVal(members{"known": b}), false},
		"a member is new":               {planned, cty.ObjectVal(members{"known": a, "new": b}), false},
		"a list is shorter":             {list(a, unknown), list(a), false},
		"all is null":                   {planned, cty.NullVal(planned.Type()), false},
		"it is of another kind":         {planned, a, false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := fitsWithFewerMembers(c.planned, c.final); got != c.fits {
				t.Errorf("got %t, want %t", got, c.fits)
			}
		})
	}
}
