// Package sweep chooses the rows that a GC or a retention removes. It reads an
// index and never changes one: each removal goes through its caller.
//
// A [Sweep] asks four questions, which have a file each. Is the target met, and does it
// cover this row (aim.go)? Is there a row too large to fit at all (oversized.go)? Whose
// turn is it (fair.go and part.go)? Must that row stay (protect.go)? [Retentions] keeps
// sweeps up to date from one write to the next.
package sweep

import (
	"time"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A Sweep finds the next row that its target covers and nothing protects, again and again.
type Sweep struct {
	opts  Options
	index *index.Index
	plain bool // it goes by the size of the whole store, and spares no timed value

	all  part  // the rows in scope; under Fair it only counts them
	fair *fair // nil unless opts.Fair

	aim
	oversized oversized

	protect   query.Router[struct{}]
	rules     rules
	witnesses shrinkmap.Map[*record.Record, int] // see [Sweep.anySlot]

	retention *retention // nil in a sweep that runs once
}

func newSweep(ix *index.Index, opts Options, rt *retention) *Sweep {
	w := &Sweep{opts: opts, index: ix, protect: routerOf(opts.Protect), retention: rt}
	w.rules.include(&opts)
	w.plain = opts.Scope.PicksAll() && !opts.Fair && !opts.Target.goesByTime() &&
		opts.ProtectLatest == 0 && len(opts.Protect) == 0 && opts.Budget == 0
	w.countScope()
	w.takeAim()
	w.findOversized()
	return w
}

// Once returns a sweep for one call of [Sweep.Run], on the index as it now is.
func Once(ix *index.Index, opts Options) *Sweep { return newSweep(ix, opts, nil) }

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
	for w.takesOldest() {
		if w.met() || w.index.Len() == 0 {
			return Result{}
		}
		r := w.all.rows.At(0)
		if sh := r.Shape(); sh.IsStatic() || sh.Clears() {
			break
		}
		if remove(r) == nil {
			return Result{}
		}
	}
	return w.examine(remove)
}

func (w *Sweep) takesOldest() bool { return w.plain && w.all.behind == 0 && w.oversized.isEmpty() }

// examine is Run, for rows that may have to stay.
func (w *Sweep) examine(remove Remover) (result Result) {
	var deadline time.Time
	if w.opts.Budget > 0 {
		deadline = time.Now().Add(w.opts.Budget)
		defer w.rest()
	}
	var last record.ID // of the rows removed
	take := func(r *record.Record) bool {
		e := remove(r)
		if e != nil && w.retention == nil { // a retention hears of every change from its store
			w.removed(e, r)
		}
		result.Unordered, last = result.Unordered || r.ID.Less(last), r.ID
		return e != nil
	}
	for steps := 0; ; {
		r := w.firstOversized()
		if w.met() {
			break
		}
		stays := false
		if r != nil {
			result.Oversized = r
		} else {
			var p *part
			if p, r = w.turn(); !w.isDue(r) {
				break
			}
			stays = w.keep(p, r)
		}
		if !stays {
			for _, other := range w.cycleOf(r) {
				if other != r && !take(other) {
					return result
				}
			}
			if !take(r) {
				return result
			}
		}
		// The budget does not stop a sweep that has yet to remove a row.
		if w.opts.Budget > 0 && last != (record.ID{}) {
			if steps%clockEvery == 0 && !time.Now().Before(deadline) {
				break
			}
			steps++
		}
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
	if w.opts.ProtectLatest > 0 || len(w.opts.Protect) > 0 || w.opts.Budget > 0 || w.opts.Target.goesByTime() || !w.oversized.isEmpty() || w.met() {
		return 0
	}
	rows := w.all.len()
	if w.opts.Target.weighs() {
		return 1 + int(float64(rows-w.all.behind)*(1-float64(w.limit)/float64(w.size(&w.all))))
	}
	return min(rows-int(w.limit), rows-w.all.behind)
}

// turn returns the row to examine next, or nil, and its part.
func (w *Sweep) turn() (*part, *record.Record) {
	if w.fair != nil {
		return w.fair.turn()
	}
	return &w.all, w.next(&w.all)
}

// firstUnprotected returns the row that would go next, whatever the target, or nil.
func (w *Sweep) firstUnprotected() *record.Record {
	for {
		if p, r := w.turn(); r == nil || !w.keep(p, r) {
			return r
		}
	}
}

// reconsider has a row examined again, since it may have lost its protection. The row
// may be nil.
func (w *Sweep) reconsider(r *record.Record) {
	if r == nil || !w.covers(r) || !w.inScope(r) {
		return
	}
	p := w.partOf(r)
	w.endExemption(p, r)
	if !p.frontier.Less(r.ID) {
		p.queue.Add(r)
	}
	w.fair.rose(p)
}

// added hears of a row in scope that is now in e.
func (w *Sweep) added(e *index.Entity, r *record.Record) {
	p := w.partOf(r)
	w.count(p, e, r, +1)
	w.retention.track(r, +1)
	if w.isOversized(r) {
		w.oversized.suspects.Add(r)
	}
	if !p.frontier.Less(r.ID) {
		p.behind++
		w.reconsider(r)
	}
	if w.mayHaveKept(p, e) {
		w.rules.afterAdding(e, r, w.reconsider)
	}
	w.fair.rose(p)
}

// removed hears of a row in scope that is no longer in e.
func (w *Sweep) removed(e *index.Entity, r *record.Record) {
	p := w.partOf(r)
	w.count(p, e, r, -1)
	if w.retention != nil {
		w.retention.track(r, -1)
	}
	if !w.oversized.isEmpty() {
		w.endExemption(p, r)
		w.oversized.suspects.Remove(r)
	}
	if w.witnesses.Len() > 0 {
		w.witnesses.Delete(r)
	}
	if !p.frontier.Less(r.ID) {
		p.behind--
		p.queue.Remove(r)
		w.waiting.remove(r)
	}
	if w.mayHaveKept(p, e) {
		w.rules.afterRemoving(e, r, w.reconsider)
	}
	w.fair.fell(p)
}

// mayHaveKept is false if no row of an entity can be among those that have been
// examined and kept.
func (w *Sweep) mayHaveKept(p *part, e *index.Entity) bool {
	return p.behind > p.queue.Len() && e.HasIDUpTo(p.lastKept) || w.oversized.exempt.Len() > 0
}
