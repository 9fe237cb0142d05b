package rowstore

// This file holds the rules by which a sweep spares a row, and beside them the
// changes by which a row stops being spared.

func (w *sweep) protects(r *record) bool {
	for i := range w.opts.Protect {
		if w.opts.Protect[i].matches(r) {
			return true
		}
	}
	l := r.layout()
	if l.shape.isStatic() {
		return !w.opts.IncludeStatic && decidesStatic(w.index.entityOf(l), r)
	}
	if w.opts.ProtectLatest == 0 && w.horizon.Timeline.isZero() {
		return false
	}
	e := w.index.entityOf(l)
	return w.opts.ProtectLatest > 0 && isAmongLatest(e, r, w.opts.ProtectLatest) ||
		!w.horizon.Timeline.isZero() && decidesAt(e, r, w.horizon)
}

// decidesStatic reports whether a static row decides a LatestAt.
func decidesStatic(e *entityIndex, r *record) bool {
	for _, c := range r.shape().slots {
		if e.series(Timeline{}, c.name).Last() == r && (!c.cleared() || e.hasValue(c.name)) {
			return true
		}
	}
	return false
}

// decidesAt reports whether a timed row decides a LatestAt at a stamp.
func decidesAt(e *entityIndex, r *record, at Stamp) bool {
	for _, c := range r.shape().slots {
		s := e.series(at.Timeline, c.name)
		if s.Floor(s.column, at.Time) == r && (!c.cleared() || s.hasValueBefore(s.rank(r), c.name)) {
			return true
		}
	}
	return false
}

// isAmongLatest reports whether a timed row is among the n latest of any of its
// components on any of its timelines.
func isAmongLatest(e *entityIndex, r *record, n int) bool {
	if !e.forked() && e.rows.Len() > n && e.rows.First() == r {
		return false // the first in the one tree is the first in every series
	}
	sh := r.shape()
	for _, tl := range sh.timelines {
		for _, c := range sh.slots {
			s := e.series(tl, c.name)
			if rank := s.rank(r); rank >= s.Len()-n && (!c.cleared() || s.hasValueBefore(rank, c.name)) {
				return true
			}
		}
	}
	return false
}

// reconsiderDisplaced queues the rows whose protection a new row may have taken.
func (w *sweep) reconsiderDisplaced(e *entityIndex, r *record) {
	sh := r.shape()
	if sh.isStatic() && !w.opts.IncludeStatic {
		w.reconsiderBeforeLast(e, sh, Timeline{}, 1)
	}
	if n := w.opts.ProtectLatest; n > 0 {
		for _, tl := range sh.timelines {
			w.reconsiderBeforeLast(e, sh, tl, n)
		}
	}
	if t, ok := r.time(w.horizon.Timeline); ok && t <= w.horizon.Time {
		w.reconsiderPredecessors(e, r)
	}
}

// reconsiderBeforeLast queues, for each of a shape's components, the row before
// the last n.
func (w *sweep) reconsiderBeforeLast(e *entityIndex, sh *shape, tl Timeline, n int) {
	for _, c := range sh.slots {
		if s := e.series(tl, c.name); s.Len() > n {
			w.reconsider(s.At(s.Len() - 1 - n))
		}
	}
}

// reconsiderPredecessors queues the rows that r supersedes at the horizon.
func (w *sweep) reconsiderPredecessors(e *entityIndex, r *record) {
	for _, c := range r.shape().slots {
		s := e.series(w.horizon.Timeline, c.name)
		if rank := s.rank(r); rank > 0 {
			w.reconsider(s.At(rank - 1))
		}
	}
}

// reconsiderClears queues the cleared cells that may have hidden nothing but a
// removed row's values.
func (w *sweep) reconsiderClears(e *entityIndex, removed *record) {
	sh := removed.shape()
	for _, c := range sh.slots {
		if c.cleared() {
			continue
		}
		if s := e.series(Timeline{}, c.name); s.rowTree != nil && s.Last().clears(c.name) {
			w.reconsider(s.Last())
		}
		for _, tl := range sh.timelines {
			s := e.series(tl, c.name)
			if s.rowTree == nil {
				continue
			}
			for rank := s.rank(removed); rank < s.Len() && s.At(rank).clears(c.name); rank++ {
				w.reconsider(s.At(rank))
			}
		}
	}
}
