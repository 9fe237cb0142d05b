package index

import (
	"iter"
	"slices"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A lane is a further tree of some of a table's rows: those on one timeline that
// use one bank of flags, by (time, id). In a static table they go by id.
type lane struct {
	rows  tree
	epoch uint64 // see [irregular.epoch]
}

type laneKey struct {
	timeline record.Timeline
	bank     int
}

// A fork is the lane in bank 0 of one of the base shape's timelines. It stays even
// when it is empty, since a column that has been out of order cannot serve again.
// A table has few, and holds them close: times out of order are the commonest oddity.
type fork struct {
	timeline record.Timeline
	rows     tree
}

// fork returns a timeline's fork, or nil.
func (t *table) fork(tl record.Timeline) *fork {
	for i := range t.forks {
		if t.forks[i].timeline == tl {
			return &t.forks[i]
		}
	}
	return nil
}

// forkColumn gives a column a fork, in O(1), unless it has one.
func (t *table) forkColumn(column int) {
	if tl := t.base.Shape.Timelines[column]; t.fork(tl) == nil {
		t.forks = slices.Concat(t.forks, []fork{{tl, t.rows.Fork(column)}})
	}
}

// hasForksFor reports whether the keys of a row of the base shape can follow the
// last row's, with no further fork.
func (t *table) hasForksFor(keys []int64) bool {
	if t.rows.Width() == 0 {
		return false
	}
	t.prefetch()
	last := t.rows.LastKeys()
	for i, tl := range t.base.Shape.Timelines {
		if keys[i] < last[i] && t.fork(tl) == nil {
			return false
		}
	}
	return true
}

// appendForked is [table.add] for the newest row of a table that has one shape, given
// [table.hasForksFor]. It need not fetch the row before, whose times are in the columns.
func (t *table) appendForked(r *record.Record, keys []int64) int64 {
	m, sh := t.more, t.base.Shape
	m.census.stamps += len(sh.Timelines)
	m.census.countTimes(t.rows.LastKeys(), keys[:len(sh.Timelines)], +1)
	r.Share(t.base)
	t.rows.Append(r, keys, 0)
	for i := range t.forks {
		f, column := &t.forks[i], sh.Timeline(t.forks[i].timeline)
		f.rows.Insert(f.rows.AtMost(0, keys[column]), r, keys[column:column+1], 0)
	}
	before := m.bytes
	m.bytes = t.irregularBytes()
	return m.bytes - before
}

// hasColumn reports whether the table's own tree, or else a fork, stands in for a lane.
func (t *table) hasColumn(key laneKey) bool {
	return key.bank == 0 && (key.timeline.IsZero() || t.base.Shape.Timeline(key.timeline) >= 0)
}

// order returns the rows of a lane, or of what stands in for it.
func (t *table) order(key laneKey) Order {
	tl := key.timeline
	if t.hasColumn(key) {
		if f := t.fork(tl); f != nil {
			return orderOf(&f.rows, tl)
		}
		return Order{&t.rows, tl, t.base.Shape.Timeline(tl)}
	}
	if t.more != nil {
		if l, ok := t.more.lanes.Get(key); ok {
			return orderOf(&l.rows, tl)
		}
	}
	return Order{}
}

// ownLane returns a lane that can be changed, which it makes if need be.
func (t *table) ownLane(key laneKey) *lane {
	l, ok := t.more.lanes.Get(key)
	switch {
	case !ok && key.timeline.IsZero():
		l = t.setLane(key, tree{})
	case !ok:
		l = t.setLane(key, ranktree.New[record.Record](1))
	case l.epoch != t.more.epoch:
		l = t.setLane(key, l.rows)
		l.rows.Detach()
	}
	return l
}

func (t *table) setLane(key laneKey, rows tree) *lane {
	l := &lane{rows, t.more.epoch}
	t.more.lanes = t.more.lanes.With(key, l)
	return l
}

var noTimeline = []record.Timeline{{}}

// laneTimelines returns the timelines of the lanes that may hold rows of a shape.
func laneTimelines(sh *record.Shape) []record.Timeline {
	if sh.IsStatic() {
		return noTimeline
	}
	return sh.Timelines
}

// lanesOf yields the lanes, forks aside, that rows of a shape are in, with their
// mark in each.
func (t *table) lanesOf(sh *record.Shape, m marks) iter.Seq2[laneKey, uint64] {
	return func(yield func(laneKey, uint64) bool) {
		if sh == t.base.Shape && m.others == nil {
			return
		}
		for _, tl := range laneTimelines(sh) {
			if key := (laneKey{tl, 0}); !t.hasColumn(key) && !yield(key, m.first) {
				return
			}
			for _, other := range m.others {
				if !yield(laneKey{tl, other.bank}, other.mark) {
					return
				}
			}
		}
	}
}

func (t *table) addToLanes(r *record.Record, sh *record.Shape, m marks, newest bool) {
	for i := range t.forks {
		f := &t.forks[i]
		if time, onIt := r.Time(f.timeline); onIt {
			orderOf(&f.rows, f.timeline).add(r, time, m.first, newest)
			t.more.census.countTimeline(f.rows.Len() == 1, +1)
		}
	}
	for key, mark := range t.lanesOf(sh, m) {
		l := t.ownLane(key)
		orderOf(&l.rows, key.timeline).add(r, r.Place(key.timeline).Time, mark, newest)
		t.more.census.countTimeline(l.rows.Len() == 1 && key.bank == 0, +1)
	}
}

func (t *table) removeFromLanes(r *record.Record, sh *record.Shape, m marks) {
	for i := range t.forks {
		if f := &t.forks[i]; sh.Timeline(f.timeline) >= 0 {
			orderOf(&f.rows, f.timeline).remove(r)
			t.more.census.countTimeline(f.rows.Len() == 0, -1)
		}
	}
	for key := range t.lanesOf(sh, m) {
		l := t.ownLane(key)
		orderOf(&l.rows, key.timeline).remove(r)
		t.more.census.countTimeline(l.rows.Len() == 0 && key.bank == 0, -1)
		if l.rows.Len() == 0 {
			t.more.lanes = t.more.lanes.Without(key)
		}
	}
}
