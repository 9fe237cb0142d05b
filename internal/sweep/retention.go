package sweep

import (
	"math"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A retention is what a sweep needs in order to last as long as its store.
type retention struct {
	byTime    *index.TimeSet // under KeepLast, all rows on the timeline
	oversized index.Set      // under KeepBytes, rows that exceed it alone
	static    int            // rows with no timeline
	unscouted int            // rows added since the scout last ran
}

// Retain returns a sweep that may run any number of times, if it hears of every
// change to the index from now on.
func Retain(ix *index.Index, opts Options) *Sweep {
	w := newSweep(ix, opts)
	w.retention = new(retention)
	for r := range w.rows.All() {
		w.track(r)
	}
	if tl := opts.Target.Timeline; opts.Target.Kind == KeepLast {
		// Rows come to the queue as the horizon passes them, so the frontier has
		// nothing to do.
		w.jumpTo(record.MaxID)
		w.retention.byTime = index.NewTimeSet(tl)
		for r := range ix.Select(&index.Request{Query: query.Query{Timeline: tl, Min: math.MinInt64, Max: math.MaxInt64}}).All {
			w.retention.byTime.Add(r)
		}
	}
	w.scout()
	return w
}

func (w *Sweep) track(r *record.Record) {
	rt := w.retention
	rt.unscouted++
	if r.Shape().IsStatic() {
		rt.static++
	}
	if rt.byTime != nil {
		rt.byTime.Add(r)
	}
	if w.isOversized(r) {
		rt.oversized.Add(r)
	}
}

func (w *Sweep) untrack(r *record.Record) {
	rt := w.retention
	if r.Shape().IsStatic() {
		rt.static--
	}
	if rt.byTime != nil {
		rt.byTime.Remove(r)
	}
	if rt.oversized.Len() > 0 {
		rt.oversized.Remove(r)
	}
}

// Prepare brings a retention up to date with the clock and the rows, and reports
// whether [Sweep.Run] may have anything to do.
func (w *Sweep) Prepare() bool {
	switch w.opts.Target.Kind {
	case MaxAge:
		w.aimAtAge()
	case KeepLast:
		w.moveHorizon(saturatingSub(w.retention.byTime.LastTime(), w.opts.Target.N))
	}
	w.scout()
	return !w.met() && w.isDue(w.next())
}

// IsOver reports whether a size target is unmet with every row protected.
func (w *Sweep) IsOver() bool {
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

// moveHorizon queues the rows that a move brings within the target, or robs of
// their protection.
func (w *Sweep) moveHorizon(to int64) {
	from := w.horizon.Time
	w.horizon.Time = to
	if to <= from {
		return
	}
	for r := range w.retention.byTime.Between(from, to) {
		w.reconsider(r)
		if r.Place(w.horizon.Timeline).Time > from {
			w.reconsiderPredecessors(w.index.Entity(r.Layout().Entity), r)
		}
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
