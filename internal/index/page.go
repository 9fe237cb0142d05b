package index

import (
	"slices"
	"sort"

	"github.com/rowstore-go/rowstore/internal/record"
)

// Page returns up to limit rows from an offset, and whether more follow. It uses
// the selection up.
func (sel Selection) Page(offset, limit int) (rows []*record.Record, more bool) {
	if !sel.isRanked() {
		return sel.scan(offset, limit)
	}
	left := sel.Count() - offset
	if left <= 0 {
		return nil, false
	}
	n := min(left, limit)
	from, to := sel.shareOfFirst(offset), sel.shareOfFirst(offset+n)
	sel.spans[0].narrow(from, to, sel.descending)
	rows = make([]*record.Record, 0, n)
	if len(sel.spans) == 2 {
		sel.spans[1].narrow(offset-from, offset+n-to, sel.descending)
		return slices.AppendSeq(rows, sel.All), n < left
	}
	for len(rows) < n {
		rows = append(rows, sel.spans[0].Take(false)...)
	}
	Prefetch(rows)
	if sel.descending {
		slices.Reverse(rows)
	}
	return rows, n < left
}

// isRanked reports whether an offset can be found in O(log n). Two spans are an
// entity's timed rows and its static ones.
func (sel Selection) isRanked() bool {
	n := len(sel.spans)
	return (n == 1 || n == 2) && sel.spans[0].sieve == "" && sel.spans[n-1].sieve == ""
}

// shareOfFirst returns how many of the first n rows are in the first span.
func (sel Selection) shareOfFirst(n int) int {
	if len(sel.spans) == 1 {
		return n
	}
	lens := [2]int{sel.spans[0].Len(), sel.spans[1].Len()}
	nth := func(span, i int) record.Place {
		if sel.descending {
			i = lens[span] - 1 - i
		}
		return sel.spans[span].At(i).Place(sel.timeline)
	}
	least, most := max(n-lens[1], 0), min(n, lens[0])
	return least + sort.Search(most-least, func(i int) bool { return sel.precedes(nth(1, n-1-least-i), nth(0, least+i)) })
}

// narrow keeps rows i up to j, counting from the end if descending.
func (sp *span) narrow(i, j int, descending bool) {
	if descending {
		rows := sp.Len()
		i, j = rows-j, rows-i
	}
	sp.Narrow(i, j)
}

// scan is Page by counting rows off.
func (sel Selection) scan(offset, limit int) (rows []*record.Record, more bool) {
	for r := range sel.All {
		switch {
		case offset > 0:
			offset--
		case len(rows) == limit:
			return rows, true
		default:
			rows = append(rows, r)
		}
	}
	return rows, false
}
