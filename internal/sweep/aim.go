package sweep

import (
	"math"
	"time"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// An aim is a sweep's target, in terms of the store as it now is.
type aim struct {
	maxRows  int64
	maxBytes int64        // or -1
	horizon  record.Stamp // if it has a timeline, only earlier rows on that may go

	// Under MaxAge, only ids below these may go; see [record.MadeBefore].
	wallCutoff, localCutoff uint64
	postponed               index.Set // kept rows between the two, with foreign ids
}

func (w *Sweep) aimAtStart() {
	w.maxBytes = -1
	switch t := w.opts.Target; t.Kind {
	case KeepRows:
		w.maxRows = t.N
	case KeepBytes:
		w.maxBytes = t.N
	case MaxAge:
		w.jumpTo(lastCounterID)
	case Horizon, KeepLast, MaxAgeOn:
		w.horizon = record.Stamp{Timeline: t.Timeline, Time: math.MinInt64}
	}
}

func (w *Sweep) aimOnce() {
	switch t := w.opts.Target; t.Kind {
	case DropFraction:
		bytes := w.bytes()
		w.maxBytes = bytes - int64(math.Ceil(t.Fraction*float64(bytes)))
	case MaxAge:
		w.aimAtAge()
	case Horizon:
		w.aimBefore(t.N)
	case MaxAgeOn:
		w.aimBefore(t.cutoff())
	case KeepLast:
		w.aimBefore(saturatingSub(w.findLatest(t.Timeline), t.N))
	}
}

// findLatest returns the greatest time in the scope, or the least int64.
func (w *Sweep) findLatest(tl record.Timeline) int64 {
	latest := int64(math.MinInt64)
	if w.scope == nil {
		for _, e := range w.index.Subtree("") {
			latest = max(latest, e.LastTime(tl))
		}
		return latest
	}
	for r := range w.rows.All() {
		if t, ok := r.Time(tl); ok {
			latest = max(latest, t)
		}
	}
	return latest
}

// saturatingSub returns t less a span that is not negative.
func saturatingSub(t, span int64) int64 { return max(t, math.MinInt64+span) - span }

// aimBefore sets the horizon. If few rows are before it, it queues them, which
// spares the frontier a walk over the whole store.
func (w *Sweep) aimBefore(t int64) {
	w.horizon.Time = t
	if t == math.MinInt64 {
		w.jumpTo(record.MaxID)
		return
	}
	if w.scope != nil {
		return // it has been walked already
	}
	early := w.index.Select(&index.Request{Query: query.Query{Timeline: w.horizon.Timeline, Min: math.MinInt64, Max: t - 1}})
	if early.Count() > w.rows.Len()/16 {
		return
	}
	w.jumpTo(record.MaxID)
	for r := range early.Unordered {
		w.reconsider(r)
	}
}

func (w *Sweep) aimAtAge() {
	w.wallCutoff, w.localCutoff = record.MadeBefore(time.Duration(w.opts.Target.N))
	for r := w.postponed.First(); r != nil && r.ID.Hi < w.wallCutoff; r = w.postponed.First() {
		w.postponed.Remove(r)
		w.reconsider(r)
	}
}

func (w *Sweep) met() bool {
	return int64(w.rows.Len()) <= w.maxRows || w.maxBytes >= 0 && w.bytes() <= w.maxBytes
}

// covers reports whether the target applies to a row at all.
func (w *Sweep) covers(r *record.Record) bool {
	if w.horizon.Timeline.IsZero() {
		return r.ID.Hi != 0 || w.opts.Target.Kind != MaxAge
	}
	t, ok := r.Time(w.horizon.Timeline)
	return ok && t < w.horizon.Time
}

// isDue reports whether the sweep should go as far as a row, which may be nil.
func (w *Sweep) isDue(r *record.Record) bool {
	return r != nil && (w.opts.Target.Kind != MaxAge || r.ID.Hi < w.localCutoff)
}

// postpone sets aside a row that is among expired ones but has not expired
// itself, and reports whether it did. That takes a wall clock that has jumped.
func (w *Sweep) postpone(r *record.Record) bool {
	if r.ID.Hi < w.wallCutoff || r.ID.Hi >= w.localCutoff || r.ID.IsLocal() {
		return false
	}
	w.postponed.Add(r)
	return true
}
