package plugin

import (
	"errors"
	"fmt"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/provider/plugin/wire"
)

// KnownSchema implements [provider.Source].
func (s *Source) KnownSchema() *schema.Provider {
	if !s.OnlyReads || s.cache() == nil {
		return nil
	}
	answers := s.cache().lookUp()
	if answers == nil {
		return nil
	}
	known, err := decodeProvider(answers)
	if err != nil {
		return nil
	}
	return known
}

// WillDescribe implements [provider.SlowToDescribe].
func (s *Source) WillDescribe() bool {
	return s.cache() != nil && (!s.OnlyReads || s.cache().isEmpty())
}

// Schema implements [provider.Provider].
func (c *client) Schema() (*schema.Provider, error) {
	cache := c.source.cache()
	if cache != nil {
		c.caching.Go(func() { cache.seen() }) // while the provider is busy, since the first time it reads the whole binary
		if !c.source.OnlyReads {
			defer c.caching.Wait() // a change might alter the folder before it has been looked at
		}
	}
	var described, identities wire.Raw
	if err := c.invoke("GetProviderSchema", &wire.Raw{}, &described); err != nil {
		return nil, err
	}
	if err := c.invoke("GetResourceIdentitySchemas", &wire.Raw{}, &identities); err != nil && status.Code(err) != codes.Unimplemented {
		return nil, err
	}
	answers := &wire.CachedSchema{Schema: described.ProtoReflect().GetUnknown(), Identities: identities.ProtoReflect().GetUnknown()}
	decoded, err := decodeProvider(answers)
	// An older provider must be asked in any case, so its own answer may as well be used.
	if err == nil && cache != nil && decoded.SchemaOptional {
		c.caching.Go(func() { _ = cache.keep(answers) }) // with no cache, the next run just asks again
	}
	return decoded, err
}

// Functions implements [provider.Extensible]. A provider from before functions has none.
func (c *client) Functions() (map[string]*schema.Function, error) {
	var answer wire.FunctionList
	if err := c.invoke("GetFunctions", &wire.Raw{}, &answer); err != nil && status.Code(err) != codes.Unimplemented {
		return nil, err
	}
	d, functions := schemaDecoder{errors.Join(decodeDiagnostics(answer.Diagnostics).Errs()...)}, map[string]*schema.Function{}
	for name, function := range answer.Functions {
		functions[name] = d.function(function)
	}
	return functions, d.err
}

// decodeProvider reads a provider's answers about its schema, but for its types, which wait until they are used.
func decodeProvider(answers *wire.CachedSchema) (*schema.Provider, error) {
	var encoded wire.ProviderSchema
	var identities wire.IdentitySchemas
	if err := errors.Join(proto.Unmarshal(answers.Schema, &encoded), proto.Unmarshal(answers.Identities, &identities)); err != nil {
		return nil, err
	}
	if diags := decodeDiagnostics(append(encoded.Diagnostics, identities.Diagnostics...)); diags.HasErrors() {
		return nil, errors.Join(diags.Errs()...)
	}
	var d schemaDecoder
	p := &schema.Provider{
		Config:         d.block(encoded.Provider.GetBlock()),
		Functions:      map[string]*schema.Function{},
		Types:          make(map[schema.TypeName]func() (*schema.Resource, error), len(encoded.Resources)+len(encoded.DataSources)),
		SchemaOptional: encoded.Abilities.GetSchemaOptional(),
		PlansDestroy:   encoded.Abilities.GetPlanDestroy(), MovesState: encoded.Abilities.GetMoveState(),
	}
	if meta := encoded.ProviderMeta.GetBlock(); meta != nil {
		p.Meta = d.block(meta)
	}
	for name, function := range encoded.Functions {
		p.Functions[name] = d.function(function)
	}
	actions := map[string][]byte{}
	for name, action := range encoded.Actions {
		actions[name] = action.GetSchema()
	}
	for mode, types := range map[address.Mode]map[string][]byte{
		address.Managed: encoded.Resources, address.Data: encoded.DataSources, address.Ephemeral: encoded.Ephemerals,
		address.Action: actions, address.List: encoded.Lists,
	} {
		for name, raw := range types {
			var identity []byte
			if mode == address.Managed {
				identity = identities.Schemas[name]
			}
			p.Types[schema.TypeName{Mode: mode, Name: name}] = sync.OnceValues(func() (*schema.Resource, error) {
				return decodeResource(raw, identity)
			})
		}
	}
	return p, d.err
}

func decodeResource(raw, rawIdentity []byte) (*schema.Resource, error) {
	var encoded wire.Schema
	var identity wire.IdentitySchema
	d := schemaDecoder{errors.Join(proto.Unmarshal(raw, &encoded), proto.Unmarshal(rawIdentity, &identity))}
	resource := &schema.Resource{Version: encoded.Version, Block: d.block(encoded.Block)}
	if len(identity.Attributes) > 0 {
		attributes := map[string]*schema.Attribute{}
		for _, a := range identity.Attributes {
			attributes[a.Name] = &schema.Attribute{
				Type: d.valueType(a.Type), Required: a.Required, Optional: a.Optional, Docs: schema.Docs{Description: a.Description},
			}
		}
		resource.Identity = &schema.Identity{Version: identity.Version, Block: &schema.Block{Attributes: attributes}}
	}
	return resource, d.err
}

type schemaDecoder struct{ err error }

func (d *schemaDecoder) valueType(text []byte) (ty cty.Type) {
	if err := ty.UnmarshalJSON(text); err != nil {
		d.err = errors.Join(d.err, err)
	}
	return ty
}

func (d *schemaDecoder) nesting(number int32) schema.Nesting {
	if number < int32(schema.Single) || number > int32(schema.Group) {
		d.err = errors.Join(d.err, fmt.Errorf("unknown nesting mode %d", number))
	}
	return schema.Nesting(number)
}

func (d *schemaDecoder) block(encoded *wire.Block) *schema.Block {
	block := &schema.Block{
		Attributes: d.attributes(encoded.GetAttributes()), Blocks: map[string]*schema.Nested{},
		Docs: schema.Docs{
			Description: string(encoded.GetDescription()), Markdown: encoded.GetMarkdown(),
			Deprecated: encoded.GetDeprecated(), Deprecation: string(encoded.GetDeprecation()),
		},
	}
	for _, nested := range encoded.GetBlocks() {
		block.Blocks[nested.Name] = &schema.Nested{
			Nesting: d.nesting(nested.Nesting), Block: d.block(nested.Block), MinItems: int(nested.MinItems), MaxItems: int(nested.MaxItems),
			Computed: nested.Computed || nested.Block.GetComputed(),
		}
	}
	return block
}

func (d *schemaDecoder) attributes(encoded []*wire.Attribute) map[string]*schema.Attribute {
	attributes := make(map[string]*schema.Attribute, len(encoded))
	for _, a := range encoded {
		var inVersion5 wire.Attribute5
		d.err = errors.Join(d.err, proto.Unmarshal(a.ProtoReflect().GetUnknown(), &inVersion5))
		attribute := &schema.Attribute{
			Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly || inVersion5.WriteOnly,
			Docs: schema.Docs{
				Description: string(a.Description), Markdown: a.Markdown,
				Deprecated: a.Deprecated, Deprecation: string(a.Deprecation) + string(inVersion5.Deprecation),
			},
		}
		if a.Nested != nil {
			attribute.Nested = &schema.Nested{
				Nesting: d.nesting(a.Nested.Nesting), Block: &schema.Block{Attributes: d.attributes(a.Nested.Attributes)},
			}
		} else {
			attribute.Type = d.valueType(a.Type)
		}
		attributes[a.Name] = attribute
	}
	return attributes
}

func (d *schemaDecoder) function(encoded *wire.Function) *schema.Function {
	param := func(p *wire.Function_Param) schema.Param {
		return schema.Param{
			Name: p.Name, Description: p.Description, Type: d.valueType(p.Type), AllowNull: p.AllowNull, AllowUnknown: p.AllowUnknown,
		}
	}
	function := &schema.Function{
		Returns: d.valueType(encoded.Result.GetType()), Summary: encoded.Summary,
		Description: encoded.Description, Deprecation: encoded.Deprecation,
	}
	for _, p := range encoded.Params {
		function.Params = append(function.Params, param(p))
	}
	if encoded.Variadic != nil {
		function.Variadic = new(param(encoded.Variadic))
	}
	return function
}
