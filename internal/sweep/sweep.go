// Package sweep chooses the rows that a GC or a retention removes. It reads an
// index and never changes one: each removal goes through its caller.
package sweep

import (
	"math"
	"time"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Sweep finds the lowest id that its target covers and nothing protects, again
// and again.
//
// It moves a frontier up the ids, past the rows that it must keep, and does not
// look at those again until a change may have cost one its protection. It hears
// of each change, and queues the few rows affected.
//
//	ids:  k k q k k q q q | . . . . . .      k kept, q queued, . not yet examined
//	       lastKept   frontier
type Sweep struct {
	opts    Options
	index   *index.Index
	rows    index.Order // all that it may remove, by id
	scope   *scope      // nil if that is the whole store
	protect query.Router[struct{}]
	plain   bool // it goes by size alone, and spares no timed row

	frontier record.ID // every row up to here is kept or queued
	behind   int       // how many rows that is
	lastKept record.ID // no kept row is above it
	queue    index.Set

	aim
	retention *retention // nil in a sweep that runs once
}

func newSweep(ix *index.Index, opts Options) *Sweep {
	w := &Sweep{opts: opts, index: ix, rows: ix.ByID(), protect: routerOf(opts.Protect)}
	if !opts.Scope.PicksAll() {
		w.gatherScope()
	}
	w.aimAtStart()
	w.plain = w.scope == nil && w.horizon.Timeline.IsZero() && opts.Target.Kind != MaxAge &&
		opts.ProtectLatest == 0 && len(opts.Protect) == 0 && opts.Budget == 0
	return w
}

// Once returns a sweep for one call of [Sweep.Run], on the index as it now is.
func Once(ix *index.Index, opts Options) *Sweep {
	w := newSweep(ix, opts)
	w.aimOnce()
	return w
}

// A Remover takes a row out of the index, and returns what is left of its
// entity. It returns nil, and does nothing, to stop the sweep.
type Remover func(*record.Record) *index.Entity

// A Result says what was unusual about a run.
type Result struct {
	// Unordered says that the rows did not go in order of id: a cleared cell, for
	// one, can go only after the value that it hid.
	Unordered bool
	// Oversized is a row that alone exceeded the target, and went ahead of older
	// rows that are still there.
	Oversized *record.Record
}

// clockEvery is how many rows are examined between looks at the clock.
const clockEvery = 32

// Run removes rows until the target is met, the budget is spent or none may go.
func (w *Sweep) Run(remove Remover) Result {
	// Most sweeps only take the oldest rows, and need no frontier.
	for w.plain && w.behind == 0 && !w.hasOversized() {
		if w.met() {
			return Result{}
		}
		r := w.rows.At(0)
		if r.Shape().IsStatic() {
			break
		}
		if remove(r) == nil {
			return Result{}
		}
	}
	return w.examine(remove)
}

// examine is Run, for rows that may have to stay.
func (w *Sweep) examine(remove Remover) (result Result) {
	var deadline time.Time
	if w.opts.Budget > 0 {
		deadline = time.Now().Add(w.opts.Budget)
	}
	var last record.ID // of the rows removed
	for steps := 0; !w.met(); {
		r := w.next()
		if !w.isDue(r) {
			break
		}
		if !w.keep(r) {
			if big := w.oversizedBefore(r); big != nil {
				r, result.Oversized = big, big
			}
			e := remove(r)
			if e == nil {
				break
			}
			if w.retention == nil { // a retention hears of every change from its store
				w.removed(e, r)
			}
			result.Unordered = result.Unordered || r.ID.Less(last)
			last = r.ID
		}
		// The budget does not stop a sweep that has yet to remove a row.
		if w.opts.Budget > 0 && last != (record.ID{}) {
			if steps%clockEvery == 0 && !time.Now().Before(deadline) {
				break
			}
			steps++
		}
	}
	if w.opts.Budget > 0 {
		w.rest()
	}
	if big := result.Oversized; big != nil {
		if spared := w.firstUnprotected(); spared == nil || big.ID.Less(spared.ID) {
			result.Oversized = nil
		}
	}
	return result
}

// Excess guesses how many rows Run will remove, or returns 0.
func (w *Sweep) Excess() int {
	rows, unexamined := w.rows.Len(), w.rows.Len()-w.behind
	switch kind := w.opts.Target.Kind; {
	case w.met() || w.opts.ProtectLatest > 0 || len(w.opts.Protect) > 0 || w.opts.Budget > 0 || w.hasOversized():
		return 0
	case w.maxBytes >= 0:
		return 1 + int(float64(unexamined)*(1-float64(w.maxBytes)/float64(w.bytes())))
	case kind == KeepRows || kind == Everything:
		return min(rows-int(w.maxRows), unexamined)
	}
	return 0
}

// next returns the lowest row that is queued or not yet examined, or nil.
func (w *Sweep) next() *record.Record {
	if w.queue.Len() > 0 {
		return w.queue.First()
	}
	return w.unexamined()
}

// unexamined returns the row just past the frontier, or nil.
func (w *Sweep) unexamined() *record.Record {
	if w.behind == w.rows.Len() {
		return nil
	}
	return w.rows.At(w.behind)
}

// firstUnprotected returns the row that would go next, whatever the target, or nil.
func (w *Sweep) firstUnprotected() *record.Record {
	for {
		if r := w.next(); r == nil || !w.keep(r) {
			return r
		}
	}
}

// keep moves past a row that is first in the queue, or just past the frontier,
// if it must stay, and reports whether it must.
func (w *Sweep) keep(r *record.Record) bool {
	if w.covers(r) && !w.protects(r) && !w.postpone(r) {
		return false
	}
	if w.frontier.Less(r.ID) {
		w.pass(r)
	} else {
		w.queue.Remove(r)
	}
	if w.lastKept.Less(r.ID) {
		w.lastKept = r.ID
	}
	return true
}

// pass moves the frontier over the row just past it.
func (w *Sweep) pass(r *record.Record) {
	w.frontier = r.ID
	w.behind++
}

// jumpTo moves the frontier over rows that the target does not cover.
func (w *Sweep) jumpTo(id record.ID) {
	w.frontier, w.behind = id, w.rows.Through(record.Place{ID: id})
}

// lastCounterID is the highest id that has no age.
var lastCounterID = record.ID{Lo: math.MaxUint64}

// reconsider queues a row that may have lost its protection, unless the frontier
// has yet to reach it. The row may be nil.
func (w *Sweep) reconsider(r *record.Record) {
	if r == nil || w.frontier.Less(r.ID) || !w.covers(r) || !w.inScope(r) {
		return
	}
	w.queue.Add(r)
	if w.retention != nil && w.isOversized(r) {
		w.retention.oversized.Add(r)
	}
}

// mayHaveKept is false if no row of an entity can be among the kept.
func (w *Sweep) mayHaveKept(e *index.Entity) bool {
	return w.behind > w.queue.Len() && e.HasIDUpTo(w.lastKept)
}

// added hears of a row, within the sweep's reach, that is now in e.
func (w *Sweep) added(e *index.Entity, r *record.Record) {
	inScope := w.scope == nil || w.countInScope(e, r, +1)
	w.track(r, inScope)
	if inScope && !w.frontier.Less(r.ID) {
		w.behind++
		w.reconsider(r)
	}
	if w.mayHaveKept(e) {
		w.reconsiderDisplaced(e, r)
	}
}

// removed hears of a row, within the sweep's reach, that is no longer in e.
func (w *Sweep) removed(e *index.Entity, r *record.Record) {
	inScope := w.scope == nil || w.countInScope(e, r, -1)
	if w.retention != nil {
		w.untrack(r, inScope)
	}
	if inScope && !w.frontier.Less(r.ID) {
		w.behind--
		w.queue.Remove(r)
		w.postponed.Remove(r)
	}
	if w.behind > w.queue.Len() && e.HasClears() && w.mayHaveKept(e) {
		w.reconsiderClears(e, r)
	}
}
