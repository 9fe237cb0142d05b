package storetest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/record"
	wireformat "github.com/rowstore-go/rowstore/internal/wire"
)

var roomyBacklog = rowstore.WithBacklog(16 << 20)

func positionOf(s *rowstore.Store) rowstore.Position { return s.Snapshot().Position() }

func watchFrom(t *testing.T, s *rowstore.Store, p rowstore.Position, opts rowstore.WatchOptions) *rowstore.Watcher {
	t.Helper()
	w, err := s.WatchFrom(p, opts)
	require.NoError(t, err)
	t.Cleanup(w.Close)
	return w
}

func requireNoWatch(t *testing.T, s *rowstore.Store, p rowstore.Position, want error) {
	t.Helper()
	w, err := s.WatchFrom(p, rowstore.WatchOptions{})
	requireCause(t, err, want)
	require.Nil(t, w)
}

func TestPositionsRoundTripAsText(t *testing.T) {
	for _, want := range []rowstore.Position{{}, positionOf(storeOf(t)), positionOf(storeOf(t, frameRows("a", 1, 12)...))} {
		got := positionOf(storeOf(t))
		require.NoError(t, json.Unmarshal([]byte(textJSON(t, want)), &got))
		require.Equal(t, want, got)
	}
	require.Empty(t, rowstore.Position{}.String())

	p := positionOf(storeOf(t, frameRow(1, "a", 1)))
	kept := p
	for _, bad := range []string{"1", "-", p.String() + "\n", "0" + p.String(), p.String()[:17], p.String()[:17] + "01", "0000000000000000-1", "0000000000000000-0"} {
		requireCause(t, p.UnmarshalText([]byte(bad)), rowstore.ErrInvalidArgument, "position")
	}
	require.Equal(t, kept, p)
	require.EqualValues(t, 1, p.EventID())
}

func TestWatchFromGivesTheCommitsAfterAPositionAndThenLiveOnes(t *testing.T) {
	store, _ := reportingStore(t, roomyBacklog, retaining(rowstore.KeepRows(2)))
	start := positionOf(store)
	insertRows(t, store, frameRows("a", 1, 2)...)
	middle := positionOf(store)
	insertRows(t, store, frameRow(3, "b", 3))

	all, later := watchFrom(t, store, start, rowstore.WatchOptions{}), watchFrom(t, store, middle, rowstore.WatchOptions{Filter: rowstore.Query{Entity: "a"}})
	insertRows(t, store, frameRow(4, "b", 4))

	require.Equal(t, middle, later.Position())
	requireQueued(t, all, []uint64{1, 2}, []uint64{3}, []uint64{1}, []uint64{4}, []uint64{2})
	requireQueued(t, later, []uint64{1}, []uint64{2})
	require.Equal(t, positionOf(store), later.Position())
}

func TestWatchFromSaysWhyItCannot(t *testing.T) {
	bare, _ := reportingStore(t)
	kept, _ := reportingStore(t, roomyBacklog)
	old := positionOf(bare)
	insertRows(t, bare, frameRows("a", 1, 2)...)
	insertRows(t, kept, frameRows("a", 1, 2)...)

	watchFrom(t, bare, positionOf(bare), rowstore.WatchOptions{})
	requireNoWatch(t, bare, old, rowstore.ErrLagged)
	requireNoWatch(t, kept, old, rowstore.ErrDiverged)
	requireNoWatch(t, kept, positionOf(bare), rowstore.ErrDiverged)
	requireNoWatch(t, kept, rowstore.Position{}, rowstore.ErrInvalidArgument)
	for _, event := range []string{"1", "3"} { // inside a commit, and beyond the last
		var forged rowstore.Position
		require.NoError(t, forged.UnmarshalText([]byte(positionOf(kept).String()[:17]+event)))
		requireNoWatch(t, kept, forged, rowstore.ErrDiverged)
	}
	_, err := kept.WatchFrom(positionOf(kept), rowstore.WatchOptions{MaxLagBytes: -1})
	requireCause(t, err, rowstore.ErrInvalidArgument)
	_, err = rowstore.New(rowstore.WithBacklog(-1))
	requireCause(t, err, rowstore.ErrInvalidArgument)
}

func TestAWatchersPositionMovesPastWhatItsFilterPassesOver(t *testing.T) {
	store := storeOf(t)
	_, watcher := startWatch(t, store, rowstore.WatchOptions{Filter: rowstore.Query{Entity: "a"}})
	write := func(n uint64, entity rowstore.EntityPath) rowstore.Position {
		insertRows(t, store, frameRow(n, entity, 0))
		return positionOf(store)
	}

	require.Equal(t, write(1, "b"), watcher.Position())
	beforeMatch := write(2, "b")
	write(3, "a")
	afterMatch := write(4, "b")
	require.Equal(t, beforeMatch, watcher.Position())
	requireQueued(t, watcher, []uint64{3})
	require.Equal(t, afterMatch, watcher.Position())

	watcher.Close()
	write(5, "a")
	require.Equal(t, afterMatch, watcher.Position())
}

func TestALaggedWatcherResumesFromItsPositionAndCatchingUpIsNotLag(t *testing.T) {
	const last = 2000
	store, _ := reportingStore(t, roomyBacklog)
	opts := rowstore.WatchOptions{MaxLagBytes: 1, Filter: rowstore.Query{Entity: "a"}}
	_, watcher := startWatch(t, store, opts)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for n := uint64(1); n <= last; n++ {
			_, err := store.InsertBatch([]rowstore.Row{frameRow(n, []rowstore.EntityPath{"a", "b"}[n%2], 0)})
			assert.NoError(t, err)
		}
	})

	for want := uint64(2); want <= last; {
		if want%50 == 0 {
			watcher.Close()
			watcher = watchFrom(t, store, watcher.Position(), opts)
		}
		events, err := watcher.Next(t.Context())
		if err != nil {
			require.ErrorIs(t, err, rowstore.ErrLagged)
			watcher = watchFrom(t, store, watcher.Position(), opts)
			continue
		}
		require.Equal(t, []uint64{want}, eventNumbers(events))
		want += 2
	}
}

func TestTheBacklogKeepsAboutItsSize(t *testing.T) {
	skipIfShort(t)
	const limit = 4 << 20
	for name, entity := range map[string]func(n uint64) string{
		"small rows": func(uint64) string { return "a" },
		"long paths": func(n uint64) string { return fmt.Sprint(n, strings.Repeat("x", 500)) },
	} {
		store, _ := reportingStore(t, rowstore.WithBacklog(limit))
		before := reachableBytes()
		var recent rowstore.Position
		for n := uint64(1); n <= 30_000; n++ {
			if n == 29_000 {
				recent = positionOf(store)
			}
			insertRows(t, store, frameRow(n, rowstore.EntityPath(entity(n)), 0))
			deleteRows(t, store, n)
		}
		require.InDelta(t, limit, reachableBytes()-before, limit/2, name)
		watchFrom(t, store, recent, rowstore.WatchOptions{})

		insertRows(t, store, staticRow(1<<30, "a", label.Cell(strings.Repeat("x", limit))))
		requireNoWatch(t, store, recent, rowstore.ErrLagged)
	}
}

func TestAPositionIsGoodOnAReplicaThatHasReachedItAndOnAPromotedOne(t *testing.T) {
	var log commitLog
	leader, replica := leaderWith(t, &log), emptyReplica(t, roomyBacklog)
	start := positionOf(leader)
	insertRows(t, leader, frameRow(1, "a", 1))
	first := positionOf(leader)
	insertRows(t, leader, frameRow(2, "a", 2))
	lost := positionOf(leader)

	requireNoWatch(t, replica.Store(), first, rowstore.ErrInvalidArgument)
	applyCommits(t, replica, log.commits[0])
	require.Equal(t, first, positionOf(replica.Store()))
	require.NoError(t, replica.Promote(nil))
	requireNoWatch(t, replica.Store(), lost, rowstore.ErrDiverged)
	insertRows(t, replica.Store(), frameRow(3, "a", 3))

	requireNoWatch(t, replica.Store(), lost, rowstore.ErrDiverged)
	requireQueued(t, watchFrom(t, replica.Store(), first, rowstore.WatchOptions{}), []uint64{3})
	requireQueued(t, watchFrom(t, replica.Store(), start, rowstore.WatchOptions{}), []uint64{1}, []uint64{3})
}

func TestAReplicaThatWentFurtherRefusesARestoredLeader(t *testing.T) {
	var old, other commitLog
	leader, ahead := leaderWith(t, &old), emptyReplica(t)
	insertRows(t, leader, frameRow(1, "a", 1))
	backup := savedBytes(t, leader.Snapshot())
	insertRows(t, leader, frameRow(2, "a", 2))
	applyCommits(t, ahead, old.commits...)

	restored := loadReplica(t, backup)
	require.NoError(t, restored.Promote(&other))
	insertRows(t, restored.Store(), frameRow(3, "a", 3))
	insertRows(t, restored.Store(), frameRow(4, "a", 4))

	for _, c := range other.commits {
		err := ahead.Apply(c)
		requireCause(t, err, rowstore.ErrDiverged)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	}
	require.NotErrorIs(t, ahead.Apply(old.commits[1]), rowstore.ErrDiverged, "a repeat is only out of turn")
	requireSameContents(t, leader, ahead.Store())
	behind := loadReplica(t, backup)
	applyCommits(t, behind, other.commits...)
	require.Equal(t, positionOf(restored.Store()), positionOf(behind.Store()))
}

func TestAStoreRemembersItsLast1024Histories(t *testing.T) {
	store := storeOf(t)
	var positions []rowstore.Position
	for n := range uint64(1026) {
		store = loadStore(t, savedBytes(t, store.Snapshot()), rowstore.WithID("s"))
		require.True(t, n == 0 || positionOf(store) == positions[n-1], "a load alone starts no history")
		insertRows(t, store, frameRow(n+1, "a", 0))
		deleteRows(t, store, n+1)
		positions = append(positions, positionOf(store))
	}
	// With no backlog, only a position that is remembered can be told to have diverged.
	for i, want := range map[int]error{1: rowstore.ErrLagged, 2: rowstore.ErrDiverged} {
		var other rowstore.Position
		require.NoError(t, other.UnmarshalText(fmt.Appendf(nil, "0123456789abcdef-%d", positions[i].EventID())))
		requireNoWatch(t, store, other, want)
		requireNoWatch(t, store, positions[i], rowstore.ErrLagged)
	}
}

// markedCommit returns the first commit of store "leader", as a process would write it
// whose NewRowID had got so far.
func markedCommit(t *testing.T, mark uint64) []byte {
	var log commitLog
	insertRows(t, leaderWith(t, &log), rowstore.NewRowWithID(rowstore.RowIDFrom(mark, 1), "car", nil, label.Cell("old")))
	c, err := wireformat.DecodeCommit(commitBytes(t, log.commits[0]))
	require.NoError(t, err)
	require.Zero(t, c.IDMark, "an id from elsewhere is no mark")
	c.IDMark = mark
	data, err := c.Encode()
	require.NoError(t, err)
	return data
}

func TestIDsKeepRisingAcrossARestartWithTheClockBehind(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	idTime := func() uint64 { hi, _ := rowstore.NewRowID().Parts(); return hi }
	empty := savedBytes(t, leaderWith(t, nil).Snapshot())
	mark := idTime() + uint64(10*365*24*time.Hour)
	var c rowstore.Commit
	require.NoError(t, c.UnmarshalBinary(markedCommit(t, mark)))
	replica, err := rowstore.LoadReplica(bytes.NewReader(empty))
	require.NoError(t, err)
	require.Less(t, idTime(), mark)
	require.NoError(t, replica.Apply(c))
	require.Greater(t, idTime(), mark, "on a replica")

	mark += uint64(10 * 365 * 24 * time.Hour)
	var buf bytes.Buffer
	header := wireformat.StoreHeader{Counters: wireformat.Counters{Store: "leader", IDMark: mark}, RemovedIDs: new(idset.Set).Freeze().AppendBinary(nil)}
	_, err = wireformat.WriteStore(&buf, header, func(func(*record.Record) bool) {})
	require.NoError(t, err)
	seen, err := rowstore.LoadSnapshot(&buf)
	require.NoError(t, err)
	saved := savedBytes(t, seen)
	_, err = rowstore.Load(bytes.NewReader(saved[:len(saved)-1]))
	require.Error(t, err)
	require.Less(t, idTime(), mark, "neither a look nor a failed load moves it")
	loaded := loadStore(t, saved)
	insertRows(t, loaded, rowstore.NewRow("car", nil, label.Cell("new")))
	got, _ := label.LatestAt(loaded, "car", rowstore.Stamp{})
	require.Equal(t, "new", got)
	require.Greater(t, idTime(), mark, "on a load")
}

func TestAWritersOwnIDsAreMarkedInItsCommits(t *testing.T) {
	var log commitLog
	store := leaderWith(t, &log)
	for range 3 {
		row := rowstore.NewRow("car", nil, speed.Cell(1))
		insertRows(t, store, row)
		c, err := wireformat.DecodeCommit(commitBytes(t, log.commits[len(log.commits)-1]))
		require.NoError(t, err)
		hi, _ := row.ID().Parts()
		require.Equal(t, hi, c.IDMark)
	}
	requireCause(t, new(rowstore.Commit).UnmarshalBinary(markedCommit(t, 1<<63)), rowstore.ErrCorrupt, "2262")
}

func TestNextAfterCatchingUpWaitsForTheNextCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, _ := reportingStore(t, roomyBacklog)
		start := positionOf(store)
		insertRows(t, store, frameRow(1, "b", 1))
		watcher := watchFrom(t, store, start, rowstore.WatchOptions{Filter: rowstore.Query{Entity: "a"}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		time.AfterFunc(time.Minute, func() { _, _ = store.Insert(frameRow(2, "a", 2)) })

		events, err := watcher.Next(ctx)

		require.NoError(t, err)
		require.Equal(t, []uint64{2}, eventNumbers(events))
	})
}
