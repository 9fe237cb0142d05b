package main

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func sample(metric rowstore.EntityPath, ms int64, v uint64) rowstore.Row {
	return rowstore.NewRow(metric, rowstore.TimePoint{uptime.At(ms * 1e6)}, value.Cell(v))
}

func write(t *testing.T, store *rowstore.Store, rows ...rowstore.Row) {
	t.Helper()
	_, err := store.InsertBatch(rows)
	require.NoError(t, err)
}

func restart(t *testing.T, store *rowstore.Store) *rowstore.Store {
	t.Helper()
	var saved bytes.Buffer
	_, err := store.Snapshot().WriteTo(&saved)
	require.NoError(t, err)
	store, err = rowstore.Load(&saved, thinning(sampleSpan, rollupSpan)...)
	require.NoError(t, err)
	return store
}

func requireRollups(t *testing.T, store *rowstore.Store, metric rowstore.EntityPath, want map[int64]spread) {
	t.Helper()
	path := rollups + "/" + metric
	require.Equal(t, want, maps.Collect(rollup.Range(store, path, uptime.All())))
	require.Equal(t, len(want), store.Count(rowstore.Query{Entity: path}), "one row for each period")
}

func TestRollupsEqualWindowsOfAllSamplesInAnyOrderAndAnyBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shuffled := range []bool{false, true} {
		for _, batch := range []int{1, 7, 100, 1000} {
			var rows []rowstore.Row
			for ms := int64(-200); ms < 2000; ms += 7 {
				rows = append(rows, sample("a", ms, random.Uint64N(100)), sample("b", ms, random.Uint64N(100)))
			}
			if shuffled {
				random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			}
			store, err := rowstore.New(thinning(sampleSpan, rollupSpan)...)
			require.NoError(t, err)
			for _, half := range [][]rowstore.Row{rows[:301], rows[301:]} {
				store = restart(t, store)
				for some := range slices.Chunk(half, batch) {
					write(t, store, some...)
				}
			}

			all, err := rowstore.New()
			require.NoError(t, err)
			write(t, all, rows...)
			for _, metric := range []rowstore.EntityPath{"a", "b"} {
				windows, err := all.Windows(rowstore.Series{Entity: metric, Component: value.Name()}, uptime.All(), period)
				require.NoError(t, err)
				want := map[int64]spread{}
				for i, w := range windows {
					want[-200e6+int64(i)*period] = spread{w.Min.Value, w.Max.Value, w.Sum, float64(w.Count)}
				}
				requireRollups(t, store, metric, want)
			}
		}
	}
}

func TestALateSampleNeverLeavesAPartialRollup(t *testing.T) {
	store, err := rowstore.New(thinning(sampleSpan, rollupSpan)...)
	require.NoError(t, err)
	write(t, store, sample("m", 0, 4), sample("m", 10, 9), sample("m", 50, 7))
	write(t, store, sample("other", 3000, 1))
	require.Equal(t, map[int64]uint64{50e6: 7}, maps.Collect(value.Range(store, "m", uptime.All())), "the first period's samples have gone")

	store = restart(t, store)
	write(t, store, sample("m", 49, 2))
	requireRollups(t, store, "m", map[int64]spread{0: {2, 9, 15, 3}, 50e6: {7, 7, 7, 1}})

	// Now the first period's rollup goes too. KeepLast spares a series' latest row.
	write(t, store, sample("other", 60_000, 1))
	store = restart(t, store)
	write(t, store, sample("m", 20, 100), sample("m", 60, 1))
	requireRollups(t, store, "m", map[int64]spread{50e6: {1, 7, 8, 2}})
}
