package locks

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
	"github.com/rowstore-go/rowstore/live"
)

func openDB(t *testing.T, dir string) *journal.DB {
	db, err := journal.Open(dir)
	require.NoError(t, err)
	return db
}

func TestSlowViewOnlyMakesAnotherStoresViewWait(t *testing.T) {
	t.Parallel()
	a, b, meet := newStore(t), newStore(t), meeting()
	inA, inB := inView(t, a), inView(t, b)
	together(t,
		func() { assert.NoError(t, inB(func() { meet(); time.Sleep(slow) })) },
		func() { assert.NoError(t, inA(func() { meet(); assert.NoError(t, insert(b)) })) })
	require.Equal(t, 2, b.Len())
}

func TestGuardHearsForwardedWritesInTimeAfterASlowRead(t *testing.T) {
	t.Parallel()
	a, b, last := newStore(t), newStore(t), &counter{}
	guard := rowstore.Guard(last)
	register(t, b, guard)
	register(t, a, rowstore.Guard(&counter{then: func() {
		assert.NoError(t, insert(b))
		assert.EqualValues(t, b.Len(), last.heard.Load())
	}}))
	for _, d := range []time.Duration{slow, 20 * time.Millisecond, 0} {
		meet := meeting()
		together(t,
			func() { guard.Read(func(*counter) { meet(); time.Sleep(d) }) },
			func() { meet(); assert.NoError(t, insert(a)) })
	}
}

func TestCloseFromAnotherStoresViewWaitsForASlowTrigger(t *testing.T) {
	t.Parallel()
	dir, meet := t.TempDir(), meeting()
	db, inOther := openDB(t, dir), inView(t, newStore(t))
	require.NoError(t, errorOf(db.Store().RegisterTrigger(func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		if events[0].EventID > 1 {
			return nil
		}
		meet()
		time.Sleep(slow)
		return []rowstore.StoreDiff{rowstore.Add(newRow("answer"))}
	})))
	together(t,
		func() { assert.NoError(t, insert(db.Store())) },
		func() { assert.NoError(t, inOther(func() { meet(); assert.NoError(t, db.Close()) })) })
	saved, err := journal.ReadSnapshot(dir)
	require.NoError(t, err)
	require.Equal(t, 2, saved.Len())
}

func TestWriteFromInsideIsRefusedAndChangesNothing(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		// No filter matches these rows.
		s, old, row := newStore(t), newRow("out"), newRow("out")
		require.NoError(t, errorOf(s.Insert(old)))
		var errs map[string]error
		require.NoError(t, p(t, s)(func() {
			before := s.Generation()
			errs = map[string]error{
				"Insert":      errorOf(s.Insert(row)),
				"InsertBatch": errorOf(s.InsertBatch([]rowstore.Row{row, newRow("in")})),
				"Apply":       errorOf(s.Apply(rowstore.Add(row))),
				"Delete":      errorOf(s.Delete(old.ID())),
				"DeleteWhere": errorOf(s.DeleteWhere(rowstore.Query{Entity: "out"})),
				"GC":          errorOf(s.GC(rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true})),
				"Update":      inUpdate(t, s)(func() { t.Error("a refused Update called its function") }),
			}
			assert.Equal(t, before, s.Generation())
		}))
		require.NotEmpty(t, errs)
		for name, err := range errs {
			assert.ErrorIs(t, err, rowstore.ErrReentrantWrite, name)
		}
		require.NoError(t, errorOf(s.Insert(row)))
	}, readPlaces, tablePlaces, storePlaces)
}

func TestWriteInsideReadIsRefusedWhileAWriterWaits(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		s, meet := newStore(t), meeting()
		inside := p(t, s)
		together(t, func() { meet(); assert.NoError(t, insert(s)) }, func() {
			assert.NoError(t, inside(func() { meet(); pause(); assert.ErrorIs(t, insert(s), rowstore.ErrReentrantWrite) }))
		})
		require.Equal(t, 1, s.Len())
	}, readPlaces)
}

func TestWriteToAnUnrelatedStoreWorksEverywhere(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		other := newStore(t)
		require.NoError(t, p(t, newStore(t))(func() { assert.NoError(t, insert(other)) }))
		require.Equal(t, 1, other.Len())
	}, readPlaces, tablePlaces, storePlaces)
}

func TestCloseInsideAReadOrATableIsRefused(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		db := openDB(t, t.TempDir())
		var err error
		require.NoError(t, p(t, db.Store())(func() { err = db.Close() }))
		require.ErrorIs(t, err, rowstore.ErrReentrantWrite)
		require.NoError(t, insert(db.Store()))
		require.NoError(t, db.Close())
	}, readPlaces, tablePlaces)
}

func TestCloseWorksFromTheStoresOtherCallbacks(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		dir := t.TempDir()
		db := openDB(t, dir)
		if err := p(t, db.Store())(func() { assert.NoError(t, db.Close()) }); err != nil {
			require.ErrorIs(t, err, rowstore.ErrClosed)
		}
		require.ErrorIs(t, insert(db.Store()), rowstore.ErrClosed)
		require.NoError(t, openDB(t, dir).Close())
	}, storePlaces)
}

func TestGraphReadFromItsOwnTableIsRefused(t *testing.T) {
	s := newStore(t)
	var g *live.Graph
	var err error
	g, _ = newGraph(s, func() { err = g.Read(func(live.Tx) { t.Error("a refused Read called its function") }) })
	require.NoError(t, g.Start())
	together(t, func() { assert.NoError(t, insert(s)) })
	require.ErrorIs(t, err, rowstore.ErrReentrantWrite)
	require.NoError(t, g.Err())
}

// Four readers overlap, nesting their reads in both orders, until a writer has finished.
func TestNestedReadsWorkAndNeverStarveAWriter(t *testing.T) {
	for name, places := range map[string][]place{
		"one graph":        {inGraphRead},
		"one guard":        {inGuardedRead},
		"two graphs":       {inGraphRead, inGraphRead},
		"graph then guard": {inGraphRead, inGuardedRead},
		"guard then graph": {inGuardedRead, inGraphRead},
	} {
		run(t, name, func(t *testing.T) {
			s := newStore(t)
			first := places[0](t, s)
			second := first
			if len(places) > 1 {
				second = places[1](t, s)
			}
			var done atomic.Bool
			nap := func() { time.Sleep(200 * time.Microsecond) }
			reader := func(outer, inner func(func()) error) func() {
				return func() {
					for !done.Load() && !t.Failed() {
						assert.NoError(t, outer(func() { nap(); assert.NoError(t, inner(nap)) }))
					}
				}
			}
			together(t, reader(first, second), reader(second, first), reader(first, second), reader(second, first), func() {
				defer done.Store(true)
				for range 30 {
					time.Sleep(time.Millisecond)
					assert.NoError(t, insert(s))
				}
			})
		})
	}
}

func TestFirstNextWorksInsideReadWhileAWriterWaits(t *testing.T) {
	s, meet := newStore(t), meeting()
	g, table := newGraph(s, func() {})
	require.NoError(t, insert(s))
	require.NoError(t, g.Start())
	feed := table.Feed()
	together(t, func() { meet(); assert.NoError(t, insert(s)) }, func() {
		assert.NoError(t, g.Read(func(live.Tx) {
			meet()
			pause()
			changes, err := feed.Next(t.Context())
			assert.NoError(t, err)
			assert.Len(t, changes, 1)
		}))
	})
	together(t, func() { assert.NoError(t, errorOf(feed.Next(t.Context())), "the feed hears the waiting write") })
}

func TestGuardedViewHearsItsOwnWriteWhenItsCallReturns(t *testing.T) {
	a, b, view := newStore(t), newStore(t), &counter{}
	view.then = func() {
		if b.Len() == 0 {
			assert.NoError(t, insert(b))
			assert.EqualValues(t, 1, view.heard.Load())
		}
	}
	guard := rowstore.Guard(view)
	register(t, a, guard)
	register(t, b, guard)
	together(t, func() { assert.NoError(t, insert(a)) })
	require.EqualValues(t, 2, view.heard.Load())
}

// The store cannot see this guard, so it may accept the write, which the view must then hear.
func TestWriteInsideReadOfAWrappedGuardNeverHangs(t *testing.T) {
	for name, rival := range map[string]func(*rowstore.Store) error{
		"alone":                 func(*rowstore.Store) error { return nil },
		"with a waiting writer": insert,
	} {
		run(t, name, func(t *testing.T) {
			s, guard, meet := newStore(t), rowstore.Guard(&counter{}), meeting()
			register(t, s, rowstore.ViewFunc(guard.OnEvents))
			together(t, func() { meet(); assert.NoError(t, rival(s)) }, func() {
				guard.Read(func(c *counter) {
					meet()
					pause()
					row := newRow("in")
					_, err := s.Insert(row)
					if _, stored := s.Get(row.ID()); !stored || err != nil {
						assert.ErrorIs(t, err, rowstore.ErrReentrantWrite)
						assert.False(t, stored)
					}
					assert.Zero(t, c.heard.Load())
				})
			})
			guard.Read(func(c *counter) { assert.EqualValues(t, s.Len(), c.heard.Load()) })
		})
	}
}

func requireOneRefused(t *testing.T, errs [2]error) {
	t.Helper()
	if errs[0] == nil {
		errs[0], errs[1] = errs[1], errs[0]
	}
	require.ErrorIs(t, errs[0], rowstore.ErrReentrantWrite)
	require.NoError(t, errs[1])
}

func TestCycleOfTwoGuardsPanicsInOneRead(t *testing.T) {
	a, b, meet := rowstore.Guard(&counter{}), rowstore.Guard(&counter{}), meeting()
	nest := func(outer, inner *rowstore.Guarded[*counter]) error {
		return recovered(func() { outer.Read(func(*counter) { meet(); inner.Read(func(*counter) {}) }) })
	}
	var errs [2]error
	together(t, func() { errs[0] = nest(a, b) }, func() { errs[1] = nest(b, a) })
	requireOneRefused(t, errs)
	together(t, func() { a.Read(func(*counter) { b.Read(func(*counter) {}) }) })
}

func TestCycleOfTwoStoresRefusesOneWrite(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		a, b, meet := newStore(t), newStore(t), meeting()
		inA, inB := p(t, a), p(t, b)
		var errs [2]error
		together(t,
			func() { assert.NoError(t, inA(func() { meet(); errs[0] = errorOf(b.Insert(newRow("out"))) })) },
			func() { assert.NoError(t, inB(func() { meet(); errs[1] = errorOf(a.Insert(newRow("out"))) })) })
		requireOneRefused(t, errs)
		require.Equal(t, 1, a.Count(rowstore.Query{Entity: "out"})+b.Count(rowstore.Query{Entity: "out"}))
	}, storePlaces, tablePlaces)
}

// A deferred call runs above the frames of the callback that it outlives. Its write
// must wait for whoever has the lock by then.
func TestDeferredWriteAfterAPanicOrGoexitSucceeds(t *testing.T) {
	runIn(t, func(t *testing.T, p place) {
		for _, leave := range []func(){func() { panic(assert.AnError) }, runtime.Goexit} {
			s := newStore(t, rowstore.WithErrorHandler(func(error) {}))
			inside := p(t, s)
			together(t, func() {
				defer func() { _ = recover() }()
				defer func() {
					assert.NoError(t, insert(s))
					for _, occupy := range []func(func()) error{inHold(t, s), inside} {
						entered := make(chan struct{})
						enter := sync.OnceFunc(func() { close(entered) })
						var rival sync.WaitGroup
						rival.Go(func() { defer enter(); _ = occupy(func() { enter(); pause() }) })
						<-entered
						assert.NoError(t, insert(s))
						rival.Wait()
					}
				}()
				_ = inside(leave)
			})
		}
	}, readPlaces, tablePlaces, storePlaces)
}

func TestErrorHandlerMayWrite(t *testing.T) {
	var s *rowstore.Store
	s = newStore(t, rowstore.WithErrorHandler(func(error) {
		meet := meeting()
		go func() { _ = s.Hold(func(rowstore.Reader) { meet(); pause() }) }()
		meet()
		assert.NoError(t, insert(s))
	}))
	register(t, s, &counter{then: func() { panic(assert.AnError) }})
	together(t, func() { assert.NoError(t, insert(s)) })
	require.Equal(t, 2, s.Len())
}

func TestHoldShowsTheStoreAndItsViewsAtOneCommit(t *testing.T) {
	s, view := newStore(t), &counter{}
	register(t, s, &counter{then: runtime.Gosched})
	register(t, s, view)
	together(t, func() {
		for range 200 {
			assert.NoError(t, insert(s))
		}
	}, func() {
		for n := 0; n < 200 && !t.Failed(); {
			assert.NoError(t, s.Hold(func(r rowstore.Reader) {
				n = r.Len()
				runtime.Gosched()
				assert.Equal(t, n, s.Len())
				assert.EqualValues(t, n, view.heard.Load())
			}))
		}
	})
}

type failingJournal struct{}

func (failingJournal) Append(rowstore.Commit) error { return rowstore.ErrOutcomeUnknown }

func TestHoldWorksOnAStoreThatRefusesWrites(t *testing.T) {
	replica, err := rowstore.NewReplica("replica")
	require.NoError(t, err)
	stopped, err := rowstore.NewReplica("stopped")
	require.NoError(t, err)
	require.NoError(t, stopped.Promote(failingJournal{}))
	db := openDB(t, t.TempDir())
	require.NoError(t, db.Close())
	for refusal, s := range map[error]*rowstore.Store{
		rowstore.ErrReadOnly: replica.Store(), rowstore.ErrOutcomeUnknown: stopped.Store(), rowstore.ErrClosed: db.Store(),
	} {
		require.ErrorIs(t, insert(s), refusal)
		var id rowstore.StoreID
		together(t, func() { assert.NoError(t, s.Hold(func(r rowstore.Reader) { id = r.ID() })) })
		require.Equal(t, s.ID(), id)
	}
}

func TestHoldRefusesNilAndPassesOnAPanic(t *testing.T) {
	s := newStore(t)
	require.ErrorIs(t, s.Hold(nil), rowstore.ErrInvalidArgument)
	require.PanicsWithValue(t, "boom", func() { _ = s.Hold(func(rowstore.Reader) { panic("boom") }) })
	together(t, func() { assert.NoError(t, insert(s)) })
}

func TestWithoutReplayTakesANilStartButNoTrigger(t *testing.T) {
	s, view := newStore(t), &counter{}
	require.NoError(t, insert(s))
	register(t, s, view, rowstore.WithoutReplay(nil))
	require.NoError(t, insert(s))
	require.EqualValues(t, 1, view.heard.Load())
	for _, start := range []func(rowstore.Reader){nil, func(rowstore.Reader) { t.Error("start was called") }} {
		_, err := s.RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff { return nil }, rowstore.WithoutReplay(start))
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	}
}

func TestWithoutReplayLeavesNoGapOrOverlap(t *testing.T) {
	s := newStore(t)
	var views [50]counter
	together(t, func() {
		for range 200 {
			assert.NoError(t, insert(s))
			runtime.Gosched()
		}
	}, func() {
		for i := range views {
			register(t, s, &views[i], rowstore.WithoutReplay(func(r rowstore.Reader) {
				views[i].heard.Add(int64(r.Len()))
				runtime.Gosched()
			}))
		}
	})
	for i := range views {
		require.EqualValues(t, 200, views[i].heard.Load())
	}
}
