package index

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/frozenmap"
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A table holds an entity's timed rows, or its static ones.
//
// Most tables are regular: their rows have one shape, and times that never go
// back. Id order is then time order on every timeline and for every component,
// so one tree with a column for each timeline answers everything.
//
// Other rows go in that same tree. What they add is kept apart, so that an odd
// row leaves the regular ones as they are:
//
//   - Rows with other components are told apart by their marks; see [flag].
//   - A timeline that is out of order, or not on every row, gets a [lane].
type table struct {
	base *record.Layout // of its first row, which may have gone
	rows tree           // by id, with a column for each of base's timelines until all have lanes
	more *irregular     // nil while the table is regular
}

type irregular struct {
	lanes frozenmap.Map[laneKey, *lane]
	flags frozenmap.Map[string, flag] // by component; empty until there is a second shape

	// The rest is the writer's.
	epoch    uint64    // of the lanes that this copy of the table may change
	variants *variants // nil until there is a second shape; shared by all copies
	forked   int       // how many of base's timelines have lanes
	census   census
}

// fewRows is the most for which a table is rebuilt when that would simplify it.
// A larger one keeps what it no longer needs, which is little for each row.
const fewRows = 32

func newTable(base *record.Layout) table {
	return table{base: base, rows: ranktree.New[record.Record](len(base.Shape.Timelines))}
}

// copy returns a table that can be changed without changing t, in O(1).
func (t *table) copy() table {
	c := *t
	c.rows.Detach()
	if t.more != nil {
		c.more = new(*t.more)
		c.more.epoch++
	}
	return c
}

func (t *table) isMixed() bool { return t.more != nil && t.more.flags.Len() > 0 }

// add inserts a row. The newest row is one whose id is above all in the store.
func (t *table) add(r *record.Record, sh *record.Shape, newest bool) {
	rank, times := t.rows.Len(), r.Times(sh)
	if !newest {
		rank = byID(&t.rows).rank(r)
	}
	if t.more != nil || sh != t.base.Shape || !t.isInOrder(rank, times) {
		t.addIrregular(r, sh, rank, newest)
		return
	}
	r.Share(t.base)
	if newest {
		t.rows.Append(r, times, 0)
	} else {
		t.rows.Insert(rank, r, times, 0)
	}
}

// isInOrder reports whether keys at a rank would leave every column in order.
func (t *table) isInOrder(rank int, keys []int64) bool {
	before, after := t.keysAround(rank, keys)
	for i, key := range keys {
		if key < before[i] || after[i] < key {
			return false
		}
	}
	return true
}

// keysAround returns the keys on either side of a rank, or those given at an end.
func (t *table) keysAround(rank int, keys []int64) (before, after []int64) {
	switch n := t.rows.Len(); {
	case n == 0:
		return keys, keys
	case rank == n:
		return t.rows.LastKeys(), keys
	case rank == 0:
		return keys, t.rows.KeysAt(0)
	}
	return t.rows.KeysAt(rank - 1), t.rows.KeysAt(rank)
}

func (t *table) addIrregular(r *record.Record, sh *record.Shape, rank int, newest bool) {
	if t.more == nil {
		t.more = &irregular{census: regularCensus(t.rows.Len(), t.base.Shape)}
	}
	layout, marks := t.countIn(sh)
	r.Share(layout)

	// Lanes fork from the rows as they are without this one.
	var room [8]int64
	keys := t.forkColumns(rank, r, sh, room[:0])
	t.rows.Insert(rank, r, keys[:t.rows.Width()], marks.first)
	t.addToLanes(r, sh, marks, newest)
	t.more.census.stamps += len(sh.Timelines)
}

// forkColumns gives a lane to each column that a row at a rank would spoil. It
// returns the row's keys, for which it may use room.
func (t *table) forkColumns(rank int, r *record.Record, sh *record.Shape, room []int64) (keys []int64) {
	if t.rows.Width() == 0 {
		return nil
	}
	columns := t.base.Shape.Timelines
	keys = r.Times(sh)
	if !slices.Equal(columns, sh.Timelines) {
		keys = room
		for i, tl := range columns {
			time, onIt := r.Time(tl)
			keys = append(keys, time)
			if !onIt {
				t.forkColumn(i)
			}
		}
	}
	before, after := t.keysAround(rank, keys)
	for i, key := range keys {
		if key < before[i] || after[i] < key {
			t.forkColumn(i)
		}
	}
	if t.more.forked == len(columns) {
		t.rows = t.rows.Fork(ranktree.NoColumn)
	}
	return keys
}

// remove deletes a row, and reports whether it was the last of its shape.
func (t *table) remove(r *record.Record, sh *record.Shape) (lastOfShape bool) {
	t.rows.Remove(byID(&t.rows).rank(r))
	if t.more == nil {
		return t.rows.Len() == 0
	}
	marks, lastOfShape := t.countOut(sh)
	t.removeFromLanes(r, sh, marks)
	t.more.census.stamps -= len(sh.Timelines)

	switch n := t.rows.Len(); {
	case n == 0:
		t.more = nil
		return true
	case n <= fewRows && t.hasOutlivedItsForm():
		t.rebuild()
	}
	return lastOfShape
}

// hasOutlivedItsForm reports whether the table is arranged for rows that have gone.
func (t *table) hasOutlivedItsForm() bool {
	if vs := t.more.variants; vs != nil {
		return vs.byShape.Len() == 1 || !t.hasShape(t.base.Shape)
	}
	return t.more.census.disordered == 0
}

// rebuild starts the table afresh, from its newest row, whose shape is the
// likeliest to last.
func (t *table) rebuild() {
	newest := t.rows.Last()
	fresh := newTable(&record.Layout{Entity: t.base.Entity, Shape: newest.Shape()})
	fresh.add(newest, newest.Shape(), true)
	for rank := range t.rows.Len() - 1 {
		r := t.rows.At(rank)
		fresh.add(r, r.Shape(), false)
	}
	*t = fresh
}

// series is [Entity.Series] for a timeline of the table's kind.
func (t *table) series(tl record.Timeline, name string) (s Series) {
	bank := 0
	switch {
	case name == "":
	case t.isMixed():
		f, ok := t.more.flags.Get(name)
		if !ok {
			return Series{}
		}
		bank, s.has, s.valued = f.bank, f.has(), f.valued()
	default:
		slot := t.base.Shape.Slot(name)
		if slot == nil {
			return Series{}
		}
		if slot.IsCleared() {
			s.valued = ranktree.None
		}
	}
	s.order = t.order(laneKey{tl, bank})
	return s
}

// order returns a lane's rows or, if it has none, the table's own if they serve.
func (t *table) order(key laneKey) Order {
	if t.more != nil {
		if l, ok := t.more.lanes.Get(key); ok {
			return orderOf(&l.rows, key.timeline)
		}
	}
	if column := t.base.Shape.Timeline(key.timeline); key.bank == 0 && (column >= 0 || key.timeline.IsZero()) {
		return Order{&t.rows, key.timeline, column}
	}
	return Order{}
}

func (t *table) appendComponents(names []string) []string {
	if t.isMixed() {
		for name := range t.more.flags.All() {
			names = append(names, name)
		}
		return names
	}
	for _, s := range t.base.Shape.Slots {
		names = append(names, s.Name)
	}
	return names
}

// has reports whether any row has a component.
func (t *table) has(name string) bool {
	if t.isMixed() {
		_, ok := t.more.flags.Get(name)
		return ok
	}
	return t.base.Shape.Slot(name) != nil
}

func (t *table) hasShape(sh *record.Shape) bool {
	if t.isMixed() {
		return t.more.variants.byShape.Get(sh) != nil
	}
	return t.base.Shape == sh
}

func (t *table) hasValue(name string) bool {
	if t.isMixed() {
		f, ok := t.more.flags.Get(name)
		return ok && f.uses.valued > 0
	}
	s := t.base.Shape.Slot(name)
	return s != nil && !s.IsCleared()
}

func (t *table) hasClears() bool {
	if t.isMixed() {
		return t.more.variants.clearing > 0
	}
	return t.base.Shape.Clears()
}
