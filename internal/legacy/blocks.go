package legacy

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/loam/loam/internal/diag"
)

// escape is the block that holds a call's arguments, whose names may be reserved today.
const escape = "_"

var labelCounts = map[string]int{"terraform": 0, "atlas": 0, "locals": 0, "variable": 1, "provider": 1, "module": 1, "output": 1, "resource": 2, "data": 2}

var validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)

func startsWithLetter(name string) bool { return strings.IndexFunc(name, unicode.IsLetter) == 0 }

func isOneOf(name, names string) bool { return slices.Contains(strings.Fields(names), name) }

// topLevel returns a file's blocks, each with its right number of labels and a map for its value.
func (m *Module) topLevel(s *source) (blocks []*item) {
	for _, top := range s.root.items {
		count, known := labelCounts[top.text]
		switch {
		case isOneOf(top.text, "moved removed import check ephemeral action"):
			m.lacked(top.word)
		case !known:
			m.fail(top.at, "Unsupported block type", "Terraform 0.11 has no block named %q.", top.text)
		case top.text == "resource" && len(top.labels) == 0 && top.value.form == objectForm && len(top.value.items) == 0:
		case top.text == "module" && len(top.labels) > 1:
			m.warn(top.labels[1].at, "Extra label", "A module block has one label, and the others mean nothing.")
			blocks = append(blocks, &item{top.word, top.labels[:1], top.value})
		default:
			blocks = append(blocks, m.labelled(s, top, count)...)
		}
	}
	for _, name := range []string{"terraform", "atlas"} {
		if !s.isJSON() || name == "atlas" {
			m.atMostOne(blocks, name)
		}
	}
	return slices.DeleteFunc(blocks, func(top *item) bool {
		at := slices.IndexFunc(top.labels, func(label word) bool { return !validName.MatchString(label.text) })
		if at >= 0 {
			m.fail(top.labels[at].at, "Invalid "+top.text+" name", "A name holds only letters, digits, underscores and dashes, and does not start with a dash.")
		}
		if at < 0 && isOneOf(top.text, "resource data provider") && !startsWithLetter(top.labels[0].text) {
			m.fail(top.labels[0].at, "Invalid "+top.text+" type", "This starts with the name of a provider, and so with a letter.")
			return true
		}
		return at >= 0
	})
}

// labelled returns the blocks that an item stands for. In JSON, labels are the keys of maps, and any level may be a list.
func (m *Module) labelled(s *source, written *item, count int) (blocks []*item) {
	value := written.value
	switch {
	case value.form == listForm && (s.isJSON() || count == 0):
		for _, element := range value.elements {
			blocks = append(blocks, m.labelled(s, &item{written.word, written.labels, element}, count)...)
		}
	case value.form != objectForm:
		m.fail(written.at, "Invalid "+written.text+" block", "%q must be a block, with its content in braces.", written.text)
	case len(written.labels) == count:
		blocks = append(blocks, written)
	case s.isJSON():
		for _, inner := range value.items {
			blocks = append(blocks, m.labelled(s, &item{written.word, append(slices.Clip(written.labels), inner.word), inner.value}, count)...)
		}
	default:
		m.fail(written.at, "Wrong number of labels", "A %s block has %s, and this one has %d.", written.text, [...]string{"no label", "one label", "two labels"}[count], len(written.labels))
	}
	return blocks
}

func (m *Module) atMostOne(blocks []*item, name string) {
	var first *item
	for _, next := range blocks {
		switch {
		case next.text != name:
		case first == nil:
			first = next
		default:
			m.fail(next.at, "Duplicate "+name+" block", "There is already one on line %d.", first.at.Start.Line)
		}
	}
}

// block translates a top-level block. It returns nil for one that means nothing today.
func (t *translator) block(top *item) *entry {
	var member func(*item) []*entry
	switch top.text {
	case "atlas":
		t.warn(top.at, "The atlas block does nothing", "The service that it configured is gone. Remove the block.")
		return nil
	case "terraform":
		member = t.setting
	case "variable":
		return block(top.word, top.labels, t.variable(top))
	case "locals":
		return block(top.word, nil, &body{distinct(t.each(top.value, t.named).entries), top.value.at})
	case "provider":
		member = t.providerMember
	case "output":
		member = t.outputMember
	case "module":
		return block(top.word, top.labels, t.moduleCall(top))
	default:
		return block(top.word, top.labels, t.resourceBody(top))
	}
	return block(top.word, top.labels, t.each(top.value, member))
}

// each translates a block's members. Of an argument that repeats, only what it comes to is kept.
func (t *translator) each(content *node, member func(*item) []*entry) *body {
	b, position := &body{at: content.at}, map[string]int{}
	for _, written := range content.items {
		for _, e := range member(written) {
			if at, seen := position[e.text]; seen && e.value != nil && !e.open {
				b.entries[at] = merged([]*entry{b.entries[at], e})
				continue
			}
			if e.value != nil && !e.open {
				position[e.text] = len(b.entries)
			}
			b.add(e)
		}
	}
	return b
}

// named translates an argument that no schema describes.
func (t *translator) named(i *item) []*entry {
	value := t.value(i.nested())
	if objects, ok := value.objects(); ok && len(objects) == 1 && t.source.isJSON() {
		value = objects[0] // in JSON, that is how tools write a map
	}
	return []*entry{argument(i.word, value)}
}

// open translates a member that a schema will describe.
func (t *translator) open(i *item) []*entry {
	if i.text == "dynamic" && (len(i.labels) > 0 || t.source.isJSON() && !i.value.isPrimitive()) {
		t.lacked(i.word)
		return nil
	}
	e := argument(i.word, t.value(i.nested()))
	e.open = true
	return []*entry{e}
}

func (t *translator) unknown(i *item, in, known, later string) []*entry {
	if isOneOf(i.text, later) {
		t.lacked(i.word)
	} else {
		t.fail(i.at, "Unsupported argument", "In Terraform 0.11, %s block has no %q.%s", in, i.text, diag.Suggest(i.text, strings.FieldsSeq(known)))
	}
	return nil
}

// plain translates an argument that is one string, which is not interpolated.
func (t *translator) plain(i *item) []*entry {
	if !i.value.isPrimitive() {
		t.fail(i.at, "Invalid "+i.text, "%q must be a string.", i.text)
		return nil
	}
	return []*entry{argument(i.word, t.constant(i.value))}
}

// flag translates an argument that is any spelling of a boolean.
func (t *translator) flag(i *item) []*entry {
	text := strings.ToLower(i.value.text)
	switch {
	case i.value.isPrimitive() && isOneOf(text, "1 t true"):
		return []*entry{argument(i.word, literal(boolKind, "true", i.value.at))}
	case i.value.isPrimitive() && (isOneOf(text, "0 f false") || text == ""):
		return []*entry{argument(i.word, literal(boolKind, "false", i.value.at))}
	}
	t.fail(i.at, "Invalid "+i.text, "%q must be true or false, with no interpolation.", i.text)
	return nil
}

// names translates a list of quoted names. The function returns nil for one that is to be dropped.
func (t *translator) names(i *item, name func(*node) *expr) []*entry {
	list := &expr{op: listOp, kind: listKind, at: i.value.at}
	if i.value.form != listForm || slices.ContainsFunc(i.value.elements, func(n *node) bool { return n.form != stringForm }) {
		t.fail(i.at, "Invalid "+i.text, "%q must be a list of names in quotes.", i.text)
		return nil
	}
	for _, element := range i.value.elements {
		if translated := name(element); translated != nil {
			list.args = append(list.args, translated)
		}
	}
	return []*entry{argument(i.word, list)}
}

// dotted translates a quoted name with between least and most parts.
func (t *translator) dotted(name word, least, most int, what string) *expr {
	words := strings.Split(name.text, ".")
	if len(words) < least || len(words) > most || !startsWithLetter(name.text) || slices.ContainsFunc(words, func(w string) bool { return !validName.MatchString(w) }) {
		return t.refuse(name.at, "Invalid reference", "%q does not name %s.", name.text, what)
	}
	return keyword(name.at, words...)
}

func (t *translator) dependsOn(i *item) []*entry {
	return t.names(i, func(n *node) *expr {
		length := 2
		if strings.HasPrefix(n.text, "data.") {
			length = 3
		}
		return t.dotted(word{n.text, n.at}, length, length, "a resource or a module")
	})
}

func (t *translator) providerName(n *node) *expr {
	return t.dotted(word{n.text, n.at}, 1, 2, "a provider")
}

func (t *translator) setting(i *item) (entries []*entry) {
	switch i.text {
	case "required_version":
		return t.plain(i)
	case "backend":
		for _, backend := range t.labelled(t.source, i, 1) {
			entries = append(entries, block(backend.word, backend.labels, t.constant(backend.value).asBody()))
		}
	case "required_providers":
		// 0.11 passed over this block, so it is how a legacy module can name a provider's source.
		t.foreign = true
		for _, required := range t.labelled(t.source, i, 0) {
			entries = append(entries, block(required.word, nil, &body{distinct(t.constant(required.value).members), required.value.at}))
		}
	case "cloud", "encryption", "experiments", "provider_meta", "state_store":
		t.lacked(i.word)
	default:
		t.warn(i.at, "Unknown setting", "A terraform block has no %q. Terraform 0.11 passed over it, and so does loam.", i.text)
	}
	return entries
}

func (t *translator) providerMember(i *item) []*entry {
	switch i.text {
	case "alias", "version":
		return t.plain(i)
	case "for_each":
		t.lacked(i.word)
		return nil
	}
	return t.open(i)
}

func (t *translator) outputMember(i *item) []*entry {
	switch i.text {
	case "value":
		return t.named(i)
	case "description":
		return t.plain(i)
	case "sensitive":
		return t.flag(i)
	case "depends_on":
		return t.dependsOn(i)
	}
	return t.unknown(i, "an output", "value description sensitive depends_on", "precondition ephemeral deprecated")
}

func (t *translator) moduleCall(top *item) *body {
	args := &body{at: top.value.at}
	call := t.each(top.value, func(i *item) []*entry {
		switch i.text {
		case "source", "version":
			t.foreign = t.foreign || strings.Contains(i.value.text, "${")
			entries := t.plain(i)
			if i.text == "source" && entries != nil {
				entries[0].value.text = modernSource(i.value.text)
			}
			return entries
		case "providers":
			return t.passedProviders(i)
		}
		args.add(t.named(i)...)
		return nil
	})
	args.entries = distinct(args.entries)
	call.add(block(word{escape, top.at}, nil, args))
	return call
}

func (t *translator) passedProviders(i *item) []*entry {
	passed := &expr{op: objectOp, kind: mapKind, at: i.value.at}
	for _, written := range t.labelled(t.source, i, 0) {
		for _, pair := range written.value.items {
			member := argument(pair.word, t.providerName(pair.value))
			member.key = t.dotted(pair.word, 1, 2, "a provider")
			passed.members = append(passed.members, member)
		}
	}
	return []*entry{argument(i.word, passed)}
}
