package views_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func TestIndexMatchesARecount(t *testing.T) {
	pool := []float64{math.Inf(-1), math.Copysign(0, -1), 0, 1, 2, math.NaN()}
	for seed := range uint64(5) {
		rng := rand.New(rand.NewPCG(seed, 0))
		pick := func() float64 { return pool[rng.IntN(len(pool))] }
		x := views.NewIndex(keyedKeys.Values)
		keyedChurn(t, rng, x, func(id int) rowstore.Row {
			return keyedRow(id, rng.Float64(), []float64{pick(), pick(), pick()}[:rng.IntN(4)]...)
		}, func(live []rowstore.Row) {
			lo, hi := pick(), pick()
			var keys, wantKeys, gotKeys []float64
			var wantRows, gotRows []rowstore.Row
			for _, key := range []float64{math.Inf(-1), 0, 1, 2, math.NaN()} {
				rows := slices.DeleteFunc(slices.Clone(live), func(row rowstore.Row) bool {
					return !slices.Contains(keyedKeys.Values(row), key)
				})
				require.Equal(t, len(rows), x.Count(key), "seed %d", seed)
				require.True(t, slices.EqualFunc(rows, slices.Collect(x.Lookup(key)), rowstore.Row.Equal), "seed %d", seed)
				if len(rows) > 0 {
					keys = append(keys, key)
				}
				if lo <= key && key <= hi {
					wantRows = append(wantRows, rows...)
					wantKeys = append(wantKeys, slices.Repeat([]float64{key}, len(rows))...)
				}
			}
			for key, row := range x.Range(lo, hi) {
				gotKeys, gotRows = append(gotKeys, key), append(gotRows, row)
			}
			require.Equal(t, wantKeys, gotKeys, "seed %d", seed)
			require.True(t, slices.EqualFunc(wantRows, gotRows, rowstore.Row.Equal), "seed %d", seed)
			require.Equal(t, keys, slices.Collect(x.Keys()), "seed %d", seed)
			require.Equal(t, len(keys), x.Len(), "seed %d", seed)
		})
	}
}

func TestIndexNeitherKeepsNorChangesTheFunctionsSlice(t *testing.T) {
	var reused []float64
	x := views.NewIndex(func(row rowstore.Row) []float64 {
		reused = append(reused[:0], keyedKeys.Values(row)...)
		return reused
	})
	keyedInsert(t, keyedStore(t, "s", x), keyedRow(1, 0, 1, 2, 3), keyedRow(2, 0, 5, 4, 5))
	require.Equal(t, []float64{1, 2, 3, 4, 5}, slices.Collect(x.Keys()))
	require.Equal(t, []float64{5, 4, 5}, reused)
}

func TestIndexLoopsSeeTheirStartWhateverTheyWrite(t *testing.T) {
	for _, n := range []int{2, 31, 32, 33, 300} {
		x := views.NewIndex(keyedKeys.Values)
		store := keyedStore(t, "s", x)
		lookup := x.Lookup(0)
		for id := 1; id <= n; id++ {
			keyedInsert(t, store, keyedRow(id, 0, 0, float64(id)))
		}

		seen := 0
		for row := range lookup {
			seen++
			require.Equal(t, rowstore.RowIDFrom(0, uint64(seen)), row.ID())
			ahead := keyedRow(n+1-seen, 0)
			_, err := store.Apply(rowstore.Remove(ahead), rowstore.Add(keyedRow(n+seen, 0, 0, float64(n+seen))))
			require.NoError(t, err)
		}
		require.Equal(t, n, seen)

		for range x.Keys() {
			seen++
			keyedInsert(t, store, keyedRow(n+seen, 0, float64(n+seen)))
		}
		require.Equal(t, 2*n+1, seen)

		require.NotPanics(t, func() {
			for range lookup {
				break
			}
			for range x.Keys() {
				break
			}
		})
	}
}
