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
	more *irregular     // nil while the table is regular
	// The rows go by id. Until all of base's timelines have lanes, they have a column
	// for each, and one for base's Number, so that a scan need touch no record.
	rows  tree
	forks []fork // the lanes that have taken over from columns

	rowBytes int64 // the sum of [rowBytes], which the table's owner keeps
}

type irregular struct {
	// These are the writer's, though a reader may ask whether there are variants.
	variants *variants // nil until there is a second shape; shared by all copies
	census   census
	bytes    int64  // see [table.bytes]
	epoch    uint64 // of the lanes that this copy of the table may change

	lanes frozenmap.Map[laneKey, *lane] // all but the forks
	flags frozenmap.Map[string, flag]   // by component, once there are variants
}

// fewRows is the most for which a table is rebuilt when that would simplify it.
// A larger one keeps what it no longer needs, which is little for each row.
const fewRows = 192

func newTable(base *record.Layout) table {
	return table{base: base, rows: ranktree.New[record.Record](base.Shape.Words())}
}

// copy returns a table that can be changed without changing t, in O(1).
func (t *table) copy() table {
	c := *t
	c.rows.Detach()
	if t.more != nil {
		c.more = new(*t.more)
		c.more.epoch++
	}
	c.forks = slices.Clone(t.forks)
	for i := range c.forks {
		c.forks[i].rows.Detach()
	}
	return c
}

func (t *table) isMixed() bool { return t.more != nil && t.more.variants != nil }

// add inserts a row, and returns what that adds to [table.bytes]. The newest row is
// one whose id is above all in the store.
func (t *table) add(r *record.Record, sh *record.Shape, newest bool) int64 {
	before, rank := t.bytes(), t.rows.Len()
	if !newest {
		rank = byID(&t.rows).rank(r)
	}
	if t.more == nil && sh == t.base.Shape && t.isInOrder(rank, r.Times(sh)) {
		r.Share(t.base)
		t.rows.Insert(rank, r, r.Words(sh), 0)
	} else {
		t.addIrregular(r, sh, rank, newest)
	}
	return t.bytes() - before
}

// isInOrder reports whether times at a rank would leave every column in order.
func (t *table) isInOrder(rank int, times []int64) bool {
	before, after := t.keysAround(rank, times)
	return isOrdered(before, times) && isOrdered(times, after[:len(times)])
}

func isOrdered(earlier, later []int64) bool {
	for i, key := range later {
		if key < earlier[i] {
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
	t.prefetch()
	t.more.census.countRow(&t.rows, rank, r, +1)
	layout, marks := t.countIn(sh)
	r.Share(layout)

	// Lanes fork from the rows as they are without this one.
	var room [8]int64
	keys := t.forkColumns(rank, r, sh, room[:0])
	mark := marks.first
	if t.rows.Width() == 0 && !sh.IsStatic() {
		mark = 0 // the tree serves no series any more
	}
	t.rows.Insert(rank, r, keys[:t.rows.Width()], mark)
	t.addToLanes(r, sh, marks, newest)
	t.more.bytes = t.irregularBytes()
}

// prefetch touches the trees that an irregular table's reads and writes visit one
// after another, so that their cache misses overlap.
func (t *table) prefetch() {
	t.rows.PrefetchEnd()
	for i := range min(len(t.forks), 2) {
		t.forks[i].rows.PrefetchSearch()
	}
}

// forkColumns gives a lane to each column that a row at a rank would spoil. It
// returns the row's keys, for which it may use room.
func (t *table) forkColumns(rank int, r *record.Record, sh *record.Shape, room []int64) (keys []int64) {
	if t.rows.Width() == 0 {
		return nil
	}
	base := t.base.Shape
	keys = r.Words(sh)
	if sh != base {
		keys = room
		for i, tl := range base.Timelines {
			time, onIt := r.Time(tl)
			keys = append(keys, time)
			if !onIt {
				t.forkColumn(i)
			}
		}
		if base.Number != nil {
			keys = append(keys, r.Word(base.Number.Component))
		}
	}
	before, after := t.keysAround(rank, keys)
	for i := range base.Timelines {
		if keys[i] < before[i] || after[i] < keys[i] {
			t.forkColumn(i)
		}
	}
	if len(t.forks) == len(base.Timelines) {
		t.rows = t.rows.Fork(ranktree.NoColumn)
	}
	return keys
}

// remove deletes a row, and reports whether it was the last of its shape.
func (t *table) remove(r *record.Record, sh *record.Shape) (lastOfShape bool) {
	rank := byID(&t.rows).rank(r)
	t.rows.Remove(rank)
	if t.more == nil {
		return t.rows.Len() == 0
	}
	marks, lastOfShape := t.countOut(sh)
	t.removeFromLanes(r, sh, marks)
	t.more.census.countRow(&t.rows, rank, r, -1)

	switch n := t.rows.Len(); {
	case n == 0:
		t.more, t.forks = nil, nil
		return true
	case n <= fewRows && t.hasOutlivedItsForm():
		t.rebuild()
	default:
		t.more.bytes = t.irregularBytes()
	}
	return lastOfShape
}

// hasOutlivedItsForm reports whether the table is arranged for rows that have gone.
func (t *table) hasOutlivedItsForm() bool {
	if vs := t.more.variants; vs != nil {
		return vs.byShape.Len() == 1 || !t.hasShape(t.base.Shape)
	}
	return len(t.more.census.descents) == 0
}

// rebuild starts the table afresh, from its newest row, whose shape is the
// likeliest to last.
func (t *table) rebuild() {
	newest := t.rows.Last()
	fresh := newTable(new(t.base.WithShape(newest.Shape())))
	fresh.add(newest, newest.Shape(), true)
	for rank := range t.rows.Len() - 1 {
		r := t.rows.At(rank)
		fresh.add(r, r.Shape(), false)
	}
	fresh.rowBytes = t.rowBytes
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

func (t *table) appendComponents(names []string) []string {
	if t.isMixed() {
		for name := range t.more.flags.All() {
			names = append(names, name)
		}
		return names
	}
	return appendNames(names, t.base.Shape)
}

func appendNames(names []string, sh *record.Shape) []string {
	for _, s := range sh.Slots {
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
	return t.base.Shape.HasValue(name)
}

func (t *table) hasClears() bool {
	if t.isMixed() {
		return t.more.variants.clearing > 0
	}
	return t.base.Shape.Clears()
}
