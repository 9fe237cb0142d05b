package inspect

import (
	"slices"
	"sort"

	"github.com/rowstore-go/rowstore"
)

// A window is the rows that follow a gap, in a query's order.
type window struct {
	rows   []rowstore.Row
	total  int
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

// merge reads a window from each of some entities, and keeps the first n rows.
// The entity "" is the whole store, by id.
func merge(snap *rowstore.Snapshot, q rowstore.Query, entities []rowstore.EntityPath, from *place, n int) window {
	order := func(a, b rowstore.Row) int { return placeOf(a, q).compare(placeOf(b, q), q) }
	var w window
	q.Subtree = false
	for _, q.Entity = range entities {
		total := snap.Count(q)
		rank := rankOf(snap, q, total, from)
		w.total += total
		w.behind = w.behind || rank > 0
		for _, row := range rowsAt(snap, q, rank, n) {
			i, _ := slices.BinarySearchFunc(w.rows, row, order)
			if i == n {
				break
			}
			w.rows = slices.Insert(w.rows[:min(len(w.rows), n-1)], i, row)
		}
	}
	return w
}

// scan finds a subtree's rows among the whole store's, by id, for a subtree too
// wide to merge. It gives up after maxScannedRows, and leaves the total unset.
func scan(snap *rowstore.Snapshot, q rowstore.Query, from *place, n int) window {
	const batch = 500
	all := rowstore.Query{Descending: q.Descending}
	w := window{behind: from != nil}
	start := rankOf(snap, all, snap.Len(), from)
	for rank := start; rank < snap.Len(); rank += batch {
		if rank-start >= maxScannedRows {
			w.resume = placeOf(rowsAt(snap, all, rank, 1)[0], q).gap(-direction(q))
			break
		}
		for _, row := range rowsAt(snap, all, rank, batch) {
			if q.Entity.Contains(row.Entity()) {
				if w.rows = append(w.rows, row); len(w.rows) == n {
					return w
				}
			}
		}
	}
	return w
}
