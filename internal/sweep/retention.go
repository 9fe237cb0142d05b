package sweep

import (
	"math"
	"time"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/ordertree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A retention is what a sweep needs in order to last as long as its store.
type retention struct {
	timed     *index.TimeSet // if there is a horizon, the rows in scope on its timeline
	static    int            // rows with no timeline
	unscouted int            // rows added since the scout last ran

	// These are kept by [Retentions].
	number, turn int // in the order given, and in that of running
	awake, over  bool
	alarm        *ordertree.Node[timed[*Sweep]] // nil unless it goes by the clock
}

func newRetention(ix *index.Index, opts Options, number, turn int) *Sweep {
	rt := &retention{number: number, turn: turn}
	w := newSweep(ix, opts, rt)
	parts := []*part{&w.all}
	if w.fair != nil {
		parts = nil
		for _, p := range w.fair.children.All() {
			parts = append(parts, p)
		}
	}
	for _, p := range parts {
		for p.gathered != record.MaxID {
			w.gather(p)
		}
	}
	if tl := w.horizon.Timeline; !tl.IsZero() {
		// Rows come to the queue as the horizon passes them, so the frontier has
		// nothing to do.
		rt.timed = index.NewTimeSet(tl)
		w.setHorizon(math.MinInt64)
		w.all.jumpTo(record.MaxID)
	} else if opts.Target.Kind == MaxAge {
		w.all.jumpTo(lastCounterID)
	}
	for r := range w.all.rows.All() {
		rt.track(r, +1)
	}
	w.scout()
	return w
}

// track follows a row's coming, for +1, or going, for -1.
func (rt *retention) track(r *record.Record, delta int) {
	switch {
	case r.Shape().IsStatic():
		rt.static += delta
	case rt.timed != nil && delta > 0:
		rt.timed.Add(r)
	case rt.timed != nil:
		rt.timed.Remove(r)
	}
	rt.unscouted += max(delta, 0)
}

// prepare brings a retention up to date with the clock and the rows, and reports
// whether [Sweep.Run] may have anything to do.
func (w *Sweep) prepare() bool {
	switch t := &w.opts.Target; t.Kind {
	case MaxAge:
		w.aimAtAge()
	case MaxAgeOn:
		w.moveHorizon(saturatingSub(time.Now().UnixNano(), t.N))
	case KeepLast:
		w.moveHorizon(saturatingSub(w.retention.timed.LastTime(), t.N))
	}
	if w.fair != nil && !w.retention.over {
		return !w.met() // it is quicker to leave whose turn it is to Run
	}
	w.scout()
	return w.hasWork()
}

func (w *Sweep) hasWork() bool {
	big := w.firstOversized()
	if w.met() {
		return false
	}
	if big != nil || w.takesOldest() {
		return w.index.Len() > 0
	}
	_, r := w.turn()
	return w.isDue(r)
}

// nextExpiry returns the wall clock's time, in Unix nanoseconds, before which a retention
// that goes by it will have no work, unless rows change or the clock jumps.
func (w *Sweep) nextExpiry() int64 {
	age, from := w.opts.Target.N, saturatingAdd(w.waiting.first(), 1)
	if w.opts.Target.Kind == MaxAgeOn {
		// A row's predecessor may go when the horizon reaches the row, and the row itself after that.
		next := w.retention.timed.FirstTimeAfter(max(w.horizon.Time, math.MinInt64+1) - 1)
		from = min(from, max(next, saturatingAdd(w.horizon.Time, 1)))
	} else if r := w.next(&w.all); r != nil {
		from = min(from, saturatingAdd(idTime(r.ID.Hi), 1))
		if steady, known := record.LocalAge(r.ID.Hi); known {
			from = min(from, time.Now().UnixNano()-int64(steady)+1)
		}
	}
	return saturatingAdd(from, age)
}

// isOver reports whether protected rows keep a size target from being met.
func (w *Sweep) isOver() bool {
	if !w.opts.Target.isSize() {
		return false
	}
	// A budget or a later retention may have left rows to be examined.
	return w.firstOversized() == nil && w.size(&w.all)+w.all.exempt > w.limit && (w.all.exempt > 0 || w.firstUnprotected() == nil)
}

// scoutSpeed is how many rows a retention may examine early for each row added.
const scoutSpeed = 16

// scout keeps the frontier ahead of need, with removable rows in the queue.
// Otherwise the write that met a long stretch of protected rows would stall
// until it had passed them all. The queue lasts until the scout is through any
// stretch, even one as long as the store. Under Fair no stretch outgrows a child.
func (w *Sweep) scout() {
	rt, p := w.retention, &w.all
	steps := scoutSpeed * rt.unscouted
	rt.unscouted = 0
	if w.fair != nil || w.opts.ProtectLatest == 0 && len(w.opts.Protect) == 0 && (w.opts.IncludeStatic || rt.static == 0) {
		return
	}
	for ; steps > 0 && p.queue.Len() <= p.rows.Len()/scoutSpeed; steps-- {
		r := w.unexamined(p)
		if r == nil {
			return
		}
		if !w.keep(p, r) {
			p.pass(r)
			p.queue.Add(r)
		}
	}
}

// manyRows is how many a horizon may pass before it looks for a cheaper way than the queue.
const manyRows = 1024

// moveHorizon queues the rows that a move brings within the target, or robs of
// their protection.
func (w *Sweep) moveHorizon(to int64) {
	from, timed := w.horizon.Time, w.retention.timed
	w.setHorizon(to)
	if to <= from {
		return
	}
	w.waiting.releaseBefore(to, w.reconsider)
	passed := 0
	for r := range timed.Between(from, to) {
		passed++
		if p := &w.all; passed == manyRows && w.opts.Budget > 0 && timed.CountBetween(from, to) > p.rows.Len()/2 {
			// Leave every row to the frontier, whose walk a budget can cut short.
			p.frontier, p.behind, p.lastKept, p.queue, w.waiting = record.ID{}, 0, record.ID{}, index.Set{}, waiting{}
			return
		}
		w.reconsider(r)
		if r.Place(w.horizon.Timeline).Time > from {
			w.rules.predecessors(w.index.EntityOf(r.Layout()), r, w.reconsider)
		}
	}
}

// rest spares a horizon's frontier the rows to come, once it has examined all there are.
func (w *Sweep) rest() {
	if p := &w.all; !w.horizon.Timeline.IsZero() && p.behind == p.rows.Len() {
		p.frontier = record.MaxID
	}
}
