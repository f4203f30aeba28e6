package legacy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/scanner"
	"github.com/hashicorp/hcl/hcl/token"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/internal/diag"
	"github.com/loam/loam/internal/syntax"
)

// word is a name, a label or a comment, with its place.
type word struct {
	text string
	at   hcl.Range
}

// item is "key = value" or `key "label" { }`. HCL 1 makes no difference between a map and a block.
type item struct {
	word
	labels []word
	value  *node
}

type form uint8

const (
	stringForm form = iota
	numberForm
	boolForm
	listForm
	objectForm
)

// node is a value as it is written, in either syntax.
type node struct {
	form     form
	text     string // of a primitive, as the string that 0.11 made of it
	heredoc  string // the opening marker, if it is written as one
	elements []*node
	items    []*item
	at       hcl.Range
}

func (n *node) isPrimitive() bool { return n.form < listForm }

// source is one parsed file.
type source struct {
	File
	root     *node
	comments []word
	lines    []int // where each line starts in Text
	parsed   []int // and in the text that HCL 1 parsed, which has no carriage returns
	diags    hcl.Diagnostics
}

func (s *source) isJSON() bool { return strings.HasSuffix(s.Name, ".json") }

func lineStarts(text []byte) []int {
	starts := []int{0}
	for line := range bytes.Lines(text) {
		if line[len(line)-1] == '\n' {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
	}
	return starts
}

func lineOf(starts []int, offset int) int {
	after, _ := slices.BinarySearch(starts, max(offset, 0)+1)
	return after - 1
}

// position returns the place of a byte of the file. Its column counts bytes.
func (s *source) position(offset int) hcl.Pos {
	offset = min(offset, len(s.Text))
	line := lineOf(s.lines, offset)
	return hcl.Pos{Line: line + 1, Column: offset - s.lines[line] + 1, Byte: offset}
}

// span takes offsets as HCL 1 gives them.
func (s *source) span(start, length int) hcl.Range {
	at := func(offset int) hcl.Pos {
		line := lineOf(s.parsed, offset)
		return s.position(s.lines[line] + max(offset, 0) - s.parsed[line])
	}
	return hcl.Range{Filename: s.Name, Start: at(start), End: at(start + length)}
}

// parseSource returns a source with no root if the file does not parse.
func parseSource(file File) *source {
	s := &source{File: file, lines: lineStarts(file.Text)}
	if s.isJSON() || len(file.Text) > syntax.MaxFileSize {
		s.parseJSON()
	} else {
		s.parseNative()
	}
	if s.diags.HasErrors() {
		s.root = nil
	}
	return s
}

const invalidSyntax = "Invalid Terraform 0.11 syntax"

func (s *source) parseNative() {
	if s.diags = syntax.CheckLineEnds(s.Name, s.Text); s.diags != nil {
		return
	}
	text := bytes.ReplaceAll(s.Text, []byte("\r\n"), []byte("\n"))
	s.parsed = lineStarts(text)
	text = append(text, '\n') // a heredoc's closing word needs one
	defer func() {
		if recover() != nil { // HCL 1 does that on some malformed text
			s.diags = diag.Error(s.span(0, 0), invalidSyntax, "The file does not parse as HCL 1.")
		}
	}()
	if s.diags = s.checkNesting(text); s.diags != nil {
		return
	}
	file, err := parser.Parse(text)
	if err != nil {
		at := s.span(0, 0)
		if placed, ok := errors.AsType[*parser.PosError](err); ok {
			at, err = s.span(placed.Pos.Offset, 1), placed.Err
		}
		s.diags = diag.Error(at, invalidSyntax, "This does not parse as HCL 1: %s.", err)
		return
	}
	s.root = &node{form: objectForm, items: s.items(file.Node.(*ast.ObjectList)), at: s.span(0, len(text))}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			s.comments = append(s.comments, word{comment.Text, s.span(comment.Start.Offset, len(comment.Text))})
		}
	}
}

// checkNesting also refuses an argument with no value, which HCL 1 drops without a word.
func (s *source) checkNesting(text []byte) hcl.Diagnostics {
	tokens, depth := scanner.New(text), 0
	tokens.Error = func(token.Pos, string) {} // the parser reports it
	for last := (token.Token{}); last.Type != token.EOF; {
		next := tokens.Scan()
		switch next.Type {
		case token.COMMENT:
			continue
		case token.LBRACE, token.LBRACK:
			if depth++; depth > syntax.MaxNesting {
				return tooDeep(s.span(next.Pos.Offset, 1))
			}
		case token.RBRACE, token.RBRACK:
			depth--
		}
		if last.Type == token.ASSIGN && (next.Type == token.EOF || next.Type == token.RBRACE) {
			return diag.Error(s.span(last.Pos.Offset, 1), invalidSyntax, "A value must follow the equals sign.")
		}
		last = next
	}
	return nil
}

func tooDeep(at hcl.Range) hcl.Diagnostics {
	return diag.Error(at, "Nesting too deep", "Brackets and operators nest deeper here than loam's limit of %d levels.", syntax.MaxNesting)
}

func (s *source) items(list *ast.ObjectList) (items []*item) {
	for _, written := range list.Items {
		var keys []word
		for _, key := range written.Keys {
			literal := s.literal(key.Token)
			keys = append(keys, word{literal.text, literal.at})
		}
		items = append(items, &item{keys[0], keys[1:], s.node(written.Val)})
	}
	return items
}

func (s *source) node(written ast.Node) *node {
	switch written := written.(type) {
	case *ast.ObjectType:
		return &node{form: objectForm, items: s.items(written.List), at: s.span(written.Lbrace.Offset, written.Rbrace.Offset+1-written.Lbrace.Offset)}
	case *ast.ListType:
		list := &node{form: listForm, at: s.span(written.Lbrack.Offset, written.Rbrack.Offset+1-written.Lbrack.Offset)}
		for _, element := range written.List {
			list.elements = append(list.elements, s.node(element))
		}
		return list
	default:
		return s.literal(written.(*ast.LiteralType).Token)
	}
}

func (s *source) literal(written token.Token) (n *node) {
	n = &node{at: s.span(written.Pos.Offset, len(strings.TrimSuffix(written.Text, "\n")))}
	defer func() {
		if recover() != nil { // that is how HCL 1 refuses a literal
			s.diags = append(s.diags, diag.Error(n.at, invalidSyntax, "This is not a valid string or a number of 64 bits.")...)
		}
	}()
	n.set(written.Value())
	if written.Type == token.HEREDOC {
		n.heredoc, _, _ = strings.Cut(written.Text, "\n")
	}
	return n
}

func (n *node) set(value any) {
	switch value := value.(type) {
	case bool:
		if n.form, n.text = boolForm, "0"; value {
			n.text = "1"
		}
	case int64:
		n.form, n.text = numberForm, strconv.FormatInt(value, 10)
	case float64:
		n.form, n.text = numberForm, strconv.FormatFloat(value, 'f', -1, 64)
	default:
		n.text = fmt.Sprint(value)
	}
}

// parseJSON uses today's parser, since that of HCL 1 keeps no places, and drops booleans and lists that lie in a list.
func (s *source) parseJSON() {
	if _, s.diags = syntax.ParseFile(s.Name, s.Text); s.diags.HasErrors() {
		return
	}
	root, _ := json.ParseExpression(s.Text, s.Name)
	if s.root = s.jsonNode(root); s.root.form != objectForm {
		s.diags = diag.Error(s.root.at, invalidSyntax, "The file must hold one JSON object.")
	}
}

func (s *source) jsonNode(written hcl.Expression) *node {
	n := &node{at: written.Range()}
	switch text := string(n.at.SliceBytes(s.Text)[:1]); text {
	case "[":
		elements, _ := hcl.ExprList(written)
		n.form = listForm
		for _, element := range elements {
			n.elements = append(n.elements, s.jsonNode(element))
		}
	case "{":
		pairs, _ := hcl.ExprMap(written)
		n.form = objectForm
		for _, pair := range pairs {
			n.items = append(n.items, &item{word: word{s.jsonNode(pair.Key).text, pair.Key.Range()}, value: s.jsonNode(pair.Value)})
		}
	case "t", "f":
		n.set(text == "t")
	case "n":
	case `"`:
		if value, _ := written.Value(nil); value.Type() == cty.String {
			n.text = value.AsString()
		}
	default:
		s.jsonNumber(n)
	}
	return n
}

func (s *source) jsonNumber(n *node) {
	text := string(n.at.SliceBytes(s.Text))
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		n.set(whole)
	} else if fraction, err := strconv.ParseFloat(text, 64); err == nil {
		n.set(fraction)
	} else {
		s.diags = append(s.diags, diag.Error(n.at, invalidSyntax, "This is not a number of 64 bits.")...)
	}
}
