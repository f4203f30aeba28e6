// Package provider is the interface through which the engine uses providers, and
// the pool that starts and stops them. Every value that crosses it is unmarked.
package provider

import (
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/deferral"
	"github.com/loam/loam/internal/model/state"
)

// Source is an installed provider.
type Source interface {
	// KnownSchema returns the schema if no process is needed to learn it, or else nil.
	KnownSchema() *schema.Provider
	// Start returns a new, unconfigured instance.
	Start() (Provider, error)
}

// SlowToDescribe is a [Source] whose schema can take longer to fetch than a process takes to start.
type SlowToDescribe interface {
	// WillDescribe reports whether this run is sure to make such a fetch.
	WillDescribe() bool
}

// Provider is one running instance of a provider, safe for concurrent use.
//
// A call is never abandoned, since its answer may be the only record of an
// object: Stop asks the provider to end its calls early, and they still answer.
// Diagnostics have no place in the source, but may carry an [AttributePath].
type Provider interface {
	Setup
	Resources
	Readers
	Actions
	// Stop interrupts the calls in progress.
	Stop()
	// Close ends the instance and its process.
	Close()
}

// Addressed is a [Provider] whose answers depend on which instance asks. No plugin is one.
type Addressed interface {
	For(address.Instance) Provider
}

// Concealer is a [Provider] that knows of secrets in what it reads, which no schema marks. No plugin is one.
type Concealer interface {
	// ReadConcealed is ReadData, and also returns the parts to hide.
	ReadConcealed(of Type, config cty.Value) (cty.Value, []cty.Path, hcl.Diagnostics)
}

// Deferrer is a [Provider] that can put off an answer, once it is told that the run can wait.
type Deferrer interface {
	// AllowDeferral must come before Configure.
	AllowDeferral()
}

// Deferral is the Extra of the error with which a provider puts off an answer.
type Deferral struct{ Reason deferral.Reason }

// DeferralIn returns the provider's reason, if it put off its answer and nothing else went wrong.
func DeferralIn(diags hcl.Diagnostics) (reason deferral.Reason, deferred bool) {
	for _, d := range diag.Errors(diags) {
		deferral, found := hcl.DiagnosticExtra[Deferral](d)
		if !found {
			return "", false
		}
		reason, deferred = deferral.Reason, true
	}
	return reason, deferred
}

// Setup is what a provider does before it is configured, and its configuring.
type Setup interface {
	Schema() (*schema.Provider, error)
	ValidateConfig(block *schema.Block, config cty.Value) hcl.Diagnostics
	Configure(block *schema.Block, config cty.Value) hcl.Diagnostics
	Validate(of Type, config cty.Value) hcl.Diagnostics
	CallFunction(name string, signature *schema.Function, args []cty.Value) (cty.Value, error)
}

// Resources is the life of a managed object.
type Resources interface {
	// Upgrade reads a stored object, of any earlier version of its schema.
	Upgrade(of Type, stored *state.Object) (Object, hcl.Diagnostics)
	// Move reads a stored object of another type.
	Move(to Type, fromType string, stored *state.Object) (Object, hcl.Diagnostics)
	// Import finds an object by its id, or else by its identity. Read then fills it in.
	Import(of Type, id string, identity cty.Value) (ImportAnswer, hcl.Diagnostics)
	// Read returns a null value if the object is gone.
	Read(of Type, current Object) (Object, hcl.Diagnostics)
	// Plan takes the proposed value as the request's Next.
	Plan(ChangeRequest) (ChangeAnswer, hcl.Diagnostics)
	// Apply takes the planned object as the request's Next. An answer with errors may still hold an object.
	Apply(ChangeRequest) (ChangeAnswer, hcl.Diagnostics)
}

// Readers serves data sources, queries and ephemeral resources.
type Readers interface {
	ReadData(of Type, config cty.Value) (cty.Value, hcl.Diagnostics)
	List(ListRequest) ([]Listed, hcl.Diagnostics)
	OpenEphemeral(of Type, config cty.Value) (cty.Value, Lease, hcl.Diagnostics)
	RenewEphemeral(of Type, lease Lease) (Lease, hcl.Diagnostics)
	CloseEphemeral(of Type, lease Lease) hcl.Diagnostics
}

// Actions serves action blocks.
type Actions interface {
	// PlanAction only says whether the action could be invoked so.
	PlanAction(of Type, config cty.Value) hcl.Diagnostics
	// Invoke passes on what the action says meanwhile. Unless it has ended, no answer came, so that it may have done anything.
	Invoke(of Type, config cty.Value, progress func(string)) (ended bool, _ hcl.Diagnostics)
}

// StandIn is a [Provider] whose objects a test has made up. What happens to those triggers no real action.
type StandIn interface{ StandsIn() }

// ListRequest asks for the objects of a managed type.
type ListRequest struct {
	Type, Of Type      // the list's, and the objects'
	Block    cty.Value // the whole list block. See [ListBlock]
	Whole    bool      // each object's attributes are wanted, and not just its identity
	Limit    int64
}

// Listed is an object that a list has found. Its value is null unless the request was for whole ones.
type Listed struct {
	Object
	Name string // for people
}

// ListBlock returns the schema of a whole list block, from that of its config.
func ListBlock(config *schema.Block) *schema.Block {
	return &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"include_resource": {Type: cty.Bool, Optional: true}, "limit": {Type: cty.Number, Optional: true},
			"data": {Type: cty.DynamicPseudoType, Computed: true},
		},
		Blocks: map[string]*schema.Nested{"config": {Nesting: schema.Group, Block: config}},
	}
}

// Type is a resource type, data source, ephemeral resource, action or list, as one module uses it.
type Type struct {
	schema.TypeName
	*schema.Resource
	Meta cty.Value // the module's provider_meta; cty.NilVal if the provider takes none
}

// Null returns the object that stands for none.
func (t Type) Null() Object { return Object{Value: cty.NullVal(t.Block.Type())} }

// Object is a managed object as its provider sees it.
type Object struct {
	Value    cty.Value
	Private  []byte
	Identity cty.Value // cty.NilVal if it has none
}

// ChangeRequest asks to plan or apply a change. Prior is null for a create, and Next and Config for a delete.
type ChangeRequest struct {
	Type        Type
	Prior, Next Object
	Config      cty.Value
}

// ChangeAnswer is a planned or an applied object.
type ChangeAnswer struct {
	Object
	RequiresReplace []cty.Path
	// Legacy is set by the older plugin SDK, whose answers cannot keep all the protocol's rules.
	Legacy bool
	// Lost is set if no usable answer came, so that the call may have done anything.
	Lost bool
}

// ImportAnswer is the object that an import asks for, and any that its provider adds, such as the rules of a group.
type ImportAnswer struct {
	Object
	Others []Found
}

// Found is an imported object whose type the caller has yet to look up.
type Found struct {
	TypeName string
	Decode   func(Type) (Object, hcl.Diagnostics)
}

// Extensible is a [Provider] that may add functions to those of its schema once it is configured.
type Extensible interface {
	Functions() (map[string]*schema.Function, error)
}

// Lease keeps an ephemeral resource open.
type Lease struct {
	Private []byte
	RenewAt time.Time // zero if it needs no renewal
}

// AttributePath is the Extra of a provider's diagnostic: the part of a configuration that it concerns, or nothing.
type AttributePath cty.Path

// DiagnosticCode gives one code to all that providers say, since their summaries may hold anything.
func (AttributePath) DiagnosticCode() string { return "provider" }

// Sources holds the installed providers by their canonical addresses.
type Sources map[address.Provider]Source
