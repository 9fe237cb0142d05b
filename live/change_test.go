package live_test

import (
	"fmt"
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

func requireDeepEqualsVerdict[V any](t *testing.T, values ...V) {
	t.Helper()
	requireVerdict(t, reflect.DeepEqual, values)
}

// requireTextsVerdict is for floats: as text, a NaN equals itself and -0 is not 0.
func requireTextsVerdict[V any](t *testing.T, values ...V) {
	t.Helper()
	requireVerdict(t, func(a, b any) bool { return fmt.Sprintf("%T %#[1]v", a) == fmt.Sprintf("%T %#[1]v", b) }, values)
}

// requireVerdict has a table go from each value to each, and compares what flows on,
// and what a feed that missed a value in between says, with equal.
func requireVerdict[V any](t *testing.T, equal func(a, b any) bool, values []V) {
	t.Helper()
	for i, a := range values {
		for j, b := range values {
			f := newFixture(t)
			mapped := live.Map(f.sizes, func(_ path, n int) (V, bool) { return values[n%len(values)], true })
			seen := watched(mapped)
			f.start().set("a", i)
			feed := following(t, mapped)
			f.set("a", j+len(values))
			require.Equal(t, equal(a, b), len(*seen) == 1, "%#v, then %#v", a, b)

			f.write(cleared("a", 0))
			f.set("a", j)
			require.Equal(t, equal(a, b), len(poll(t, feed)) == 0, "%#v, nothing, then %#v", a, b)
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
	loop, otherLoop := new(ring), new(ring)
	loop.next, otherLoop.next = loop, otherLoop

	requireDeepEqualsVerdict(t, struct{}{})
	requireDeepEqualsVerdict(t, flat{}, flat{name: "a"}, flat{name: string([]byte("a"))}, flat{level: [2]float32{1: 1}})
	requireDeepEqualsVerdict(t, deep{}, deep{[1]*int{new(1)}}, deep{[1]*int{new(1)}}, deep{[1]*int{new(2)}})
	requireDeepEqualsVerdict(t, blank{}, *(*blank)(unsafe.Pointer(&[2]int{1, 0}))) // as padding that came from C might
	requireDeepEqualsVerdict(t, nil, []float64{}, []float64{1}, []float64{1})
	requireDeepEqualsVerdict(t, nil, ints{}, ints{"a": 1}, ints{"a": 1})
	requireDeepEqualsVerdict[any](t, nil, 1, int64(1), []int{1}, []int{1}, 1.0)
	requireDeepEqualsVerdict(t, nil, func() {})
	requireDeepEqualsVerdict(t, nil, make(chan int), make(chan int))
	requireDeepEqualsVerdict(t, loop, otherLoop, new(ring))
	requireDeepEqualsVerdict(t, time.Unix(1, 0).In(time.FixedZone("", 60)), time.Unix(1, 0).In(time.FixedZone("", 60)), time.Unix(1, 0).UTC())
}

func TestFloatsAreComparedByTheirBits(t *testing.T) {
	type flat struct {
		name  string
		level [2]float32
	}
	nan, minus := math.NaN(), math.Copysign(0, -1)
	requireTextsVerdict(t, 0, 1, minus, nan)
	requireTextsVerdict(t, complex(1, 0), complex(1, minus), complex(1, nan), complex(nan, 1))
	requireTextsVerdict(t, flat{}, flat{level: [2]float32{1: float32(minus)}}, flat{level: [2]float32{float32(nan)}}, flat{"a", [2]float32{float32(nan)}})
	requireTextsVerdict(t, []float64{0}, []float64{minus}, []float64{nan}, []float64{nan})
	requireTextsVerdict(t, map[int]float64{1: 0}, map[int]float64{1: minus}, map[int]float64{1: nan}, map[int]float64{1: nan})
	requireTextsVerdict(t, map[float64]int{0: 1}, map[float64]int{minus: 1}, map[float64]int{nan: 1}, map[float64]int{nan: 1}, map[float64]int{nan: 2})
	requireTextsVerdict[any](t, 0.0, minus, nan, float32(nan))

	requireVerdict(t, func(a, b any) bool { return math.Float64bits(a.(float64)) == math.Float64bits(b.(float64)) },
		[]float64{nan, math.Float64frombits(math.Float64bits(nan) + 1)})
	requireVerdict(t, func(a, b any) bool { return math.Float32bits(a.(float32)) == math.Float32bits(b.(float32)) },
		[]float32{math.Float32frombits(0x7fc00001), math.Float32frombits(0x7f800001)}) // quiet and signalling
}

func TestMapsThatAppendToOneValueKeepTheirOwnResults(t *testing.T) {
	f, blob := newFixture(t), rowstore.NewComponent[[]byte]("blob")
	blobs := live.Current(f.g, "", blob, tick)
	with := func(suffix byte) *live.Table[path, []byte] {
		return live.Map(blobs, func(_ path, b []byte) ([]byte, bool) { return append(b, suffix), true })
	}
	x, y := with('x'), with('y')
	f.start().write(rowstore.NewRow("a", at(0), blob.Cell([]byte("abc"))))
	require.Equal(t, "abcx abcy", fmt.Sprintf("%s %s", contents(f, x)["a"], contents(f, y)["a"]))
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
