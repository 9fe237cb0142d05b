package storetest_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var errDiskFull = errors.New("disk full")

// everyWrite has each writing method change a store that holds frameRows("car", 1, 3).
var everyWrite = map[string]func(*rowstore.Store) ([]rowstore.StoreEvent, error){
	"Insert": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
		event, err := s.Insert(staticRow(4, "bus", label.Cell("new")))
		if event.EventID == 0 {
			return nil, err
		}
		return []rowstore.StoreEvent{event}, err
	},
	"InsertBatch": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) { return s.InsertBatch(frameRows("bus", 4, 6)) },
	"Apply": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
		return s.Apply(rowstore.Remove(frameRow(2, "car", 2)), rowstore.Add(frameRow(4, "car", 2)))
	},
	"Delete": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) { return s.Delete(counterID(2)) },
	"DeleteWhere": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
		return s.DeleteWhere(rowstore.Query{Entity: "car"})
	},
	"GC": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
		return s.GC(rowstore.GCOptions{Target: rowstore.KeepRows(1)})
	},
}

func TestAWriteThatTheJournalFailsShowsNothingAndMayBeRetried(t *testing.T) {
	for name, write := range everyWrite {
		t.Run(name, func(t *testing.T) {
			var log commitLog
			store := leaderWith(t, &log)
			insertRows(t, store, frameRows("car", 1, 3)...)
			log.fail = func(rowstore.Commit) error {
				log.fail = nil
				return errDiskFull
			}
			err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) { return write(store) })
			requireCause(t, err, errDiskFull, "journal", "event 4")

			events, err := write(store)
			require.NoError(t, err)
			last := log.commits[len(log.commits)-1]
			require.Equal(t, events[0].EventID, last.FirstEventID())
			require.Equal(t, store.LastEventID(), last.LastEventID())
		})
	}
}

func TestRefusedAndEmptyWritesNeverReachTheJournal(t *testing.T) {
	var log commitLog
	store := leaderWith(t, &log)
	_, err := store.InsertBatch([]rowstore.Row{staticRow(1, "a"), staticRow(1, "a")})
	requireCause(t, err, rowstore.ErrRowIDReused)
	insertRows(t, store)
	deleteRows(t, store, 1)
	require.Empty(t, log.commits)
}

func TestAnUnknownOutcomeOrAPanicRefusesAllLaterWrites(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, *commitLog, func() error){
		"unknown outcome": func(t *testing.T, log *commitLog, write func() error) {
			log.fail = func(rowstore.Commit) error { return fmt.Errorf("sync: %w", rowstore.ErrOutcomeUnknown) }
			requireCause(t, write(), rowstore.ErrOutcomeUnknown, "sync")
		},
		"panic": func(t *testing.T, log *commitLog, write func() error) {
			log.fail = func(rowstore.Commit) error { panic("oops") }
			require.PanicsWithValue(t, "oops", func() { _ = write() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			var log commitLog
			store := leaderWith(t, &log)
			insertRows(t, store, frameRows("car", 1, 3)...)
			before := store.Snapshot()
			spoil(t, &log, func() error {
				_, err := store.Insert(frameRow(9, "bus", 9))
				return err
			})

			log.fail = nil
			for _, write := range everyWrite {
				_, err := write(store)
				requireCause(t, err, rowstore.ErrOutcomeUnknown, "no more writes")
			}
			require.Len(t, log.commits, 1)
			requireSameContents(t, before, store)
		})
	}
}

func TestAJournalsPanicInACascadeLeavesNothingForLater(t *testing.T) {
	var heard []error
	log := commitLog{fail: func(c rowstore.Commit) error {
		if c.FirstEventID() > 2 {
			panic("oops")
		}
		return nil
	}}
	store := leaderWith(t, &log, rowstore.WithErrorHandler(func(err error) { heard = append(heard, err) }),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1)}),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(0)}))
	require.PanicsWithValue(t, "oops", func() { insertRows(t, store, frameRows("car", 1, 2)...) })

	var late callLog
	registerView(t, store, &late)
	require.Equal(t, [][]uint64{{1, 2}}, late.numbers())
	require.Empty(t, heard, "registering a view runs no retention")
}

func TestReadsNeitherWaitForTheJournalNorSeeItsCommit(t *testing.T) {
	for name, write := range everyWrite {
		t.Run(name, func(t *testing.T) {
			var log commitLog
			var view callLog
			store := leaderWith(t, &log)
			insertRows(t, store, frameRows("car", 1, 3)...)
			registerView(t, store, &view)
			entered, release := make(chan struct{}), make(chan struct{})
			log.fail = func(rowstore.Commit) error {
				close(entered)
				<-release
				return nil
			}
			var writer sync.WaitGroup
			var err error
			writer.Go(func() { _, err = write(store) })

			<-entered
			before, during := storeOf(t, frameRows("car", 1, 3)...), store.Snapshot()
			requireSameContents(t, before, store)
			require.Len(t, view.calls, 1, "only the replay")
			close(release)
			writer.Wait()

			require.NoError(t, err)
			require.Len(t, view.calls, 2)
			requireSameContents(t, before, during)
			require.Greater(t, store.Snapshot().LastEventID(), during.LastEventID())
		})
	}
}

func TestTriggersAndRetentionAreJournaledAndTheirFailuresReported(t *testing.T) {
	var log commitLog
	var heard []error
	store := leaderWith(t, &log, rowstore.WithErrorHandler(func(err error) { heard = append(heard, err) }),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1)}))
	_, err := store.RegisterTrigger(func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		if e := events[0]; e.Kind == rowstore.Addition {
			return []rowstore.StoreDiff{rowstore.Add(frameRow(rowNumber(e.Row)+1, "echo", 0))}
		}
		return nil
	}, rowstore.Named("echo"), rowstore.Matching(rowstore.Query{Entity: "car"}))
	require.NoError(t, err)

	insertRows(t, store, frameRow(10, "car", 0))
	require.Len(t, log.commits, 3)
	require.Empty(t, heard)

	log.fail = func(c rowstore.Commit) error {
		if c.FirstEventID() > 4 {
			return errDiskFull
		}
		return nil
	}
	insertRows(t, store, frameRow(20, "car", 0))
	require.Equal(t, []uint64{11, 20}, liveNumbers(store))
	require.Len(t, heard, 2)
	requireCause(t, heard[0], errDiskFull, `trigger "echo"`)
	requireCause(t, heard[1], errDiskFull, "KeepRows(1)")

	log.fail = nil
	insertRows(t, store, frameRow(30, "car", 0))
	require.Equal(t, []uint64{31}, liveNumbers(store), "retention catches up")
	replica := emptyReplica(t)
	applyCommits(t, replica, log.commits...)
	requireSameContents(t, store, replica.Store())
}

func TestTheJournalIsNotCalledAgainInTheWriteWhoseOutcomeWasUnknown(t *testing.T) {
	var heard []error
	calls := 0
	store := leaderWith(t, journalFunc(func(rowstore.Commit) error {
		if calls++; calls == 2 {
			return fmt.Errorf("sync: %w", rowstore.ErrOutcomeUnknown)
		}
		return nil
	}), retaining(rowstore.KeepRows(0)), rowstore.WithErrorHandler(func(err error) { heard = append(heard, err) }))
	registerTrigger(t, store, answering(frameRow(2, "echo", 2)), onlyEntity("car"))
	registerTrigger(t, store, answering(frameRow(3, "echo", 3)), onlyEntity("car"))

	insertRows(t, store, frameRow(1, "car", 1))

	require.Equal(t, 2, calls)
	require.Equal(t, []uint64{1}, liveNumbers(store))
	require.Len(t, heard, 3, "two triggers and the retention")
	for _, err := range heard {
		require.ErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	}
}

func TestALargeCommitIsSeenOnlyOnceTheJournalHasIt(t *testing.T) {
	const rows = 5000
	for name, write := range map[string]func(*rowstore.Store) ([]rowstore.StoreEvent, error){
		"GC":          everyWrite["GC"],
		"DeleteWhere": everyWrite["DeleteWhere"],
		"a new shape": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
			return s.InsertBatch(append(frameRows("bus", rows+1, 2*rows), staticRow(3*rows, "bus")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var log commitLog
			store := leaderWith(t, &log, retaining(rowstore.KeepRows(10*rows)))
			insertRows(t, store, frameRows("car", 1, rows)...)
			before := storeOf(t, frameRows("car", 1, rows)...)
			for _, outcome := range []error{errDiskFull, nil} {
				requireSameContents(t, before, store)
				log.fail = func(rowstore.Commit) error {
					requireSameContents(t, before, store)
					requireSameContents(t, before, store.Snapshot())
					return outcome
				}
				_, err := write(store)
				require.ErrorIs(t, err, outcome)
				require.NoError(t, checkInvariants(store))
			}

			_, err := write(before)
			require.NoError(t, err)
			requireSameContents(t, before, store)
			requireSameContents(t, before, store.Snapshot())
			replica := emptyReplica(t)
			applyCommits(t, replica, log.commits...)
			requireSameContents(t, before, replica.Store())
		})
	}
}

func TestAJournalsPanicInALargeCommitLeavesTheRowsAsTheyWere(t *testing.T) {
	var log commitLog
	store := leaderWith(t, &log)
	insertRows(t, store, frameRows("car", 1, 5000)...)
	log.fail = func(rowstore.Commit) error { panic("oops") }

	require.PanicsWithValue(t, "oops", func() { _, _ = everyWrite["GC"](store) })

	var late callLog
	registerView(t, store, &late)
	require.Len(t, late.events(), 5000)
	require.Equal(t, 5000, store.Len())
}

// A batchLog records how many commits it is given at a time.
type batchLog struct {
	sizes []int
	fail  error
}

func (l *batchLog) Append(c rowstore.Commit) error { return l.AppendAll([]rowstore.Commit{c}) }

func (l *batchLog) AppendAll(commits []rowstore.Commit) error {
	l.sizes = append(l.sizes, len(commits))
	return l.fail
}

func TestAJournalCanTakeAWriteTogetherWithItsRetentions(t *testing.T) {
	for _, each := range []int{2, 600} { // the second is too large to stage under the lock
		var opts []rowstore.Option
		var rows []rowstore.Row
		for i, entity := range []rowstore.EntityPath{"a", "b", "c"} {
			opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1), Scope: rowstore.Query{Entity: entity}}))
			rows = append(rows, frameRows(entity, uint64(1+i*each), uint64((i+1)*each))...)
		}
		log := batchLog{fail: errDiskFull}
		store := leaderWith(t, &log, opts...)
		var seen []int
		registerView(t, store, onCommit(func() { seen = append(seen, store.Len()) }))
		registerTrigger(t, store, asTrigger(func() {}), onlyEntity("heard"))

		_, err := store.InsertBatch(rows)
		require.ErrorIs(t, err, errDiskFull)
		require.Zero(t, store.Len())

		log = batchLog{}
		insertRows(t, store, rows...)
		require.Equal(t, []int{4}, log.sizes)
		require.Equal(t, []int{3 * each, 2*each + 1, each + 2, 3}, seen, "a view finds the store at its own commit")

		log = batchLog{}
		insertRows(t, store, frameRow(5001, "a", 1), frameRow(5002, "b", 1), frameRow(5003, "heard", 1))
		require.Equal(t, []int{1, 2}, log.sizes, "a trigger's answer would come before the retentions")
		require.NoError(t, checkInvariants(store))
	}
}
