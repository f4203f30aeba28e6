package marks_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/testkit/valuetest"
)

func TestApplyMarksWhatCtyWould(t *testing.T) {
	valuetest.Check(t, func(t *rapid.T) {
		member := func() cty.Value {
			return valuetest.Value(t, valuetest.Type(t, 2), valuetest.Oddities{Unknown: true, Marked: true})
		}
		value := cty.ObjectVal(map[string]cty.Value{"a": member(), "b": cty.ObjectVal(map[string]cty.Value{"c": member(), "d": member()})})
		places := []cty.Path{cty.GetAttrPath("absent"), cty.IndexStringPath("a"), cty.GetAttrPath("a").GetAttr("a").GetAttr("a")}
		for path := range cty.DeepValues(value) {
			places = append(places, path.Copy())
		}
		paths := rapid.SliceOfN(rapid.SampledFrom(places), 1, 4).Draw(t, "paths")
		var plainly []cty.PathValueMarks
		for _, path := range paths {
			plainly = append(plainly, cty.PathValueMarks{Path: path, Marks: cty.NewValueMarks(marks.Ephemeral)})
		}
		if got, want := marks.Apply(value, marks.Ephemeral, paths), value.MarkWithPaths(plainly); !got.RawEquals(want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}

func TestAnyAgreesWithTheLibrary(t *testing.T) {
	valuetest.Check(t, func(t *rapid.T) {
		value := valuetest.Value(t, valuetest.Type(t, 3), valuetest.Oddities{Unknown: true, Marked: true})
		if got := marks.Any(value); got != value.ContainsMarked() {
			t.Fatalf("got %t for %#v", got, value)
		}
	})
}
