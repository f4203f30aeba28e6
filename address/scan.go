package address

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// segment is one dotted part of an address, with the key that follows it.
type segment struct {
	name string
	key  Key
}

// scan splits an address into segments. HCL's traversal parser would not do:
// states written by 0.11 hold names that start with a digit, and "type.name.0".
func scan(text string) ([]segment, error) {
	segments, _, err := scanWith(text, false)
	return segments, err
}

// scanWith takes stars if so told, and reports whether it met any. "[*]" gives no key.
func scanWith(text string, stars bool) (segments []segment, wild bool, err error) {
	for rest := strings.TrimSpace(text); ; {
		end := strings.IndexFunc(rest, func(r rune) bool { return !isNameRune(r) && (r != '*' || !stars) })
		if end < 0 {
			end = len(rest)
		}
		if end == 0 {
			return nil, false, fmt.Errorf("invalid address %q: expected a name at %q", text, rest)
		}
		next := segment{name: rest[:end]}
		rest, wild = rest[end:], wild || stars && strings.Contains(next.name, "*")
		if stars && strings.HasPrefix(rest, "[*]") {
			rest, wild = rest[len("[*]"):], true
		} else if strings.HasPrefix(rest, "[") {
			if next.key, rest, err = scanKey(rest[1:]); err != nil {
				return nil, false, fmt.Errorf("invalid address %q: %w", text, err)
			}
		}
		segments = append(segments, next)
		if rest == "" {
			return segments, wild, nil
		}
		if rest[0] != '.' {
			return nil, false, fmt.Errorf("invalid address %q: expected a dot at %q", text, rest)
		}
		rest = rest[1:]
	}
}

func isNameRune(r rune) bool {
	if r <= unicode.MaxASCII {
		return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
}

var errBadKey = errors.New("a key in brackets must be a whole number or a string in double quotes, which a shell may have removed")

// scanKey reads what follows an opening bracket, up to and with the closing one.
func scanKey(text string) (key Key, rest string, err error) {
	text = strings.TrimLeft(text, " ")
	if !strings.HasPrefix(text, `"`) {
		digits, rest, closed := strings.Cut(text, "]")
		index, err := strconv.ParseUint(strings.TrimRight(digits, " "), 10, 31)
		if !closed || err != nil {
			return NoKey, "", errBadKey
		}
		return IntKey(int(index)), rest, nil
	}
	end := 1
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return NoKey, "", errBadKey
	}
	rest, closed := strings.CutPrefix(strings.TrimLeft(text[end+1:], " "), "]")
	name, ok := unquote(text[:end+1])
	if !closed || !ok {
		return NoKey, "", errBadKey
	}
	return StringKey(name), rest, nil
}

func unquote(quoted string) (string, bool) {
	if !strings.ContainsAny(quoted, `\{`) {
		return cty.NormalizeString(quoted[1 : len(quoted)-1]), true
	}
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte("a["+quoted+"]"), "", hcl.InitialPos)
	if diags.HasErrors() || len(traversal) != 2 {
		return "", false
	}
	index, ok := traversal[1].(hcl.TraverseIndex)
	if !ok {
		return "", false
	}
	return index.Key.AsString(), true
}

func segmentsOf(traversal hcl.Traversal) ([]segment, error) {
	var segments []segment
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			segments = append(segments, segment{name: step.Name})
		case hcl.TraverseAttr:
			segments = append(segments, segment{name: step.Name})
		case hcl.TraverseIndex:
			key, err := KeyOf(step.Key)
			if err != nil {
				return nil, err
			}
			if len(segments) == 0 || segments[len(segments)-1].key != NoKey {
				return nil, errors.New("a key must follow a name")
			}
			segments[len(segments)-1].key = key
		default:
			return nil, errors.New("an address holds only names and keys")
		}
	}
	return segments, nil
}

// cutSteps takes the leading "module.NAME" pairs, and any [anyModules] among them.
func cutSteps(segments []segment) (steps []Step, rest []segment) {
	for len(segments) >= 2 {
		switch segments[0] {
		case segment{name: "module"}:
			steps, segments = append(steps, Step{segments[1].name, segments[1].key}), segments[2:]
		case segment{name: anyModules}:
			steps, segments = append(steps, Step{}), segments[1:]
		default:
			return steps, segments
		}
	}
	return steps, segments
}
