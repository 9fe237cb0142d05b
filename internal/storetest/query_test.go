package storetest_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestQuerySelectsAndOrdersRows(t *testing.T) {
	rows := []rowstore.Row{
		frameRow(1, "cam1", 30),
		frameRow(2, "cam1/x", 20, label.Cell("x")),
		frameRow(3, "cam10", math.MaxInt64),
		frameRow(4, "cam1-old", math.MinInt64),
		staticRow(5, "cam1"),
		rowOn(6, "cam1", rowstore.TimePoint{wallLine.At(20)}, label.Cell()),
		frameRow(7, "cam1", 20, speed.Cell(1), label.Cell("y")),
	}
	store := storeOf(t, rows...)
	for name, tc := range map[string]struct {
		q    rowstore.Query
		want []uint64
	}{
		"everything, by id":       {rowstore.Query{}, []uint64{1, 2, 3, 4, 5, 6, 7}},
		"one entity":              {rowstore.Query{Entity: "cam1"}, []uint64{1, 5, 6, 7}},
		"an unclean path":         {rowstore.Query{Entity: "/cam1//x/"}, []uint64{2}},
		"a subtree, no neighbour": {rowstore.Query{Entity: "cam1", Subtree: true}, []uint64{1, 2, 5, 6, 7}},
		"the root's subtree":      {rowstore.Query{Entity: "/", Subtree: true}, []uint64{1, 2, 3, 4, 5, 6, 7}},
		"a prefix of a name":      {rowstore.Query{Entity: "cam", Subtree: true}, nil},
		"a component or a clear":  {rowstore.Query{Component: "label"}, []uint64{2, 6, 7}},
		"an unknown component":    {rowstore.Query{Component: "absent"}, nil},
		"by time, then id":        {rowstore.Query{During: frameLine.All()}, []uint64{4, 2, 7, 1, 3}},
		"both ends included":      {rowstore.Query{During: frameLine.Between(20, 30)}, []uint64{2, 7, 1}},
		"between two rows":        {rowstore.Query{During: frameLine.Between(21, 29)}, nil},
		"the last time":           {rowstore.Query{During: frameLine.Since(math.MaxInt64)}, []uint64{3}},
		"the first time":          {rowstore.Query{During: frameLine.Until(math.MinInt64)}, []uint64{4}},
		"time zero":               {rowstore.Query{During: frameLine.Between(0, 0)}, nil},
		"Min above Max":           {rowstore.Query{During: frameLine.Between(30, 20)}, nil},
		"bounds with no timeline": {rowstore.Query{During: rowstore.TimeRange{Max: 99}}, nil},
		"another timeline kind":   {rowstore.Query{During: rowstore.DurationTimeline("frame").All()}, nil},
		"every filter":            {rowstore.Query{Entity: "cam1", Subtree: true, Component: "speed", During: frameLine.Since(0)}, []uint64{7, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, tc.want, rowNumbers(store.Rows(tc.q)))
			require.Equal(t, len(tc.want), store.Count(tc.q))
			for _, row := range rows {
				require.Equal(t, slices.Contains(tc.want, rowNumber(row)), tc.q.Matches(row), "%v", row)
			}

			tc.q.Descending = true
			got := rowNumbers(store.Rows(tc.q))
			slices.Reverse(got)
			require.Equal(t, tc.want, got)
		})
	}
}

func TestLatestAtPicksTheDecidingRow(t *testing.T) {
	type rows = []rowstore.Row
	const none = 0
	for name, tc := range map[string]struct {
		rows rows
		at   int64
		want uint64
	}{
		"an empty store":         {nil, 5, none},
		"before the first row":   {rows{frameRow(1, "a", 6)}, 5, none},
		"at a row's own time":    {frameRows("a", 4, 6), 5, 5},
		"time counts before id":  {rows{frameRow(1, "a", 4), frameRow(2, "a", 3)}, 5, 1},
		"ties to the highest id": {rows{frameRow(1, "a", 4), frameRow(3, "a", 4), frameRow(2, "a", 4)}, 5, 3},
		"past other components":  {rows{frameRow(1, "a", 1), frameRow(2, "a", 2, label.Cell("x")), staticRow(3, "a", label.Cell("x"))}, 5, 1},
		"not another timeline":   {rows{rowOn(1, "a", rowstore.TimePoint{wallLine.At(1)})}, 5, none},
		"not a child":            {rows{frameRow(1, "a/b", 1)}, 5, none},
		"static over timed":      {rows{staticRow(1, "a"), frameRow(2, "a", 5)}, 5, 1},
		"the highest static id":  {rows{staticRow(2, "a"), staticRow(1, "a")}, math.MinInt64, 2},
		"after a clear":          {rows{frameRow(1, "a", 1), frameRow(2, "a", 5, speed.Cell())}, 5, none},
		"before a clear":         {rows{frameRow(1, "a", 1), frameRow(2, "a", 6, speed.Cell())}, 5, 1},
		"under a static clear":   {rows{staticRow(1, "a", speed.Cell()), frameRow(2, "a", 1)}, 5, none},
		"the first time":         {rows{frameRow(1, "a", math.MinInt64)}, math.MinInt64, 1},
		"the last time":          {rows{frameRow(1, "a", math.MaxInt64), frameRow(2, "a", 0)}, math.MaxInt64, 1},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, tc.rows...)

			row, ok := store.LatestAt("/a/", "speed", frameLine.At(tc.at))
			require.Equal(t, tc.want != none, ok)
			require.Equal(t, tc.want, rowNumber(row))

			value, ok := speed.LatestAt(store, "/a/", frameLine.At(tc.at))
			require.Equal(t, tc.want != none, ok)
			require.Equal(t, tc.want, uint64(value))
		})
	}
}

func TestTypedReadsOfAnotherTypeFindNothing(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 1))
	_, ok := speedAsText.LatestAt(store, "a", frameLine.At(1))
	require.False(t, ok)
	require.Empty(t, maps.Collect(speedAsText.Range(store, "a", frameLine.All())))
	require.Empty(t, maps.Collect(speedAsText.AllAt(store, "", frameLine.At(1))))
}

func TestRangeYieldsFirstValuesAndSkipsStaticAndClearedCells(t *testing.T) {
	store := storeOf(t,
		frameRow(1, "a", 3, speed.Cell(30, 31)), frameRow(2, "a", 1, speed.Cell(10)), frameRow(3, "a", 2, speed.Cell()),
		frameRow(4, "a", 3, speed.Cell(32)), frameRow(5, "a", 4), frameRow(6, "a", 2, label.Cell("x")),
		staticRow(7, "a"), frameRow(8, "a/b", 2))

	var times []int64
	var values []float64
	for at, value := range speed.Range(store, "a", frameLine.Until(3)) {
		times, values = append(times, at), append(values, value)
	}

	require.Equal(t, []int64{1, 3, 3}, times)
	require.Equal(t, []float64{10, 30, 32}, values)
}

func TestAllAtIsLatestAtOverASubtreeAsOfOneMoment(t *testing.T) {
	store := storeOf(t,
		frameRow(1, "cam1", 1), frameRow(2, "cam1", 9), staticRow(3, "cam1/x"), frameRow(4, "cam1/x/y", 5),
		frameRow(5, "cam1/gone", 1), frameRow(6, "cam1/gone", 2, speed.Cell()), frameRow(7, "cam10", 1), frameRow(8, "cam1-old", 1))

	got := map[rowstore.EntityPath]float64{}
	for entity, value := range speed.AllAt(store, "cam1/", frameLine.At(5)) {
		got[entity] = value
		deleteRows(t, store, 1, 3, 4, 6)
	}

	require.Equal(t, map[rowstore.EntityPath]float64{"cam1": 1, "cam1/x": 3, "cam1/x/y": 4}, got)
}

func TestRowsYieldsTheStoreAsItWasWhenTheLoopBegan(t *testing.T) {
	for name, q := range map[string]rowstore.Query{
		"the store":          {},
		"an entity":          {Entity: "a"},
		"an entity by time":  {Entity: "a", During: frameLine.All(), Descending: true},
		"a subtree's values": {Entity: "a", Subtree: true, Component: "speed"},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t)
			rows := store.Rows(q)
			insertRows(t, store, frameRows("a", 1, 300)...)
			want := rowNumbers(store.Rows(q))

			var got []uint64
			for row := range rows {
				n := rowNumber(row)
				got = append(got, n)
				deleteRows(t, store, 301-n)
				insertRows(t, store, frameRow(1000+n, "a", int64(n)))
			}

			require.Len(t, got, 300)
			require.Equal(t, want, got)
			require.Equal(t, rowNumbers(store.Rows(q)), rowNumbers(rows), "a second loop begins afresh")
		})
	}
}

func TestLoopsMayStopEarly(t *testing.T) {
	store := storeOf(t, append(frameRows("a", 1, 100), frameRows("b", 101, 200)...)...)
	var got []float64
	for _, q := range []rowstore.Query{{}, {Entity: "b"}, {During: frameLine.All(), Descending: true}} {
		for row := range store.Rows(q) {
			got = append(got, speed.Values(row)...)
			break
		}
	}
	for _, value := range speed.Range(store, "a", frameLine.Since(7)) {
		got = append(got, value)
		break
	}
	for _, value := range speed.AllAt(store, "", frameLine.At(150)) {
		got = append(got, value)
		break
	}
	require.Equal(t, []float64{1, 101, 200, 7, 100}, got)
	require.Len(t, deleteRows(t, store, 1, 101), 2)
}

func TestListingsAreSortedAndTheCallers(t *testing.T) {
	store := storeOf(t,
		rowOn(1, "cam10", rowstore.TimePoint{wallLine.At(1)}), frameRow(2, "cam1/x", 1), staticRow(3, "cam1-old"),
		frameRow(4, "cam1", 1), staticRow(5, "cam1", label.Cell()))
	for range 2 {
		entities, timelines, components := store.Entities(), store.Timelines(), store.Components("/cam1")
		require.Equal(t, []rowstore.EntityPath{"cam1", "cam1-old", "cam1/x", "cam10"}, entities)
		require.Equal(t, []rowstore.Timeline{frameLine, wallLine}, timelines)
		require.Equal(t, []rowstore.ComponentName{"label", "speed"}, components)
		clear(entities)
		clear(timelines)
		clear(components)
	}
}
