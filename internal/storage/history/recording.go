package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// Recording is one run's entry, through all its rounds.
type Recording struct {
	book *Book
	run  Run
	// Alongside is set if other runs may be changing the state too. What this one cannot account for is then left to a later one.
	Alongside bool
	// Lock is the ID of the run's lock on the state, by which a reader tells that it is still going.
	Lock string
}

// Record starts an entry. It writes nothing yet.
func (b *Book) Record(stamp plan.Stamp, command string, unprotected []string) *Recording {
	return &Recording{book: b, run: Run{ID: uuid.NewString(), Stamp: stamp, Command: command, Unprotected: unprotected}}
}

// Begin notes what the run is about to do to this state, by address, so that it is there even if the run is killed.
func (r *Recording) Begin(ctx context.Context, from *state.State, intends map[string]string) error {
	if len(intends) == 0 {
		return nil
	}
	run := r.run
	err := r.book.update(ctx, func(h *History) bool {
		run = r.take(h, from)
		r.number(h, &run)
		run.Result = Interrupted
		h.Open = append(h.Open, openRun{run, intends, r.Lock})
		return true
	})
	if err == nil {
		r.run = run
	}
	return err
}

// take returns the run's entry so far, and takes it off the list of those that are open.
func (r *Recording) take(h *History, from *state.State) Run {
	run := r.run
	own := slices.IndexFunc(h.Open, func(open openRun) bool { return open.Run.ID == run.ID })
	if own >= 0 {
		run.Number = h.Open[own].Run.Number
		h.Open = slices.Delete(h.Open, own, own+1)
	} else if !r.Alongside && !h.isOf(from) {
		h.Settle(from)
	}
	return run
}

func (r *Recording) number(h *History, run *Run) {
	if run.Number == 0 {
		run.Number = h.LastRun + 1
	}
	h.LastRun = max(h.LastRun, run.Number)
}

// Outcome is what a run, or one round of it, has done.
type Outcome struct {
	Before, After *state.State
	Result        Result
	Changes       []Change
	Failed        []string
	// Moves gives the address in Before of each instance that has another in After.
	Moves map[address.Instance]address.Instance
	// Notable is set if the run belongs in the history even with no change to an object.
	Notable bool

	// Sheet is that of the configuration, if the run has brought objects in line with one.
	Sheet plan.Sheet
	// Applied holds those objects, changed or not.
	Applied []Applied
	// Turned holds the blocks whose objects the run has changed, imported, or moved in or out. One may be there many times.
	Turned []address.ConfigResource
	// Whole is set if the run left nothing of the configuration undone.
	Whole bool
}

// Applied is an object that is as its block says.
type Applied struct {
	Instance  address.Instance
	Protected bool // by prevent_destroy
}

// End stores the outcome. A further round may begin afterwards, and adds to the same entry.
func (r *Recording) End(ctx context.Context, o Outcome) error {
	run := r.run
	err := r.book.update(ctx, func(h *History) bool {
		lastRun, wereOpen := h.LastRun, len(h.Open)
		serial, whole := h.Serial, h.Whole
		run = r.take(h, o.Before)
		h.digestChanged(o.Before, o.After)
		if o.Notable || len(o.Changes)+len(o.Failed) > 0 || run.Number != 0 {
			r.number(h, &run)
			run.Changes, run.Failed = slices.Concat(run.Changes, o.Changes), slices.Concat(run.Failed, o.Failed)
			run.Result, run.Serial, run.Seconds = o.Result, o.After.Serial, Seconds(time.Since(run.Started))
			h.end(run)
			h.Whole = 0
		}
		h.noteTurns(o, run)
		changed := h.follow(o, run.Number, r.Alongside)
		changed = h.bind(o) || changed
		if h.Lineage, h.Serial, h.Shared = o.After.Lineage, o.After.Serial, h.Shared || r.Alongside; r.Alongside {
			h.Whole = 0
		}
		return changed || run.Number != 0 || lastRun != h.LastRun || wereOpen > 0 || whole != h.Whole || serial != h.Serial && lastRun > 0
	})
	if err == nil {
		r.run = run
	}
	return err
}

// Seconds returns a duration as the history keeps it.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// follow notes each object that the run has changed or moved. One whose attributes are the same stays bound to its sheet.
// If the state is shared, its other differences are the work of other runs.
func (h *History) follow(o Outcome, run int, shared bool) (changed bool) {
	carried, touched := map[address.Instance]object{}, make(map[string]bool, len(o.Changes))
	for to, from := range o.Moves {
		carried[to] = h.Objects[from.String()]
	}
	for _, change := range o.Changes {
		if change.Deposed == "" {
			touched[change.Address] = true
		}
		if change.From != "" {
			touched[change.From] = true
		}
	}
	for _, addr := range o.Failed {
		touched[addr] = true // it may have been left half changed
	}
	for slot := range o.Before.Objects {
		if isTracked(slot) && o.After.Objects[slot] == nil && (!shared || touched[slot.String()]) {
			delete(h.Objects, slot.String())
			changed = true
		}
	}
	if len(h.Objects) == 0 {
		h.Objects = make(map[string]object, len(o.After.Objects))
	}
	for slot, now := range o.After.Objects {
		if !isTracked(slot) {
			continue
		}
		addr, was := slot.String(), o.Before.Objects[slot]
		known, moved := carried[slot.Instance]
		if !moved && !touched[addr] && (shared || was.Equal(now)) {
			continue
		}
		if !moved {
			known = h.Objects[addr]
		}
		if digest := h.digest(now); known.Digest != digest {
			known.Digest, known.Sheet = digest, 0
		}
		if known.Tainted = now.Tainted; touched[addr] || was == nil {
			known.Run = run
		}
		changed, h.Objects[addr] = changed || known != h.Objects[addr], known
	}
	return changed
}

// bind makes the outcome's sheet the latest, and binds to it the objects that are in line with it.
func (h *History) bind(o Outcome) (changed bool) {
	if o.Sheet == nil {
		if len(h.Objects) == 0 { // nothing is left that a sheet could explain
			h.Sheet, h.Latest, h.Whole = nil, 0, 0
		}
		return false
	}
	if changed = h.Latest == 0 || !maps.Equal(h.Sheet, o.Sheet); changed {
		for number, delta := range h.Earlier {
			h.Earlier[number] = o.Sheet.Delta(h.Sheet.With(delta))
		}
		if h.Latest > 0 {
			h.Earlier[h.Latest] = o.Sheet.Delta(h.Sheet)
		}
		h.Sheet, h.Latest, h.Whole = o.Sheet, h.Latest+1, 0
	}
	for _, applied := range o.Applied {
		addr, stored, protected := applied.Instance.String(), o.After.Objects[state.Current(applied.Instance)], applied.Protected
		if known := h.Objects[addr]; stored != nil && known.Digest != "" && (known.Sheet != h.Latest || known.Protected != protected) &&
			known.Digest == h.digest(stored) {
			known.Sheet, known.Protected = h.Latest, protected
			changed, h.Objects[addr] = true, known
		}
	}
	for _, known := range h.Objects {
		o.Whole = o.Whole && known.Sheet == h.Latest
	}
	if o.Whole {
		h.Whole = h.Latest
	}
	return changed
}

// maxTurns is how many runs back a block is remembered.
const maxTurns = 8

// noteTurns remembers what each block that the run changed was like before. Only a run from a commit can be undone by another branch.
func (h *History) noteTurns(o Outcome, run Run) {
	if run.Commit == "" || o.Sheet == nil || len(o.Turned) == 0 {
		return
	}
	turned, sheetOf := map[address.ConfigResource]bool{}, map[address.ConfigResource]int{}
	for _, block := range o.Turned {
		turned[block] = true
	}
	for slot := range o.Before.Objects {
		if block := slot.Config(); turned[block] && isTracked(slot) {
			sheetOf[block] = max(sheetOf[block], h.Objects[slot.String()].Sheet)
		}
	}
	for block := range turned {
		name := block.String()
		number, hadObjects := sheetOf[block]
		if !hadObjects {
			number = h.Latest
		}
		before, known := h.digestIn(number, name)
		if (known || !hadObjects) && before != o.Sheet[name] {
			turns := append(slices.Clip(h.Turns[name]), turn{run.Number, before})
			h.Turns[name] = turns[max(0, len(turns)-maxTurns):]
		}
	}
}

// digestIn also reports whether the sheet with this number is kept.
func (h *History) digestIn(number int, name string) (string, bool) {
	delta, kept := h.Earlier[number]
	if number == 0 || !kept && number != h.Latest {
		return "", false
	}
	if digest, differs := delta[name]; differs {
		return digest, true
	}
	return h.Sheet[name], true
}
