package legacy

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// kind is an expression's type under 0.11's rules.
type kind byte

const (
	stringKind kind = 's'
	intKind    kind = 'i'
	floatKind  kind = 'f'
	boolKind   kind = 'b'
	listKind   kind = 'l'
	mapKind    kind = 'm'
	// anyKind is a string, a list or a map. Numbers and booleans exist only within
	// one interpolation, so whether a value is one never depends on the run.
	anyKind kind = 'a'
)

func (k kind) String() string {
	switch k {
	case intKind:
		return "int"
	case floatKind:
		return "float"
	case boolKind:
		return "bool"
	case listKind:
		return "list"
	case mapKind:
		return "map"
	default:
		return "string"
	}
}

func (k kind) isCollection() bool { return k == listKind || k == mapKind }

type op uint8

const (
	literalOp     op = iota // text
	nullOp                  //
	keywordOp               // a bare name or reference, in steps
	templateOp              // args
	listOp                  // args; lists among them are spliced in
	objectOp                // members, in which a name may repeat
	referenceOp             // ref
	callOp                  // text names the function
	operatorOp              // text is the symbol; both args have one kind
	convertOp               // the one arg, to kind; text may name another way to do that
	conditionalOp           // args are the condition and both branches
	indexOp                 // args are the collection and the key
	fitOp                   // the one arg, for an argument of type ty
	blocksOp                // the one arg, as the for_each of blocks of type ty
	memberOp                // the member text of the element of a dynamic block, whose iterator is in steps
	textOp                  // the one arg, as tuples, objects and strings
)

// expr is a translated value, in which all that 0.11 did implicitly is spelled
// out. It is evaluated as [expr.lower] gives it, and written out by a [printer].
type expr struct {
	op      op
	kind    kind
	text    string
	args    []*expr
	members []*entry
	steps   hcl.Traversal
	ref     *reference
	ty      cty.Type
	written *node // if it is a whole value of the source
	at      hcl.Range
}

func literal(k kind, text string, at hcl.Range) *expr { return &expr{kind: k, text: text, at: at} }

func keyword(at hcl.Range, names ...string) *expr {
	return &expr{op: keywordOp, kind: stringKind, steps: traversal(at, names...), at: at}
}

func traversal(at hcl.Range, names ...string) hcl.Traversal {
	steps := hcl.Traversal{hcl.TraverseRoot{Name: names[0], SrcRange: at}}
	for _, name := range names[1:] {
		steps = append(steps, hcl.TraverseAttr{Name: name, SrcRange: at})
	}
	return steps
}

func (e *expr) isCall(names ...string) bool { return e.op == callOp && slices.Contains(names, e.text) }

// objects returns the maps that e is written as: itself, or the elements of a list of nothing else.
func (e *expr) objects() ([]*expr, bool) {
	if e.op == objectOp {
		return []*expr{e}, true
	}
	return e.args, e.op == listOp && !slices.ContainsFunc(e.args, func(element *expr) bool { return element.op != objectOp })
}

// entry is one argument or block of a translated body, or one member of a map.
type entry struct {
	word
	labels []word
	key    *expr // in place of the name, for a member whose key is not plain text
	value  *expr // of an argument
	body   *body // of a block
	// open marks a value that is an argument or stands for blocks, as a schema will say.
	open bool
	end  hcl.Pos
}

func argument(name word, value *expr) *entry {
	return &entry{word: name, value: value, end: value.at.End}
}

func block(name word, labels []word, inner *body) *entry {
	return &entry{word: name, labels: labels, body: inner, end: inner.at.End}
}

func (e *entry) span() hcl.Range {
	return hcl.Range{Filename: e.at.Filename, Start: e.at.Start, End: e.end}
}

// header is the place of a block's type and labels.
func (e *entry) header() hcl.Range {
	if len(e.labels) == 0 {
		return e.at
	}
	return e.labels[len(e.labels)-1].at
}

// identity tells a top-level block from all others that a module may have.
func (e *entry) identity() string {
	words := []string{e.text}
	for _, label := range e.labels {
		words = append(words, label.text)
	}
	if alias := e.body.find("alias"); alias != nil && e.text == "provider" {
		words = append(words, alias.value.text)
	}
	return strings.Join(words, ".")
}

// grouped returns the entries of each name together, in the order in which the names first appear.
func grouped(entries []*entry) (groups [][]*entry) {
	position := map[string]int{}
	for _, e := range entries {
		if _, seen := position[e.text]; !seen {
			position[e.text], groups = len(groups), append(groups, nil)
		}
		groups[position[e.text]] = append(groups[position[e.text]], e)
	}
	return groups
}

// merged returns what the arguments of one name come to: maps merge, and otherwise the last wins.
func merged(group []*entry) *entry {
	last := group[len(group)-1]
	if len(group) == 1 || slices.ContainsFunc(group, func(e *entry) bool { return e.value.op != objectOp }) {
		return last
	}
	var objects []*expr
	for _, e := range group {
		objects = append(objects, e.value)
	}
	return argument(group[0].word, union(objects))
}

// union merges maps. A later one's member replaces an earlier one's whole.
func union(objects []*expr) *expr {
	all := *objects[0]
	all.members, all.at.End = nil, objects[len(objects)-1].at.End
	position := map[string]int{}
	for _, object := range objects {
		for _, member := range distinct(object.members) {
			if _, seen := position[member.text]; !seen {
				position[member.text], all.members = len(all.members), append(all.members, nil)
			}
			all.members[position[member.text]] = member
		}
	}
	return &all
}

// distinct returns one argument for each name.
func distinct(entries []*entry) (once []*entry) {
	for _, group := range grouped(entries) {
		once = append(once, merged(group))
	}
	return once
}
