package live_test

import (
	"bytes"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// awaitGoroutineIn returns once some goroutine has a function on its stack. It is for
// those that wait for a mutex, which synctest does not count as blocked.
func awaitGoroutineIn(function string) {
	stacks := make([]byte, 1<<20)
	for !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte(function)) {
		runtime.Gosched()
	}
}

func TestStartFillsAsOneChange(t *testing.T) {
	const entities = 5000 // more than a view's replay gives in one call
	f := newFixture(t)
	sizes, totals := watched(f.sizes), watched(live.Fold(f.sizes, together, sum))
	f.setMany(entities)
	f.set(numbered(0), 7)
	f.start()
	require.Len(t, *sizes, entities)
	require.Equal(t, []int{7 + entities*(entities-1)/2}, *totals)
}

func TestStartBesideAWriterMissesAndRepeatsNothing(t *testing.T) {
	store := must(rowstore.New())
	var done atomic.Bool
	var writer sync.WaitGroup
	var starting atomic.Pointer[live.Graph]
	must(store.RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		runtime.Gosched() // let Start run while a commit is visible but not yet delivered
		if g := starting.Load(); g != nil {
			_ = g.Read(func(tx live.Tx) { assert.Equal(t, events[0].EventID-1, tx.LastEventID()) }) // refused until it is filled
		}
	})))
	// Every event adds one to the total.
	writer.Go(func() {
		for i := 0; !done.Load(); i++ {
			must(store.Insert(sized(numbered(i%50), i, 1+i/50)))
		}
	})
	defer writer.Wait()
	defer done.Store(true)
	for range 200 {
		g := live.New(store)
		totals := live.Fold(live.Current(g, "", size, tick), together, sum)
		starting.Store(g)
		require.NoError(t, g.Start())
		for range 3 {
			require.NoError(t, g.Read(func(tx live.Tx) {
				total, _ := totals.Get(tx, "all")
				require.EqualValues(t, tx.LastEventID(), total)
			}))
			runtime.Gosched()
		}
		g.Close()
	}
}

func TestLastEventIDCountsCommitsThatChangeNoTable(t *testing.T) {
	f := newFixture(t)
	f.setMany(2)
	f.gc(rowstore.GCOptions{Target: rowstore.Everything()})
	f.start().read(func(tx live.Tx) { require.EqualValues(t, 4, tx.LastEventID()) })
	f.write(rowstore.NewRow("other", nil, rowstore.Clear("other")))
	f.read(func(tx live.Tx) { require.EqualValues(t, 5, tx.LastEventID()) })
}

func TestCallbacksReadTheTablesAsOfTheirCommit(t *testing.T) {
	var f *fixture
	seen := map[string]int{}
	look := func(who string) { seen[who] = contents(f, f.sizes)["a"] }
	register := func(when string) {
		must(f.store.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { look(when + " view") })))
		must(f.store.RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff {
			look(when + " trigger")
			return nil
		}))
	}
	f = newFixture(t, rowstore.WithRule(func(rowstore.Reader, []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
		look("rule")
		return nil, nil
	}))
	register("earlier")
	f.start()
	register("later")
	f.set("a", 1)
	must(f.store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
		look("Update")
		return []rowstore.StoreDiff{rowstore.Add(sized("a", 1, 2))}, nil
	}))
	require.Equal(t, map[string]int{"Update": 1, "rule": 1, "earlier view": 1, "earlier trigger": 1, "later view": 2, "later trigger": 2}, seen)
}

func TestReadersFeedsAndWritersAtOnceSeeWholeCommits(t *testing.T) {
	const accounts, funds, transfers = 10, 45, 300
	f := newFixture(t)
	totals, sorted := live.Fold(f.sizes, together, sum), live.Sort(f.sizes, byValue)
	f.start().setMany(accounts)

	var writers, readers sync.WaitGroup
	for w := range 3 {
		writers.Go(func() {
			for i := range transfers {
				from, to := numbered((i+w)%accounts), numbered((i+w+1+i%7)%accounts)
				must(f.store.Update(func(rowstore.Reader) (diffs []rowstore.StoreDiff, err error) {
					err = f.g.Read(func(tx live.Tx) {
						a, _ := f.sizes.Get(tx, from)
						b, _ := f.sizes.Get(tx, to)
						diffs = []rowstore.StoreDiff{rowstore.Add(sized(from, 0, a-i)), rowstore.Add(sized(to, 0, b+i))}
					})
					return diffs, err
				}))
			}
		})
	}
	var done atomic.Bool
	for range 2 {
		readers.Go(func() {
			for !done.Load() {
				assert.NoError(t, f.g.Read(func(tx live.Tx) {
					total, _ := totals.Get(tx, "all")
					listed := 0
					for _, e := range sorted.Page(tx, 0, sorted.Len(tx)) {
						listed += e.Value
					}
					assert.Equal(t, [2]int{funds, funds}, [2]int{total, listed})
				}))
				runtime.Gosched()
			}
		})
		readers.Go(func() {
			feed, mirror := f.sizes.Feed(), ints{}
			for ended := false; !ended; _, ended = mirror["end"] {
				assert.True(t, follow(mirror, must(feed.Next(t.Context()))))
				total := 0
				for _, n := range mirror {
					total += n
				}
				assert.Equal(t, funds, total)
			}
		})
	}
	writers.Wait()
	f.set("end", 0)
	done.Store(true)
	readers.Wait()
}

// useWhatIsSafeAnywhere ends by closing the graph.
func useWhatIsSafeAnywhere(f *fixture, feed *live.Feed[path, int]) {
	assert.NoError(f.t, f.g.Err())
	f.sizes.Feed().Close()
	feed.Close()
	f.g.Close()
}

func TestErrFeedAndCloseAreSafeAnywhere(t *testing.T) {
	for name, run := range map[string]func(*fixture){
		"in Read, while a writer waits": func(f *fixture) {
			feed := following(f.t, f.start().sizes)
			f.set("a", 1)
			var writer sync.WaitGroup
			defer writer.Wait()
			f.read(func(tx live.Tx) {
				writer.Go(func() { f.set("b", 1) })
				awaitGoroutineIn("Lock).Lock")
				useWhatIsSafeAnywhere(f, feed)
				require.Equal(f.t, 1, f.sizes.Len(tx), "the Tx is still good")
			})
		},
		"in a table's function": func(f *fixture) {
			var feed *live.Feed[path, int]
			hooked["Map"](f.sizes, func() { useWhatIsSafeAnywhere(f, feed) })
			feed = following(f.t, f.start().sizes)
			f.set("a", 1)
		},
		"in a table's function, during Start": func(f *fixture) {
			hooked["Map"](f.sizes, func() { useWhatIsSafeAnywhere(f, f.sizes.Feed()) })
			f.set("a", 1)
			require.ErrorIs(f.t, f.g.Start(), rowstore.ErrClosed)
		},
		"in a view": func(f *fixture) {
			feed := following(f.t, f.start().sizes)
			must(f.store.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { useWhatIsSafeAnywhere(f, feed) })))
			f.set("a", 1)
		},
		"before Start": func(f *fixture) {
			useWhatIsSafeAnywhere(f, f.sizes.Feed())
			require.ErrorIs(f.t, f.g.Start(), rowstore.ErrClosed)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			seen := watched(f.sizes)
			run(f)
			f.set("later", 9)
			require.NotContains(t, *seen, 9)
			require.ErrorIs(t, f.g.Read(func(live.Tx) { t.Error("Read called its function") }), rowstore.ErrClosed)
			require.NoError(t, f.g.Err())
		})
	}
}

func TestAFailureInReadLeavesTheGraphRunning(t *testing.T) {
	f := newFixture(t).start()
	require.PanicsWithValue(t, "boom", func() { f.read(func(live.Tx) { panic("boom") }) })
	aside(func() { f.read(func(live.Tx) { runtime.Goexit() }) })
	f.set("a", 1)
	require.Equal(t, ints{"a": 1}, contents(f, f.sizes))
}

func TestCallsOutOfTurnAreRefused(t *testing.T) {
	f := newFixture(t)
	require.ErrorIs(t, f.g.Read(func(live.Tx) { t.Error("Read called its function") }), rowstore.ErrInvalidArgument)
	require.NoError(t, f.g.Err())
	f.start()
	require.ErrorIs(t, f.g.Start(), rowstore.ErrInvalidArgument)
	require.ErrorIs(t, f.g.Read(nil), rowstore.ErrInvalidArgument)
	requireMisuse(t, "after Start", func() { live.Current(f.g, "", size, tick) })
	for _, declare := range hooked {
		requireMisuse(t, "after Start", func() { declare(f.sizes, func() { t.Error("a refused table was computed") }) })
	}
	f.setMany(2)
	require.Len(t, contents(f, f.sizes), 2)
}

func TestStartRefusesWhatCannotWork(t *testing.T) {
	require.ErrorIs(t, live.New(nil).Start(), rowstore.ErrInvalidArgument)
	require.ErrorIs(t, new(live.Graph).Start(), rowstore.ErrInvalidArgument)

	f := newFixture(t)
	live.Current(f.g, "", rowstore.Component[int]{}, tick)
	require.ErrorIs(t, f.g.Start(), rowstore.ErrInvalidArgument)
	requireStopped(t, f.g, f.sizes, rowstore.ErrInvalidArgument, "NewComponent")

	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		_, err := f.store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) { return nil, f.g.Start() })
		require.ErrorIs(t, err, rowstore.ErrReentrantWrite)
		requireStopped(t, f.g, f.sizes, rowstore.ErrReentrantWrite, "Start")
	})
}

func TestABadDeclarationPanicsAndHarmsNothing(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	in, none, clock := f.sizes, (*table)(nil), live.NewClock(f.g, tick.At(0))
	for message, declarations := range map[string][]func(){
		"nil Graph": {
			func() { live.Current(nil, "", size, tick) },
			func() { live.Latest(nil, "", size, tick) },
			func() { live.Rows(nil, "", size, tick) },
			func() { live.At(nil, "", size, clock) },
			func() { live.Around(nil, "", size, clock, 0, 0) },
			func() { live.NewClock(nil, tick.At(0)) },
		},
		"another graph": {
			func() { live.Join(in, other.sizes, itself, add) },
			func() { live.Union(in, other.sizes) },
			func() { live.At(other.g, "", size, clock) },
			func() { live.Around(other.g, "", size, clock, 0, 0) },
		},
		"nil or zero Clock": {
			func() { live.At(f.g, "", size, nil) },
			func() { live.Around(f.g, "", size, new(live.Clock), 0, 0) },
		},
		"negative": {
			func() { live.Around(f.g, "", size, clock, -1, 0) },
			func() { live.Around(f.g, "", size, clock, 0, -1) },
		},
		"nil or zero Table": {
			func() { live.Map(none, same) },
			func() { live.Map(new(table), same) },
			func() { live.Join(none, in, itself, add) },
			func() { live.Join(in, none, itself, add) },
			func() { live.Fold(none, itself, sum) },
			func() { live.Group(none, parity) },
			func() { live.Sort(none, byValue) },
			func() { live.SortEach(none, itself, byValue) },
			func() { live.Reduce(none, itself, value, greater) },
			func() { live.Union(none) },
			func() { live.Union(in, none) },
			func() { live.Derive(none, func(live.Tx, path, int) (int, bool) { return 0, true }) },
			func() { live.Expand(none, func(live.Tx, path, int, func(int, int)) {}) },
		},
		"nil function": {
			func() { live.Map[path, int, int](in, nil) },
			func() { live.Join(in, in, nil, add) },
			func() { live.Join[path, path, int, int, int](in, in, itself, nil) },
			func() { live.Fold[path, path](in, nil, sum) },
			func() { live.Fold[path, path, int, int](in, itself, nil) },
			func() { live.Group[path, int](in, nil) },
			func() { live.Sort(in, nil) },
			func() { live.SortEach[path, path](in, nil, byValue) },
			func() { live.SortEach(in, itself, nil) },
			func() { live.Reduce[path, path](in, nil, value, greater) },
			func() { live.Reduce(in, itself, nil, greater) },
			func() { live.Reduce(in, itself, value, nil) },
			func() { live.Derive[path, int, int](in, nil) },
			func() { live.Expand[path, int, int, int](in, nil) },
		},
	} {
		for _, declare := range declarations {
			requireMisuse(t, message, declare)
		}
	}
	f.start().setMany(2)
	require.Len(t, contents(f, f.sizes), 2)
}

func TestATxPanicsWhenUsedLateOrOnAnotherGraph(t *testing.T) {
	f, other := newFixture(t), newFixture(t).start()
	groups, sorted := live.Group(f.sizes, parity), live.Sort(f.sizes, byValue)
	each, clock := live.SortEach(f.sizes, together, byValue), live.NewClock(f.g, tick.At(0))
	f.start().setMany(4)
	var late live.Tx
	var all, group iter.Seq2[path, int]
	var resume func() (path, int, bool)
	f.read(func(tx live.Tx) {
		late, all, group = tx, f.sizes.All(tx), groups.Get(tx, 0)
		resume, _ = iter.Pull2(all) // its panic ends it
		resume()
	})
	const tooLate = "after its Read has returned"
	for _, use := range []func(live.Tx){
		func(tx live.Tx) { f.sizes.Get(tx, "a") },
		func(tx live.Tx) { f.sizes.Len(tx) },
		func(tx live.Tx) { f.sizes.All(tx) },
		func(tx live.Tx) { groups.Get(tx, 0) },
		func(tx live.Tx) { groups.Count(tx, 0) },
		func(tx live.Tx) { sorted.Page(tx, 0, 1) },
		func(tx live.Tx) { sorted.Rank(tx, "a") },
		func(tx live.Tx) { sorted.Len(tx) },
		func(tx live.Tx) { sorted.Search(tx, func(entry) bool { return true }) },
		func(tx live.Tx) { each.Page(tx, "none", 0, 1) },
		func(tx live.Tx) { each.Rank(tx, "a") },
		func(tx live.Tx) { each.Len(tx, "none") },
		func(tx live.Tx) { each.Search(tx, "none", func(entry) bool { return true }) },
		func(tx live.Tx) { clock.Time(tx) },
		func(tx live.Tx) { clock.Reached(tx, 0) },
		func(tx live.Tx) { f.g.Entries(tx, "none") },
	} {
		requireMisuse(t, tooLate, func() { use(late) })
		f.read(func(live.Tx) { requireMisuse(t, tooLate, func() { use(late) }) })
		requireMisuse(t, "zero Tx", func() { use(live.Tx{}) })
		other.read(func(tx live.Tx) { requireMisuse(t, "another graph", func() { use(tx) }) })
	}
	requireMisuse(t, tooLate, func() { late.LastEventID() })
	requireMisuse(t, tooLate, func() { all(func(path, int) bool { return false }) })
	requireMisuse(t, tooLate, func() { group(func(path, int) bool { return false }) })
	requireMisuse(t, tooLate, func() { resume() })
}
