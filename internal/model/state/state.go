// Package state is what loam remembers about the objects that it manages, as
// data and as a file. Where that file lives, and when it is written, is the store's concern.
package state

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/valuejson"
	"github.com/loam/loam/internal/sys/sorted"
)

// State is every object that one workspace manages. It is not safe for concurrent change.
type State struct {
	Lineage string // names this state through all its versions; empty until it is first stored
	Serial  uint64 // rises with each version
	Objects map[Slot]*Object
	Outputs map[string]Output
	Checks  []Check
	// Vacant holds the resources that the file listed with no instances, as older releases of the peers do. None is written again.
	Vacant []address.AbsResource
	// OldFormat is 1, 2 or 3 if the state was read from a file of Terraform 0.11 or earlier.
	OldFormat int
	// MayExist is loam's own member of the file, which names creates that have no result. The ledger reads and writes it.
	MayExist jsontext.Value

	unused unusedFields
}

// unusedFields are the members of a JSON object that loam does not know, kept for whoever wrote them.
type unusedFields = jsontext.Value

// Slot is the place of one object: an instance's current object, or one that it has deposed.
type Slot struct {
	address.Instance
	Deposed string // empty for the current object
}

// Current returns the slot of an instance's current object.
func Current(instance address.Instance) Slot { return Slot{Instance: instance} }

func (s Slot) String() string {
	if s.Deposed == "" || s.Mode == address.Action { // an action's key only tells its invocations apart
		return s.Instance.String()
	}
	return fmt.Sprintf("%s (deposed object %s)", s.Instance, s.Deposed)
}

// Compare orders by instance, with the current object first.
func (s Slot) Compare(other Slot) int {
	return cmp.Or(s.Instance.Compare(other.Instance), strings.Compare(s.Deposed, other.Deposed))
}

// Object is one remote object as it is stored. Objects are shared between
// states, so one is never changed: take a copy with [Object.Clone].
type Object struct {
	Provider      address.ProviderInstance
	SchemaVersion int64
	// Attributes is JSON under the schema of SchemaVersion. It is kept as
	// text, so that an object that does not change is never encoded again.
	Attributes jsontext.Value
	// Flat stands in for Attributes in an object that no engine since 0.11 has refreshed.
	Flat      map[string]string
	Sensitive []cty.Path
	// Concealed is kept in a member of loam's own, which the peers drop. See [marks.Concealed].
	Concealed       []cty.Path
	Private         []byte
	Identity        jsontext.Value
	IdentityVersion int64

	Tainted             bool
	CreateBeforeDestroy bool
	Dependencies        Dependencies
	// SkipDestroy records a block's destroy = false, so that the object is spared even once the block is gone.
	SkipDestroy bool

	unused, unusedOfResource unusedFields
}

// Clone returns a copy to change. Its slices and maps are still shared.
func (o *Object) Clone() *Object {
	clone := *o
	return &clone
}

// Secrets returns the parts that are stored as not to be shown.
func (o *Object) Secrets() marks.Secrets {
	return marks.Secrets{Sensitive: o.Sensitive, Concealed: o.Concealed}
}

// Value decodes the attributes, which must be of the schema version that ty belongs to. The value is unmarked.
func (o *Object) Value(ty cty.Type) (cty.Value, error) {
	if o.Attributes == nil {
		return o.flatValue(ty)
	}
	value, err := valuejson.Decode(o.Attributes, ty)
	if err != nil {
		// A later release may store an attribute that ty lacks. While that is null, nothing is lost with it.
		var members map[string]jsontext.Value
		if json.Unmarshal(o.Attributes, &members, lenient) != nil {
			return value, err
		}
		maps.DeleteFunc(members, func(_ string, member jsontext.Value) bool { return member.Kind() == 'n' })
		set, _ := json.Marshal(members, lenient) // it was JSON a moment ago
		return valuejson.Decode(set, ty)
	}
	return value, nil
}

// Equal reports whether storing one object in place of the other would change nothing that matters.
func (o *Object) Equal(other *Object) bool {
	if o == other || o == nil || other == nil {
		return o == other
	}
	return o.Provider == other.Provider && o.SchemaVersion == other.SchemaVersion && o.IdentityVersion == other.IdentityVersion &&
		o.Tainted == other.Tainted && o.CreateBeforeDestroy == other.CreateBeforeDestroy && o.Dependencies == other.Dependencies &&
		sameJSON(o.Attributes, other.Attributes) && sameJSON(o.Identity, other.Identity) && maps.Equal(o.Flat, other.Flat) &&
		o.SkipDestroy == other.SkipDestroy && bytes.Equal(o.Private, other.Private) && marks.SamePaths(o.Sensitive, other.Sensitive) &&
		marks.SamePaths(o.Concealed, other.Concealed)
}

func sameJSON(a, b jsontext.Value) bool {
	return bytes.Equal(a, b) || bytes.Equal(canonicalJSON(a), canonicalJSON(b))
}

// canonicalJSON removes differences of spacing, escaping and key order.
func canonicalJSON(text jsontext.Value) []byte {
	canonical, err := jsontext.AppendFormat(nil, text, jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return text
	}
	return canonical
}

// Output is a root module's output.
type Output struct {
	Value     cty.Value // unmarked and not null
	Sensitive bool
	Concealed bool // see [marks.Concealed]

	unused unusedFields
}

// OutputOf returns the output that has this marked value.
func OutputOf(marked cty.Value) Output {
	value, found := marked.UnmarkDeep()
	return Output{Value: value, Sensitive: found.Has(marks.Sensitive), Concealed: found.Has(marks.Concealed)}
}

// IsSecret reports whether the output is shown only to one who asks for it.
func (o Output) IsSecret() bool { return o.Sensitive || o.Concealed }

// Secrets returns what is not to be shown of the output, which is all of it or nothing.
func (o Output) Secrets() (secrets marks.Secrets) {
	if o.Sensitive {
		secrets.Sensitive = []cty.Path{{}}
	}
	if o.Concealed {
		secrets.Concealed = []cty.Path{{}}
	}
	return secrets
}

// CheckStatus is the outcome of an object's conditions.
type CheckStatus string

// The statuses.
const (
	CheckPass    CheckStatus = "pass"
	CheckUnknown CheckStatus = "unknown"
	CheckFail    CheckStatus = "fail"
	CheckError   CheckStatus = "error"
)

// Check is the outcome of the conditions of one block.
type Check struct {
	Kind    string          `json:"object_kind"` // "resource", "output", "var" or "check"
	Address string          `json:"config_addr"`
	Status  CheckStatus     `json:"status"`
	Objects []CheckedObject `json:"objects"`
}

// CheckedObject is the outcome of a block's conditions for one of its instances.
type CheckedObject struct {
	Address  string      `json:"object_addr"`
	Status   CheckStatus `json:"status"`
	Failures []string    `json:"failure_messages,omitempty"`
}

// New returns a state that holds nothing and has never been stored.
func New() *State { return &State{Objects: map[Slot]*Object{}, Outputs: map[string]Output{}} }

// Clone returns a state that can change without affecting s.
func (s *State) Clone() *State {
	clone := *s
	clone.Objects, clone.Outputs = maps.Clone(s.Objects), maps.Clone(s.Outputs)
	return &clone
}

// IsEmpty reports whether the state has no object and no output.
func (s *State) IsEmpty() bool { return len(s.Objects)+len(s.Outputs) == 0 }

// Set stores the object in the slot, or empties the slot if it is nil.
func (s *State) Set(slot Slot, object *Object) {
	if object == nil {
		delete(s.Objects, slot)
	} else {
		s.Objects[slot] = object
	}
}

// Slots returns the slots that hold an object, in order.
func (s *State) Slots() []Slot {
	slots := slices.AppendSeq(make([]Slot, 0, len(s.Objects)), maps.Keys(s.Objects))
	slices.SortFunc(slots, Slot.Compare)
	return slots
}

// Providers returns the provider blocks that the objects name, each once and in order.
func (s *State) Providers() []address.ProviderConfig {
	found := map[address.ProviderConfig]bool{}
	for _, object := range s.Objects {
		found[object.Provider.ProviderConfig] = true
	}
	return slices.SortedFunc(maps.Keys(found), sorted.ByText)
}

// SameContent reports whether the states differ in nothing but lineage and serial.
func (s *State) SameContent(other *State) bool {
	sameObject := func(a, b CheckedObject) bool {
		return a.Address == b.Address && a.Status == b.Status && slices.Equal(a.Failures, b.Failures)
	}
	return maps.EqualFunc(s.Objects, other.Objects, (*Object).Equal) &&
		maps.EqualFunc(s.Outputs, other.Outputs, func(a, b Output) bool {
			return a.Sensitive == b.Sensitive && a.Concealed == b.Concealed && a.Value.RawEquals(b.Value)
		}) &&
		slices.EqualFunc(s.Checks, other.Checks, func(a, b Check) bool {
			return a.Address == b.Address && a.Status == b.Status && slices.EqualFunc(a.Objects, b.Objects, sameObject)
		})
}

// SetOutput stores a root output whose value is known. A null one leaves the state.
func (s *State) SetOutput(name string, output Output) {
	if output.Value.IsNull() {
		delete(s.Outputs, name)
		return
	}
	output.unused = s.Outputs[name].unused
	s.Outputs[name] = output
}
