package live_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func TestAFunctionRunsAgainOnlyWhenWhatItReadHasChanged(t *testing.T) {
	f, asker := newFixture(t), rowstore.NewComponent[int]("asker")
	clock, askers := live.NewClock(f.g, tick.At(0)), live.Current(f.g, "", asker, tick)
	groups, list := live.Group(f.sizes, parity), live.Sort(f.sizes, byValue)
	lists := live.SortEach(f.sizes, func(_ path, n int) int { return n % 2 }, byValue)
	always := func(entry) bool { return true }
	reads := map[path]func(live.Tx){
		"Get":         func(tx live.Tx) { f.sizes.Get(tx, "a"); f.sizes.Get(tx, "a") },
		"Get absent":  func(tx live.Tx) { f.sizes.Get(tx, "new") },
		"All":         func(tx live.Tx) { _ = maps.Collect(f.sizes.All(tx)) },
		"Len":         func(tx live.Tx) { f.sizes.Len(tx) },
		"group":       func(tx live.Tx) { _ = maps.Collect(groups.Get(tx, 0)) },
		"Count":       func(tx live.Tx) { groups.Count(tx, 0) },
		"list Page":   func(tx live.Tx) { list.Page(tx, 0, 1) },
		"list Len":    func(tx live.Tx) { list.Len(tx) },
		"each Page":   func(tx live.Tx) { lists.Page(tx, 0, 0, 1) },
		"each Search": func(tx live.Tx) { lists.Search(tx, 0, always) },
		"each Len":    func(tx live.Tx) { lists.Len(tx, 0) },
		"each Rank":   func(tx live.Tx) { lists.Rank(tx, "new") },
		"Time":        func(tx live.Tx) { clock.Time(tx) },
	}
	var ran []path
	live.Derive(askers, func(tx live.Tx, key path, _ int) (int, bool) {
		ran = append(ran, key)
		reads[key](tx)
		return 0, true
	})
	f.write(sized("a", 0, 0), sized("b", 0, 1), sized("c", 0, 2))
	for key := range reads {
		f.write(rowstore.NewRow(key, nil, asker.Cell(0)))
	}
	f.start()
	requireRan := func(what string, change func(), want ...path) {
		t.Helper()
		ran = nil
		change()
		require.ElementsMatch(t, want, ran, what)
	}
	requireRan("an equal value", func() { f.set("a", 0) })
	requireRan("a move", func() { require.NoError(t, clock.Set(1)) }, "Time")
	requireRan("another group", func() { f.set("b", 3) }, "All", "list Page")
	requireRan("a change within the group", func() { f.set("a", 4) }, "Get", "All", "list Page", "group", "each Page", "each Search")
	requireRan("a swap of groups", func() { f.write(sized("b", 0, 2), sized("c", 0, 3)) }, "All", "list Page", "group", "each Page", "each Search")
	requireRan("a key for a key", func() { f.write(cleared("c", 0), sized("new", 0, 1)) }, "Get absent", "All", "list Page", "each Rank")
	requireRan("a key in the other group", func() { f.set("c", 1) }, "All", "Len", "list Page", "list Len", "each Rank")
	requireRan("a key in the group", func() { f.set("d", 0) },
		"All", "Len", "list Page", "list Len", "group", "Count", "each Page", "each Search", "each Len")
}

func TestWhatTheLastCallDidNotReadIsForgotten(t *testing.T) {
	f, calls := newFixture(t), 0
	live.Derive(live.Current(f.g, "reader", size, tick), func(tx live.Tx, _ path, _ int) (int, bool) {
		calls++
		n, _ := f.sizes.Get(tx, "switch")
		return f.sizes.Get(tx, numbered(n))
	})
	f.start().set("reader", 0)
	f.set("switch", 1)
	f.set(numbered(0), 5)
	require.Equal(t, 2, calls)
	f.set(numbered(1), 5)
	require.Equal(t, 3, calls)
}

func TestMisusingAFunctionsTxStopsTheGraph(t *testing.T) {
	var (
		self, later *table
		clock       *live.Clock
		kept        live.Tx
	)
	for _, c := range []struct {
		message string
		use     func(*fixture, live.Tx)
	}{
		{"declared earlier", func(_ *fixture, tx live.Tx) { later.Len(tx) }},
		{"declared earlier", func(_ *fixture, tx live.Tx) { self.Get(tx, "a") }},
		{"declared earlier", func(_ *fixture, tx live.Tx) { clock.Reached(tx, 0) }},
		{"LastEventID", func(_ *fixture, tx live.Tx) { tx.LastEventID() }},
		{"is kept", func(f *fixture, tx live.Tx) {
			if kept == (live.Tx{}) {
				kept = tx
			}
			f.sizes.Len(kept)
		}},
	} {
		f := newFixture(t)
		self = live.Derive(f.sizes, func(tx live.Tx, _ path, n int) (int, bool) { c.use(f, tx); return n, true })
		later, clock = live.Map(f.sizes, same), live.NewClock(f.g, tick.At(0))
		f.start().setMany(2)
		requireStopped(t, f.g, f.sizes, rowstore.ErrInvalidArgument, c.message)
	}
}

func TestKeepingExpandsTxOrEmitPanics(t *testing.T) {
	f := newFixture(t)
	var keptTx live.Tx
	var keptEmit func(int, int)
	live.Expand(f.sizes, func(tx live.Tx, _ path, _ int, emit func(int, int)) { keptTx, keptEmit = tx, emit })
	f.start().set("a", 1)
	requireMisuse(t, "is kept", func() { f.sizes.Len(keptTx) })
	requireMisuse(t, "emit is used after", func() { keptEmit(1, 1) })
}

func TestWhatExpandEmitsUnchangedIsNoChange(t *testing.T) {
	f := newFixture(t)
	seen := watched(live.Expand(f.sizes, func(_ live.Tx, _ path, n int, emit func(int, int)) {
		for i := range n {
			emit(i, -n) // which the next replaces
			emit(i, i)
		}
	}))
	f.start().set("a", 3)
	*seen = nil
	f.set("a", 4)
	require.Equal(t, []int{3}, *seen)
}
