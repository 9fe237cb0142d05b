package rowstore

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/index"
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
// rows and cleared cells are skipped. It costs O(log n) plus O(1) a row. It is
// several times faster for a row's first number by name, while its times are in order.
func (c Component[T]) Range(r Reader, entity EntityPath, during TimeRange) iter.Seq2[int64, T] {
	return func(yield func(int64, T) bool) {
		q := Query{Entity: entity, Component: c.Name(), During: during}.filter()
		if q.Component == "" || !q.ByTime() {
			return
		}
		values := r.values(q)
		if values.Number != c.typed.Component || c.typed.Codec.View(new(T)) == nil {
			c.rangeRecords(&values, yield)
			return
		}
		for b := values.Next(); len(b.Items) > 0; b = values.Next() {
			for at := 0; at < len(b.Words); at += b.Stride {
				if !yield(b.Words[at+b.Key], codec.FromWord[T](&b.Words[at+b.Value])) {
					return
				}
			}
		}
	}
}

func (c Component[T]) rangeRecords(values *index.Values, yield func(int64, T) bool) {
	var (
		sh   *record.Shape // rows mostly share one, so look into it only when it changes
		slot *record.Slot
	)
	for b := values.Next(); len(b.Items) > 0; b = values.Next() {
		index.Prefetch(b.Items)
		for i, rec := range b.Items {
			if next := rec.Shape(); next != sh {
				sh, slot = next, next.Slot(c.typed.Component.Name)
			}
			if v, ok := c.typed.First(rec, sh, slot); ok && !yield(b.Words[i*b.Stride+b.Key], v) {
				return
			}
		}
	}
}
