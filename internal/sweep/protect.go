package sweep

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// This file holds the rules by which a sweep spares a row, and beside them the
// changes by which a row stops being spared. Under every rule but Protect, a
// cleared cell counts only while it hides a value.

// static is the timeline by which the index knows static rows.
var static record.Timeline

func routerOf(queries []query.Query) (rt query.Router[struct{}]) {
	// In this order each is added at the end of its list.
	for _, q := range slices.SortedFunc(slices.Values(queries), func(a, b query.Query) int { return cmp.Compare(a.Min, b.Min) }) {
		rt = rt.With(q, struct{}{})
	}
	return rt
}

func (w *Sweep) protects(r *record.Record) bool {
	if len(w.opts.Protect) > 0 && len(w.protect.Match(nil, r)) > 0 {
		return true
	}
	l := r.Layout()
	if l.Shape.IsStatic() {
		return !w.opts.IncludeStatic && decidesStatic(w.index.EntityOf(l), r)
	}
	if w.opts.ProtectLatest == 0 && w.horizon.Timeline.IsZero() {
		return false
	}
	e := w.index.EntityOf(l)
	return w.opts.ProtectLatest > 0 && isAmongLatest(e, r, w.opts.ProtectLatest) ||
		!w.horizon.Timeline.IsZero() && decidesAt(e, r, w.horizon)
}

// decidesStatic reports whether a static row decides a LatestAt.
func decidesStatic(e *index.Entity, r *record.Record) bool {
	_, slots := e.Distinct(r.Shape())
	for _, c := range slots {
		if e.Series(static, c.Name).Last() == r && (!c.IsCleared() || e.HasValue(c.Name)) {
			return true
		}
	}
	return false
}

// decidesAt reports whether a timed row decides a LatestAt at a stamp.
func decidesAt(e *index.Entity, r *record.Record, at record.Stamp) bool {
	_, slots := e.Distinct(r.Shape())
	for _, c := range slots {
		s := e.Series(at.Timeline, c.Name)
		if s.Floor(at.Time) == r && (!c.IsCleared() || s.HasValueBefore(r)) {
			return true
		}
	}
	return false
}

// isAmongLatest reports whether a timed row is among the n latest of any of its
// components on any of its timelines.
func isAmongLatest(e *index.Entity, r *record.Record, n int) bool {
	if e.IsPlainlyOld(r, n) {
		return false
	}
	timelines, slots := e.Distinct(r.Shape())
	for _, tl := range timelines {
		for _, c := range slots {
			s := e.Series(tl, c.Name)
			if s.IsAmongLast(r, n) && (!c.IsCleared() || s.HasValueBefore(r)) {
				return true
			}
		}
	}
	return false
}

// reconsiderDisplaced queues the rows whose protection a new row may have taken.
func (w *Sweep) reconsiderDisplaced(e *index.Entity, r *record.Record) {
	sh := r.Shape()
	timelines, slots := e.Distinct(sh)
	for _, c := range slots {
		if sh.IsStatic() && !w.opts.IncludeStatic {
			w.reconsider(e.Series(static, c.Name).BeforeLast(1))
		}
		if w.opts.ProtectLatest == 0 {
			continue
		}
		for _, tl := range timelines {
			w.reconsider(e.Series(tl, c.Name).BeforeLast(w.opts.ProtectLatest))
		}
	}
	if t, ok := r.Time(w.horizon.Timeline); ok && t <= w.horizon.Time {
		w.reconsiderPredecessors(e, r)
	}
}

// reconsiderPredecessors queues the rows that r supersedes at the horizon.
func (w *Sweep) reconsiderPredecessors(e *index.Entity, r *record.Record) {
	_, slots := e.Distinct(r.Shape())
	for _, c := range slots {
		w.reconsider(e.Series(w.horizon.Timeline, c.Name).Previous(r))
	}
}

// reconsiderClears queues the cleared cells that were spared for hiding a value,
// if the removed row's was the last that they hid.
func (w *Sweep) reconsiderClears(e *index.Entity, removed *record.Record) {
	sh := removed.Shape()
	for _, c := range sh.Slots {
		if c.IsCleared() {
			continue
		}
		if !e.HasValue(c.Name) {
			w.reconsider(e.Series(static, c.Name).Last())
		}
		for _, tl := range sh.Timelines {
			if s := e.Series(tl, c.Name); s.Exists() && !s.HasValueBefore(removed) {
				w.reconsiderBareClears(s, tl, removed)
			}
		}
	}
}

// reconsiderBareClears is for a series that has lost its first value.
func (w *Sweep) reconsiderBareClears(s index.Series, tl record.Timeline, removed *record.Record) {
	if n := w.opts.ProtectLatest; n > 0 {
		for r := range s.BareClears(removed, n) {
			w.reconsider(r)
		}
	}
	if tl != w.horizon.Timeline {
		return
	}
	if r := s.Floor(w.horizon.Time); r != nil && r.Shape().Clears() && !s.HasValueBefore(r) {
		w.reconsider(r)
	}
}
