package views_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/views"
)

// This file holds the promises that Index and Aggregate share, and their fixtures.

var (
	keyedKeys  = rowstore.NewComponent[float64]("keys")
	keyedValue = rowstore.NewComponent[float64]("value")
)

func keyedRow(id int, value float64, keys ...float64) rowstore.Row {
	return rowstore.NewRowWithID(rowstore.RowIDFrom(0, uint64(id)), "e", nil, keyedKeys.Cell(keys...), keyedValue.Cell(value))
}

func keyedTerm(row rowstore.Row) (key, value float64, ok bool) {
	key, ok = keyedKeys.Get(row)
	value, _ = keyedValue.Get(row)
	return key, value, ok
}

func keyedStore(t *testing.T, id rowstore.StoreID, view rowstore.StoreView) *rowstore.Store {
	store, err := rowstore.New(rowstore.WithID(id))
	require.NoError(t, err)
	_, err = store.RegisterView(view)
	require.NoError(t, err)
	return store
}

func keyedInsert(t *testing.T, store *rowstore.Store, rows ...rowstore.Row) {
	_, err := store.InsertBatch(rows)
	require.NoError(t, err)
}

// keyedChurn fills and then drains two stores that use the same ids. After each
// commit it calls check with the live rows, by id and store.
func keyedChurn(t *testing.T, rng *rand.Rand, view rowstore.StoreView, newRow func(id int) rowstore.Row, check func([]rowstore.Row)) {
	stores := []*rowstore.Store{keyedStore(t, "a", view), keyedStore(t, "b", view)}
	ids := [][]int{rng.Perm(100), rng.Perm(100)}
	for len(ids[0])+len(ids[1])+stores[0].Len()+stores[1].Len() > 0 {
		s := rng.IntN(2)
		var diffs []rowstore.StoreDiff
		for row := range stores[s].Rows(rowstore.Query{}) {
			if rng.IntN(stores[s].Len()) == 0 {
				diffs = append(diffs, rowstore.Remove(row))
			}
		}
		for range min(rng.IntN(7), len(ids[s])) {
			row := newRow(ids[s][0] + 1)
			ids[s] = ids[s][1:]
			if diffs = append(diffs, rowstore.Add(row)); rng.IntN(8) == 0 {
				diffs = append(diffs, rowstore.Remove(row))
			}
		}
		_, err := stores[s].Apply(diffs...)
		require.NoError(t, err)

		live := slices.AppendSeq(slices.Collect(stores[0].Rows(rowstore.Query{})), stores[1].Rows(rowstore.Query{}))
		slices.SortStableFunc(live, func(a, b rowstore.Row) int { return a.ID().Compare(b.ID()) })
		check(live)
	}
}

// A keyedView is either view, with a way to count one key's rows by looping.
type keyedView struct {
	rowstore.StoreView
	len   func() int
	count func(key float64) int
}

func forKeyedViews(t *testing.T, test func(t *testing.T, newView func(key func(rowstore.Row) float64) keyedView)) {
	t.Run("Index", func(t *testing.T) {
		test(t, func(key func(rowstore.Row) float64) keyedView {
			x := views.NewIndex(func(row rowstore.Row) []float64 { return []float64{key(row)} })
			return keyedView{x, x.Len, func(k float64) int { return len(slices.Collect(x.Lookup(k))) }}
		})
	})
	t.Run("Aggregate", func(t *testing.T) {
		test(t, func(key func(rowstore.Row) float64) keyedView {
			a := views.NewAggregate(func(row rowstore.Row) (float64, float64, bool) {
				value, _ := keyedValue.Get(row)
				return key(row), value, true
			})
			return keyedView{a, a.Len, func(k float64) int {
				for got, s := range a.All() {
					if got == k {
						return s.Count
					}
				}
				return 0
			}}
		})
	})
}

func keyedEvents(kind rowstore.DiffKind, n int) []rowstore.StoreEvent {
	events := make([]rowstore.StoreEvent, n)
	for i := range events {
		events[i] = rowstore.StoreEvent{StoreID: "s", StoreDiff: rowstore.StoreDiff{Kind: kind, Row: keyedRow(i+1, float64(i)/7)}}
	}
	return events
}

func TestNilKeyFunctionIsRefusedAtOnce(t *testing.T) {
	require.PanicsWithError(t, "views: NewIndex: nil function: invalid argument", func() { views.NewIndex[int](nil) })
	require.PanicsWithError(t, "views: NewAggregate: nil function: invalid argument", func() { views.NewAggregate[int](nil) })
}

func TestKeyFunctionThatPanicsLeavesTheViewAsItWas(t *testing.T) {
	forKeyedViews(t, func(t *testing.T, newView func(func(rowstore.Row) float64) keyedView) {
		events := keyedEvents(rowstore.Addition, 3)
		v := newView(func(row rowstore.Row) float64 {
			if row.Equal(events[2].Row) {
				panic("boom")
			}
			return 1
		})
		v.OnEvents(events[:1])
		require.PanicsWithValue(t, "boom", func() { v.OnEvents(events[1:]) })
		require.Equal(t, 1, v.count(1))
		v.OnEvents(events[1:2])
		require.Equal(t, 2, v.count(1))
	})
}

func TestKeyFunctionMayReadItsView(t *testing.T) {
	forKeyedViews(t, func(t *testing.T, newView func(func(rowstore.Row) float64) keyedView) {
		var v keyedView
		v = newView(func(rowstore.Row) float64 { return float64(v.len()) })
		events := keyedEvents(rowstore.Addition, 3)
		v.OnEvents(events[:2])
		v.OnEvents(events[2:])
		require.Equal(t, []int{2, 1}, []int{v.count(0), v.count(1)})
	})
}

func TestKeyedViewsIgnoreRepeatedEvents(t *testing.T) {
	forKeyedViews(t, func(t *testing.T, newView func(func(rowstore.Row) float64) keyedView) {
		v := newView(func(rowstore.Row) float64 { return 1 })
		for range 2 {
			v.OnEvents(keyedEvents(rowstore.Addition, 3))
		}
		for range 2 {
			v.OnEvents(keyedEvents(rowstore.Deletion, 1))
		}
		require.Equal(t, 2, v.count(1))
	})
}

func TestKeyedViewsGiveMemoryBackThoughTheFunctionIsImpure(t *testing.T) {
	forKeyedViews(t, func(t *testing.T, newView func(func(rowstore.Row) float64) keyedView) {
		const rows, slack = 20_000, 64 << 10
		calls := 0
		v := newView(func(rowstore.Row) float64 {
			if calls++; calls%2 == 0 {
				return math.NaN()
			}
			return float64(calls)
		})
		before := alloctest.Heap()
		v.OnEvents(keyedEvents(rowstore.Addition, rows))
		require.Equal(t, rows/2, v.len())
		v.OnEvents(keyedEvents(rowstore.Deletion, rows)[1:])
		require.Less(t, alloctest.Heap()-before, int64(slack))
		require.Equal(t, 1, v.len())
		v.OnEvents(keyedEvents(rowstore.Deletion, 1))
		require.Zero(t, v.len())
		require.Equal(t, rows, calls)
	})
}

func TestKeyedViewsShowReadersWholeCommits(t *testing.T) {
	forKeyedViews(t, func(t *testing.T, newView func(func(rowstore.Row) float64) keyedView) {
		const batch = 20
		v := newView(func(rowstore.Row) float64 { return 1 })
		var torn [4]int
		var wg sync.WaitGroup
		for g := range torn {
			events := keyedEvents(rowstore.Addition, 20*batch)
			for i := range events {
				events[i].StoreID = rowstore.StoreID(rune('a' + g))
			}
			wg.Go(func() {
				for commit := range slices.Chunk(events, batch) {
					v.OnEvents(commit)
					torn[g] += v.count(1) % batch
				}
			})
		}
		wg.Wait()
		require.Zero(t, torn)
		require.Equal(t, len(torn)*20*batch, v.count(1))
	})
}
