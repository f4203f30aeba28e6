package plan

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/schema"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/sys/bulk"
	"github.com/loam/loam/internal/sys/parallel"
)

// A saved plan is one line with a header and a checksum, and then JSON.
// Format 2 is format 1 with one action more, [ForgetThenCreate]. Format 3 adds a [Deferral], and [Change.Ignored].
// Format 4 adds the [Invocation].
const (
	anyHeader = "loam plan "
	header1   = anyHeader + "1 "
	header2   = anyHeader + "2 "
	header3   = anyHeader + "3 "
	header4   = anyHeader + "4 "
)

// header names the earliest format that holds the plan, so that only a release that would misread it refuses it.
func (p *Plan) header() string {
	if p.Counts().Invoke > 0 {
		return header4
	}
	if p.HasDeferred() || slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.Ignored != nil }) {
		return header3
	}
	if slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.Action == ForgetThenCreate }) {
		return header2
	}
	return header1
}

// peersHeader starts a zip file, which is what the peers save.
const peersHeader = "PK"

// Saved is a plan with all that showing it needs, and all that applying it must find unchanged.
type Saved struct {
	*Plan
	Origin
}

// Origin is where a plan came from.
type Origin struct {
	// Folders holds the configuration: each folder's files, by name. Modules gives the folder of each call, by its key.
	Folders map[string]map[string][]byte `json:"folders"`
	Modules map[string]string            `json:"modules"`
	// Legacy holds the modules that are read as Terraform 0.11, by their names on the list of those.
	Legacy map[string]bool `json:"legacy,omitempty"`
	// Providers gives each provider's package hash, and ProviderBlocks the schema of its configuration.
	Providers      map[address.Provider]string        `json:"providers"`
	ProviderBlocks map[address.Provider]*schema.Block `json:"provider_blocks"`

	Store     string `json:"store"`
	Workspace string `json:"workspace"`
	Lineage   string `json:"lineage"`
	Serial    uint64 `json:"serial"`
	Journal   int    `json:"journal"`

	// PlainBackend is set if the backend was just as its block says, with nothing from -backend-config.
	PlainBackend bool `json:"plain_backend,omitzero"`

	// Inputs and Footprint are nil in a plan that an early release saved.
	Footprint *Footprint `json:"footprint,omitzero"`
	Inputs    *Inputs    `json:"inputs,omitzero"`
}

type file1 struct {
	Origin             Origin                                `json:"origin"`
	Mode               Mode                                  `json:"mode"`
	Targets            []string                              `json:"targets,omitempty"`
	Exclude            []string                              `json:"exclude,omitempty"`
	Time               time.Time                             `json:"time"`
	Variables          map[string]jsontext.Value             `json:"variables,omitempty"`
	EphemeralVariables []string                              `json:"ephemeral_variables,omitempty"`
	Schemas            []schema1                             `json:"schemas,omitempty"`
	Prior              jsontext.Value                        `json:"prior"`
	Changes            []change1                             `json:"changes,omitempty"`
	Drift              []change1                             `json:"drift,omitempty"`
	DeposedDrift       bool                                  `json:"deposed_drift,omitzero"`
	Outputs            []output1                             `json:"outputs,omitempty"`
	Checks             []state.Check                         `json:"checks,omitempty"`
	Relevant           []relevant1                           `json:"relevant,omitempty"`
	Unrefreshed        int                                   `json:"unrefreshed,omitzero"`
	MayExist           []UnfinishedCreate                    `json:"may_exist,omitempty"`
	Errored            bool                                  `json:"errored,omitzero"`
	Deferred           *deferral3                            `json:"deferred,omitzero"`
	Invocations        []invocation4                         `json:"invocations,omitempty"`
	Moves              map[address.Instance]address.Instance `json:"moves,omitempty"`
	Unprotected        []string                              `json:"unprotected,omitempty"`
	Recall             Recall                                `json:"recall,omitzero"`
	SkippedRefresh     bool                                  `json:"skipped_refresh,omitzero"`
	Errors             []string                              `json:"errors,omitempty"`
	Hidden             int                                   `json:"hidden,omitzero"`
	Neighbours         Neighbours                            `json:"neighbours,omitzero"` // only within a [Bundle]
}

var options = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// LooksSaved reports whether a file claims to be a plan: loam's of any version, or a peer's.
func LooksSaved(file []byte) bool {
	return bytes.HasPrefix(file, []byte(anyHeader)) || bytes.HasPrefix(file, []byte(peersHeader))
}

// Encode returns the plan as a file.
func (s *Saved) Encode() ([]byte, error) {
	f := file1{
		Origin: s.Origin, Mode: s.Mode, Time: s.Time, EphemeralVariables: s.EphemeralVariables,
		Checks: s.Checks, Unrefreshed: s.Unrefreshed,
		DeposedDrift: s.DeposedDrift, Targets: texts(s.Targets), Exclude: texts(s.Exclude),
	}
	f.Neighbours = s.Neighbours
	f.MayExist, f.Moves, f.Unprotected, f.Hidden = s.MayExist, s.Moves, texts(s.Unprotected), s.Hidden
	f.Recall, f.SkippedRefresh, f.Errors = s.Recall, s.SkippedRefresh, s.Errors
	if f.Errored = s.Errored; f.Errored {
		f.Origin.Store = "" // a release that does not know the flag then finds the plan stale
	}
	steps := []func() error{
		func() (err error) { f.Prior, err = s.Prior.EncodeCompact(); return err },
		func() (err error) { f.Changes, err = convertAll(s.Changes, s.encodeChange); return err },
		func() (err error) { f.Drift, err = convertAll(s.Drift, s.encodeDrift); return err },
		func() (err error) { f.Relevant, err = convertAll(s.Relevant, encodeRelevant); return err },
		func() (err error) { f.Deferred, err = s.encodeDeferral(); return err },
		func() (err error) { f.Invocations, err = convertAll(s.Invocations(), s.encodeInvocation); return err },
		func() error { return f.encodeRest(s.Plan) },
	}
	if err := parallel.Each(len(steps), func(i int) error { return steps[i]() }); err != nil {
		return nil, err
	}
	const checksumLength = len("01234567\n")
	header := s.header()
	bodyAt := len(header) + checksumLength
	file := make(bulk.Buffer, bodyAt, f.estimateSize())
	err := json.MarshalWrite(&file, &f, options)
	copy(file, fmt.Sprintf("%s%08x\n", header, crc32.ChecksumIEEE(file[bodyAt:])))
	return file, err
}

// estimateSize is a little over the size of most files, since growing a large buffer costs more than filling it.
func (f *file1) estimateSize() int {
	const perChange, perLink = 300, 96
	size := 1024 + len(f.Prior) + perLink*(len(f.Relevant)+len(f.Recall.Sheet))
	for _, files := range f.Origin.Folders {
		for _, text := range files {
			size += base64.StdEncoding.EncodedLen(len(text))
		}
	}
	for i := range f.Changes {
		size += perChange
		if f.Changes[i].After != nil {
			size += len(f.Changes[i].After.Value)
		}
	}
	return size
}

func texts(targets []address.Target) (all []string) {
	for _, target := range targets {
		all = append(all, target.String())
	}
	return all
}

// errNotAPlan leaves out the cause, which could quote a secret.
var errNotAPlan = errors.New("its contents are not those of a plan")

// Decode reads a saved plan.
func Decode(file []byte) (*Saved, error) {
	first, body, _ := bytes.Cut(file, []byte("\n"))
	header := string(first[:min(len(first), len(header1))])
	switch {
	case bytes.HasPrefix(file, []byte(peersHeader)):
		return nil, errors.New("it was saved by Terraform or OpenTofu, and only the program that made a plan can read it; plan " +
			"again with loam")
	case IsBundle(file):
		return nil, errors.New("it is a plan of many roots, which this command does not take")
	case !LooksSaved(file):
		return nil, errors.New("it is not a saved plan")
	case !slices.Contains([]string{header1, header2, header3, header4}, header):
		return nil, errors.New("a later release of loam saved it")
	case string(first) != fmt.Sprintf("%s%08x", header, crc32.ChecksumIEEE(body)):
		return nil, errors.New("it is damaged, or was changed after it was saved")
	}
	var f file1
	if err := json.Unmarshal(body, &f, options); err != nil {
		return nil, errNotAPlan
	}
	return f.decode()
}

func (f *file1) decode() (_ *Saved, err error) {
	p := &Plan{
		Mode: f.Mode, Time: f.Time, EphemeralVariables: f.EphemeralVariables, Checks: f.Checks, Unrefreshed: f.Unrefreshed,
		DeposedDrift: f.DeposedDrift, Errored: f.Errored,
	}
	p.MayExist, p.Moves, p.Hidden, p.Neighbours = f.MayExist, f.Moves, f.Hidden, f.Neighbours
	p.Recall, p.SkippedRefresh, p.Errors = f.Recall, f.SkippedRefresh, f.Errors
	reader := &changeReader{Plan: p}
	steps := []func() error{
		func() error { return f.decodeRest(p) },
		func() (err error) { p.Prior, err = state.Decode(f.Prior); return err },
		func() (err error) { p.Targets, err = convertAll(f.Targets, address.ParsePattern); return err },
		func() (err error) { p.Unprotected, err = convertAll(f.Unprotected, address.ParsePattern); return err },
		func() (err error) { p.Exclude, err = convertAll(f.Exclude, address.ParsePattern); return err },
		func() (err error) { p.Changes, err = convertAll(f.Changes, reader.decodeChange); return err },
		func() (err error) { p.Drift, err = convertAll(f.Drift, reader.decodeChange); return err },
		func() (err error) { p.Relevant, err = convertAll(f.Relevant, decodeRelevant); return err },
		func() error { return p.decodeInvocations(f.Invocations) },
		func() error { return reader.decodeDeferral(f.Deferred) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &Saved{p, f.Origin}, nil
}

func convertAll[From, To any](all []From, convert func(From) (To, error)) ([]To, error) {
	if len(all) == 0 {
		return nil, nil
	}
	converted := make([]To, len(all))
	return converted, parallel.Each(len(all), func(i int) (err error) {
		converted[i], err = convert(all[i])
		return err
	})
}
