package views_test

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func naiveSummary(values []float64) views.Summary {
	s := views.Summary{Count: len(values), Min: slices.Min(values), Max: slices.Max(values)}
	exact := new(big.Float).SetPrec(2200).SetFloat64(math.Copysign(0, -1))
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			s.Sum += v
		} else {
			exact.Add(exact, big.NewFloat(v))
		}
	}
	if s.Sum == 0 {
		s.Sum, _ = exact.Float64()
	}
	return s
}

func TestAggregateMatchesARecount(t *testing.T) {
	const tiny, huge = math.SmallestNonzeroFloat64, math.MaxFloat64
	negZero := math.Copysign(0, -1)
	pools := [][]float64{
		{0, negZero, negZero, tiny, -tiny},
		{huge, huge, -huge, 0x1p970, tiny, 1},
		{0.1, 0.2, -0.3, 1e16, -1e16, 0x1p-53, 1e300},
		{math.NaN(), math.Inf(1), math.Inf(-1), huge, 0.5, 2, -1, 3},
	}
	for seed := range uint64(8) {
		rng, pool := rand.New(rand.NewPCG(seed, 0)), pools[seed%4]
		a := views.NewAggregate(keyedTerm)
		keyedChurn(t, rng, a, func(id int) rowstore.Row {
			return keyedRow(id, pool[rng.IntN(len(pool))], []float64{0, 1, 2, 3, 4}[rng.IntN(6):]...)
		}, func(live []rowstore.Row) {
			values := map[float64][]float64{}
			for _, row := range live {
				if key, value, ok := keyedTerm(row); ok {
					values[key] = append(values[key], value)
				}
			}
			all := maps.Collect(a.All())
			require.Len(t, all, len(values), "seed %d", seed)
			require.Equal(t, len(values), a.Len(), "seed %d", seed)
			for _, key := range []float64{0, 1, 2, 3, 4} {
				var want views.Summary
				if values[key] != nil {
					want = naiveSummary(values[key])
				}
				got, ok := a.Get(key)
				require.Equal(t, want.Count > 0, ok, "seed %d", seed)
				// As text, NaN equals itself and the zeros differ.
				require.Equal(t, fmt.Sprint(want, want), fmt.Sprint(got, all[key]), "seed %d", seed)
			}
		})
	}
}

func TestAggregateLeavesOutKeysThatContainNaN(t *testing.T) {
	nan := math.NaN()
	for _, key := range []any{nan, float32(nan), complex(0, nan), [2]float64{1, nan}, struct{ V any }{nan}} {
		a := views.NewAggregate(func(rowstore.Row) (any, float64, bool) { return key, 1, true })
		a.OnEvents(keyedEvents(rowstore.Addition, 2))
		require.Zero(t, a.Len(), "%#v", key)
	}
}

func TestAggregateRefusesACommitWithAnUncomparableKey(t *testing.T) {
	keys := []any{1, 2, []int{3}, 4}
	a := views.NewAggregate(func(row rowstore.Row) (any, float64, bool) {
		_, id := row.ID().Parts()
		return keys[id-1], 1, true
	})
	events := keyedEvents(rowstore.Addition, 4)
	a.OnEvents(events[:1])
	require.Panics(t, func() { a.OnEvents(events[1:3]) })
	require.Panics(t, func() { a.Get(keys[2]) })
	a.OnEvents(events[3:])
	require.ElementsMatch(t, []any{1, 4}, slices.Collect(maps.Keys(maps.Collect(a.All()))))
}

func TestAggregateLoopSeesItsStartWhateverItWrites(t *testing.T) {
	a := views.NewAggregate(keyedTerm)
	store := keyedStore(t, "s", a)
	keyedInsert(t, store, keyedRow(1, 0, 1), keyedRow(2, 0, 2))
	var seen []float64
	for key := range a.All() {
		seen = append(seen, key)
		_, err := store.Apply(rowstore.Remove(keyedRow(3-int(key), 0)), rowstore.Add(keyedRow(int(key)+2, 0, key+2)))
		require.NoError(t, err)
	}
	require.ElementsMatch(t, []float64{1, 2}, seen)
}
