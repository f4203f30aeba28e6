package plan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/model/deferral"
)

// The types in this file are what format 3 adds: the work that is deferred.

type deferral3 struct {
	// Unknowns holds each once. The others refer to one by its place here.
	Unknowns   []*deferral.Unknown `json:"unknowns"`
	Changes    []deferred3         `json:"changes,omitempty"`
	Outputs    []output3           `json:"outputs,omitempty"`
	Unexpanded []unexpanded3       `json:"unexpanded,omitempty"`
}

type deferred3 struct {
	Change   change1         `json:"change"`
	Wildcard string          `json:"wildcard,omitzero"`
	Why      deferral.Reason `json:"why"`
	Awaits   uint            `json:"awaits"`
}

type output3 struct {
	Change output1 `json:"change"`
	Awaits uint    `json:"awaits"`
}

type unexpanded3 struct {
	Block  string `json:"block"`
	Awaits uint   `json:"awaits"`
}

func (p *Plan) encodeDeferral() (*deferral3, error) {
	if !p.HasDeferred() {
		return nil, nil
	}
	stored, places := &deferral3{}, map[string]uint{}
	for i, group := range p.Deferred.Groups() {
		stored.Unknowns, places[group.What] = append(stored.Unknowns, group.Unknown), uint(i)
	}
	var c codec
	for _, d := range p.Deferred.Changes {
		change, err := p.encode(d.Change, false)
		c.err = cmp.Or(c.err, err)
		stored.Changes = append(stored.Changes, deferred3{change, d.Wildcard, d.Why, places[d.Awaits.What]})
	}
	for _, d := range p.Deferred.Outputs {
		stored.Outputs = append(stored.Outputs, output3{c.packOutput(d.OutputChange), places[d.Awaits.What]})
	}
	for _, d := range p.Deferred.Unexpanded {
		stored.Unexpanded = append(stored.Unexpanded, unexpanded3{d.Block.String(), places[d.Awaits.What]})
	}
	return stored, c.err
}

func (p *changeReader) decodeDeferral(stored *deferral3) error {
	if stored == nil {
		return nil
	}
	var c codec
	unknownAt := func(place uint) *deferral.Unknown {
		isEmpty := func(trail deferral.Trail) bool { return len(trail.Names) == 0 }
		if place >= uint(len(stored.Unknowns)) || stored.Unknowns[place] == nil || slices.ContainsFunc(stored.Unknowns[place].Trails, isEmpty) {
			c.err = errors.New("it does not say what its deferred work waits for")
			return nil
		}
		return stored.Unknowns[place]
	}
	for _, d := range stored.Changes {
		change, err := p.decodeChange(d.Change)
		c.err = cmp.Or(c.err, err)
		p.Deferred.Changes = append(p.Deferred.Changes, &Deferred{change, d.Wildcard, d.Why, unknownAt(d.Awaits)})
	}
	for _, d := range stored.Outputs {
		p.Deferred.Outputs = append(p.Deferred.Outputs, DeferredOutput{c.unpackOutput(d.Change), unknownAt(d.Awaits)})
	}
	for _, d := range stored.Unexpanded {
		block, err := address.ParseTarget(d.Block)
		c.err = cmp.Or(c.err, err)
		p.Deferred.Unexpanded = append(p.Deferred.Unexpanded, deferral.Unexpanded{Block: block, Awaits: unknownAt(d.Awaits)})
	}
	return c.err
}
