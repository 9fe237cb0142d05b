package live_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

func keysInOrder[V any](f *fixture, s *live.Sorted[path, V]) (keys []path) {
	f.read(func(tx live.Tx) {
		for _, e := range s.Page(tx, 0, math.MaxInt) {
			keys = append(keys, e.Key)
		}
	})
	return keys
}

func TestTiesGoByWhenTheirKeysCame(t *testing.T) {
	f := newFixture(t)
	sorted := live.Sort(f.sizes, byValue)
	f.start()
	for _, key := range []path{"c", "a", "b"} {
		f.set(key, 1)
	}
	require.Equal(t, []path{"c", "a", "b"}, keysInOrder(f, sorted))

	f.set("c", 2)
	require.Equal(t, []path{"a", "b", "c"}, keysInOrder(f, sorted))
	f.set("c", 1)
	require.Equal(t, []path{"c", "a", "b"}, keysInOrder(f, sorted), "a new value is not a new key")

	f.write(cleared("c", 0))
	f.set("c", 1)
	require.Equal(t, []path{"a", "b", "c"}, keysInOrder(f, sorted))
}

func TestPagesAndRanksAgreeWithAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	f := newFixture(t)
	sorted := live.Sort(f.sizes, byValue)
	f.start()
	var want []entry // in order of arrival
	for range 6000 {
		key, n := numbered(r.IntN(3000)), r.IntN(20)
		i := slices.IndexFunc(want, func(e entry) bool { return e.Key == key })
		switch {
		case i < 0:
			f.set(key, n)
			want = append(want, entry{key, n})
		case n < 5:
			f.write(cleared(key, 0))
			want = slices.Delete(want, i, i+1)
		default:
			f.set(key, n)
			want[i].Value = n
		}
	}
	slices.SortStableFunc(want, byValue)
	f.read(func(tx live.Tx) {
		for _, limit := range []int{1, 7, 200} {
			var got []entry
			for offset := 0; offset < sorted.Len(tx); offset += limit {
				got = append(got, sorted.Page(tx, offset, limit)...)
			}
			require.Equal(t, want, got)
		}
		for i, e := range want {
			rank, _ := sorted.Rank(tx, e.Key)
			require.Equal(t, i, rank)
		}
	})
}

func TestPageAtTheEdges(t *testing.T) {
	f := newFixture(t)
	sorted := live.Sort(f.sizes, byValue)
	f.start().setMany(3)
	f.read(func(tx live.Tx) {
		require.Empty(t, sorted.Page(tx, 0, 0))
		require.Empty(t, sorted.Page(tx, 3, 1))
		require.Empty(t, sorted.Page(tx, math.MaxInt, math.MaxInt))
		require.Equal(t, []entry{{"e/2", 2}}, sorted.Page(tx, 2, math.MaxInt))
		requireMisuse(t, "negative", func() { sorted.Page(tx, -1, 1) })
		requireMisuse(t, "negative", func() { sorted.Page(tx, 0, -1) })

		sorted.Page(tx, 0, 1)[0].Value = 9
		require.Equal(t, []entry{{"e/0", 0}}, sorted.Page(tx, 0, 1), "a page is the caller's own")

		_, ok := sorted.Rank(tx, "absent")
		require.False(t, ok)
	})
}

func TestANaNValueCanBeSorted(t *testing.T) {
	f := newFixture(t)
	roots := live.Map(f.sizes, func(_ path, n int) (float64, bool) { return math.Sqrt(float64(n)), true })
	sorted := live.Sort(roots, func(a, b live.Entry[path, float64]) int { return cmp.Compare(a.Value, b.Value) })
	f.start().write(sized("a", 0, 4), sized("b", 0, -1), sized("c", 0, -1))
	f.set("b", 9)
	require.Equal(t, []path{"c", "a", "b"}, keysInOrder(f, sorted))
}

func TestAnInconsistentOrderLosesNoEntry(t *testing.T) {
	f := newFixture(t)
	sorted := live.Sort(f.sizes, func(entry, entry) int { return -1 })
	f.start().setMany(4)
	f.write(sized("e/0", 1, 9), cleared("e/2", 1))
	require.ElementsMatch(t, []path{"e/0", "e/1", "e/3"}, keysInOrder(f, sorted))
}
