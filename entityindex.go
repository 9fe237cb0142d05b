package rowstore

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An entityIndex holds one entity's rows, of which there is at least one.
//
// Most entities log one shape with times that never go back. Id order is then
// time order on every timeline and for every component, and one tree with a
// column for each timeline answers everything. A row out of order forks off a
// [lane] for that timeline, in O(1); a second shape forks one for each. The
// tree drops its columns once every timeline has a lane.
type entityIndex struct {
	layout   *layout   // of every row; nil if they have several shapes
	lanes    []lane    // empty while one tree serves
	epoch    uint64    // see [index.epoch]
	rows     rowTree   // by id
	variants *variants // nil if there is one shape
}

// The variants count an entity's rows of each shape, by its key. Only the
// writer may look: snapshots share them.
type variants struct {
	shrinkmap.Map[string, variant]
	clearing int // those with a cleared cell
}

type variant struct {
	layout *layout
	rows   int
}

func newEntityIndex(l *layout, epoch uint64) *entityIndex {
	return &entityIndex{layout: l, epoch: epoch, rows: ranktree.New[record](len(l.shape.timelines))}
}

// detached returns a copy that can be changed without changing e.
func (e *entityIndex) detached(epoch uint64) *entityIndex {
	c := *e
	c.epoch = epoch
	c.rows.Detach()
	c.lanes = slices.Clone(e.lanes)
	for i := range c.lanes {
		c.lanes[i].detach()
	}
	return &c
}

// series returns the rows on a timeline, or the static ones if it is zero, that
// have a component, or all of them if it is "".
func (e *entityIndex) series(tl Timeline, name ComponentName) series {
	if l := e.lane(tl); l != nil {
		return l.series(name)
	}
	if e.layout == nil {
		return series{}
	}
	sh := e.layout.shape
	column := sh.timeline(tl)
	onIt := column >= 0 || tl.isZero() && sh.isStatic()
	if !onIt || name != "" && sh.slot(name) == nil {
		return series{}
	}
	return series{&e.rows, tl, column}
}

// latestAt returns the row that gives a component its value, or nil.
func (e *entityIndex) latestAt(name ComponentName, at Stamp) (r *record) {
	if name == "" {
		return nil
	}
	if s := e.series(Timeline{}, name); s.rowTree != nil {
		r = s.Last()
	} else if s = e.series(at.Timeline, name); s.rowTree != nil {
		r = s.Floor(s.column, at.Time)
	}
	if r == nil || r.clears(name) {
		return nil
	}
	return r
}

func (e *entityIndex) components() (names []ComponentName) {
	if e.layout != nil {
		for _, s := range e.layout.shape.slots {
			names = append(names, s.name)
		}
		return names
	}
	for i := range e.lanes {
		for _, m := range e.lanes[i].members[1:] {
			names = append(names, m.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// has reports whether any row has a component.
func (e *entityIndex) has(name ComponentName) bool {
	if e.layout != nil {
		return e.layout.shape.slot(name) != nil
	}
	return slices.ContainsFunc(e.lanes, func(l lane) bool { return l.series(name).rowTree != nil })
}

// hasValue reports whether any row has a component that it does not clear.
func (e *entityIndex) hasValue(name ComponentName) bool {
	if e.layout != nil {
		s := e.layout.shape.slot(name)
		return s != nil && !s.cleared()
	}
	return slices.ContainsFunc(e.lanes, func(l lane) bool {
		s := l.series(name)
		return s.rowTree != nil && s.hasValueBefore(s.Len(), name)
	})
}

// hasClears reports whether any row has a cleared cell.
func (e *entityIndex) hasClears() bool {
	if e.layout != nil {
		return e.layout.shape.clears
	}
	return e.variants.clearing > 0
}

// layoutFor returns the layout that rows of a shape share, or nil if there is
// no such row.
func (e *entityIndex) layoutFor(sh *shape) *layout {
	switch {
	case e.layout == nil:
		return e.variants.Get(sh.key).layout
	case e.layout.shape.equal(sh):
		return e.layout
	}
	return nil
}

// tryAppend is the common case of add, for the store's newest row and the
// entity's own layout. It declines unless the footprint changes by just the
// row's entry.
func (e *entityIndex) tryAppend(r *record) bool {
	times := r.times(e.layout.shape)
	if e.forked() || e.rows.Len() == fewRows || !ordered(e.rows.LastKeys(), times) {
		return false
	}
	e.rows.Append(r, times)
	return true
}

// tryRemoveFirst is the common case of remove, on the same terms.
func (e *entityIndex) tryRemoveFirst(r *record) bool {
	if n := e.rows.Len(); e.forked() || n == 1 || n == fewRows+1 || e.rows.First() != r {
		return false
	}
	e.rows.Remove(0)
	return true
}

// add inserts a row whose layout is l, which must come from layoutFor if that
// has one. The newest row is one whose id is above all in the store.
func (e *entityIndex) add(r *record, l *layout, newest bool) {
	sh, rank := l.shape, e.rows.Len()
	times := r.times(sh)
	if !newest {
		rank = byID(&e.rows).rank(r)
	}
	if l == e.layout {
		e.forkWhereOutOfOrder(rank, times)
	} else if e.layout != nil {
		e.forkAll()
	}
	first := e.countIn(l)
	e.rows.Insert(rank, r, times[:e.rows.Width()])
	for i, tl := range laneNames(sh) {
		if first && e.lane(tl) == nil {
			e.lanes = append(e.lanes, lane{timeline: tl})
		}
		if l := e.lane(tl); l != nil {
			l.add(r, sh, times[i:min(i+1, len(times))], newest, first)
		}
	}
}

var staticLane = []Timeline{{}}

// laneNames returns the timelines of the lanes that may hold rows of a shape.
func laneNames(sh *shape) []Timeline {
	if sh.isStatic() {
		return staticLane
	}
	return sh.timelines
}

func ordered(earlier, later []int64) bool {
	for i, t := range later {
		if earlier[i] > t {
			return false
		}
	}
	return true
}

// remove deletes a row, and reports whether it was the last of its shape.
func (e *entityIndex) remove(r *record, sh *shape) (last bool) {
	byID(&e.rows).remove(r)
	if !e.forked() || e.rows.Len() == 0 {
		return e.rows.Len() == 0
	}
	last = e.countOut(sh)
	for _, tl := range laneNames(sh) {
		if l := e.lane(tl); l != nil {
			l.remove(r, sh, last)
		}
	}
	if last {
		e.lanes = slices.DeleteFunc(e.lanes, func(l lane) bool { return l.entries == 0 })
	}
	if e.layout != nil && e.rows.Len() <= fewRows {
		e.rejoin()
	}
	return last
}

// countIn counts a new row of a forked entity, and reports whether it is the
// first of its shape.
func (e *entityIndex) countIn(l *layout) (first bool) {
	if l == e.layout {
		return false
	}
	if e.layout != nil {
		e.variants = &variants{}
		e.variants.count(e.layout, e.rows.Len())
		e.layout = nil
	}
	return e.variants.count(l, 1) == 1
}

// countOut is the inverse of countIn.
func (e *entityIndex) countOut(sh *shape) (last bool) {
	if e.layout != nil || e.variants.count(e.layoutFor(sh), -1) > 0 {
		return false
	}
	if e.variants.Len() == 1 {
		for _, v := range e.variants.All() {
			e.layout = v.layout
		}
		e.variants = nil
	}
	return true
}

// count adds to the rows of a variant, and returns their number.
func (vs *variants) count(l *layout, delta int) int {
	before := vs.Get(l.shape.key).rows
	after := before + delta
	if after == 0 {
		vs.Delete(l.shape.key)
	} else {
		vs.Set(l.shape.key, variant{l, after})
	}
	if l.shape.clears {
		vs.clearing += min(after, 1) - min(before, 1)
	}
	return after
}

func (e *entityIndex) forked() bool { return len(e.lanes) > 0 }

func (e *entityIndex) lane(tl Timeline) *lane {
	for i := range e.lanes {
		if e.lanes[i].timeline == tl {
			return &e.lanes[i]
		}
	}
	return nil
}
