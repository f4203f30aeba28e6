package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/syntax"
	"github.com/loam/loam/internal/sys/parallel"
)

var fileShape = shape("", "terraform language provider:name variable:name locals output:name module:name resource:type:name "+
	"data:type:name ephemeral:type:name check:name moved removed import action:type:name list:type:name")

// ParseModule decodes the files of one folder. It returns a module even with errors.
func ParseModule(dir string, files []File) (*Module, hcl.Diagnostics) {
	d := newDecoder(dir, files)
	d.decode(d.parse(files))
	return d.module, d.Diags
}

func newDecoder(dir string, files []File) *decoder {
	return &decoder{module: &Module{
		Dir: dir, Files: files,
		Variables: map[string]*Variable{}, Locals: map[string]*Local{}, Outputs: map[string]*Output{},
		Resources: map[address.Resource]*Resource{}, Calls: map[string]*Call{}, Checks: map[string]*Check{},
		Actions:   map[address.Resource]*Resource{},
		Providers: map[ProviderName]*Provider{}, Requirements: map[string]*Requirement{}, ProviderMetas: map[string]*hcl.Block{},
	}}
}

func (d *decoder) decode(primary, overriding hcl.Blocks) {
	d.settings(primary.OfType("terraform"), overriding.OfType("terraform"))
	for _, block := range slices.Concat(primary.OfType("language"), overriding.OfType("language")) {
		d.language(block)
	}
	for _, block := range d.mergeOverrides(primary, overriding) {
		d.block(block)
	}
	for _, block := range overriding.OfType("locals") {
		d.locals(block, true)
	}
}

func (d *decoder) parse(files []File) (primary, overriding hcl.Blocks) {
	blocks, diags := make([]hcl.Blocks, len(files)), make([]hcl.Diagnostics, len(files))
	_ = parallel.Each(len(files), func(i int) error {
		file, parseDiags := syntax.ParseFile(files[i].Name, files[i].Text)
		diags[i] = parseDiags
		if !parseDiags.HasErrors() {
			allowed := fileShape
			if isQueryFile(files[i].Name) {
				allowed = queryFileShape
			}
			content, contentDiags := file.Body.Content(allowed)
			blocks[i], diags[i] = content.Blocks, append(parseDiags, contentDiags...)
		}
		return nil
	})
	for i, file := range files {
		d.Add(diags[i])
		if syntax.IsOverride(file.Name) {
			overriding = append(overriding, blocks[i]...)
		} else {
			primary = append(primary, blocks[i]...)
		}
	}
	return primary, overriding
}

// identity is what an override's block must share with the block that it overrides. Unnamed blocks have none.
func identity(block *hcl.Block) string {
	if len(block.Labels) == 0 {
		return ""
	}
	name := strings.Join(block.Labels, ".")
	if block.Type == "provider" {
		var alias string
		content, _, _ := block.Body.PartialContent(aliasShape) // mistakes are reported when the block is decoded
		new(decoder).constant(content, "alias", &alias)
		name = ProviderName{name, alias}.String()
	}
	return block.Type + " " + strconv.Quote(name)
}

func (d *decoder) mergeOverrides(primary, overriding hcl.Blocks) (merged hcl.Blocks) {
	position := make(map[string]int, len(primary))
	for _, block := range primary {
		id := identity(block)
		if first, taken := position[id]; taken && id != "" {
			d.duplicate(block.DefRange, id, merged[first].DefRange)
			continue
		}
		position[id], merged = len(merged), append(merged, block)
	}
	for _, block := range overriding {
		id := identity(block)
		switch at, found := position[id]; {
		case block.Type == "terraform" || block.Type == "language" || block.Type == "locals":
		case slices.Contains([]string{"moved", "removed", "import", "check"}, block.Type):
			d.Fail(block.DefRange, fmt.Sprintf("Cannot override %s blocks", block.Type),
				"Such a block belongs in an ordinary file, not an override file.")
		case found:
			merged[at] = overrideBlock(merged[at], block)
		case block.Type == "provider" && id == fmt.Sprintf("provider %q", block.Labels[0]):
			// A default provider configuration is implied where none is written.
			position[id], merged = len(merged), append(merged, block)
		default:
			d.Fail(block.DefRange, "Nothing to override", "No other file of the module declares %s.", id)
		}
	}
	return merged
}

func (d *decoder) block(block *hcl.Block) {
	switch block.Type {
	case "provider":
		d.provider(block)
	case "variable":
		d.variable(block)
	case "locals":
		d.locals(block, false)
	case "output":
		d.output(block)
	case "module":
		d.call(block)
	case "resource", "data", "ephemeral":
		d.resource(block)
	case "check":
		d.check(block)
	case "moved":
		d.moved(block)
	case "removed":
		d.removed(block)
	case "import":
		d.importBlock(block)
	case "action":
		d.action(block)
	case "list":
		d.listBlock(block)
	}
}
