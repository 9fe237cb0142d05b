package sweep

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// This file holds the rules by which a row must stay, and then the changes by which it
// can stop having to. Under every rule but Protect, a clear counts only while it hides a value.

// static is the timeline by which the index knows static rows.
var static record.Timeline

func routerOf(queries []query.Query) (rt query.Router[struct{}]) {
	// In this order each is added at the end of its list.
	for _, q := range slices.SortedFunc(slices.Values(queries), func(a, b query.Query) int { return cmp.Compare(a.Min, b.Min) }) {
		rt = rt.With(q, struct{}{})
	}
	return rt
}

// protects reports whether a row must stay.
func (w *Sweep) protects(r *record.Record) bool {
	if w.spares(r) {
		return true
	}
	if !w.isLastClear(r) {
		return false
	}
	// Clears that only keep each other go together, when the turn of the last has come.
	cycle := w.cycleOf(r)
	if cycle == nil {
		return true
	}
	last := slices.MaxFunc(cycle, compareIDs)
	if last != r {
		w.reconsider(last)
	}
	return last != r
}

// spares reports whether the sweep's options protect a row.
func (w *Sweep) spares(r *record.Record) bool {
	if len(w.opts.Protect) > 0 && len(w.protect.Match(nil, r)) > 0 {
		return true
	}
	l, n, horizon := r.Layout(), w.opts.ProtectLatest, w.horizon
	if l.Shape.IsStatic() && w.opts.IncludeStatic || !l.Shape.IsStatic() && n == 0 && horizon.Timeline.IsZero() {
		return false
	}
	e := w.index.EntityOf(l)
	timelines, slots := e.Distinct(l.Shape)
	if l.Shape.IsStatic() {
		return w.anySlot(r, slots, func(c *record.Slot) bool { return isLastStatic(e, r, c) })
	}
	if n == 0 || e.IsPlainlyOld(r, n) {
		timelines = nil
	}
	return w.anySlot(r, slots, func(c *record.Slot) bool {
		for _, tl := range timelines {
			if s := e.Series(tl, c.Name); s.IsAmongLast(r, n) && (!c.IsCleared() || s.HasValueBefore(r)) {
				return true
			}
		}
		return !horizon.Timeline.IsZero() && w.decidesAtHorizon(e.Series(horizon.Timeline, c.Name), r, c)
	})
}

func isLastStatic(e *index.Entity, r *record.Record, c *record.Slot) bool {
	return e.Series(static, c.Name).Last() == r && (!c.IsCleared() || e.HasValue(c.Name))
}

func (w *Sweep) decidesAtHorizon(s index.Series, r *record.Record, c *record.Slot) bool {
	if s.Floor(w.horizon.Time) != r || c.IsCleared() && !s.HasValueBefore(r) {
		return false
	}
	// A retention sees the horizon pass the rows in its scope, but not others.
	if w.retention != nil && w.opts.isPartial() {
		if next := s.Next(r); next != nil && !w.inScope(next) {
			w.waiting.add(r, next.Place(w.horizon.Timeline).Time-1)
		}
	}
	return true
}

// isLastClear reports whether removing a row would make a cleared value current again.
func (w *Sweep) isLastClear(r *record.Record) bool {
	l := r.Layout()
	if !l.Shape.Clears() {
		return false
	}
	e := w.index.EntityOf(l)
	return w.anySlot(r, l.Shape.Slots, func(c *record.Slot) bool {
		if l.Shape.IsStatic() {
			return c.IsCleared() && isLastStatic(e, r, c)
		}
		return c.IsCleared() && slices.ContainsFunc(l.Shape.Timelines, func(tl record.Timeline) bool {
			s := e.Series(tl, c.Name)
			return s.Last() == r && s.HasValueBefore(r)
		})
	})
}

// cycleOf returns a row and all the values that it hides, and that those hide in turn, if
// they lead back to it and have no other reason to stay. Otherwise it returns nil. Such
// a cycle takes two timelines that disagree on the rows' order.
func (w *Sweep) cycleOf(r *record.Record) []*record.Record {
	l := r.Layout()
	if !l.Shape.Clears() || l.Shape.IsStatic() {
		return nil
	}
	e := w.index.EntityOf(l)
	if e.IsInOrder() {
		return nil
	}
	rows, leadsBack := []*record.Record{r}, false
	hidesOther := func(clear *record.Record, c *record.Slot, tl record.Timeline) bool {
		s := e.Series(tl, c.Name)
		if s.Last() != clear {
			return false
		}
		for value := range s.Valued() {
			switch {
			case slices.Contains(rows, value):
				leadsBack = leadsBack || value == r
			case w.isLastClear(value) && w.inScope(value) && w.covers(value) && !w.isEarly(value) && !w.spares(value):
				rows = append(rows, value)
			default:
				return true
			}
		}
		return false
	}
	for i := 0; i < len(rows); i++ {
		clear, sh := rows[i], rows[i].Shape()
		if w.anySlot(clear, sh.Slots, func(c *record.Slot) bool {
			return c.IsCleared() && slices.ContainsFunc(sh.Timelines, func(tl record.Timeline) bool { return hidesOther(clear, c, tl) })
		}) {
			return nil
		}
	}
	if !leadsBack {
		return nil
	}
	return rows
}

// wideRow is the most cells that a row may have and be searched from the first each time.
const wideRow = 16

// anySlot reports whether f holds for any of a row's slots. For a wide row it starts at the
// slot that it found last time, or each write that superseded one more cell would pass
// over all the earlier ones.
func (w *Sweep) anySlot(r *record.Record, slots []record.Slot, f func(*record.Slot) bool) bool {
	start := 0
	if len(slots) > wideRow {
		start = w.witnesses.Get(r)
	}
	for n := range slots {
		if i := (start + n) % len(slots); f(&slots[i]) {
			if i != start && len(slots) > wideRow {
				w.witnesses.Set(r, i)
			}
			return true
		}
	}
	return false
}

// rules are the protections of one or more sweeps, as far as they decide which rows a
// change can affect. To name a row that is still protected costs only a second look at it.
type rules struct {
	latest   []int
	horizons []record.Stamp
	anyTime  bool // the horizons are many, and stand at the greatest time
}

func (rs *rules) include(o *Options) {
	if n := o.ProtectLatest; n > 0 && !slices.Contains(rs.latest, n) {
		rs.latest = append(rs.latest, n)
	}
	if h := (record.Stamp{Timeline: o.Target.Timeline, Time: math.MaxInt64}); !h.Timeline.IsZero() && !slices.Contains(rs.horizons, h) {
		rs.horizons = append(rs.horizons, h)
	}
}

// afterAdding names the rows whose protection a new row may have taken. Some may be nil.
func (rs *rules) afterAdding(e *index.Entity, r *record.Record, name func(*record.Record)) {
	sh := r.Shape()
	timelines, slots := e.Distinct(sh)
	hasClears := e.HasClears()
	for _, c := range slots {
		if sh.IsStatic() {
			name(e.Series(static, c.Name).BeforeLast(1))
		}
		for _, tl := range timelines {
			for _, n := range rs.latest {
				name(e.Series(tl, c.Name).BeforeLast(n))
			}
			if hasClears {
				name(ifClears(e.Series(tl, c.Name).BeforeLast(1), c.Name))
			}
		}
	}
	rs.predecessors(e, r, name)
}

// predecessors names the rows that r follows, if it is not beyond a horizon.
func (rs *rules) predecessors(e *index.Entity, r *record.Record, name func(*record.Record)) {
	for _, h := range rs.horizons {
		if t, ok := r.Time(h.Timeline); ok && t <= h.Time {
			for _, c := range r.Shape().Slots {
				if s := e.Series(h.Timeline, c.Name); s.Exists() {
					name(s.Previous(r))
				}
				if e.IsRegular() {
					break // all its series are alike
				}
			}
		}
	}
}

// afterRemoving names the clears that stayed because they hid a removed row's values.
func (rs *rules) afterRemoving(e *index.Entity, r *record.Record, name func(*record.Record)) {
	if e.IsEmpty() {
		return
	}
	if rs.anyTime {
		rs.predecessors(e, r, name) // they have a new successor to wait for
	}
	if !e.HasClears() {
		return
	}
	sh := r.Shape()
	for _, c := range sh.Slots {
		if c.IsCleared() {
			continue
		}
		if !e.HasValue(c.Name) {
			name(e.Series(static, c.Name).Last())
		}
		for _, tl := range sh.Timelines {
			s := e.Series(tl, c.Name)
			name(ifClears(s.Last(), c.Name))
			if s.Exists() && !s.HasValueBefore(r) {
				rs.bareClears(s, tl, r, name)
			}
		}
	}
}

// bareClears is for a series that has lost its first value.
func (rs *rules) bareClears(s index.Series, tl record.Timeline, removed *record.Record, name func(*record.Record)) {
	n := 0
	if rs.latest != nil {
		n = slices.Max(rs.latest)
	}
	for _, h := range rs.horizons {
		if h.Timeline == tl && rs.anyTime {
			n = math.MaxInt
		} else if r := s.Floor(h.Time); h.Timeline == tl && r != nil && r.Shape().Clears() && !s.HasValueBefore(r) {
			name(r)
		}
	}
	for r := range s.BareClears(removed, n) {
		name(r)
	}
}

func ifClears(r *record.Record, component string) *record.Record {
	if r != nil && r.Clears(component) {
		return r
	}
	return nil
}
