package main

import (
	"fmt"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

// A database has a static row at its id, with its names and its counter, and
// a row for each entry at <id>/history.
var (
	names   = rowstore.NewComponent[string]("names")
	counter = rowstore.NewComponent[uint64]("counter")

	created = rowstore.SequenceTimeline("created")
	number  = rowstore.NewComponent[uint64]("number")
	sql     = rowstore.NewComponent[string]("sql")
	status  = rowstore.NewComponent[string]("status")
)

// place puts an entry's number on the timeline. Times are int64, so flipping
// the top bit keeps the order of every uint64.
func place(n uint64) int64 { return int64(n ^ 1<<63) }

// A warehouse keeps a query history for each of its databases.
type warehouse struct {
	store  *rowstore.Store
	byName *views.Index[string]
}

func newWarehouse() warehouse {
	w := warehouse{must(rowstore.New()), views.NewIndex(names.Values)}
	must(w.store.RegisterView(w.byName))
	return w
}

// create adds a database that answers to a name and any number of aliases.
func (w warehouse) create(id rowstore.EntityPath, known ...string) database {
	must(w.store.Insert(rowstore.NewRow(id, nil, names.Cell(known...), counter.Cell(0))))
	return database{w.store, id}
}

// resolve returns the id of the database with a name or alias, in O(log n).
func (w warehouse) resolve(name string) (rowstore.EntityPath, bool) {
	for row := range w.byName.Lookup(name) {
		return row.Entity(), true
	}
	return "", false
}

// A database is one list of entries and the counter that numbers them.
type database struct {
	store *rowstore.Store
	id    rowstore.EntityPath
}

// record adds a running query under the next number. The counter moves in the
// same commit and no deletion moves it back, so no number is given twice. Of
// two calls that race, one gets ErrRowNotFound and may try again.
func (d database) record(text string) (uint64, error) {
	old, _ := d.store.LatestAt(d.id, counter.Name(), created.At(0)) // static, so any time finds it
	n, _ := counter.Get(old)
	n++
	entry := rowstore.NewRow(d.id.Child("history"), rowstore.TimePoint{created.At(place(n))},
		number.Cell(n), sql.Cell(text), status.Cell("running"))
	if _, err := d.store.Apply(rowstore.Remove(old), rowstore.Add(old.With(counter.Cell(n))), rowstore.Add(entry)); err != nil {
		return 0, err
	}
	return n, nil
}

// setStatus swaps an entry for a copy. The copy has a new row id but the same
// time, so it keeps its place in the list.
func (d database) setStatus(n uint64, to string) ([]rowstore.StoreEvent, error) {
	for old := range d.store.Rows(d.between(n, n)) {
		return d.store.Apply(rowstore.Remove(old), rowstore.Add(old.With(status.Cell(to))))
	}
	return nil, fmt.Errorf("entry %d of %s: %w", n, d.id, rowstore.ErrRowNotFound)
}

// remove deletes the entries from first to last as one commit.
func (d database) remove(first, last uint64) ([]rowstore.StoreEvent, error) {
	return d.store.DeleteWhere(d.between(first, last))
}

func (d database) between(first, last uint64) rowstore.Query {
	return rowstore.Query{Entity: d.id.Child("history"), During: created.Between(place(first), place(last))}
}

type order bool

const oldestFirst, newestFirst order = false, true

// list returns one page, in O(log n) plus its rows. During is what orders it
// by number: without it, rows go by id, and an updated entry would move.
func (d database) list(o order, opts rowstore.PageOptions) (rowstore.Page, error) {
	q := rowstore.Query{Entity: d.id.Child("history"), During: created.All(), Descending: o == newestFirst}
	return d.store.Page(q, opts)
}
