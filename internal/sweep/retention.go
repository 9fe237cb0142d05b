package sweep

import (
	"cmp"
	"math"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/ordertree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A retention is what a sweep needs in order to last as long as its store.
type retention struct {
	// If there is a horizon, these have the rows on its timeline: all within the
	// sweep's reach, and those in its scope. They are usually one set.
	reached, scoped *index.TimeSet

	oversized index.Set // under KeepBytes, rows that exceed it alone
	static    int       // rows with no timeline
	unscouted int       // rows added since the scout last ran

	// These are kept by [Retentions].
	number              int
	sleeps, awake, over bool
	alarm               *ordertree.Node[alarm] // nil unless it sleeps, and goes by the clock
}

func newRetention(ix *index.Index, opts Options, number int) *Sweep {
	w := newSweep(ix, opts)
	rt := &retention{number: number}
	w.retention = rt
	for r := range w.rows.All() {
		w.track(r, true)
	}
	if tl := w.horizon.Timeline; !tl.IsZero() {
		// Rows come to the queue as the horizon passes them, so the frontier has
		// nothing to do.
		w.jumpTo(record.MaxID)
		rt.reached = index.NewTimeSet(tl)
		rt.scoped = rt.reached
		q := opts.reach()
		if opts.Scope != q && opts.Target.Kind == KeepLast {
			rt.scoped = index.NewTimeSet(tl)
		}
		q.Timeline, q.Min, q.Max = tl, math.MinInt64, math.MaxInt64
		for r := range ix.Select(&index.Request{Query: q}).All {
			rt.addByTime(r, w.inScope(r))
		}
	}
	w.scout()
	return w
}

func (rt *retention) addByTime(r *record.Record, inScope bool) {
	rt.reached.Add(r)
	if inScope && rt.scoped != rt.reached {
		rt.scoped.Add(r)
	}
}

func (w *Sweep) track(r *record.Record, inScope bool) {
	rt := w.retention
	if rt.reached != nil {
		rt.addByTime(r, inScope)
	}
	if !inScope {
		return
	}
	rt.unscouted++
	if r.Shape().IsStatic() {
		rt.static++
	}
	if w.isOversized(r) {
		rt.oversized.Add(r)
	}
}

func (w *Sweep) untrack(r *record.Record, inScope bool) {
	rt := w.retention
	if rt.reached != nil {
		rt.reached.Remove(r)
	}
	if !inScope {
		return
	}
	if rt.scoped != rt.reached {
		rt.scoped.Remove(r)
	}
	if r.Shape().IsStatic() {
		rt.static--
	}
	if rt.oversized.Len() > 0 {
		rt.oversized.Remove(r)
	}
}

// prepare brings a retention up to date with the clock and the rows, and reports
// whether [Sweep.Run] may have anything to do.
func (w *Sweep) prepare() bool {
	switch t := &w.opts.Target; t.Kind {
	case MaxAge:
		w.aimAtAge()
	case MaxAgeOn:
		w.moveHorizon(t.cutoff())
	case KeepLast:
		w.moveHorizon(saturatingSub(w.retention.scoped.LastTime(), t.N))
	}
	w.scout()
	return w.hasWork()
}

func (w *Sweep) hasWork() bool {
	return !w.met() && (w.plain && w.behind == 0 || w.isDue(w.next()))
}

// nextExpiry returns a [Target.cutoff] below which the clock alone gives no work.
func (w *Sweep) nextExpiry() int64 {
	switch w.opts.Target.Kind {
	case MaxAgeOn:
		return w.retention.reached.FirstTimeAfter(max(w.horizon.Time, math.MinInt64+1) - 1)
	case MaxAge:
		if r := cmp.Or(w.postponed.First(), w.next()); r != nil {
			return idTime(r.ID.Hi)
		}
	}
	return never
}

// isOver reports whether a size target is unmet with every row protected.
func (w *Sweep) isOver() bool {
	kind := w.opts.Target.Kind
	// A budget or a later retention may have left rows to be examined.
	return (kind == KeepBytes || kind == KeepRows) && !w.met() && w.firstUnprotected() == nil
}

// scoutSpeed is how many rows a retention may examine early for each row added.
const scoutSpeed = 16

// scout keeps the frontier ahead of need, with removable rows in the queue.
// Otherwise the write that met a long stretch of protected rows would stall
// until it had passed them all. The queue lasts until the scout is through any
// stretch, even one as long as the store.
func (w *Sweep) scout() {
	rt := w.retention
	steps := scoutSpeed * rt.unscouted
	rt.unscouted = 0
	if w.opts.ProtectLatest == 0 && len(w.opts.Protect) == 0 && (w.opts.IncludeStatic || rt.static == 0) {
		return
	}
	for ; steps > 0 && w.queue.Len() <= w.rows.Len()/scoutSpeed; steps-- {
		r := w.unexamined()
		if r == nil {
			return
		}
		if !w.keep(r) {
			w.pass(r)
			w.queue.Add(r)
		}
	}
}

// manyRows is how many a horizon may pass before it looks for a cheaper way than the queue.
const manyRows = 1024

// moveHorizon queues the rows that a move brings within the target, or robs of
// their protection.
func (w *Sweep) moveHorizon(to int64) {
	from := w.horizon.Time
	w.horizon.Time = to
	if to <= from {
		return
	}
	passed := 0
	for r := range w.retention.reached.Between(from, to) {
		passed++
		if passed == manyRows && w.opts.Budget > 0 && w.retention.reached.CountBetween(from, to) > w.rows.Len()/2 {
			w.startOver()
			return
		}
		w.reconsider(r)
		if r.Place(w.horizon.Timeline).Time > from {
			w.reconsiderPredecessors(w.index.EntityOf(r.Layout()), r)
		}
	}
}

// startOver leaves every row to the frontier, whose walk a budget can cut short.
func (w *Sweep) startOver() {
	w.frontier, w.behind, w.lastKept, w.queue = record.ID{}, 0, record.ID{}, index.Set{}
}

// rest spares a horizon's frontier the rows to come, once it has examined all there are.
func (w *Sweep) rest() {
	if !w.horizon.Timeline.IsZero() && w.behind == w.rows.Len() {
		w.frontier = record.MaxID
	}
}

// isOversized reports whether no store with a row in it could meet the target.
func (w *Sweep) isOversized(r *record.Record) bool {
	return w.opts.Target.Kind == KeepBytes && index.SoleBytes(r) > w.maxBytes
}

func (w *Sweep) hasOversized() bool { return w.retention != nil && w.retention.oversized.Len() > 0 }

// oversizedBefore returns a row that should go ahead of the one whose turn it is,
// or nil. Removing older rows would not make room for it.
func (w *Sweep) oversizedBefore(next *record.Record) *record.Record {
	for w.hasOversized() && !w.isOversized(next) {
		r := w.retention.oversized.First()
		if !w.protects(r) {
			return r
		}
		// While it stays the target cannot be met, so the frontier will reach it,
		// and it comes back here if it is reconsidered.
		w.retention.oversized.Remove(r)
	}
	return nil
}
