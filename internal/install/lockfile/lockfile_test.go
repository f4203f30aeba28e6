package lockfile_test

import (
	"strings"
	"testing"

	"github.com/loam/loam/internal/install/lockfile"
)

func TestRoundTrip(t *testing.T) {
	const entries = `
provider "example.test/a/x" {
  version = "1.0.0-rc1"
}

provider "example.test/a-b/x" {
  version     = "1.0.0"
  constraints = ">= 1.0.0"
  hashes = [
    "future:$${\"",
    "h1:a",
  ]
}
`
	file, diags := lockfile.Parse([]byte(strings.ReplaceAll(entries, "\n", "\r\n")))
	if got := string(file.Bytes()); diags.HasErrors() || !strings.HasSuffix(got, entries) {
		t.Errorf("got %v and\n%s", diags, got)
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	tests := map[string]struct {
		text string
		line int
	}{
		"merge conflict": {"\n<<<<<<< HEAD\n", 2},
		"short address":  {`provider "a/x" { version = "1.0.0" }`, 1},
		"short version":  {"provider \"example.test/a/x\" {\nversion = \"1.0\"\n}", 2},
		"no version":     {`provider "example.test/a/x" {}`, 1},
		"bare hash":      {"provider \"example.test/a/x\" {\nversion = \"1.0.0\"\nhashes = [\"\"]\n}", 3},
		"null hash":      {"provider \"example.test/a/x\" {\nversion = \"1.0.0\"\nhashes = [null]\n}", 3},
		"twice":          {strings.Repeat("provider \"example.test/a/x\" { version = \"1.0.0\" }\n", 2), 2},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if _, diags := lockfile.Parse([]byte(test.text)); !diags.HasErrors() || diags[0].Subject.Start.Line != test.line {
				t.Errorf("got %v", diags)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("provider \"example.test/a/x\" {\n  version = \"1.0.0\"\n  constraints = \">= 1.0.0\"\n  hashes = [\"h1:a\", \"zh:b\"]\n}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		file, diags := lockfile.Parse(text)
		if diags.HasErrors() {
			return
		}
		if again, diags := lockfile.Parse(file.Bytes()); diags.HasErrors() || !again.SameSelections(file) {
			t.Fatalf("what loam wrote does not read back: %v\n%s", diags, file.Bytes())
		}
	})
}
