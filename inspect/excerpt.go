package inspect

import (
	"slices"
	"sort"

	"github.com/rowstore-go/rowstore"
)

// An excerpt is the rows that follow a gap, in a query's order.
type excerpt struct {
	rows   []rowstore.Row
	order  rowstore.Query // the query, or one by id that stands in for it
	total  int
	offset *int   // how many rows come before the gap, if that is known
	behind bool   // whether rows come before the gap
	resume *place // where a scan gave up, if it did
}

// rowsAt returns rows by rank, in O(log n) for one entity or the whole store by id.
func rowsAt(snap *rowstore.Snapshot, q rowstore.Query, rank, limit int) []rowstore.Row {
	page, _ := snap.Page(q, rowstore.PageOptions{Offset: rank, Limit: limit}) // callers have checked q
	return page.Rows
}

// rankOf returns how many of q's total rows come before a gap, in O(log² n).
func rankOf(snap *rowstore.Snapshot, q rowstore.Query, total int, from *place) int {
	if from == nil {
		return 0
	}
	return sort.Search(total, func(i int) bool {
		return placeOf(rowsAt(snap, q, i, 1)[0], q).compare(*from, q) > 0
	})
}

// merge reads an excerpt from each of some entities, and keeps the first n rows.
// The entity "" is the whole store, by id.
func merge(snap *rowstore.Snapshot, q rowstore.Query, entities []rowstore.EntityPath, from *place, n int) excerpt {
	order := func(a, b rowstore.Row) int { return placeOf(a, q).compare(placeOf(b, q), q) }
	e := excerpt{order: q, offset: new(0)}
	q.Subtree = false
	for _, q.Entity = range entities {
		total := snap.Count(q)
		rank := rankOf(snap, q, total, from)
		e.total += total
		*e.offset += rank
		for _, row := range rowsAt(snap, q, rank, n) {
			i, _ := slices.BinarySearchFunc(e.rows, row, order)
			if i == n {
				break
			}
			e.rows = slices.Insert(e.rows[:min(len(e.rows), n-1)], i, row)
		}
	}
	e.behind = *e.offset > 0
	return e
}

// anyAfter reports whether one of a subtree's rows follows a gap, by id in q's direction.
// It looks at the far end of each entity, and assumes so if maxScannedRows do not settle it.
func (in *Inspector) anyAfter(snap *rowstore.Snapshot, q rowstore.Query, gap *place) bool {
	byID, budget := rowstore.Query{Descending: q.Descending}, maxScannedRows
	for node := range in.tree.Walk(q.Entity) {
		if node.Rows == 0 {
			continue
		}
		for row := range snap.Rows(rowstore.Query{Entity: node.Path, Descending: !q.Descending}) {
			if placeOf(row, byID).compare(*gap, byID) < 0 {
				break
			}
			if budget--; budget == 0 || q.Matches(row) {
				return true
			}
		}
	}
	return false
}

// scan finds q's rows among the whole store's, by id, for a subtree too wide to
// merge. It gives up after maxScannedRows, and leaves unset what it cannot
// see: the total, and what lies behind the gap.
func scan(snap *rowstore.Snapshot, q rowstore.Query, from *place, n int) excerpt {
	const batch = 500
	all := rowstore.Query{Descending: q.Descending}
	e := excerpt{order: all}
	start := rankOf(snap, all, snap.Len(), from)
	for rank := start; rank < snap.Len(); rank += batch {
		if rank-start >= maxScannedRows {
			e.resume = placeOf(rowsAt(snap, all, rank, 1)[0], all).gap(-direction(q))
			break
		}
		for _, row := range rowsAt(snap, all, rank, batch) {
			if q.Matches(row) {
				if e.rows = append(e.rows, row); len(e.rows) == n {
					return e
				}
			}
		}
	}
	return e
}
