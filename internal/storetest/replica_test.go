package storetest_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	wireformat "github.com/rowstore-go/rowstore/internal/wire"
)

func TestAReplicasViewsHearWhatTheLeadersDo(t *testing.T) {
	var theirs, ours callLog
	replica := emptyReplica(t)
	leader := leaderWith(t, journalFunc(replica.Apply))
	registerView(t, leader, &theirs)
	registerView(t, replica.Store(), &ours)

	insertRows(t, leader, frameRows("car", 1, 3)...)
	brief := staticRow(4, "bus")
	_, err := leader.Apply(rowstore.Add(brief), rowstore.Remove(frameRow(2, "car", 2)), rowstore.Remove(brief))
	require.NoError(t, err)

	require.Equal(t, [][]uint64{{1, 2, 3}, {4, 2, 4}}, ours.numbers())
	require.Equal(t, theirs.calls, ours.calls)
	requireSameContents(t, leader, replica.Store())
}

func TestAReplicaRefusesWritesRunsNoRetentionAndDropsTriggersDiffs(t *testing.T) {
	replica := emptyReplica(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1)}),
		rowstore.WithErrorHandler(func(err error) { t.Error(err) }))
	calls := 0
	_, err := replica.Store().RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff {
		calls++
		return []rowstore.StoreDiff{rowstore.Add(staticRow(9, "echo"))}
	})
	require.NoError(t, err)
	leader := leaderWith(t, journalFunc(replica.Apply))
	insertRows(t, leader, frameRows("car", 1, 3)...)
	require.Equal(t, 1, calls)

	for _, write := range everyWrite {
		_, err := write(replica.Store())
		requireCause(t, err, rowstore.ErrReadOnly, `"leader"`)
	}
	requireSameContents(t, leader, replica.Store())
}

func TestAReplicaTakesOnlyItsStoresNextCommit(t *testing.T) {
	// history returns the commits of a store that makes a start, then the changes,
	// and then one more.
	history := func(id rowstore.StoreID, start []rowstore.StoreDiff, changes ...rowstore.StoreDiff) []rowstore.Commit {
		var log commitLog
		leader, err := rowstore.NewReplica(id)
		require.NoError(t, err)
		require.NoError(t, leader.Promote(&log))
		for _, diffs := range [][]rowstore.StoreDiff{start, changes, {rowstore.Add(staticRow(99, "last", label.Cell("")))}} {
			_, err = leader.Store().Apply(diffs...)
			require.NoError(t, err)
		}
		return log.commits
	}
	add := func(n uint64, cells ...rowstore.Cell) rowstore.StoreDiff {
		return rowstore.Add(staticRow(n, "car", cells...))
	}
	remove := func(n uint64) rowstore.StoreDiff { return rowstore.Remove(staticRow(n, "car")) }
	start := []rowstore.StoreDiff{add(1), add(2)}
	fork := []rowstore.StoreDiff{add(7, label.Cell("")), add(8, label.Cell(""))}
	good := history("leader", start, add(3))

	replica := emptyReplica(t)
	applyCommits(t, replica, good[0])
	var view callLog
	registerView(t, replica.Store(), &view)
	before := replica.Store().Snapshot()
	for _, c := range []struct {
		commit rowstore.Commit
		says   string
	}{
		{rowstore.Commit{}, "zero Commit"},
		{good[0], "needs event 3"},
		{good[2], "needs event 3"},
		{history("other", start, add(3))[1], `"other"`},
		{history("leader", []rowstore.StoreDiff{add(1), remove(1)}, add(3))[1], "generation"},
		{history("leader", fork, add(3), remove(7))[1], "another history"},
		{history("leader", fork, add(3), add(1))[1], "a live row has this id"},
		{history("leader", fork, add(3, label.Cell("")), add(4, speedAsText.Cell("")))[1], `component "speed"`},
	} {
		requireCause(t, replica.Apply(c.commit), rowstore.ErrInvalidArgument, c.says)
		requireSameContents(t, before, replica.Store())
	}
	applyCommits(t, replica, good[1:]...)
	require.Equal(t, [][]uint64{{1, 2}, {3}, {99}}, view.numbers())
}

func TestAReplicaDoesNotJudgeIDsAgain(t *testing.T) {
	// The leader's history has an id that was removed, and that it took again.
	var log commitLog
	leader, replica := leaderWith(t, &log), emptyReplica(t)
	insertRows(t, leader, staticRow(1, "car"))
	deleteRows(t, leader, 1)
	insertRows(t, leader, staticRow(2, "car"))
	first, err := wireformat.DecodeCommit(commitBytes(t, log.commits[0]))
	require.NoError(t, err)
	again, err := wireformat.DecodeCommit(commitBytes(t, log.commits[2]))
	require.NoError(t, err)
	again.Changes = first.Changes
	data, err := again.Encode()
	require.NoError(t, err)
	require.NoError(t, log.commits[2].UnmarshalBinary(data))

	applyCommits(t, replica, log.commits...)

	require.Equal(t, []uint64{1}, liveNumbers(replica.Store()))
}

func TestAReplicaKeepsItsStoresID(t *testing.T) {
	data := savedBytes(t, leaderWith(t, nil).Snapshot())
	require.EqualValues(t, "leader", loadReplica(t, data).Store().ID())
	require.EqualValues(t, "leader", loadReplica(t, data, rowstore.WithID("leader")).Store().ID())
	for _, opt := range []rowstore.Option{rowstore.WithID("other"), nil} {
		_, err := rowstore.LoadReplica(bytes.NewReader(data), opt)
		requireCause(t, err, rowstore.ErrInvalidArgument)
		_, err = rowstore.NewReplica("leader", opt)
		requireCause(t, err, rowstore.ErrInvalidArgument)
	}
	_, err := rowstore.NewReplica("")
	requireCause(t, err, rowstore.ErrInvalidArgument, "store id")
}

func TestAPromotedReplicaCarriesOnItsLeadersHistory(t *testing.T) {
	var old, next commitLog
	leader, replica := leaderWith(t, &old), emptyReplica(t)
	insertRows(t, leader, frameRows("car", 1, 3)...)
	deleteRows(t, leader, 3)
	applyCommits(t, replica, old.commits...)
	store := replica.Store()
	_, err := store.RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff {
		return []rowstore.StoreDiff{rowstore.Add(staticRow(9, "echo"))}
	}, rowstore.Matching(rowstore.Query{Entity: "car"}))
	require.NoError(t, err)

	require.NoError(t, replica.Promote(&next))
	requireCause(t, replica.Promote(nil), rowstore.ErrInvalidArgument, "already promoted")
	insertRows(t, leader, frameRow(5, "car", 5))
	requireCause(t, replica.Apply(old.commits[2]), rowstore.ErrInvalidArgument, "promoted")
	_, err = store.Insert(frameRow(3, "car", 3))
	requireCause(t, err, rowstore.ErrRowIDReused)
	insertRows(t, store, frameRow(4, "car", 4))
	require.Equal(t, []uint64{1, 2, 4, 9}, liveNumbers(store))

	follower := emptyReplica(t)
	applyCommits(t, follower, old.commits[:2]...)
	applyCommits(t, follower, next.commits...)
	requireSameContents(t, store, follower.Store())
}

func TestEveryRetentionStartsOnAStoreThatHasRows(t *testing.T) {
	// A third of the ids are counters, a third are from 1970 and a third from the future.
	row := func(n uint64) rowstore.Row {
		id := rowstore.RowIDFrom([]uint64{0, 1, 1 << 62}[n%3], n)
		at := rowstore.TimePoint{frameLine.At(int64(n * 37 % 200))}
		if n%10 == 0 {
			at = nil
		}
		return rowstore.NewRowWithID(id, []rowstore.EntityPath{"car", "bus"}[n%2], at, speed.Cell(float64(n)))
	}
	var log commitLog
	leader := leaderWith(t, &log)
	for n := range uint64(200) {
		insertRows(t, leader, row(n+1))
	}
	data := savedBytes(t, leader.Snapshot())

	for _, target := range []rowstore.GCTarget{
		rowstore.KeepRows(50), rowstore.KeepBytes(leader.Stats().Bytes / 2), rowstore.MaxAge(time.Hour), rowstore.KeepLast(frameLine, 40),
	} {
		for _, opts := range []rowstore.GCOptions{{Target: target, IncludeStatic: true}, {Target: target, ProtectLatest: 5}} {
			followed, loaded := emptyReplica(t, rowstore.WithRetention(opts)), loadReplica(t, data, rowstore.WithRetention(opts))
			applyCommits(t, followed, log.commits...)
			require.NoError(t, followed.Promote(&commitLog{}))
			require.NoError(t, loaded.Promote(nil))
			for _, store := range []*rowstore.Store{followed.Store(), loaded.Store(), loadStore(t, data, rowstore.WithRetention(opts))} {
				require.Equal(t, 200, store.Len(), "%v waits for a write", target)
				want := loadStore(t, data)
				for n := uint64(201); n < 210; n++ {
					insertRows(t, store, row(n))
					insertRows(t, want, row(n))
					runGC(t, want, opts)
					requireSameContents(t, want, store)
				}
				require.Less(t, store.Len(), 200, "%v", target)
				require.NoError(t, checkInvariants(store))
			}
		}
	}
}
