package main

import (
	"errors"
	"fmt"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

// A database has static rows at its id, for its names and its counter, and a row
// for each entry at <id>/history.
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
	w := warehouse{byName: views.NewIndex(names.Values)}
	w.store = must(rowstore.New(rowstore.WithRule(w.keepNamesUnique)))
	must(w.store.RegisterView(w.byName))
	return w
}

var errNameTaken = errors.New("the name is taken")

// keepNamesUnique is a rule, so it binds every writer. The index shows the store
// as it was before the write.
func (w warehouse) keepNamesUnique(_ rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
	gained := map[string]int{}
	for _, d := range diffs {
		for _, name := range names.Values(d.Row) {
			gained[name] += d.Delta()
		}
	}
	for name, rows := range gained {
		if w.byName.Count(name)+rows > 1 {
			return nil, fmt.Errorf("%q: %w", name, errNameTaken)
		}
	}
	return nil, nil
}

// create adds a database, under the next id, that answers to a name and any
// number of aliases.
func (w warehouse) create(known ...string) (database, error) {
	d := database{store: w.store}
	_, err := w.store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		n, diffs := takeNumber(r, "warehouse")
		d.id = rowstore.EntityPath(fmt.Sprint("db", n))
		return append(diffs, rowstore.Add(rowstore.NewRow(d.id, nil, names.Cell(known...)))), nil
	})
	return d, err
}

// takeNumber returns an entity's next number, and the diffs that move its counter.
// They go in the same commit as the row that uses the number, and no deletion
// moves a counter back, so under Update no number is given twice.
func takeNumber(r rowstore.Reader, owner rowstore.EntityPath) (n uint64, diffs []rowstore.StoreDiff) {
	if old, ok := r.LatestAt(owner, counter.Name(), rowstore.Stamp{}); ok { // static, so it needs no time
		n, _ = counter.Get(old)
		diffs = append(diffs, rowstore.Remove(old))
	}
	return n + 1, append(diffs, rowstore.Add(rowstore.NewRow(owner, nil, counter.Cell(n+1))))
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

// record adds a running query under the next number.
func (d database) record(text string) (n uint64, err error) {
	_, err = d.store.Update(func(r rowstore.Reader) (diffs []rowstore.StoreDiff, _ error) {
		n, diffs = takeNumber(r, d.id)
		entry := rowstore.NewRow(d.id.Child("history"), rowstore.TimePoint{created.At(place(n))},
			number.Cell(n), sql.Cell(text), status.Cell("running"))
		return append(diffs, rowstore.Add(entry)), nil
	})
	return n, err
}

// setStatus swaps an entry for a copy. The copy has a new row id but the same
// time, so it keeps its place in the list.
func (d database) setStatus(n uint64, to string) ([]rowstore.StoreEvent, error) {
	return d.store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		for old := range r.Rows(d.between(n, n)) {
			return []rowstore.StoreDiff{rowstore.Remove(old), rowstore.Add(old.With(status.Cell(to)))}, nil
		}
		return nil, fmt.Errorf("entry %d of %s: %w", n, d.id, rowstore.ErrRowNotFound)
	})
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
