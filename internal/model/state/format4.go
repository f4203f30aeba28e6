package state

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/valuejson"
)

// The types in this file are format 4, with its members in the peers' order.

type file4[Resources any] struct {
	Version          int                `json:"version"`
	TerraformVersion string             `json:"terraform_version"`
	Serial           uint64             `json:"serial"`
	Lineage          string             `json:"lineage"`
	Outputs          map[string]output4 `json:"outputs"`
	Resources        Resources          `json:"resources"`
	Checks           jsontext.Value     `json:"check_results"`
	MayExist         jsontext.Value     `json:"loam_may_exist,omitzero"`
	Unused           unusedFields       `json:",embed"`
}

type output4 struct {
	Value     jsontext.Value `json:"value"`
	Type      jsontext.Value `json:"type"`
	Sensitive bool           `json:"sensitive,omitzero"`
	Concealed bool           `json:"loam_concealed,omitzero"`
	Unused    unusedFields   `json:",embed"`
}

type resource4 struct {
	Module    string       `json:"module,omitzero"`
	Mode      string       `json:"mode"`
	Type      string       `json:"type"`
	Name      string       `json:"name"`
	Each      string       `json:"each,omitzero"` // written by 0.12; the keys say the same
	Provider  string       `json:"provider,omitzero"`
	Instances []object4    `json:"instances"`
	Unused    unusedFields `json:",embed"`
}

type object4 struct {
	Key                 jsontext.Value    `json:"index_key,omitzero"`
	Status              string            `json:"status,omitzero"`
	Deposed             string            `json:"deposed,omitzero"`
	Provider            string            `json:"provider,omitzero"` // in place of the resource's, for a provider with for_each
	SchemaVersion       int64             `json:"schema_version"`
	Attributes          compactJSON       `json:"attributes,omitzero"`
	Flat                map[string]string `json:"attributes_flat,omitzero"`
	Sensitive           valuejson.Paths   `json:"sensitive_attributes"`
	IdentityVersion     *int64            `json:"identity_schema_version,omitzero"`
	Identity            jsontext.Value    `json:"identity,omitzero"`
	Private             []byte            `json:"private,omitempty"`
	Dependencies        Dependencies      `json:"dependencies,omitzero"`
	DependsOn           []string          `json:"depends_on,omitempty"` // early 0.12: relative to the module
	CreateBeforeDestroy bool              `json:"create_before_destroy,omitzero"`
	SkipDestroy         bool              `json:"skip_destroy,omitzero"`
	Concealed           valuejson.Paths   `json:"loam_concealed,omitzero"`
	Unused              unusedFields      `json:",embed"`
}

// compactJSON is a value that loses its layout as it is read. Indentation is most of an object's text.
type compactJSON jsontext.Value

func (c compactJSON) MarshalJSONTo(to *jsontext.Encoder) error {
	return to.WriteValue(jsontext.Value(c))
}

func (c *compactJSON) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	text, err := from.ReadValue()
	if err == nil {
		*c, err = jsontext.AppendFormat(nil, text, lenient, jsontext.PreserveRawStrings(true))
	}
	return err
}

const tainted = "tainted"

func (o output4) decode() (Output, error) {
	ty, err := valuejson.DecodeType(o.Type)
	if err != nil {
		return Output{}, err
	}
	value, err := valuejson.Decode(o.Value, ty)
	return Output{value, o.Sensitive, o.Concealed, o.Unused}, err
}

func encodeOutput(output Output) (output4, error) {
	value, err := valuejson.Encode(output.Value, output.Value.Type())
	return output4{value, valuejson.AppendType(nil, output.Value.Type()), output.Sensitive, output.Concealed, output.unused}, err
}

// reader4 adds resources to a state. It remembers what it has parsed, since
// thousands of objects repeat a few providers and sets of dependencies.
type reader4 struct {
	state        *State
	providers    map[string]address.ProviderInstance
	dependencies map[Dependencies]Dependencies
}

func newReader4(into *State) *reader4 {
	return &reader4{into, map[string]address.ProviderInstance{}, map[Dependencies]Dependencies{}}
}

func (r *reader4) resource(stored *resource4) error {
	module, err := address.ParseModuleInstance(stored.Module)
	if err != nil {
		return err
	}
	resource := address.AbsResource{Module: module, Resource: address.Resource{Type: stored.Type, Name: stored.Name}}
	switch stored.Mode {
	case "managed":
	case "data":
		resource.Mode = address.Data
	case "ephemeral":
		return nil // some releases of OpenTofu store an empty shell for these
	default:
		return fmt.Errorf("%s has the unknown mode %q", resource, stored.Mode)
	}
	if stored.Type == "" || stored.Name == "" {
		return fmt.Errorf("a resource lacks its type or name: %s", resource)
	}
	if len(stored.Instances) == 0 {
		r.state.Vacant = append(r.state.Vacant, resource)
	}
	for i := range stored.Instances {
		if err := r.object(resource, stored, &stored.Instances[i]); err != nil {
			return fmt.Errorf("%s: %w", resource, err)
		}
	}
	return nil
}

func (r *reader4) object(resource address.AbsResource, of *resource4, stored *object4) error {
	key, err := decodeKey(stored.Key)
	if err != nil {
		return err
	}
	slot := Slot{resource.Instance(key), stored.Deposed}
	switch {
	case r.state.Objects[slot] != nil:
		return fmt.Errorf("%s is listed twice", slot)
	case stored.Status != "" && stored.Status != tainted:
		return fmt.Errorf("unknown status %q", stored.Status)
	}
	object := &Object{
		SchemaVersion: stored.SchemaVersion, Attributes: jsontext.Value(stored.Attributes), Flat: stored.Flat,
		Sensitive: stored.Sensitive, Concealed: stored.Concealed, Private: stored.Private, Identity: stored.Identity,
		Tainted: stored.Status == tainted, CreateBeforeDestroy: stored.CreateBeforeDestroy, SkipDestroy: stored.SkipDestroy,
		Dependencies: r.dependenciesOf(resource.Module.Module(), stored),
		unused:       stored.Unused, unusedOfResource: of.Unused,
	}
	if object.Attributes == nil && object.Flat == nil {
		object.Flat = map[string]string{}
	}
	if stored.IdentityVersion != nil {
		object.IdentityVersion = *stored.IdentityVersion
	}
	provider := of.Provider
	if stored.Provider != "" {
		provider = stored.Provider
	}
	object.Provider, err = r.provider(provider)
	r.state.Objects[slot] = object
	return err
}

func (r *reader4) provider(text string) (provider address.ProviderInstance, err error) {
	provider, found := r.providers[text]
	if !found {
		provider, err = address.ParseProviderInstance(text)
		r.providers[text] = provider
	}
	return provider, err
}

func (r *reader4) dependenciesOf(module address.Module, stored *object4) Dependencies {
	var older []string
	for _, relative := range stored.DependsOn {
		if module != "" {
			relative = string(module) + "." + relative
		}
		older = append(older, relative)
	}
	asWritten := stored.Dependencies.With(NewDependencies(older))
	blocks, found := r.dependencies[asWritten]
	if !found {
		blocks = withoutKeys(asWritten)
		r.dependencies[asWritten] = blocks
	}
	return blocks
}

// withoutKeys drops the instance keys that 0.12 wrote into dependencies.
func withoutKeys(written Dependencies) Dependencies {
	var blocks []string
	changed := false
	for text := range written.All() {
		changed = changed || strings.Contains(text, "[")
	}
	if !changed {
		return written
	}
	for text := range written.All() {
		if instance, err := address.ParseInstance(text); err == nil {
			text = instance.Config().String()
		}
		blocks = append(blocks, text)
	}
	return NewDependencies(blocks)
}

func decodeKey(text jsontext.Value) (address.Key, error) {
	switch text.Kind() {
	case 0, 'n':
		return address.NoKey, nil
	case '"':
		name, err := jsontext.AppendUnquote(nil, text)
		return address.StringKey(cty.NormalizeString(string(name))), err
	default:
		// Some JSON tools write a whole number as 1.0.
		index, err := strconv.ParseFloat(string(text), 64)
		if err != nil || index < 0 || index > math.MaxUint32 || index != math.Trunc(index) {
			return address.NoKey, fmt.Errorf("invalid index_key %s", text)
		}
		return address.IntKey(int(index)), nil
	}
}

func encodeKey(key address.Key) jsontext.Value {
	if name, ok := key.AsString(); ok {
		text, _ := jsontext.AppendQuote(nil, name)
		return text
	}
	if index, ok := key.AsInt(); ok {
		return fmt.Append(nil, index)
	}
	return nil
}

// encodeResource takes the slots of one resource, in order.
func encodeResource(slots []Slot, objectIn func(Slot) *Object) resource4 {
	resource, first := slots[0].AbsResource, objectIn(slots[0])
	stored := resource4{
		Module: resource.Module.String(), Mode: resource.Mode.String(), Type: resource.Type, Name: resource.Name,
		Instances: make([]object4, len(slots)),
	}
	keyed := false
	for i, slot := range slots {
		object := objectIn(slot)
		stored.Instances[i] = encodeObject(slot, object)
		if stored.Unused == nil {
			stored.Unused = object.unusedOfResource
		}
		keyed = keyed || object.Provider.Key != address.NoKey
	}
	// The format gives all of a resource's objects one provider block, and only the key may differ.
	if !keyed {
		stored.Provider = first.Provider.String()
		return stored
	}
	for i, slot := range slots {
		stored.Instances[i].Provider = objectIn(slot).Provider.String()
	}
	return stored
}

func encodeObject(slot Slot, object *Object) object4 {
	stored := object4{
		Key: encodeKey(slot.Key), Deposed: slot.Deposed, SchemaVersion: object.SchemaVersion,
		Attributes: compactJSON(object.Attributes), Flat: object.Flat, Sensitive: object.Sensitive,
		Identity: object.Identity, Private: object.Private,
		Dependencies:        object.Dependencies,
		CreateBeforeDestroy: object.CreateBeforeDestroy, SkipDestroy: object.SkipDestroy, Unused: object.unused,
	}
	if len(object.Concealed) > 0 {
		stored.Concealed = object.Concealed
	}
	if object.Tainted {
		stored.Status = tainted
	}
	if object.Identity != nil {
		stored.IdentityVersion = &object.IdentityVersion
	}
	return stored
}
