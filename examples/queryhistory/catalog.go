package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// A listing is a database's id and its first name.
type listing = live.Entry[rowstore.EntityPath, string]

// A catalog lists every database. The store's own order goes by bytes, which puts
// db10 before db2, so the list is a live table with an order of its own.
type catalog struct {
	graph  *live.Graph
	sorted *live.Sorted[rowstore.EntityPath, string]
}

func newCatalog(store *rowstore.Store) (catalog, error) {
	g := live.New(store)
	databases := live.Current(g, "", names, rowstore.Timeline{}) // names are static
	sorted := live.Sort(databases, func(a, b listing) int { return compareNumeric(string(a.Key), string(b.Key)) })
	return catalog{g, sorted}, g.Start()
}

// page skips offset databases from one end, and returns up to limit more, in
// O(log n) plus its length. The count and the page are of one commit.
func (c catalog) page(o order, offset, limit int) (page []listing, err error) {
	err = c.graph.Read(func(tx live.Tx) {
		if o == oldestFirst {
			page = c.sorted.Page(tx, offset, limit)
			return
		}
		end := max(c.sorted.Len(tx)-offset, 0)
		start := max(end-limit, 0)
		page = c.sorted.Page(tx, start, end-start)
		slices.Reverse(page)
	})
	return page, err
}

// compareNumeric orders names as text, except that a number at the end goes by its
// value, however long it is.
func compareNumeric(a, b string) int {
	aText, aNumber := splitNumber(a)
	bText, bNumber := splitNumber(b)
	return cmp.Or(cmp.Compare(aText, bText), cmp.Compare(len(aNumber), len(bNumber)), cmp.Compare(aNumber, bNumber), cmp.Compare(a, b))
}

func splitNumber(name string) (text, number string) {
	text = strings.TrimRight(name, "0123456789")
	return text, strings.TrimLeft(name[len(text):], "0")
}
