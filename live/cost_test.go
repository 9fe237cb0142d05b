package live_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/live"
)

func TestAWriteCostsWhatItChangesAndNotWhatTheTablesHold(t *testing.T) {
	f, calls := newFixture(t), 0
	for _, declare := range hooked {
		declare(f.sizes, func() { calls++ })
	}
	f.start().setMany(5000)
	feed := following(t, f.sizes)
	f.set(numbered(1), -1) // the first write after Start copies what the store shared with a snapshot

	calls = 0
	bytes := alloctest.Bytes(func() {
		f.set(numbered(1), 2500)
		poll(t, feed)
	})
	require.Less(t, calls, 50)
	require.Less(t, bytes, 8<<10)
}

func TestAChangeOfValueAllocatesNothing(t *testing.T) {
	bare, f := newFixture(t), newFixture(t)
	live.Sort(live.Join(live.Fold(live.Map(f.sizes, same), together, sum), f.sizes, itself, add), byValue)
	f.start()
	n := 0
	allocs := func(f *fixture) float64 {
		return testing.AllocsPerRun(200, func() {
			n++
			must(f.store.Insert(sized("a", n, n)))
		})
	}
	require.Equal(t, allocs(bare), allocs(f))
}

// declareTheRest declares every operator, tables that follow a clock, and one whose
// every entry reads a key, groups and a deadline of its own.
func declareTheRest(f *fixture) {
	for _, declare := range hooked {
		declare(f.sizes, func() {})
	}
	clock := live.NewClock(f.g, tick.At(0))
	now := live.Union(live.At(f.g, "", size, clock), live.Latest(f.g, "", size, tick))
	groups := live.Group(f.sizes, func(_ path, n int) []int { return []int{n} })
	lists := live.SortEach(f.sizes, value, byValue)
	live.Derive(f.sizes, func(tx live.Tx, key path, n int) (int, bool) {
		now.Get(tx, key+"/absent")
		groups.Get(tx, n)
		lists.Rank(tx, key)
		return groups.Count(tx, n) + lists.Len(tx, n), clock.Reached(tx, int64(n))
	})
}

// heldBy returns the heap that a graph and its feeds take, once work has been done on
// its store. The store's own memory is left out by measuring again without them.
func heldBy(t *testing.T, work func(f *fixture), more ...func(*fixture)) int64 {
	f := newFixture(t)
	for _, name := range []string{"Map", "Join/on", "Join/f", "Fold/by", "Fold/f", "Group", "Sort"} {
		hooked[name](f.sizes, func() {})
	}
	live.Group(f.sizes, func(_ path, n int) []int { return []int{-1, n} })
	live.Join(live.Fold(f.sizes, itself, sum), f.sizes, itself, add)
	for _, declare := range more {
		declare(f)
	}
	feed := following(t, f.start().sizes) // and never read again
	work(f)

	with := alloctest.Heap()
	runtime.KeepAlive(feed)
	store := f.store
	f.g.Close()
	*f = fixture{}
	defer runtime.KeepAlive(store)
	return with - alloctest.Heap()
}

func TestMemoryFollowsTheRowsDown(t *testing.T) {
	const entities, little = 4000, 48 << 10
	keep := func(rows int) func(*fixture) {
		return func(f *fixture) {
			f.setMany(entities)
			f.gc(rowstore.GCOptions{Target: rowstore.KeepRows(rows)})
		}
	}
	require.Greater(t, heldBy(t, keep(entities)), int64(50*little))
	require.Less(t, heldBy(t, keep(10)), int64(little))
	require.Less(t, heldBy(t, keep(0)), int64(little/3))
	unused := heldBy(t, func(*fixture) {}, declareTheRest)
	require.Less(t, heldBy(t, keep(10), declareTheRest)-unused, int64(2*little))
	require.Less(t, heldBy(t, keep(0), declareTheRest)-unused, int64(little/3))
}

func TestSourcesHoldNothingOnceTheRowsHaveGone(t *testing.T) {
	store := must(rowstore.New())
	g := live.New(store)
	clock := live.NewClock(g, tick.At(0))
	rows, around := live.Rows(g, "", size, tick), live.Around(g, "", size, clock, 10, 10)
	live.At(g, "", size, clock)
	require.NoError(t, g.Start())
	for i := range 6000 {
		must(store.Insert(sized(numbered(i%2000), i, i)))
	}
	require.NoError(t, clock.Set(3000))
	require.NoError(t, g.Read(func(tx live.Tx) { // which builds their indexes
		rows.Get(tx, rowstore.RowID{})
		around.Get(tx, rowstore.RowID{})
	}))
	must(store.GC(everything))

	with := alloctest.Heap()
	g.Close()
	require.Less(t, with-alloctest.Heap(), int64(16<<10))
	runtime.KeepAlive(store)
}

func TestAFeedThatIsNotReadDoesNotGrow(t *testing.T) {
	held := heldBy(t, func(f *fixture) {
		for i := range 2000 {
			f.write(sized("steady", i, i), sized(numbered(i), 0, i), cleared(numbered(i-1), 1))
		}
	})
	require.Less(t, held, int64(32<<10))
}

func TestNothingKeepsAValueThatHasLeft(t *testing.T) {
	type blob [64]byte
	f := newFixture(t)
	var values []weak.Pointer[blob]
	blobs := live.Map(f.sizes, func(_ path, n int) (*blob, bool) {
		b := &blob{byte(n / 2)}
		values = append(values, weak.Make(b))
		return b, true
	})
	live.Group(blobs, func(_ path, b *blob) []*blob { return []*blob{b} })
	live.Fold(blobs, func(_ path, b *blob) *blob { return b }, func(_, b *blob, _ int) *blob { return b })
	live.Sort(blobs, func(a, b live.Entry[path, *blob]) int { return 0 })
	kept := func() (indexes []int) {
		runtime.GC()
		for i, v := range values {
			if v.Value() != nil {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	f.start().setMany(3)
	f.set(numbered(0), 1)
	require.Equal(t, []int{0, 1, 2}, kept(), "an equal value is dropped")

	feed := following(t, blobs)
	f.set(numbered(1), 9)
	feed.Close()
	require.Equal(t, []int{0, 2, 4}, kept(), "a closed feed has no old values")

	f.write(cleared(numbered(2), 1))
	require.Equal(t, []int{0, 4}, kept())

	closed := weak.Make(feed)
	f.gc(rowstore.GCOptions{Target: rowstore.Everything()})
	require.Empty(t, kept())
	require.Nil(t, closed.Value())
	runtime.KeepAlive(f)
}

func TestACommitRunsOnlyTheTablesThatItReaches(t *testing.T) {
	f := newFixture(t)
	clock := live.NewClock(f.g, tick.At(0))
	live.Map(live.Current(f.g, "a/b", size, tick), same)
	live.Rows(f.g, "ab", size, tick)
	live.At(f.g, "", rowstore.NewComponent[int]("weight"), clock)
	before := f.start().g.Tables()
	f.write(sized("a", 0, 1), sized("a/bc", 0, 1), sized("abc", 0, 1))
	require.Equal(t, before[1:], f.g.Tables()[1:], "no time is spent in the others")
}
