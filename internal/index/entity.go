package index

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// An Entity is the rows of one path. In a store of current values most have just one
// row, so that is held directly, and gets tables only when a second row comes.
type Entity struct {
	*tables                // nil while the lone row is all there is
	base    *record.Layout // that of the first table
	lone    *record.Record // nil if the tables are part of the entity's own allocation
	epoch   uint64         // see [Index.epoch]
}

// The timed rows and the static ones have a table each, so that neither makes the
// other irregular.
type tables struct {
	static *table // the static rows, while there are timed ones too
	table         // the timed rows or, while there are none, the static ones
}

// withTables allocates an entity and its tables together, which saves a cache miss.
func withTables(base *record.Layout, epoch uint64) *Entity {
	both := new(struct {
		entity Entity
		tables tables
	})
	both.entity = Entity{tables: &both.tables, base: base, epoch: epoch}
	return &both.entity
}

// copy returns an entity that can be changed without changing e, in O(1).
func (e *Entity) copy(epoch uint64) *Entity {
	if e.tables == nil {
		return &Entity{base: e.base, lone: e.lone, epoch: epoch}
	}
	c := withTables(e.base, epoch)
	c.table = e.table.copy()
	if e.static != nil {
		c.static = new(e.static.copy())
	}
	return c
}

// hold makes empty tables hold the lone row of an entity.
func (ts *tables) hold(e *Entity) {
	sh := e.base.Shape
	ts.base, ts.rowBytes = e.base, rowBytes(e.lone, sh)
	ts.rows.Reset(sh.Words())
	ts.rows.Append(e.lone, e.lone.Words(sh), 0)
}

// tabled returns e or, if it has no tables, a copy that has, for reading.
func (e *Entity) tabled() *Entity {
	if e.tables != nil {
		return e
	}
	c := withTables(e.base, e.epoch)
	c.hold(e)
	return c
}

// tableOf returns the table of the static rows or of the timed ones, or nil.
func (e *Entity) tableOf(static bool) *table {
	switch {
	case e.base.Shape.IsStatic() == static:
		return &e.tabled().table
	case static && e.tables != nil:
		return e.static
	}
	return nil
}

// hasShape reports whether any row has a shape. A nil entity has no rows.
func (e *Entity) hasShape(sh *record.Shape) bool {
	if e == nil {
		return false
	}
	if e.tables == nil {
		return e.base.Shape == sh
	}
	t := e.tableOf(sh.IsStatic())
	return t != nil && t.hasShape(sh)
}

// add inserts a row with layout l, and returns what that adds to the estimate beside
// the row's own bytes.
func (e *Entity) add(r *record.Record, l *record.Layout, own int64, newest bool) (bytes int64) {
	t := e.tableOf(l.Shape.IsStatic())
	if t == nil {
		t = e.addTable(l.Shape)
		bytes = secondTableBytes
	}
	t.rowBytes += own
	return bytes + t.add(r, l.Shape, newest)
}

func (e *Entity) addTable(sh *record.Shape) *table {
	fresh := newTable(new(e.base.WithShape(sh)))
	if sh.IsStatic() {
		e.static = &fresh
		return e.static
	}
	e.static, e.table, e.base = new(e.table), fresh, fresh.base
	return &e.table
}

// remove deletes a row. It returns what that takes from the estimate, and
// whether the row was the last of its shape.
func (e *Entity) remove(r *record.Record, sh *record.Shape, own int64) (bytes int64, lastOfShape bool) {
	t := e.tableOf(sh.IsStatic())
	t.rowBytes -= own
	bytes = t.bytes()
	lastOfShape = t.remove(r, sh)
	bytes -= t.bytes()
	if t.rows.Len() == 0 && e.static != nil {
		if t != e.static {
			e.table = *e.static
		}
		e.static = nil
		bytes += secondTableBytes
	}
	e.base = e.table.base
	return bytes, lastOfShape
}

// Series returns the rows on a timeline, or the static ones if it is zero, that
// have a component, or all of them if it is "".
func (e *Entity) Series(tl record.Timeline, name string) Series {
	if t := e.tableOf(tl.IsZero()); t != nil {
		return t.series(tl, name)
	}
	return Series{}
}

// LastTime returns the greatest time on a timeline, or the least int64.
func (e *Entity) LastTime(tl record.Timeline) int64 { return e.Series(tl, "").order.LastTime() }

// LatestAt returns the row that gives a component its value, or nil.
func (e *Entity) LatestAt(name string, at record.Stamp) (r *record.Record) {
	if name == "" {
		return nil
	}
	if e.tables == nil {
		sh := e.base.Shape
		time, onIt := e.lone.Time(at.Timeline)
		if !sh.HasValue(name) || !sh.IsStatic() && (!onIt || time > at.Time) {
			return nil
		}
		return e.lone
	}
	if e.more == nil && e.static == nil {
		sh := e.base.Shape
		if column := sh.Timeline(at.Timeline); column >= 0 {
			// Every row is like the first, so the one that is found need not be looked at.
			if !sh.HasValue(name) {
				return nil
			}
			return e.rows.Floor(column, at.Time, ranktree.Filter{})
		}
	}
	for i := range min(len(e.forks), 2) {
		e.forks[i].rows.PrefetchSearch()
	}
	if static := e.tableOf(true); static != nil {
		r = static.series(record.Timeline{}, name).Last()
	}
	if r == nil && !at.Timeline.IsZero() {
		r = e.series(at.Timeline, name).Floor(at.Time)
	}
	if r == nil || r.Clears(name) {
		return nil
	}
	return r
}

// Components returns the names in the rows, cleared ones too, sorted.
func (e *Entity) Components() []string {
	if e.tables == nil {
		return appendNames(nil, e.base.Shape)
	}
	names := e.appendComponents(nil)
	if e.static != nil {
		names = e.static.appendComponents(names)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// What follows is for the writer, and needs the entity as it now is.

func (e *Entity) len() int {
	if e.tables == nil {
		return 1
	}
	if e.static != nil {
		return e.rows.Len() + e.static.rows.Len()
	}
	return e.rows.Len()
}

// IsEmpty reports whether the entity has lost its last row.
func (e *Entity) IsEmpty() bool { return e.tables != nil && e.rows.Len() == 0 }

// HasIDUpTo reports whether any row has an id that is not above id.
func (e *Entity) HasIDUpTo(id record.ID) bool {
	if e.tables == nil {
		return !id.Less(e.lone.ID)
	}
	return !e.IsEmpty() && !id.Less(e.rows.First().ID) || e.static != nil && !id.Less(e.static.rows.First().ID)
}

// HasValue reports whether any row has a component that it does not clear.
func (e *Entity) HasValue(name string) bool {
	if e.tables == nil {
		return e.base.Shape.HasValue(name)
	}
	return e.hasValue(name) || e.static != nil && e.static.hasValue(name)
}

// HasClears reports whether any row has a cleared cell.
func (e *Entity) HasClears() bool {
	if e.tables == nil {
		return e.base.Shape.Clears()
	}
	return e.hasClears() || e.static != nil && e.static.hasClears()
}

// IsRegular reports whether the timed rows have one shape, and times that never go back.
func (e *Entity) IsRegular() bool { return e.tables == nil || e.more == nil }

// IsInOrder reports whether the timed rows are known to come in one order on all their timelines.
func (e *Entity) IsInOrder() bool {
	return e.IsRegular() || e.more.census.timelines < 2 || len(e.more.census.descents) == 0
}

// IsPlainlyOld reports whether a timed row has n others after it in every series, if
// that can be told without a search, as it can among regular rows.
func (e *Entity) IsPlainlyOld(r *record.Record, n int) bool {
	if e.tables == nil || e.more != nil || e.rows.Len() <= n {
		return false
	}
	nth := e.rows.At(e.rows.Len() - n)
	return r != nth && (n == 1 || r.ID.Less(nth.ID))
}

// Distinct returns enough of a live shape's timelines and slots to reach every
// distinct series that its rows are in. Among regular rows all the series are
// alike, so that is one of each.
func (e *Entity) Distinct(sh *record.Shape) ([]record.Timeline, []record.Slot) {
	if e.tables != nil && e.tableOf(sh.IsStatic()).more != nil || sh.Clears() {
		return sh.Timelines, sh.Slots
	}
	return sh.Timelines[:min(len(sh.Timelines), 1)], sh.Slots[:1]
}
