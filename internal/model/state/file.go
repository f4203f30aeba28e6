package state

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/release"
	"github.com/loam/loam/internal/sys/bulk"
	"github.com/loam/loam/internal/sys/textfile"
)

const format = 4

// lenient reads what the peers' JSON library reads.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// Decode reads a state file. An empty file is an empty state, since that is
// what the peers leave when they lock a state that does not exist yet.
func Decode(raw []byte) (*State, error) {
	if len(raw) == 0 {
		return New(), nil
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return nil, err
	}
	var file file4[[]resource4]
	if err := json.Unmarshal(text, &file, lenient); err != nil || file.Version != format {
		return decodeOtherFormat(text, err)
	}
	return decode4(&file)
}

// decodeOtherFormat tries the older formats on a text that failed as format 4 with this error.
func decodeOtherFormat(text []byte, cause error) (*State, error) {
	var header struct {
		Version   *int           `json:"version"`
		Encrypted jsontext.Value `json:"encrypted_data"`
	}
	switch err := json.Unmarshal(text, &header, lenient); {
	case err != nil:
		return nil, locate(text, err)
	case header.Encrypted != nil:
		return nil, errors.New("it is encrypted, and no method is configured for it. Add its encryption block, or set TF_ENCRYPTION")
	case header.Version == nil:
		return nil, errors.New(`it has no "version", so it is not a state file`)
	case *header.Version == format:
		return nil, locate(text, cause)
	case *header.Version >= 1 && *header.Version < format:
		return decodeOld(text)
	default:
		return nil, fmt.Errorf("it is of format %d, and this release of loam reads formats 1 to %d", *header.Version, format)
	}
}

// locate says on which line the text went wrong. It leaves out the value there, which may be secret.
func locate(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", line(syntax.ByteOffset), syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("line %d has the wrong kind of value for %q", line(semantic.ByteOffset), semantic.JSONPointer)
	}
	return err
}

func decode4(f *file4[[]resource4]) (s *State, err error) {
	s = New()
	s.Lineage, s.Serial, s.MayExist, s.unused = f.Lineage, f.Serial, f.MayExist, f.Unused
	for name, output := range f.Outputs {
		if s.Outputs[name], err = output.decode(); err != nil {
			return nil, fmt.Errorf("output %q: %w", name, err)
		}
	}
	reader := newReader4(s)
	for i := range f.Resources {
		if err := reader.resource(&f.Resources[i]); err != nil {
			return nil, err
		}
	}
	s.concealCopies()
	if f.Checks.Kind() == '[' {
		if err := json.Unmarshal(f.Checks, &s.Checks, lenient); err != nil {
			return nil, fmt.Errorf("check_results: %w", err)
		}
		slices.SortFunc(s.Checks, func(a, b Check) int { return strings.Compare(a.Address, b.Address) })
	}
	return s, nil
}

// Encode returns the state as a file of format 4, laid out as the peers lay it out.
func (s *State) Encode() ([]byte, error) {
	s.makeRoom()
	text := make(bulk.Buffer, 0, s.estimateSize(true))
	err := s.encode(&text, jsontext.WithIndent("  "), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return append(text, '\n'), err
}

// makeRoom gives back the memory that is free, before the text of a state that lists millions of dependencies. That is
// far larger than all else in the heap, whose free parts are too scattered to hold it and would otherwise be kept beside it.
func (s *State) makeRoom() {
	const manyLines = 1 << 20
	lines := 0
	for _, object := range s.Objects {
		lines += object.Dependencies.Len()
	}
	if lines > manyLines && lines > 100*len(s.Objects) {
		debug.FreeOSMemory()
	}
}

// EncodeCompact is [State.Encode] with no layout, for a state inside another file.
func (s *State) EncodeCompact() ([]byte, error) {
	text := make(bulk.Buffer, 0, s.estimateSize(false))
	err := s.encode(&text)
	return text, err
}

func (s *State) encode(to io.Writer, layout ...json.Options) (err error) {
	file := file4[resourcesOf]{
		Version: format, TerraformVersion: release.Compatibility, Serial: s.Serial, Lineage: s.Lineage,
		Outputs: make(map[string]output4, len(s.Outputs)), Resources: resourcesOf{s}, MayExist: s.MayExist, Unused: s.unused,
	}
	for name, output := range s.Outputs {
		if file.Outputs[name], err = encodeOutput(output); err != nil {
			return fmt.Errorf("output %q: %w", name, err)
		}
	}
	if len(s.Checks) > 0 {
		if file.Checks, err = json.Marshal(s.Checks, lenient, json.FormatNilSliceAsNull(true)); err != nil {
			return err
		}
	}
	return json.MarshalWrite(to, &file, append(layout, lenient, json.Deterministic(true))...)
}

// estimateSize is a little over the size of most files, since growing a large buffer costs more than filling it.
func (s *State) estimateSize(indented bool) int {
	const perObject, perResource, perLine, perDependency = 400, 250, 44, 16
	size := 1024 + 2*len(s.MayExist)
	for slot, object := range s.Objects {
		size += perObject + len(object.Attributes) + len(object.Identity) + 2*len(object.Private)
		if slot.Key == address.NoKey {
			size += perResource
		}
		for block := range object.Dependencies.All() {
			size += len(block) + perDependency
		}
		if indented {
			size += perLine * bytes.Count(object.Attributes, []byte(","))
		}
	}
	return size
}

// resourcesOf writes a state's resources one by one, so that they are never all in memory twice.
type resourcesOf struct{ state *State }

func (r resourcesOf) MarshalJSONTo(to *jsontext.Encoder) error {
	type resource struct {
		module string
		slots  []Slot
	}
	var resources []resource
	for slots := r.state.Slots(); len(slots) > 0; {
		end := 1
		for end < len(slots) && slots[end].AbsResource == slots[0].AbsResource {
			end++
		}
		resources, slots = append(resources, resource{slots[0].Module.String(), slots[:end]}), slots[end:]
	}
	// The peers order modules by their text, so a file that they wrote changes least this way.
	slices.SortStableFunc(resources, func(a, b resource) int { return cmp.Compare(a.module, b.module) })
	if err := to.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for _, next := range resources {
		stored := encodeResource(next.slots, func(slot Slot) *Object { return r.state.Objects[slot] })
		if err := json.MarshalEncode(to, &stored); err != nil {
			return err
		}
	}
	return to.WriteToken(jsontext.EndArray)
}

// Entry is one slot and what it holds, in the JSON form of a resource with one instance.
type Entry struct {
	Slot   Slot
	Object *Object
}

// MarshalJSONTo implements [json.MarshalerTo].
func (e Entry) MarshalJSONTo(to *jsontext.Encoder) error {
	stored := encodeResource([]Slot{e.Slot}, func(Slot) *Object { return e.Object })
	return json.MarshalEncode(to, &stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Entry) UnmarshalJSON(text []byte) error {
	var stored resource4
	if err := json.Unmarshal(text, &stored, lenient); err != nil {
		return err
	}
	reader := newReader4(New())
	if err := reader.resource(&stored); err != nil {
		return err
	}
	if len(reader.state.Objects) != 1 {
		return errors.New("an entry must hold one object")
	}
	for e.Slot, e.Object = range reader.state.Objects {
		break
	}
	return nil
}

// MarshalText implements [encoding.TextMarshaler]. The deposed key follows the address, after a tab.
func (s Slot) MarshalText() ([]byte, error) {
	return []byte(strings.TrimSuffix(s.Instance.String()+"\t"+s.Deposed, "\t")), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Slot) UnmarshalText(text []byte) error {
	instance, deposed, _ := bytes.Cut(text, []byte("\t"))
	s.Deposed = string(deposed)
	return s.Instance.UnmarshalText(instance)
}
