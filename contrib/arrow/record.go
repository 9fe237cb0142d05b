package rowstorearrow

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// A record is a row, and the cells that it has been filled with.
type record struct {
	row    rowstore.Row
	filled []rowstore.Cell // by name
}

// A cursor goes through the rows of a query, a page at a time. It is no coroutine, because
// one of those cannot be resumed from a locked thread, such as that of a call from C.
type cursor struct {
	snap  *rowstore.Snapshot
	query rowstore.Query
	fill  bool

	page    rowstore.Page // its rows are those not yet returned
	started bool
	record  record
}

// pageRows is large because each page of a subtree costs a search in every entity.
const pageRows = 1 << 16

// next returns the next record, which is good until the following call, or nil.
func (c *cursor) next() *record {
	if len(c.page.Rows) == 0 && (!c.started || c.page.Next != "") {
		c.page, _ = c.snap.Page(c.query, rowstore.PageOptions{Limit: pageRows, After: c.page.Next}) // the query has been checked
		c.started = true
	}
	if len(c.page.Rows) == 0 {
		return nil
	}
	c.record.row, c.page.Rows = c.page.Rows[0], c.page.Rows[1:]
	if c.fill {
		c.record.fill(c.snap, c.query.During.Timeline)
	}
	return &c.record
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
