package rowstore

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/record"
)

// Get returns the first value of the row's cell. It is false if the cell is
// absent, cleared or of an incompatible type; [Component.Decode] says which.
func (c Component[T]) Get(row Row) (value T, ok bool) {
	rec := row.record()
	sh := rec.Shape()
	s := sh.Slot(string(c.Name()))
	if s == nil {
		return value, false
	}
	return c.typed.First(rec, sh, s)
}

// Values returns a copy of all the values of the row's cell, or nil where
// [Component.Get] is false.
func (c Component[T]) Values(row Row) []T {
	cell, ok := row.Cell(c.Name())
	if !ok {
		return nil
	}
	values, _ := c.Decode(cell) // nil on error
	return values
}

// LatestAt returns the first value in the row that [Store.LatestAt] finds. It
// costs O(log n), and allocates nothing if T has a fixed size.
func (c Component[T]) LatestAt(r Reader, entity EntityPath, at Stamp) (T, bool) {
	row, _ := r.LatestAt(entity, c.Name(), at)
	return c.Get(row)
}

// AllAt yields [Component.LatestAt] for root and every entity below it that has
// a value, in path order, from the store as it was when the loop began. The
// root "" is the whole store. It costs O(log n) for each entity there.
func (c Component[T]) AllAt(r Reader, root EntityPath, at Stamp) iter.Seq2[EntityPath, T] {
	return func(yield func(EntityPath, T) bool) {
		for path, e := range r.snapshot().state.rows.Subtree(string(root.Clean())) {
			v, ok := c.Get(Row{rec: e.LatestAt(string(c.Name()), at.inner())})
			if ok && !yield(EntityPath(path), v) {
				return
			}
		}
	}
}

// Range yields the time and first value of each of one entity's rows during a
// range, by (time, id), from the store as it was when the loop began. Static
// rows and cleared cells are skipped. It costs O(log n) plus O(1) a row.
func (c Component[T]) Range(r Reader, entity EntityPath, during TimeRange) iter.Seq2[int64, T] {
	return func(yield func(int64, T) bool) {
		q := Query{Entity: entity, Component: c.Name(), During: during}.request()
		if q.Entity == "" || q.Component == "" || !q.ByTime() {
			return
		}
		var (
			sh       *record.Shape // rows mostly share one, so look into it only when it changes
			slot     *record.Slot
			timeline int
		)
		for batch := range r.borrow(q).Batches {
			for _, rec := range batch {
				if next := rec.Shape(); next != sh {
					sh, slot, timeline = next, next.Slot(q.Component), next.Timeline(q.Timeline)
				}
				if v, ok := c.typed.First(rec, sh, slot); ok && !yield(rec.Times(sh)[timeline], v) {
					return
				}
			}
		}
	}
}
