package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/lang/valuejson"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/sys/memo"
)

// The types in this file are the parts of format 1. Values are as valuejson.EncodePlanned writes them.

type schema1 struct {
	Provider address.Provider `json:"provider"`
	Mode     address.Mode     `json:"mode"`
	Type     string           `json:"type"`
	Schema   *schema.Resource `json:"schema"`
}

type side1 struct {
	Value     jsontext.Value  `json:"value,omitzero"`
	Sensitive valuejson.Paths `json:"sensitive,omitzero"`
	Concealed valuejson.Paths `json:"concealed,omitzero"`
	Identity  jsontext.Value  `json:"identity,omitzero"`
}

type change1 struct {
	Slot      string            `json:"slot"` // as text, like the provider, so that all cores can share the parsing
	MovedFrom *address.Instance `json:"moved_from,omitzero"`
	Provider  string            `json:"provider"`
	Action    Action            `json:"action"`
	Reason    Reason            `json:"reason,omitzero"`
	// With no Before, that is the object in the prior state. With no After, that is Before.
	Before       *side1          `json:"before,omitzero"`
	After        *side1          `json:"after,omitzero"`
	ReplacePaths valuejson.Paths `json:"replace_paths,omitzero"`
	Import       *import1        `json:"import,omitzero"`
	Private      []byte          `json:"private,omitempty"`
	DeleteLast   bool            `json:"delete_last,omitzero"`
	Validated    bool            `json:"validated,omitzero"`
	DeposeAs     string          `json:"depose_as,omitzero"` // only in format 3, as is the next
	Ignored      valuejson.Paths `json:"ignored,omitzero"`
}

type import1 struct {
	ID       string         `json:"id,omitzero"`
	Identity jsontext.Value `json:"identity,omitzero"`
	Config   string         `json:"config,omitzero"`
	Secret   bool           `json:"secret,omitzero"`
}

type output1 struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	Before *side1 `json:"before"`
	After  *side1 `json:"after"`
}

type relevant1 struct {
	Resource string         `json:"resource"`
	Path     jsontext.Value `json:"path"` // just one
}

// codec packs and unpacks values, and keeps the first error.
type codec struct{ err error }

// pack gives nothing for null.
func (c *codec) pack(value cty.Value, ty cty.Type) []byte {
	if value.IsNull() && (value == cty.NilVal || ty != cty.DynamicPseudoType) {
		return nil
	}
	packed, err := valuejson.EncodePlanned(value, ty)
	c.err = cmp.Or(c.err, err)
	return packed
}

func (c *codec) unpack(packed []byte, ty cty.Type) cty.Value {
	if len(packed) == 0 {
		return cty.NullVal(ty)
	}
	value, err := valuejson.DecodePlanned(packed, ty)
	c.err = cmp.Or(c.err, err)
	return value
}

func (c *codec) unpackIdentity(packed []byte) cty.Value {
	if len(packed) == 0 {
		return cty.NilVal
	}
	return c.unpack(packed, cty.DynamicPseudoType)
}

func (c *codec) packSide(side Side, ty cty.Type) *side1 {
	return &side1{c.pack(side.Value, ty), side.Sensitive, side.Concealed, c.pack(side.Identity, cty.DynamicPseudoType)}
}

func (c *codec) unpackSide(side *side1, ty cty.Type) Side {
	side = cmp.Or(side, new(side1))
	return Side{c.unpack(side.Value, ty), side.Sensitive, side.Concealed, c.unpackIdentity(side.Identity)}
}

func (c *codec) packOutput(o *OutputChange) output1 {
	return output1{o.Name, o.Action, c.packSide(o.Before, cty.DynamicPseudoType), c.packSide(o.After, cty.DynamicPseudoType)}
}

func (c *codec) unpackOutput(o output1) *OutputChange {
	return &OutputChange{o.Name, o.Action, c.unpackSide(o.Before, cty.DynamicPseudoType), c.unpackSide(o.After, cty.DynamicPseudoType)}
}

func (p *Plan) encodeChange(change *Change) (change1, error) {
	return p.encode(change, !change.Before.Value.IsNull())
}

func (p *Plan) encodeDrift(change *Change) (change1, error) { return p.encode(change, false) }

func (p *Plan) encode(change *Change, beforeIsPrior bool) (change1, error) {
	var c codec
	ty := p.Schemas.Of(change.Provider.Provider, change.Resource).Block.Type()
	slot, _ := change.MarshalText() // it cannot fail
	stored := change1{
		Slot: string(slot), MovedFrom: change.MovedFrom, Provider: change.Provider.String(), Action: change.Action, Reason: change.Reason,
		ReplacePaths: change.ReplacePaths, Private: change.Private, DeleteLast: change.DeleteLast, Validated: change.Validated,
		DeposeAs: change.DeposeAs, Ignored: change.Ignored,
	}
	if !beforeIsPrior {
		stored.Before = c.packSide(change.Before, ty)
	}
	if change.Action != NoOp {
		stored.After = c.packSide(change.After, ty)
	}
	if i := change.Import; i != nil {
		stored.Import = &import1{i.ID, c.pack(i.Identity, cty.DynamicPseudoType), i.Config, i.Secret}
	}
	return stored, c.err
}

// changeReader decodes the changes of one plan. Thousands of them name the same few providers.
type changeReader struct {
	*Plan
	providers memo.Map[string, address.ProviderInstance]
}

func (p *changeReader) decodeChange(stored change1) (*Change, error) {
	provider, err := p.providers.Do(stored.Provider, func() (address.ProviderInstance, error) {
		return address.ParseProviderInstance(stored.Provider)
	})
	var slot state.Slot
	if cmp.Or(err, slot.UnmarshalText([]byte(stored.Slot))) != nil {
		return nil, errNotAPlan
	}
	change := &Change{
		Slot: slot, MovedFrom: stored.MovedFrom, Provider: provider, Action: stored.Action, Reason: stored.Reason,
		ReplacePaths: stored.ReplacePaths, Private: stored.Private, DeleteLast: stored.DeleteLast, Validated: stored.Validated,
		DeposeAs: stored.DeposeAs, Ignored: stored.Ignored,
	}
	of, prior := p.Schemas.Of(change.Provider.Provider, change.Resource), p.Prior.Objects[change.Slot]
	if of == nil || stored.Before == nil && prior == nil {
		return nil, fmt.Errorf("it lacks the schema or the object of %s", change.Slot)
	}
	var c codec
	if stored.Before != nil {
		change.Before = c.unpackSide(stored.Before, of.Block.Type())
	} else {
		change.Before, c.err = SideOf(prior, of)
	}
	change.After = change.Before
	if stored.After != nil {
		change.After = c.unpackSide(stored.After, of.Block.Type())
	}
	if i := stored.Import; i != nil {
		change.Import = &Import{i.ID, c.unpackIdentity(i.Identity), i.Config, i.Secret}
	}
	return change, c.err
}

// SideOf decodes an object that is stored under this very schema.
func SideOf(stored *state.Object, of *schema.Resource) (side Side, err error) {
	side.Sensitive, side.Concealed = stored.Sensitive, stored.Concealed
	if side.Value, err = stored.Value(of.Block.Type()); err == nil && stored.Identity != nil && of.Identity != nil {
		side.Identity, err = valuejson.Decode(stored.Identity, of.Identity.Block.Type())
	}
	return side, err
}

func (f *file1) encodeRest(p *Plan) error {
	var c codec
	f.Variables = map[string]jsontext.Value{}
	for name, value := range p.Variables {
		f.Variables[name] = c.pack(value, cty.DynamicPseudoType)
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.Schemas), func(a, b SchemaKey) int {
		return cmp.Or(a.Provider.Compare(b.Provider), cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.Type, b.Type))
	}) {
		f.Schemas = append(f.Schemas, schema1{key.Provider, key.Mode, key.Type, p.Schemas[key]})
	}
	for _, o := range p.Outputs {
		f.Outputs = append(f.Outputs, c.packOutput(o))
	}
	return c.err
}

func encodeRelevant(r Relevant) (relevant1, error) {
	path, err := valuejson.Paths{r.Path}.MarshalJSON()
	return relevant1{r.Resource.String(), path}, err
}

func decodeRelevant(stored relevant1) (Relevant, error) {
	var paths valuejson.Paths
	resource, err := address.ParseInstance(stored.Resource)
	if cmp.Or(err, paths.UnmarshalJSON(stored.Path)) != nil {
		return Relevant{}, errNotAPlan
	}
	return Relevant{resource, slices.Concat(paths...)}, nil
}

func (f *file1) decodeRest(p *Plan) error {
	var c codec
	p.Variables, p.Schemas = map[string]cty.Value{}, Schemas{}
	for name, packed := range f.Variables {
		p.Variables[name] = c.unpack(packed, cty.DynamicPseudoType)
	}
	for _, s := range f.Schemas {
		if s.Schema == nil || !s.Schema.Block.IsWellFormed() || s.Schema.Identity != nil && !s.Schema.Identity.Block.IsWellFormed() {
			return errors.New("it holds an invalid schema")
		}
		p.Schemas[SchemaKey{s.Provider, s.Mode, s.Type}] = s.Schema
	}
	for _, o := range f.Outputs {
		p.Outputs = append(p.Outputs, c.unpackOutput(o))
	}
	return c.err
}
