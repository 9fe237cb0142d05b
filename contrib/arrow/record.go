package rowstorearrow

import (
	"cmp"
	"iter"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// A record is a row, and the cells that it has been filled with.
type record struct {
	row    rowstore.Row
	filled []rowstore.Cell // by name
}

// records yields the rows of a query. Each is good until the next.
func records(snap *rowstore.Snapshot, q rowstore.Query, fill bool) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		var r record
		for r.row = range snap.Rows(q) {
			if fill {
				r.fill(snap, q.During.Timeline)
			}
			if !yield(&r) {
				return
			}
		}
	}
}

func (r *record) fill(snap *rowstore.Snapshot, tl rowstore.Timeline) {
	r.filled = r.filled[:0]
	entity := r.row.Entity()
	time, _ := r.row.Time(tl)
	for _, name := range snap.Components(entity) {
		if _, own := r.row.Cell(name); own {
			continue
		}
		if latest, ok := snap.LatestAt(entity, name, tl.At(time)); ok {
			cell, _ := latest.Cell(name)
			r.filled = append(r.filled, cell)
		}
	}
}

func (r *record) cells(yield func(rowstore.Cell) bool) {
	for cell := range r.row.Cells() {
		if !yield(cell) {
			return
		}
	}
	slices.Values(r.filled)(yield)
}

func (r *record) cell(name rowstore.ComponentName) (rowstore.Cell, bool) {
	i, ok := slices.BinarySearchFunc(r.filled, name, func(c rowstore.Cell, name rowstore.ComponentName) int {
		return cmp.Compare(c.Component(), name)
	})
	if ok {
		return r.filled[i], true
	}
	return r.row.Cell(name)
}
