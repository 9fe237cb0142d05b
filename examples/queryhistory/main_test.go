package main

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func Example() {
	main()
	// Output:
	// Names and aliases resolve to one id
	//   sales    db1
	//   shop     db1
	//   revenue  db1
	//   logs     db2
	//   payroll  no such database
	//
	// Each database counts for itself, and 10 sorts after 2
	//   sales                        [1 2 3 4 5 6 7 8 9 10 11 12]
	//   logs                         [1]
	//
	// An entry keeps its place when its status changes
	//   12  running  SELECT * FROM orders WHERE day = 12
	//   11  failed   SELECT * FROM orders WHERE day = 11
	//   10  done     SELECT * FROM orders WHERE day = 10
	//    9  running  SELECT * FROM orders WHERE day = 9
	//
	// Pages of 4
	//   oldest first, by cursor      [1 2 3 4] [5 6 7 8] [9 10 11 12]
	//   newest first, by cursor      [12 11 10 9] [8 7 6 5] [4 3 2 1]
	//   oldest first, from offset 4  [5 6 7 8]
	//   newest first, from offset 4  [8 7 6 5]
	//
	// After deleting entry 4
	//   oldest first, by cursor      [1 2 3 5] [6 7 8 9] [10 11 12]
	//   newest first, by cursor      [12 11 10 9] [8 7 6 5] [3 2 1]
	//   oldest first, from offset 4  [6 7 8 9]
	//   newest first, from offset 4  [8 7 6 5]
	//   a cursor taken at entry 4    [5 6 7 8]
	//
	// After deleting entries 6 to 8 in one batch
	//   oldest first, by cursor      [1 2 3 5] [9 10 11 12]
	//   newest first, by cursor      [12 11 10 9] [5 3 2 1]
	//   oldest first, from offset 4  [9 10 11 12]
	//   newest first, from offset 4  [5 3 2 1]
	//
	// A deleted number is never given again
	//   deleted 12, the newest; the next entry is 13
	//
	// Eight writers at once, each after the same name and a number
	//   databases named staging: 1
	//   logs                         [1 2 3 4 5 6 7 8 9]
	//
	// All the databases, with db10 after db9, in pages of 5
	//   from the start [db1 db2 db3 db4 db5] [db6 db7 db8 db9 db10] [db11 db12]
	//   from the end   [db12 db11 db10 db9 db8] [db7 db6 db5 db4 db3] [db2 db1]
	//
	// After dropping db2 and its history
	//   from the start [db1 db3 db4 db5 db6] [db7 db8 db9 db10 db11] [db12]
	//   from the end   [db12 db11 db10 db9 db8] [db7 db6 db5 db4 db3] [db1]
}

func TestNamesGoByTheirNumbers(t *testing.T) {
	names := []string{"a10", "db", "db0", "db1", "db02", "db2", "db10", "db99999999999999999999", "dc1"}
	for i, a := range names {
		for j, b := range names {
			require.Equal(t, cmp.Compare(i, j), compareNumeric(a, b), "%s and %s", a, b)
		}
	}
}

func TestNumbersKeepTheirOrderPastMaxInt64(t *testing.T) {
	w := newWarehouse()
	must(w.store.Insert(rowstore.NewRow("db", nil, counter.Cell(math.MaxInt64-1))))
	d := database{w.store, "db"}
	must(d.record("a"))
	must(d.record("b"))
	page := must(d.list(oldestFirst, rowstore.PageOptions{Limit: 2}))
	require.Equal(t, []uint64{math.MaxInt64, math.MaxInt64 + 1}, numbers(page))
}

func TestAnEmptiedHistoryKeepsCountingAndRevivesNothing(t *testing.T) {
	d := must(newWarehouse().create("sales"))
	n := must(d.record("a"))
	must(d.remove(0, math.MaxUint64))
	_, err := d.setStatus(n, "done")
	require.ErrorIs(t, err, rowstore.ErrRowNotFound)
	require.Equal(t, n+1, must(d.record("b")))
}

func TestWritersThatRaceShareNoNumberAndNoName(t *testing.T) {
	const writers = 200
	w := newWarehouse()
	d := must(w.create("logs"))

	require.EqualValues(t, 1, race(w, d, writers))

	for i, n := range numbers(must(d.list(oldestFirst, rowstore.PageOptions{Limit: writers}))) {
		require.EqualValues(t, i+1, n)
	}
	require.EqualValues(t, "db3", must(w.create("sales")).id, "a refused write takes no id")
	_, err := w.create("shop", "sales")
	require.ErrorIs(t, err, errNameTaken)
}
