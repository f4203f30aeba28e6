package funcs

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestTextThatFunctionsParseHasTheNestingLimit(t *testing.T) {
	brackets := strings.Repeat("[", 5000)
	_, templateErr := new(templates).parse(templateSource{name: "deep.tpl", text: "${" + brackets})
	_, tfvarsErr := decodeTfvars([]cty.Value{cty.StringVal("a = " + brackets)}, cty.DynamicPseudoType)
	for _, err := range []error{templateErr, tfvarsErr} {
		if err == nil || !strings.Contains(err.Error(), "Nesting too deep") {
			t.Errorf("got %.200v", err)
		}
	}
}
