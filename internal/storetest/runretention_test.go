package storetest_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

// A wakeCounter is a context that counts how often it is waited on.
type wakeCounter struct {
	context.Context //nolint:containedctx // it is a context
	waits           int
}

func (c *wakeCounter) Done() <-chan struct{} {
	c.waits++
	return c.Context.Done()
}

// runRetention runs a store's retention until the end of a bubble's test, and returns once it sleeps.
func runRetention(t *testing.T, store *rowstore.Store) *wakeCounter {
	ctx, ended := &wakeCounter{Context: t.Context()}, make(chan error, 1)
	go func() { ended <- store.RunRetention(ctx) }()
	t.Cleanup(func() { require.ErrorIs(t, <-ended, context.Canceled) })
	synctest.Wait()
	return ctx
}

// expiring returns a row that is due after its retention's age. Under MaxAgeOn that takes a
// clear, since a series keeps its last value.
func expiring(id rowstore.RowID, entity rowstore.EntityPath) rowstore.Row {
	return rowstore.NewRowWithID(id, entity, rowstore.TimePoint{wallLine.At(time.Now().UnixNano())}, rowstore.Clear("speed"))
}

func idNow() rowstore.RowID { return rowstore.RowIDFrom(uint64(time.Now().UnixNano()), 0) }

func maxAgeOnWall(d time.Duration) rowstore.GCTarget { return rowstore.MaxAgeOn(wallLine, d) }

func TestRunRetentionRemovesRowsAtMostASixteenthLate(t *testing.T) {
	for name, c := range map[string]struct {
		target func(time.Duration) rowstore.GCTarget
		newID  func() rowstore.RowID
	}{
		"MaxAge":                         {rowstore.MaxAge, idNow},
		"MaxAge, ids ahead of the clock": {rowstore.MaxAge, rowstore.NewRowID},
		"MaxAgeOn":                       {maxAgeOnWall, idNow},
	} {
		for _, scopes := range []int{0, 1, 40} {
			t.Run(fmt.Sprintf("%s, %d scopes", name, scopes), func(t *testing.T) {
				rowstore.NewRowID() // the real time is later than a bubble's
				synctest.Test(t, func(t *testing.T) {
					var retentions []rowstore.GCOptions
					var hosts []rowstore.EntityPath
					ages := map[rowstore.EntityPath]time.Duration{}
					for n := range max(scopes, 1) {
						host := rowstore.EntityPath(fmt.Sprint("host", n))
						hosts, ages[host] = append(hosts, host), time.Hour/time.Duration(1+n*n)
						retentions = append(retentions, rowstore.GCOptions{Target: c.target(ages[host]), Scope: under(host)})
					}
					if scopes == 0 {
						retentions[0].Scope = rowstore.Query{}
					}
					store, heard := retainingStore(t, retentions...)
					born, lives := map[rowstore.RowID]time.Time{}, map[rowstore.RowID]float64{}
					registerView(t, store, rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
						for _, e := range events {
							if id := e.Row.ID(); e.Kind == rowstore.Addition {
								born[id] = time.Now()
							} else {
								lives[id] = float64(time.Since(born[id])) / float64(ages[e.Row.Entity()])
							}
						}
					}))
					runRetention(t, store)

					// The first write finds the store empty, and so does the one after each pause.
					for n := range 120 {
						insertRows(t, store, expiring(c.newID(), hosts[n%len(hosts)]))
						if synctestPass(7 * time.Second); n == 0 || n%40 == 39 {
							synctestPass(2 * time.Hour)
							require.Zero(t, store.Len())
						}
					}

					require.Len(t, lives, 120)
					for _, life := range lives {
						require.GreaterOrEqual(t, life, 1.0)
						require.LessOrEqual(t, life, 17.0/16)
					}
					require.Empty(t, *heard)
				})
			})
		}
	}
}

func TestRunRetentionUnderMaxAgeOnRemovesAValueOnceItsSuccessorIsOldEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, _ := retainingStore(t, rowstore.GCOptions{Target: maxAgeOnWall(16 * time.Minute)})
		runRetention(t, store)
		insertRows(t, store, rowNow(1, "a"))
		synctestPass(time.Hour)
		insertRows(t, store, rowNow(2, "a"))

		synctestPass(16*time.Minute - 1)
		require.Equal(t, []uint64{1, 2}, liveNumbers(store))
		synctestPass(time.Minute)
		require.Equal(t, []uint64{2}, liveNumbers(store))
	})
}

func TestRunRetentionFinishesWhatABudgetLeft(t *testing.T) {
	for _, scope := range []rowstore.Query{{}, under("a")} {
		// A bubble's clock stands still during a collection, so this takes the real one.
		store, _ := retainingStore(t, rowstore.GCOptions{Target: rowstore.KeepRows(5), Scope: scope, Budget: 1})
		met := make(chan struct{})
		registerView(t, store, rowstore.ViewFunc(func([]rowstore.StoreEvent) {
			if store.Len() == 5 {
				met <- struct{}{}
			}
		}))
		insertRows(t, store, frameRows("a", 1, 500)...)
		require.Greater(t, store.Len(), 5)

		go store.RunRetention(t.Context()) //nolint:errcheck // it ends with the test
		<-met
		insertRows(t, store, frameRows("a", 501, 1000)...)
		<-met
	}
}

func TestRunRetentionSleepsWhileNothingCanGo(t *testing.T) {
	for _, target := range []rowstore.GCTarget{rowstore.MaxAge(time.Second), maxAgeOnWall(time.Second), rowstore.MaxAge(0), rowstore.KeepRows(0)} {
		for _, scope := range []rowstore.Query{{}, under("a"), {Component: "speed"}} {
			synctest.Test(t, func(t *testing.T) {
				store, _ := retainingStore(t, rowstore.GCOptions{Target: target, Scope: scope, ProtectLatest: 1})
				ctx := runRetention(t, store)
				synctestPass(time.Hour)
				require.Equal(t, 1, ctx.waits, "%v, in an empty store", target)

				insertRows(t, store, rowNow(1, "a/1"), rowNow(2, "a/2"), staticRow(3, "a"))
				synctestPass(time.Hour)
				require.Equal(t, 3, store.Len())
				require.LessOrEqual(t, ctx.waits, 4, "%v, with only protected rows", target)

				insertRows(t, store, rowNow(4, "a/1"))
				synctestPass(2 * time.Second)
				require.Equal(t, []uint64{3, 2, 4}, liveNumbers(store))
			})
		}
	}
}

func TestRunRetentionOnAReplicaWaitsForPromote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		replica := emptyReplica(t, retaining(rowstore.MaxAge(time.Minute)))
		leader, store := leaderWith(t, journalFunc(replica.Apply)), replica.Store()
		runRetention(t, store)
		insertRows(t, leader, rowNow(1, "a"))
		synctestPass(time.Hour)
		insertRows(t, leader, rowNow(2, "a"))
		require.Equal(t, 2, store.Len())

		require.NoError(t, replica.Promote(nil))
		synctest.Wait()
		require.Equal(t, []uint64{2}, liveNumbers(store))
		synctestPass(time.Minute * 17 / 16)
		require.Zero(t, store.Len())
	})
}

func TestRunRetentionSaysWhyItEnded(t *testing.T) {
	expiry := retaining(rowstore.MaxAge(time.Minute))
	t.Run("a closed journal", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			db, err := journal.Open(t.TempDir(), journal.WithStoreOptions(expiry))
			require.NoError(t, err)
			insertRows(t, db.Store(), rowNow(1, "a"))
			ended := make(chan error)
			go func() { ended <- db.Store().RunRetention(t.Context()) }()
			synctest.Wait()

			require.NoError(t, db.Close())

			require.ErrorIs(t, <-ended, rowstore.ErrClosed)
			require.Equal(t, 1, db.Store().Len())
			require.ErrorIs(t, db.Store().RunRetention(t.Context()), rowstore.ErrClosed)
		})
	})
	t.Run("a cancelled context", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			store, _ := reportingStore(t, expiry)
			insertRows(t, store, rowNow(1, "a"))
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			require.ErrorIs(t, store.RunRetention(ctx), context.Canceled)

			synctestPass(time.Hour)
			require.ErrorIs(t, store.RunRetention(ctx), context.Canceled)
			require.Equal(t, 1, store.Len())
		})
	})
	t.Run("a call from a callback", func(t *testing.T) {
		store, _ := reportingStore(t, expiry)
		var err error
		registerView(t, store, rowstore.ViewFunc(func([]rowstore.StoreEvent) { err = store.RunRetention(t.Context()) }))
		insertRows(t, store, rowNow(1, "a"))
		require.ErrorIs(t, err, rowstore.ErrReentrantWrite)
	})
}
