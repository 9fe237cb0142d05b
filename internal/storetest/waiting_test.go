package storetest_test

import (
	"bytes"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func carRow() rowstore.Row { return rowstore.NewRow("car", nil, speed.Cell(1)) }

// rowsThatWaited returns n rows from NewRow, whose ids lie in one of the store's intervals
// of removed ids. It calls meanwhile with them before the store has forgotten anything.
func rowsThatWaited(t *testing.T, store *rowstore.Store, n int, meanwhile func([]rowstore.Row)) []rowstore.Row {
	t.Helper()
	var waiting, passing []rowstore.Row
	for range n {
		passing = append(passing, carRow())
		waiting = append(waiting, carRow().With())
	}
	for range 2000 { // Wider gaps than these stay open in their place.
		passing = append(passing, carRow())
		for range 50 {
			rowstore.NewRowID()
		}
	}
	for range rememberedIDs + 1000 {
		passing = append(passing, carRow())
	}
	if meanwhile != nil {
		meanwhile(waiting)
	}
	addAndClear(t, store, passing...)
	return waiting
}

func addAndClear(t *testing.T, store *rowstore.Store, rows ...rowstore.Row) {
	t.Helper()
	insertRows(t, store, rows...)
	_, err := store.DeleteWhere(rowstore.Query{Entity: "car"})
	require.NoError(t, err)
}

func requireAllRefused(t *testing.T, store *rowstore.Store, want error, rows []rowstore.Row) {
	t.Helper()
	for _, row := range rows {
		_, err := store.Insert(row)
		require.ErrorIs(t, err, want)
	}
}

func reloaded(t *testing.T, store *rowstore.Store) *rowstore.Store {
	t.Helper()
	var saved bytes.Buffer
	_, err := store.Snapshot().WriteTo(&saved)
	require.NoError(t, err)
	loaded, err := rowstore.Load(&saved)
	require.NoError(t, err)
	return loaded
}

func sameID(row rowstore.Row) rowstore.Row {
	return rowstore.NewRowWithID(row.ID(), "car", nil, speed.Cell(1))
}

// A relayJournal hands each commit to a function.
type relayJournal func(rowstore.Commit) error

func (j relayJournal) Append(c rowstore.Commit) error { return j(c) }

func relayingStore(t *testing.T, j relayJournal) *rowstore.Store {
	t.Helper()
	r, err := rowstore.NewReplica("leader")
	require.NoError(t, err)
	require.NoError(t, r.Promote(j))
	return r.Store()
}

func TestANewRowIsAcceptedOnceHoweverLongItWaited(t *testing.T) {
	var failure error
	store := relayingStore(t, func(rowstore.Commit) error { return failure })
	addAndClear(t, store, sameID(carRow()), rowstore.NewRowWithID(rowstore.RowIDFrom(1<<63, 1), "car", nil, speed.Cell(1)))
	rows := rowsThatWaited(t, store, 100, func(rows []rowstore.Row) {
		storeOf(t, rows[:50]...)

		// Writes that are undone do not use a row up, even if they remove it.
		for _, row := range rows {
			_, err := store.Apply(rowstore.Add(row), rowstore.Remove(row), rowstore.Add(row))
			require.ErrorIs(t, err, rowstore.ErrRowIDReused)
			failure = errors.New("disk full")
			_, err = store.Apply(rowstore.Add(row), rowstore.Remove(row))
			require.ErrorIs(t, err, failure)
			failure = nil
		}
	})

	_, err := store.Apply(rowstore.Add(rows[0]), rowstore.Remove(rows[0]), rowstore.Add(rows[0]))
	require.ErrorIs(t, err, rowstore.ErrRowIDReused)
	insertRows(t, store, rows...)
	requireAllRefused(t, store, rowstore.ErrRowIDReused, rows)
	addAndClear(t, store)
	requireAllRefused(t, store, rowstore.ErrRowIDReused, rows)
	rowsThatWaited(t, store, 0, nil)
	requireAllRefused(t, store, rowstore.ErrRowIDExpired, rows)
}

func TestANewRowIsRefusedWhereItsCopyWasRemoved(t *testing.T) {
	skipIfShort(t)
	decoded := func(row rowstore.Row) rowstore.Row {
		data, err := row.MarshalBinary()
		require.NoError(t, err)
		require.NoError(t, row.UnmarshalBinary(data))
		return row
	}
	for name, copyOf := range map[string]func(rowstore.Row) rowstore.Row{"NewRowWithID": sameID, "decoded": decoded} {
		t.Run(name, func(t *testing.T) {
			replica, err := rowstore.NewReplica("leader")
			require.NoError(t, err)
			store := relayingStore(t, replica.Apply)
			rows := rowsThatWaited(t, store, 2, func(rows []rowstore.Row) {
				addAndClear(t, store, copyOf(rows[1]), copyOf(rows[0]))
			})
			require.NoError(t, replica.Promote(nil))
			for _, s := range []*rowstore.Store{store, replica.Store(), reloaded(t, store)} {
				requireAllRefused(t, s, rowstore.ErrRowIDExpired, rows)
			}
		})
	}
}

func TestALoadedStoreTellsItsOwnRowsFromNewOnesThatWaited(t *testing.T) {
	saved := carRow()
	store := reloaded(t, storeOf(t, saved))
	rows := rowsThatWaited(t, store, 100, func([]rowstore.Row) { addAndClear(t, store) })

	requireAllRefused(t, store, rowstore.ErrRowIDExpired, []rowstore.Row{saved})
	insertRows(t, store, rows...)
}

func TestStoresThatShareRowsConcurrentlyEachAcceptThemOnce(t *testing.T) {
	store := storeOf(t)
	rows := rowsThatWaited(t, store, 1000, func(rows []rowstore.Row) {
		var wg sync.WaitGroup
		defer wg.Wait()
		wg.Go(func() {
			// An entity of mixed rows gives each a layout of this store's own.
			other, err := rowstore.New()
			for _, row := range append([]rowstore.Row{frameRow(1, "car", 0)}, rows...) {
				if err == nil {
					_, err = other.Insert(row)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
		for _, row := range rows {
			addAndClear(t, store, row)
		}
	})
	requireAllRefused(t, store, rowstore.ErrRowIDExpired, rows)
}
