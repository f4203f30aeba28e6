// Package syntax parses the text of configuration and variable files, within
// limits that keep a hostile file from exhausting the stack.
package syntax

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/sys/textfile"
)

const (
	// MaxFileSize is the most bytes that one file may hold.
	MaxFileSize = textfile.MaxSize
	// MaxNesting is how deep brackets, templates and chains of operators may go together.
	MaxNesting = 2000
)

// IsOverride reports whether a configuration file, named with slashes, is laid over the others of its module.
func IsOverride(name string) bool {
	name = strings.TrimSuffix(path.Base(name), ".json")
	stem := strings.TrimSuffix(name, path.Ext(name))
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// ParseFile parses UTF-8 text as JSON if the name ends in ".json", and as native syntax otherwise.
func ParseFile(name string, text []byte) (*hcl.File, hcl.Diagnostics) {
	if len(text) > MaxFileSize {
		return nil, diag.Failure("File too large", "%s is larger than loam's limit of %d MiB.", name, MaxFileSize>>20)
	}
	if bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0 {
		return nil, diag.Failure("Unknown text encoding",
			"%s seems to be UTF-16 or UTF-32 with no byte order mark. Save it as UTF-8.", name)
	}
	if strings.HasSuffix(name, ".json") {
		if diags := CheckJSONNesting(name, text); diags != nil {
			return nil, diags
		}
		return json.Parse(text, name)
	}
	if diags := CheckLineEnds(name, text); diags != nil {
		return nil, diags
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		// The grammar needs a line end after a heredoc's closing word, even at the end of the file.
		text = append(text[:len(text):len(text)], '\n')
	}
	if file := parseInPieces(name, text); file != nil {
		return file, nil
	}
	if diags := checkNesting(text, name, hcl.InitialPos, hclsyntax.LexConfig); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseConfig(text, name, hcl.InitialPos)
}

// CheckLineEnds refuses a file whose lines end in CR alone. The grammar sees one
// line there, so a first comment would hide every block, and a plan would destroy them all.
func CheckLineEnds(name string, text []byte) hcl.Diagnostics {
	if text = bytes.TrimSpace(text); bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n') {
		return diag.Failure("Unknown line ends",
			"The lines of %s end in a carriage return alone. Save it with LF or CRLF line ends.", name)
	}
	return nil
}

// ParseExpression parses one expression in native syntax.
func ParseExpression(name, text string) (hclsyntax.Expression, hcl.Diagnostics) {
	if diags := checkNesting([]byte(text), name, hcl.InitialPos, hclsyntax.LexExpression); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseExpression([]byte(text), name, hcl.InitialPos)
}

// ParseTemplate parses text that starts at a place in a file as a template.
func ParseTemplate(name, text string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	if diags := checkNesting([]byte(text), name, start, hclsyntax.LexTemplate); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseTemplate([]byte(text), name, start)
}

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// checkNesting bounds the depth of the tree that the parser would build.
func checkNesting(text []byte, name string, start hcl.Pos, lex lexer) hcl.Diagnostics {
	// Each level needs one of these bytes, so most files are cleared without being scanned twice.
	levels := 0
	for _, b := range []byte(deepening) {
		levels += bytes.Count(text, []byte{b})
	}
	if levels <= MaxNesting {
		return nil
	}
	// A token takes a hundred bytes, so the start of a long text is tried first, and then eight times as much.
	for few := 16 * MaxNesting; few*2 < levels; few *= 8 {
		if diags := checkTokens(lexStart(text, few, name, start, lex)); diags != nil {
			return diags
		}
	}
	tokens, _ := lex(text, name, start) // the parser reports what is wrong with them
	return checkTokens(tokens)
}

// deepening holds the bytes that can start a level.
const deepening = "[({?!+-*/%<>=&|"

// lexStart returns the tokens of as much of the text as holds this many deepening bytes.
func lexStart(text []byte, count int, name string, start hcl.Pos, lex lexer) hclsyntax.Tokens {
	end := 0
	for range count {
		end += bytes.IndexAny(text[end:], deepening) + 1
	}
	tokens, _ := lex(append(text[:end:end], '\n'), name, start)
	// A comment that the cut leaves open reads as operators.
	opensComment := func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenSlash && bytes.HasPrefix(text[token.Range.Start.Byte-start.Byte:], []byte("/*"))
	}
	if i := slices.IndexFunc(tokens, opensComment); i >= 0 {
		return tokens[:i]
	}
	return tokens
}

func checkTokens(tokens hclsyntax.Tokens) hcl.Diagnostics {
	var open []bracket
	depth, base, linesMatter := 0, 0, true
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen,
			hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			open = append(open, bracket{depth + lastingDepth(tokens[i:]), base, linesMatter})
			depth++
			base, linesMatter = depth, token.Type == hclsyntax.TokenOBrace && !startsFor(tokens[i+1:])
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if last := len(open) - 1; last >= 0 {
				depth, base, linesMatter, open = open[last].depth, open[last].base, open[last].linesMatter, open[:last]
			}
		case hclsyntax.TokenComma:
			depth = base
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if linesMatter && bytes.HasSuffix(token.Bytes, []byte("\n")) {
				depth = base
			}
		case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar,
			hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp,
			hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			depth++
		}
		if depth > MaxNesting {
			return TooDeep(token.Range)
		}
	}
	return nil
}

// bracket is what holds again once a bracket closes.
type bracket struct {
	depth, base int
	linesMatter bool
}

// lastingDepth is what the bracket that opens the tokens adds beyond its own
// end: an index wraps what came before it, and a directive what comes after.
func lastingDepth(tokens hclsyntax.Tokens) int {
	switch {
	case tokens[0].Type == hclsyntax.TokenOBrack:
		return 1
	case tokens[0].Type != hclsyntax.TokenTemplateControl:
		return 0
	}
	switch firstWord(tokens[1:]) {
	case "if", "for":
		return 1
	case "endif", "endfor":
		return -1
	default:
		return 0
	}
}

func startsFor(tokens hclsyntax.Tokens) bool { return firstWord(tokens) == "for" }

func firstWord(tokens hclsyntax.Tokens) string {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes)
		}
	}
	return ""
}

// CheckJSONNesting refuses JSON that nests deeper than [MaxNesting].
func CheckJSONNesting(name string, text []byte) hcl.Diagnostics {
	depth, quoted, at := 0, false, hcl.InitialPos
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\n':
			at, quoted = hcl.Pos{Line: at.Line + 1, Column: 1, Byte: i + 1}, false
		case quoted && b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == ']' || b == '}':
			depth = max(depth-1, 0)
		case b == '[' || b == '{':
			if depth++; depth > MaxNesting {
				return TooDeep(hcl.Range{Filename: name, Start: at, End: at})
			}
		}
	}
	return nil
}

// TooDeep returns the error for nesting that passes [MaxNesting] at a place.
func TooDeep(at hcl.Range) hcl.Diagnostics {
	return diag.Error(at, "Nesting too deep", "Brackets and operators nest deeper here than loam's limit of %d levels.", MaxNesting)
}
