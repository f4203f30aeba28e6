// Package history remembers the runs that changed a workspace's state, and what each object was last applied from.
// It holds names and digests, and never a value. Losing it loses nothing else.
package history

import (
	"bytes"
	"slices"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
	"github.com/loam/loam/internal/storage/store"
	"github.com/loam/loam/internal/sys/parallel"
	"github.com/loam/loam/internal/sys/sorted"
)

// Result is how a run ended.
type Result string

// The results. A run is interrupted until it says otherwise.
const (
	Complete    Result = "complete"
	Failed      Result = "failed"
	Interrupted Result = "interrupted"
	// Running is never stored. See [History.Live].
	Running Result = "running"
)

// UnknownCommand is that of a run by another program.
const UnknownCommand = "unknown"

// Run is one command's work on one state.
type Run struct {
	Number int    `json:"number"`
	ID     string `json:"id,omitzero"`
	plan.Stamp
	Seconds     float64  `json:"seconds"`
	Command     string   `json:"command"`
	Result      Result   `json:"result"`
	Serial      uint64   `json:"serial"`
	Unprotected []string `json:"unprotected,omitempty"`
	Changes     []Change `json:"changes"`
	Failed      []string `json:"failed"`
	// Root is set by [Merge].
	Root string `json:"-"`
}

// Change is what a run did to one object.
type Change struct {
	Address    string   `json:"address"`
	Deposed    string   `json:"deposed,omitzero"`
	Action     string   `json:"action"`
	From       string   `json:"from,omitzero"` // if it moved
	Attributes []string `json:"attributes"`
	Seconds    float64  `json:"seconds"`
}

// object is what is known of one managed object, while its digest is that of the stored one.
type object struct {
	Digest    string `json:"d"`
	Tainted   bool   `json:"t,omitzero"`
	Sheet     int    `json:"s,omitzero"`
	Run       int    `json:"r,omitzero"`
	Protected bool   `json:"p,omitzero"`
}

// openRun is a run that has not ended, with the action that it means to take at each address.
type openRun struct {
	Run     Run               `json:"run"`
	Intends map[string]string `json:"intends"`
	Lock    string            `json:"lock,omitzero"` // the ID of the state's lock, while it has that
}

// turn is a run that changed a block, and the block's digest before it. That is empty if there was no such block.
type turn struct {
	Run    int    `json:"run"`
	Before string `json:"before"`
}

// head is all of a history but the runs that have ended. A plan reads nothing else.
type head struct {
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
	// Shared is set if runs went on side by side, so that the serial may have risen with none of them noting it.
	Shared  bool              `json:"shared,omitzero"`
	LastRun int               `json:"last_run"`
	Open    []openRun         `json:"open,omitempty"`
	Objects map[string]object `json:"objects"`
	// Sheet has the number Latest. Earlier holds those that some object is still bound to, as deltas from it.
	Sheet   plan.Sheet         `json:"sheet"`
	Earlier map[int]plan.Sheet `json:"earlier"`
	Latest  int                `json:"latest"`
	Whole   int                `json:"whole"`
	Turns   map[string][]turn  `json:"turns"` // by block, oldest first
	// Stamps covers the runs that objects and turns name, which may have been dropped since.
	Stamps map[int]plan.Stamp `json:"stamps"`
}

// History is one workspace's, as it was read.
type History struct {
	head
	// ended holds a line of JSON for each run, oldest first. Few commands need to parse them.
	ended [][]byte
	// digests saves hashing an object twice.
	digests map[*state.Object]string
}

func newHistory() *History {
	return &History{digests: map[*state.Object]string{}, head: head{
		Objects: map[string]object{}, Earlier: map[int]plan.Sheet{}, Turns: map[string][]turn{}, Stamps: map[int]plan.Stamp{},
	}}
}

func (h *History) digest(o *state.Object) string {
	if h.digests[o] == "" {
		h.digests[o] = o.ValueDigest()
	}
	return h.digests[o]
}

// digestChanged works out on all cores the digests that noting a run will ask for.
func (h *History) digestChanged(before, after *state.State) {
	var changed []*state.Object
	for slot, now := range after.Objects {
		if was := before.Objects[slot]; isTracked(slot) && (was == nil || !bytes.Equal(was.Attributes, now.Attributes)) {
			changed = append(changed, now)
		}
	}
	digests := make([]string, len(changed))
	_ = parallel.Each(len(changed), func(i int) error { digests[i] = changed[i].ValueDigest(); return nil })
	for i, o := range changed {
		h.digests[o] = digests[i]
	}
}

func isTracked(slot state.Slot) bool { return slot.Mode == address.Managed && slot.Deposed == "" }

// differences returns how the state's objects differ from those that are known, by address.
func (h *History) differences(s *state.State) (found map[string]string, stored map[string]*state.Object) {
	found, stored = map[string]string{}, make(map[string]*state.Object, len(s.Objects))
	for slot, o := range s.Objects {
		if !isTracked(slot) {
			continue
		}
		addr := slot.String()
		stored[addr] = o
		switch known, isKnown := h.Objects[addr]; {
		case !isKnown:
			found[addr] = "create"
		case known.Digest != h.digest(o) || known.Tainted != o.Tainted:
			found[addr] = "update"
		}
	}
	for addr := range h.Objects {
		if stored[addr] == nil {
			found[addr] = "delete"
		}
	}
	return found, stored
}

// put notes an object that a run has changed, and forgets what it was applied from. Nil is one that is gone.
func (h *History) put(addr string, o *state.Object, run int) {
	if o == nil {
		delete(h.Objects, addr)
	} else {
		h.Objects[addr] = object{Digest: h.digest(o), Tainted: o.Tainted, Run: run}
	}
}

// isOf reports whether the last run on record left this version of the state.
func (h *History) isOf(s *state.State) bool {
	return len(h.Open) == 0 && !h.Shared && h.Lineage == s.Lineage && h.Serial == s.Serial
}

// Live has the open runs that hold one of these locks count as running. It is for a history that will only be shown.
func (h *History) Live(holders []store.LockInfo) {
	for i, open := range h.Open {
		if open.Lock != "" && slices.ContainsFunc(holders, func(holder store.LockInfo) bool { return holder.ID == open.Lock }) {
			h.Open[i].Run.Result = Running
		}
	}
}

// Settle accounts for all that has happened to the state unrecorded: it ends the open runs as interrupted, and puts what
// none of them meant to do down to another program. It reports whether there was any such thing.
func (h *History) Settle(s *state.State) bool {
	found, stored := h.differences(s)
	written := s.Lineage != h.Lineage || s.Serial != h.Serial
	// A state that has never held anything is no run's work.
	unexplained := written && len(h.Open) == 0 && !h.Shared && (h.LastRun > 0 || !s.IsEmpty())
	unsettled := unexplained || len(found)+len(h.Open) > 0
	claim := func(run *Run, addr, action string) {
		o := stored[addr]
		switch provisioning := o != nil && o.Tainted && (action == "create" || action == "replace"); {
		case provisioning && run.Result == Running: // it has neither completed nor failed yet
		case provisioning && run.Result == Interrupted:
			run.Failed = append(run.Failed, addr)
		default:
			run.Changes = append(run.Changes, Change{Address: addr, Action: action})
		}
		h.put(addr, stored[addr], run.Number)
		delete(found, addr)
	}
	for _, open := range h.Open {
		for _, addr := range sorted.Names(open.Intends) {
			if found[addr] == "delete" && open.Intends[addr] == "replace" {
				claim(&open.Run, addr, "delete")
			} else if found[addr] != "" {
				claim(&open.Run, addr, open.Intends[addr])
			}
		}
		open.Run.Serial = s.Serial
		h.end(open.Run)
	}
	if unexplained || len(found) > 0 {
		h.LastRun++
		stranger := Run{Number: h.LastRun, Command: UnknownCommand, Result: Complete, Serial: s.Serial}
		for _, addr := range sorted.Names(found) {
			claim(&stranger, addr, found[addr])
		}
		h.end(stranger)
	}
	if unsettled {
		h.Whole = 0
	}
	h.Open, h.Lineage, h.Serial, h.Shared = nil, s.Lineage, s.Serial, false
	return unsettled
}
