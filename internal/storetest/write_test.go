package storetest_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestNewStoreIsEmpty(t *testing.T) {
	store := storeOf(t)
	require.Zero(t, store.Len())
	require.Zero(t, store.Stats())
	require.Zero(t, store.Generation())
	require.Zero(t, store.LastEventID())
	require.Empty(t, store.Entities())
	require.Empty(t, store.Timelines())
}

func TestStoreIDIsRandomUnlessGiven(t *testing.T) {
	require.NotEmpty(t, storeOf(t).ID())
	require.NotEqual(t, storeOf(t).ID(), storeOf(t).ID())

	store, err := rowstore.New(rowstore.WithID("recording"))
	require.NoError(t, err)
	require.Equal(t, rowstore.StoreID("recording"), store.ID())
}

func TestNewRefusesBadOptions(t *testing.T) {
	for cause, opt := range map[string]rowstore.Option{"nil": nil, "empty": rowstore.WithID("")} {
		store, err := rowstore.New(opt)
		requireCause(t, err, rowstore.ErrInvalidArgument, cause)
		require.Nil(t, store)
	}
}

func TestStoreStartsNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	store := storeOf(t, frameRows("a", 1, 100)...)
	registerView(t, store, &callLog{})
	runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepRows(10), Budget: time.Hour})
	require.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestRefusedCommitChangesNothingAndNamesItsCause(t *testing.T) {
	type diffs = []rowstore.StoreDiff
	add, remove := rowstore.Add, rowstore.Remove
	live, gone, fresh := frameRow(1, "robot/arm", 1), frameRow(2, "robot/arm", 2), frameRow(9, "robot/leg", 9)
	naming := func(row rowstore.Row, words ...string) []string {
		return append(words, row.ID().String(), string(row.Entity()))
	}
	for name, tc := range map[string]struct {
		diffs diffs
		want  error
		words []string
	}{
		"live id":             {diffs{add(live)}, rowstore.ErrRowIDReused, naming(live)},
		"live id, other row":  {diffs{add(staticRow(1, "b"))}, rowstore.ErrRowIDReused, naming(staticRow(1, "b"))},
		"removed id":          {diffs{add(gone)}, rowstore.ErrRowIDReused, naming(gone)},
		"id added twice":      {diffs{add(fresh), add(fresh)}, rowstore.ErrRowIDReused, naming(fresh)},
		"id removed, re-used": {diffs{remove(live), add(live)}, rowstore.ErrRowIDReused, naming(live)},
		"id passing twice":    {diffs{add(fresh), remove(fresh), add(fresh)}, rowstore.ErrRowIDReused, naming(fresh)},
		"unknown row":         {diffs{remove(fresh)}, rowstore.ErrRowNotFound, naming(fresh)},
		"removed row":         {diffs{remove(gone)}, rowstore.ErrRowNotFound, naming(gone)},
		"row removed twice":   {diffs{remove(live), remove(live)}, rowstore.ErrRowNotFound, naming(live)},
		"removal first":       {diffs{remove(fresh), add(fresh)}, rowstore.ErrRowNotFound, naming(fresh)},
		"zero row added":      {diffs{add(rowstore.Row{})}, rowstore.ErrInvalidRow, []string{"zero"}},
		"zero row removed":    {diffs{remove(rowstore.Row{})}, rowstore.ErrInvalidRow, []string{"zero"}},
		"zero kind":           {diffs{{Row: fresh}}, rowstore.ErrInvalidArgument, []string{"kind"}},
		"unknown kind":        {diffs{{Kind: 99, Row: fresh}}, rowstore.ErrInvalidArgument, []string{"kind"}},
		"type on another entity": {
			diffs{add(staticRow(9, "robot/leg", speedAsText.Cell("fast")))},
			rowstore.ErrTypeMismatch, naming(fresh, `"speed"`, "float64", "string"),
		},
		"type within the commit": {
			diffs{add(staticRow(9, "robot/leg", rowstore.NewComponent[bool]("label").Cell(true)))},
			rowstore.ErrTypeMismatch, naming(fresh, `"label"`, "bool", "string"),
		},
		"type before its last row goes": {
			diffs{add(staticRow(9, "robot/leg", speedAsText.Cell("fast"))), remove(live)},
			rowstore.ErrTypeMismatch, naming(fresh, `"speed"`),
		},
		"timeline kind": {
			diffs{add(rowOn(9, "robot/leg", rowstore.TimePoint{rowstore.DurationTimeline("frame").At(1)}))},
			rowstore.ErrTypeMismatch, naming(fresh, `"frame"`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, live, gone)
			deleteRows(t, store, 2)
			valid := rowOn(5, "new", rowstore.TimePoint{wallLine.At(1)}, label.Cell("x"))

			err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) {
				return store.Apply(append(diffs{add(valid)}, tc.diffs...)...)
			})

			requireCause(t, err, tc.want, tc.words...)
			_, err = store.Insert(valid)
			require.NoError(t, err, "a refused commit uses up no row id")
		})
	}
}

func TestRefusedBatchFixesNoType(t *testing.T) {
	store := storeOf(t)
	_, err := store.InsertBatch([]rowstore.Row{frameRow(1, "a", 1), frameRow(1, "a", 2)})
	require.ErrorIs(t, err, rowstore.ErrRowIDReused)

	_, err = store.Insert(rowOn(1, "a", rowstore.TimePoint{rowstore.DurationTimeline("frame").At(1)}, speedAsText.Cell("x")))
	require.NoError(t, err)
}

func TestTypeIsFreedWithItsLastRow(t *testing.T) {
	last := frameRow(2, "b", 2)
	other := rowOn(9, "a", rowstore.TimePoint{rowstore.DurationTimeline("frame").At(1)}, speedAsText.Cell("x"))
	store := storeOf(t, frameRow(1, "a", 1), last, staticRow(3, "a", speed.Cell()))

	deleteRows(t, store, 1)
	_, err := store.Insert(other)
	require.ErrorIs(t, err, rowstore.ErrTypeMismatch)

	_, err = store.Apply(rowstore.Remove(last), rowstore.Add(other))
	require.NoError(t, err, "diffs are judged in turn, and a cleared cell has no type")
	_, err = store.Insert(staticRow(10, "a"))
	require.ErrorIs(t, err, rowstore.ErrTypeMismatch)
}

func TestStructMayGainAndLoseFieldsInAStore(t *testing.T) {
	type before struct{ X, Dropped int }
	type after struct{ Added, X int }
	type clash struct{ X string }
	old, next := rowstore.NewComponent[before]("pose"), rowstore.NewComponent[after]("pose")
	store := storeOf(t, frameRow(1, "a", 1, old.Cell(before{X: 1, Dropped: 2})))

	insertRows(t, store, frameRow(2, "a", 2, next.Cell(after{X: 3, Added: 4})))

	got, ok := next.LatestAt(store, "a", frameLine.At(1))
	require.True(t, ok)
	require.Equal(t, after{X: 1}, got)
	_, err := store.Insert(frameRow(3, "a", 3, rowstore.NewComponent[clash]("pose").Cell(clash{X: "x"})))
	requireCause(t, err, rowstore.ErrTypeMismatch, `"pose"`)
}

func TestTypeIsCheckedAgainstEveryLiveRow(t *testing.T) {
	type first struct{ X int }
	type second struct{ Y int }
	type clash struct{ Y string }
	store := storeOf(t,
		staticRow(1, "a", rowstore.NewComponent[first]("pose").Cell(first{})),
		staticRow(2, "b", rowstore.NewComponent[second]("pose").Cell(second{})))
	row := staticRow(3, "c", rowstore.NewComponent[clash]("pose").Cell(clash{}))

	_, err := store.Insert(row)
	require.ErrorIs(t, err, rowstore.ErrTypeMismatch)

	deleteRows(t, store, 2)
	_, err = store.Insert(row)
	require.NoError(t, err)
}

func TestDeleteSkipsIDsThatAreNotLive(t *testing.T) {
	store := storeOf(t, frameRows("a", 1, 4)...)
	require.Equal(t, []uint64{3, 1}, eventNumbers(deleteRows(t, store, 3, 9, 0, 1, 3)))
	require.Equal(t, []uint64{2, 4}, liveNumbers(store))
	_, err := store.Insert(frameRow(9, "a", 9))
	require.NoError(t, err, "a skipped id is still unused")
}

func TestDeleteWhereRemovesMatchesInTheQuerysOrder(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 20), frameRow(2, "a", 30), frameRow(3, "a", 10), frameRow(4, "b", 20), staticRow(5, "a"))

	events, err := store.DeleteWhere(rowstore.Query{Entity: "a", During: frameLine.All(), Descending: true})

	require.NoError(t, err)
	require.Equal(t, []uint64{2, 1, 3}, eventNumbers(events))
	require.Equal(t, []uint64{4, 5}, liveNumbers(store))
}

func TestDeleteWhereRefusesAQueryThatFiltersNothing(t *testing.T) {
	for name, q := range map[string]rowstore.Query{
		"zero":                    {},
		"only an order":           {Descending: true},
		"the root's subtree":      {Subtree: true},
		"a path of slashes":       {Entity: "/", Subtree: true},
		"bounds with no timeline": {Entity: "a", During: rowstore.TimeRange{Max: 5}},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, frameRows("a", 1, 3)...)
			err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) { return store.DeleteWhere(q) })
			requireCause(t, err, rowstore.ErrInvalidArgument)
		})
	}
}

func TestLastRowLeavesNothingBehind(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 1))
	want := store.Stats()
	insertRows(t, store, rowOn(2, "a", rowstore.TimePoint{wallLine.At(1)}, label.Cell("x")), staticRow(3, "b"))

	deleteRows(t, store, 2, 3)
	require.Equal(t, []rowstore.EntityPath{"a"}, store.Entities())
	require.Equal(t, []rowstore.Timeline{frameLine}, store.Timelines())
	require.Equal(t, []rowstore.ComponentName{"speed"}, store.Components("a"))
	require.Empty(t, store.Components("b"))
	require.Equal(t, want, store.Stats())

	deleteRows(t, store, 1)
	require.Zero(t, store.Stats())
}

func TestConcurrentReadersSeeWholeCommits(t *testing.T) {
	// Every commit adds or removes an even number of each entity's rows.
	const writers, commits = 3, 200
	store := storeOf(t)
	var log callLog
	registerView(t, store, &log)

	var wg sync.WaitGroup
	for w := range writers {
		entity := rowstore.EntityPath(fmt.Sprint("writer/", w))
		wg.Go(func() {
			for i := range int64(commits) {
				_, err := store.InsertBatch([]rowstore.Row{
					rowstore.NewRow(entity, rowstore.TimePoint{frameLine.At(i)}, speed.Cell(1)),
					rowstore.NewRow(entity, rowstore.TimePoint{frameLine.At(i)}, label.Cell("x")),
				})
				assert.NoError(t, err)
				if i%10 == 9 {
					_, err = store.DeleteWhere(rowstore.Query{Entity: entity, During: frameLine.Until(i - 5)})
					assert.NoError(t, err)
				}
			}
		})
		wg.Go(func() {
			for range commits {
				q := rowstore.Query{Entity: entity, During: frameLine.All()}
				page, err := store.Page(q, rowstore.PageOptions{Limit: 1000})
				assert.NoError(t, err)
				assert.Zero(t, len(page.Rows)%2)
				assert.Zero(t, store.Count(q)%2)
				assert.Zero(t, len(rowNumbers(store.Rows(q)))%2)
				assert.Zero(t, len(liveNumbers(store))%2)
				snapshot := store.Snapshot()
				assert.Len(t, liveNumbers(snapshot), snapshot.Len())
			}
		})
	}
	wg.Wait()

	require.Len(t, log.calls, writers*(commits+commits/10))
	for i, e := range log.events() {
		require.Equal(t, rowstore.EventID(i+1), e.EventID)
	}
}

func TestATypeMismatchNamesARowInTheWayAndASafeRemedy(t *testing.T) {
	old := frameRow(2, "car/old", 2)
	for _, tc := range []struct {
		row   rowstore.Row
		query rowstore.Query
	}{
		{staticRow(9, "bus", speedAsText.Cell("fast")), rowstore.Query{Component: "speed"}},
		{
			rowOn(9, "bus", rowstore.TimePoint{rowstore.DurationTimeline("frame").At(1)}), rowstore.Query{During: frameLine.All()},
		},
	} {
		store := storeOf(t, staticRow(1, "car", speed.Cell()), old, frameRow(3, "car/newer", 3))
		_, err := store.Insert(tc.row)
		requireCause(t, err, rowstore.ErrTypeMismatch, old.ID().String(), "car/old", "another name")
		deleteRows(t, store, 2)
		_, err = store.Insert(tc.row)
		requireCause(t, err, rowstore.ErrTypeMismatch, "car/newer")

		_, err = store.DeleteWhere(tc.query)
		require.NoError(t, err)
		insertRows(t, store, tc.row)
	}
}

func TestAnExpiredIDsErrorNamesBothCausesAndTheirRemedies(t *testing.T) {
	skipIfShort(t)
	store, old, _ := churnedStore(t)
	row := rowstore.NewRowWithID(old, "car", nil, speed.Cell(1))

	_, err := store.Insert(row)

	requireCause(t, err, rowstore.ErrRowIDExpired, "long before", "Row.With", "random", "sort by time")
	insertRows(t, store, row.With())
}

func TestALiveIDAmongExpiredOnesIsReusedNotExpired(t *testing.T) {
	skipIfShort(t)
	const rows = 2 * rememberedIDs
	store := storeOf(t)
	for n := uint64(1); n <= rows; n++ {
		insertRows(t, store, frameRow(2*n, "car", 0))
	}
	kept := frameRow(rows/2+1, "kept", 0)
	insertRows(t, store, kept)
	_, err := store.DeleteWhere(rowstore.Query{Entity: "car"})
	require.NoError(t, err)

	_, err = store.Insert(frameRow(rows/2+3, "unused", 0))
	requireCause(t, err, rowstore.ErrRowIDExpired)
	_, err = store.Insert(kept)
	requireCause(t, err, rowstore.ErrRowIDReused, "live")
}
