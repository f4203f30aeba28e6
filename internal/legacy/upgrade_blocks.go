package legacy

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/schema"
)

// modernVersion is the required_version of an upgraded module. It keeps init from listing the module again.
const modernVersion = ">= 1.0"

const reservedNames = "source version providers count for_each lifecycle depends_on locals provider _"

func variableName(name string) string {
	if isOneOf(name, reservedNames) {
		return name + "_value"
	}
	return identifier(name)
}

// added returns an argument that the source lacks, to be written at a place in it.
func added(name string, value *expr, at hcl.Pos) *entry {
	value.at = hcl.Range{Start: at, End: at}
	return argument(word{name, value.at}, value)
}

func plainText(text string) *expr { return literal(stringKind, text, hcl.Range{}) }

// modern returns a copy of a top-level block as it is to be written. Unless it declares its subject, it only overrides.
func (p *printer) modern(top *entry, declares bool) *entry {
	made := block(top.word, slices.Clone(top.labels), &body{slices.Clone(top.body.entries), top.body.at})
	switch top.text {
	case "terraform":
		p.modernSettings(made.body)
	case "variable":
		p.modernVariable(made, declares)
	case "locals":
		for i, local := range made.body.entries {
			made.body.entries[i] = argument(word{identifier(local.text), local.at}, local.value)
		}
	case "output":
		if name := top.labels[0].text; p.Root && declares && p.outputFact(name).secret && !isSensitive(p.named["output."+name]) {
			made.body.entries = slices.DeleteFunc(made.body.entries, func(e *entry) bool { return e.text == "sensitive" })
			made.body.add(added("sensitive", literal(boolKind, "true", top.at), lastPlace(made.body)))
		}
	case "module":
		p.modernCall(made)
	case "provider":
		made.body.entries = slices.DeleteFunc(made.body.entries, func(e *entry) bool { return e.text == "version" })
		if alias := made.body.find("alias"); alias != nil {
			made.body.entries[slices.Index(made.body.entries, alias)] = argument(alias.word, literal(stringKind, identifier(alias.value.text), alias.value.at))
		}
		made.body = p.settled(made.body, p.Provider(top.labels[0].text))
	default:
		made.body = p.settled(made.body, p.schemaOfBlock(top))
	}
	p.rename(made)
	return made
}

// lastPlace is where an argument goes that is to follow a body's last without a gap.
func lastPlace(b *body) hcl.Pos {
	if len(b.entries) == 0 {
		return b.at.Start
	}
	return hcl.Pos{Line: b.entries[len(b.entries)-1].end.Line, Byte: b.at.End.Byte}
}

func (p *printer) rename(top *entry) {
	if len(top.labels) == 0 || top.text == "provider" {
		return
	}
	name := &top.labels[len(top.labels)-1]
	old, advice := name.text, "Change whatever uses it from outside."
	switch name.text = identifier(old); top.text {
	case "variable":
		name.text = variableName(old)
	case "resource", "module":
		advice = `Run "loam state mv" from the old address to the new one, or the next plan replaces what it holds.`
	}
	if name.text != old {
		p.inexact(name.at, "%q is not a valid name today, so this %s is now %q. %s", old, top.text, name.text, advice)
	}
}

func (p *printer) schemaOfBlock(top *entry) *schema.Block {
	resource := address.Resource{Type: top.labels[0].text, Name: top.labels[1].text}
	if top.text == "data" {
		resource.Mode = address.Data
	}
	return p.Resource(resource)
}

// settled returns a body in which nothing is open any more, at any depth.
func (p *printer) settled(b *body, of *schema.Block) *body {
	known := of != nil
	if !known {
		of = new(schema.Block)
	}
	for _, e := range b.entries {
		if known && e.open && of.Attributes[e.text] == nil && of.Blocks[e.text] == nil {
			p.inexact(e.at, "The provider that is installed has no argument %q here.", e.text)
		}
	}
	result := b.settle(of)
	for i, e := range result.entries {
		if e.body == nil {
			continue
		}
		inner, name := *e, e.text
		if name == "dynamic" {
			name = e.labels[0].text
		}
		nested := of.Blocks[name]
		if attribute := of.Attributes[name]; attribute != nil {
			nested = schema.AsBlocks(attribute.ValueType())
		}
		switch {
		case nested == nil || e.text == "provisioner" || e.text == "connection" && of.Blocks[name] == nil:
			inner.body = p.settled(e.body, ownSchema(e.body))
		case e.text == "dynamic":
			last := len(e.body.entries) - 1
			content := e.body.entries[last]
			inner.body = &body{append(slices.Clone(e.body.entries[:last]), block(content.word, nil, p.settled(content.body, nested.Block))), e.body.at}
		default:
			inner.body = p.settled(e.body, nested.Block)
		}
		result.entries[i] = &inner
	}
	return result
}

// ownSchema describes a provisioner or a connection.
func ownSchema(b *body) *schema.Block {
	of := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for _, e := range b.entries {
		ty := cty.String
		switch {
		case isOneOf(e.text, "port bastion_port"):
			ty = cty.Number
		case isOneOf(e.text, "agent https insecure use_ntlm"):
			ty = cty.Bool
		case isOneOf(e.text, "inline scripts interpreter"):
			ty = cty.List(cty.String)
		case e.text == "environment":
			ty = cty.Map(cty.String)
		}
		of.Attributes[e.text] = &schema.Attribute{Type: ty, Optional: true}
	}
	return of
}

func (u *Upgrade) defaultOf(variable string) *expr {
	if top := u.named["variable."+variable]; top != nil && top.body.find("default") != nil {
		return top.body.find("default").value
	}
	return nil
}

// variableType is what is known of a variable's values, going by its default.
func (u *Upgrade) variableType(name string) cty.Type {
	if k := u.variables[name]; !k.isCollection() || u.defaultOf(name) == nil {
		return k.today()
	}
	return u.factOf(u.named["variable."+name].body.find("default")).ty
}

func (p *printer) modernVariable(top *entry, declares bool) {
	name, b := top.labels[0].text, top.body
	constraint, fallback := p.variables[name].String(), p.defaultOf(name)
	switch {
	case constraint == "string":
	case partType(p.variableType(name), "") == cty.String:
		constraint += "(string)"
	case fallback == nil || len(fallback.args)+len(fallback.members) == 0:
		constraint += "(any)"
	default:
		constraint = "any" // the elements of a list(any) must all have one type
	}
	if at := slices.IndexFunc(b.entries, func(e *entry) bool { return e.text == "type" }); at >= 0 {
		b.entries[at] = argument(b.entries[at].word, keyword(b.entries[at].value.at, constraint))
	} else if declares {
		b.entries = slices.Insert(b.entries, 0, added("type", keyword(top.at, constraint), b.at.Start))
	}
	if p.Root && declares && fallback != nil && len(fallback.members) > 0 {
		p.inexact(top.labels[0].at, "A map given for var.%s was merged over its default, and now replaces it. Files that are loaded unasked now hold the default's keys; add them to any other value.", name)
	}
}

func (p *printer) modernCall(top *entry) {
	escaped, child := top.body.find(escape), p.Child(top.labels[0].text)
	b, reserved := top.body, &body{at: hcl.Range{Start: top.end}}
	b.entries = slices.DeleteFunc(b.entries, func(e *entry) bool { return e == escaped })
	for _, e := range escaped.body.entries {
		switch {
		case child != nil:
			ty := child.variables[e.text].today()
			b.add(argument(word{variableName(e.text), e.at}, &expr{op: fitOp, args: []*expr{asKind(e.value, child.variables[e.text])}, ty: ty, at: e.value.at}))
		case isOneOf(e.text, reservedNames):
			reserved.add(e)
		default:
			b.add(e)
		}
	}
	slices.SortStableFunc(b.entries, func(x, y *entry) int { return x.at.Start.Byte - y.at.Start.Byte })
	if len(reserved.entries) > 0 {
		b.add(block(word{escape, reserved.at}, nil, reserved))
	}
}

func (p *printer) modernSettings(b *body) {
	for i, e := range b.entries {
		switch e.text {
		case "required_version":
			b.entries[i] = argument(e.word, literal(stringKind, modernVersion, e.value.at))
		case "required_providers":
			b.entries[i] = block(e.word, nil, &body{slices.Clone(e.body.entries), e.body.at})
		case "backend":
			settings := &body{at: e.body.at}
			for _, setting := range distinct(e.body.entries) {
				value := setting.value
				if value.op == literalOp && value.written.form != stringForm {
					value = &expr{op: fitOp, args: []*expr{value}, ty: map[form]cty.Type{numberForm: cty.Number, boolForm: cty.Bool}[value.written.form], at: value.at}
				}
				settings.add(argument(setting.word, value))
			}
			b.entries[i] = block(e.word, e.labels, settings)
		}
	}
}

// declareRequirements makes sure of required_version and required_providers, in a new versions.tf if there is no terraform block.
func (p *printer) declareRequirements(documents []*document) []*document {
	var settings *body
	var required *entry
	hasVersion := false
	for _, d := range documents {
		for _, top := range d.content.entries {
			if top.text != "terraform" {
				continue
			}
			if hasVersion = hasVersion || top.body.find("required_version") != nil; settings == nil || top.body.find("required_version") != nil {
				settings = top.body
			}
			if found := top.body.find("required_providers"); found != nil {
				required = found
			}
		}
	}
	if settings == nil {
		settings = new(body)
		name := path.Join(path.Dir(p.files[0].Name), "versions.tf")
		at := slices.IndexFunc(documents, func(d *document) bool { return d.name == name })
		if at < 0 {
			at, documents = len(documents), append(documents, newDocument(name))
		}
		documents[at].content.add(block(word{text: "terraform"}, nil, settings))
	}
	if !hasVersion {
		settings.entries = slices.Insert(settings.entries, 0, added("required_version", plainText(modernVersion), settings.at.Start))
	}
	if required == nil {
		end := lastPlace(settings)
		required = block(word{"required_providers", hcl.Range{Start: end, End: end}}, nil, new(body))
		if p.listProviders(required.body); len(required.body.entries) > 0 {
			settings.add(required)
		}
	} else {
		p.listProviders(required.body)
	}
	return documents
}

func (p *printer) listProviders(required *body) {
	pins := map[string][]string{}
	for _, pin := range p.Pins() {
		if !slices.Contains(pins[pin.Provider], pin.Constraint) {
			pins[pin.Provider] = append(pins[pin.Provider], pin.Constraint)
		}
	}
	var names []string
	for name := range p.Providers() {
		names = append(names, name)
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		// Its place spans two lines, so that it is written on several.
		needs := &expr{op: objectOp, kind: mapKind, at: hcl.Range{End: hcl.Pos{Line: 1}}}
		needs.members = []*entry{added("source", plainText("hashicorp/"+name), hcl.Pos{})}
		at := slices.IndexFunc(required.entries, func(e *entry) bool { return e.text == name })
		if at < 0 {
			at, required.entries = len(required.entries), append(required.entries, argument(word{text: name}, needs))
		} else if given := required.entries[at]; given.value.op == objectOp {
			needs.members, needs.at = slices.Clone(given.value.members), given.value.at
		} else {
			pins[name] = append(pins[name], given.value.text)
		}
		if given := (&body{entries: needs.members}).find("version"); given != nil {
			pins[name] = append(pins[name], given.value.text)
		}
		if len(pins[name]) > 0 {
			needs.members = append(needs.members, added("version", plainText(strings.Join(pins[name], ", ")), needs.at.Start))
		}
		required.entries[at] = argument(required.entries[at].word, needs)
	}
}
