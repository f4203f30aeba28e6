package address

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

type keyKind uint8

const (
	noKey keyKind = iota
	intKey
	stringKey
)

// Key tells the instances of one block apart: a count index, a for_each
// string, or nothing. The zero Key is [NoKey].
type Key struct {
	kind keyKind
	n    int
	s    string
}

// NoKey is the key of the one instance of a block with neither count nor for_each.
var NoKey Key

// IntKey returns the key of an instance made by count.
func IntKey(index int) Key { return Key{kind: intKey, n: index} }

// StringKey returns the key of an instance made by for_each.
func StringKey(name string) Key { return Key{kind: stringKey, s: name} }

// AsInt returns the count index, if k is one.
func (k Key) AsInt() (int, bool) { return k.n, k.kind == intKey }

// AsString returns the for_each string, if k is one.
func (k Key) AsString() (string, bool) { return k.s, k.kind == stringKey }

// String returns the key as it ends an address: `[0]`, `["a"]`, or nothing.
func (k Key) String() string {
	switch k.kind {
	case intKey:
		return "[" + strconv.Itoa(k.n) + "]"
	case stringKey:
		return "[" + quote(k.s) + "]"
	default:
		return ""
	}
}

// Compare orders no key first, then indexes by number, then strings.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.kind, other.kind), cmp.Compare(k.n, other.n), strings.Compare(k.s, other.s))
}

// quote spells s as an HCL string, so that a printed address can be pasted into a configuration.
func quote(s string) string {
	var b strings.Builder
	b.Grow(len(s) + 2)
	b.WriteByte('"')
	for i, r := range s {
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case (r == '$' || r == '%') && strings.HasPrefix(s[i+1:], "{"):
			b.WriteRune(r)
			b.WriteRune(r)
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
