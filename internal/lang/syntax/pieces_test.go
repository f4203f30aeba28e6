package syntax

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func TestALongFileParsesAsItWouldWhole(t *testing.T) {
	ordinary := []string{
		"block \"a\" {\n  x = \"é${y}\"\n}\n", "block {\r\n  x = 1\r\n}\r\n", "\n# note\n", "block { x = 1 }\n", "a {\n  b {\n  }\n}\n\n",
	}
	for name, c := range map[string]struct {
		odd     string
		wellCut bool
	}{
		"nothing odd":                {"", true},
		"a block's end in a heredoc": {"block {\n  x = <<E\n}\nblock {\nE\n}\n", false},
		"blocks in a comment":        {"/*\nblock {\n}\nblock {\n}\n*/\n", false},
		"an inner block's end":       {"a {\nb {\n}\nc {\n}\n}\n", false},
		"an argument, many times":    {"x = {\n}\n", false},
		"a byte order mark":          {"a {\n}\n\ufeffb {\n}\n", false},
		"a lone carriage return":     {"a {\n  x = 1 # \r\r\n}\n", true},
		"blocks of one line":         {"block \"a\" { x = 1 }\n", true},
		"an inner block of one line": {"a {\nb \"c\" {}\n}\n", false},
		"a mistake":                  {"a {\n  x = \n}\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for round := range 5 {
				var text strings.Builder
				for text.Len() < longFile {
					if text.WriteString(ordinary[random.IntN(len(ordinary))]); random.IntN(1+10*round*round) == 0 {
						text.WriteString(c.odd)
					}
				}
				source := []byte(text.String())
				got, gotDiags := ParseFile("a.tf", source)
				want, wantDiags := hclsyntax.ParseConfig(source, "a.tf", hcl.InitialPos)
				if !reflect.DeepEqual(got, want) || fmt.Sprint(gotDiags) != fmt.Sprint(wantDiags) {
					t.Fatalf("round %d: the trees differ, or %v is not %v", round, gotDiags, wantDiags)
				}
				if c.wellCut && parseInPieces("a.tf", source) == nil {
					t.Fatalf("round %d was parsed whole", round)
				}
			}
		})
	}
}
