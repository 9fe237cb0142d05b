package live_test

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// watched returns what a Map of a table has been given, for the test to reset.
func watched[K comparable, V any](t *live.Table[K, V]) *[]V {
	seen := new([]V)
	live.Map(t, func(_ K, v V) (struct{}, bool) {
		*seen = append(*seen, v)
		return struct{}{}, true
	})
	return seen
}

func TestOnlyACommitsNetChangeFlowsOn(t *testing.T) {
	f := newFixture(t)
	sizes, totals := watched(f.sizes), watched(live.Fold(f.sizes, together, sum))
	f.start().write(sized("a", 0, 1), sized("b", 0, 5), sized("a", 1, 2))
	require.Equal(t, []int{2, 5}, *sizes)

	passing := sized("c", 0, 9)
	f.apply(rowstore.Add(passing), rowstore.Add(sized("a", 2, 7)), rowstore.Add(sized("a", 3, 2)), rowstore.Remove(passing))
	require.Equal(t, []int{2, 5}, *sizes)

	f.write(sized("a", 4, 5), sized("b", 4, 2))
	require.Equal(t, []int{2, 5, 5, 2}, *sizes)
	require.Equal(t, []int{7}, *totals)
}

// requireDeepEqualsVerdict has a table go from each value to each, and compares what
// flows on, and what a feed that missed a value in between says, with DeepEqual.
func requireDeepEqualsVerdict[V any](t *testing.T, values ...V) {
	t.Helper()
	for i, a := range values {
		for j, b := range values {
			f := newFixture(t)
			mapped := live.Map(f.sizes, func(_ path, n int) (V, bool) { return values[n%len(values)], true })
			seen := watched(mapped)
			f.start().set("a", i)
			feed := following(t, mapped)
			f.set("a", j+len(values))
			require.Equal(t, reflect.DeepEqual(a, b), len(*seen) == 1, "%#v, then %#v", a, b)

			f.write(cleared("a", 0))
			f.set("a", j)
			require.Equal(t, reflect.DeepEqual(a, b), len(poll(t, feed)) == 0, "%#v, nothing, then %#v", a, b)
		}
	}
}

func TestAValueIsAChangeUnlessDeepEqualToTheLast(t *testing.T) {
	type flat struct {
		name  string
		level [2]float32
	}
	type deep struct {
		n [1]*int
	}
	type blank struct{ _, n int }
	type ring struct{ next *ring }
	nan, loop, otherLoop := math.NaN(), new(ring), new(ring)
	loop.next, otherLoop.next = loop, otherLoop

	requireDeepEqualsVerdict(t, 0, 1, math.Copysign(0, -1), nan)
	requireDeepEqualsVerdict(t, complex(1, 2), complex(1, nan))
	requireDeepEqualsVerdict(t, struct{}{})
	requireDeepEqualsVerdict(t, flat{}, flat{name: "a"}, flat{name: string([]byte("a"))}, flat{level: [2]float32{1: float32(nan)}})
	requireDeepEqualsVerdict(t, deep{}, deep{[1]*int{new(1)}}, deep{[1]*int{new(1)}}, deep{[1]*int{new(2)}})
	requireDeepEqualsVerdict(t, blank{}, *(*blank)(unsafe.Pointer(&[2]int{1, 0}))) // as padding that came from C might
	requireDeepEqualsVerdict(t, nil, []float64{}, []float64{1}, []float64{1}, []float64{nan}, []float64{nan})
	requireDeepEqualsVerdict(t, nil, ints{}, ints{"a": 1}, ints{"a": 1})
	requireDeepEqualsVerdict[any](t, nil, 1, int64(1), []int{1}, []int{1}, nan)
	requireDeepEqualsVerdict(t, nil, func() {})
	requireDeepEqualsVerdict(t, nil, make(chan int), make(chan int))
	requireDeepEqualsVerdict(t, loop, otherLoop, new(ring))
	requireDeepEqualsVerdict(t, time.Unix(1, 0).In(time.FixedZone("", 60)), time.Unix(1, 0).In(time.FixedZone("", 60)), time.Unix(1, 0).UTC())
}

func TestADiamondIsComputedOnceAfterBothSides(t *testing.T) {
	f := newFixture(t)
	tenfold := func(_ path, n int) (int, bool) { return 10 * n, true }
	var calls [][2]int
	live.Join(live.Map(f.sizes, same), live.Map(live.Map(f.sizes, tenfold), same), itself, func(_ path, a, b int, _ bool) (int, bool) {
		calls = append(calls, [2]int{a, b})
		return 0, true
	})
	f.start().set("a", 1)
	f.set("a", 2)
	require.Equal(t, [][2]int{{1, 10}, {2, 20}}, calls)
}

func TestASelfJoinIsComputedOnceAKey(t *testing.T) {
	f := newFixture(t)
	calls := map[path][][2]int{}
	live.Join(f.sizes, f.sizes, func(key path, _ int) path { return key.Parent() }, func(key path, own, parents int, _ bool) (int, bool) {
		calls[key] = append(calls[key], [2]int{own, parents})
		return 0, true
	})
	f.start().write(sized("a/b", 0, 2), sized("a/c", 0, 3), sized("a", 0, 1))
	f.write(sized("a/b", 1, 20), sized("a", 1, 10))
	require.Equal(t, map[path][][2]int{
		"a":   {{1, 0}, {10, 0}},
		"a/b": {{2, 1}, {20, 10}},
		"a/c": {{3, 1}, {3, 10}},
	}, calls)
}

func TestAFoldsGroupStartsFromZeroAndLeavesWithItsLastMember(t *testing.T) {
	f := newFixture(t)
	sums := live.Fold(f.sizes, together, sum)
	trails := live.Fold(f.sizes, together, func(acc []int, n, delta int) []int { return append(slices.Clip(acc), delta*n) })
	f.start().write(sized("a", 0, 3), sized("b", 0, -3))
	require.Equal(t, ints{"all": 0}, contents(f, sums), "a total of zero is still a total")

	f.set("a", 4)
	require.Equal(t, []int{3, -3, -3, 4}, contents(f, trails)["all"])

	f.write(cleared("a", 1), cleared("b", 1), sized("c", 1, 5))
	require.Equal(t, []int{5}, contents(f, trails)["all"])

	f.write(cleared("c", 2))
	require.Empty(t, contents(f, trails))
}

func TestGroupFilesAKeyOnceUnderEachOfItsGroups(t *testing.T) {
	f := newFixture(t)
	var reused []int
	digits := live.Group(f.sizes, func(_ path, n int) []int {
		reused = append(reused[:0], n/10, n%10)
		return reused
	})
	f.start().write(sized("a", 0, 11), sized("b", 0, 12), sized("c", 0, 11))
	f.set("c", 22)
	f.read(func(tx live.Tx) {
		require.Equal(t, ints{"a": 11, "b": 12}, maps.Collect(digits.Get(tx, 1)))
		require.Equal(t, ints{"b": 12, "c": 22}, maps.Collect(digits.Get(tx, 2)))
		require.Empty(t, maps.Collect(digits.Get(tx, 3)))
		require.Equal(t, []int{2, 2, 0}, []int{digits.Count(tx, 1), digits.Count(tx, 2), digits.Count(tx, 3)})
		for range digits.Get(tx, 1) {
			break // an iterator that went on would panic
		}
	})
}
