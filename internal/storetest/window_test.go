package storetest_test

import (
	"fmt"
	"maps"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var carSpeed = rowstore.Series{Entity: "car", Component: "speed"}

func windowsOf(t *testing.T, r rowstore.Reader, s rowstore.Series, during rowstore.TimeRange, width int64) []rowstore.Window {
	t.Helper()
	windows, err := r.Windows(s, during, width)
	require.NoError(t, err)
	return windows
}

// sumOf returns the sum of a field in all of car's frames.
func sumOf(t *testing.T, r rowstore.Reader, name rowstore.ComponentName, field string) float64 {
	t.Helper()
	windows := windowsOf(t, r, rowstore.Series{Entity: "car", Component: name, Field: field}, frameLine.All(), 0)
	require.Len(t, windows, 1)
	return windows[0].Sum
}

func TestWindowsStartAtMultiplesOfTheirWidthAndAreCutToTheRange(t *testing.T) {
	var rows []rowstore.Row
	for i, s := range [][2]float64{{-13, 9}, {-11, 2}, {-10, 5}, {-1, 5}, {-5, 1}, {-5, 1}, {-3, math.NaN()}, {10, math.NaN()}, {22, 7}, {24, 8}} {
		rows = append(rows, frameRow(uint64(i+1), "car", int64(s[0]), speed.Cell(s[1])))
	}
	store := storeOf(t, append(rows, frameRow(20, "car", 5, rowstore.Clear("speed")), frameRow(21, "car", 6, label.Cell("x")), staticRow(22, "car"))...)
	at := func(time int64, value float64) rowstore.Sample { return rowstore.Sample{Time: time, Value: value} }

	require.Equal(t, []rowstore.Window{
		{During: frameLine.Between(-12, -11), Count: 1, Sum: 2, Min: at(-11, 2), Max: at(-11, 2), First: at(-11, 2), Last: at(-11, 2)},
		{During: frameLine.Between(-10, -1), Count: 4, NaNs: 1, Sum: 12, Min: at(-5, 1), Max: at(-10, 5), First: at(-10, 5), Last: at(-1, 5)},
		{During: frameLine.Between(10, 19), NaNs: 1},
		{During: frameLine.Between(20, 23), Count: 1, Sum: 7, Min: at(22, 7), Max: at(22, 7), First: at(22, 7), Last: at(22, 7)},
	}, windowsOf(t, store, carSpeed, frameLine.Between(-12, 23), 10))
	require.Equal(t, frameLine.Since(0), windowsOf(t, store, carSpeed, frameLine.Since(0), 0)[0].During)
}

func requireReadsAs[T any](t *testing.T, value T, want float64) {
	t.Helper()
	c := rowstore.NewComponent[T]("value")
	require.Equal(t, want, sumOf(t, storeOf(t, frameRow(1, "car", 1, c.Cell(value))), "value", ""), "%T alone", value)

	type inner struct{ Name, Value T }
	type outer struct {
		Tags []string
		Flag bool
		In   inner
	}
	nested := rowstore.NewComponent[outer]("nested").Cell(outer{Tags: []string{"a", "bc"}, In: inner{Value: value}})
	require.Equal(t, want, sumOf(t, storeOf(t, frameRow(1, "car", 1, nested)), "nested", "In.Value"), "%T in a struct", value)
}

func TestWindowsReadEveryKindOfNumber(t *testing.T) {
	requireReadsAs(t, true, 1)
	requireReadsAs(t, false, 0)
	requireReadsAs(t, int8(-3), -3)
	requireReadsAs(t, uint8(200), 200)
	requireReadsAs(t, int16(-300), -300)
	requireReadsAs(t, uint16(60000), 60000)
	requireReadsAs(t, int32(-70000), -70000)
	requireReadsAs(t, uint32(4e9), 4e9)
	requireReadsAs(t, -5, -5)
	requireReadsAs(t, uint64(1<<63), 1<<63)
	requireReadsAs(t, float32(1.5), 1.5)
	requireReadsAs(t, math.Inf(-1), math.Inf(-1))
}

func TestARowWhoseTypeLacksTheFieldIsLeftOut(t *testing.T) {
	type flat struct{ X float64 }
	type solid struct{ X, Z float64 }
	store := storeOf(t,
		frameRow(1, "car", 1, rowstore.NewComponent[flat]("pos").Cell(flat{1})),
		frameRow(2, "car", 2, rowstore.NewComponent[solid]("pos").Cell(solid{2, 7})))

	w := windowsOf(t, store, rowstore.Series{Entity: "car", Component: "pos", Field: "Z"}, frameLine.All(), 0)[0]
	require.Equal(t, []any{1, 7.0, rowstore.Sample{Time: 2, Value: 7}}, []any{w.Count, w.Sum, w.Min})
	require.Equal(t, 3.0, sumOf(t, store, "pos", "X"))
	require.Len(t, windowsOf(t, store, rowstore.Series{Entity: "car", Component: "pos", Field: "Z"}, frameLine.All(), 1), 1)
}

func TestSumsAreCompensated(t *testing.T) {
	store := storeOf(t, frameRow(1, "car", 1, speed.Cell(1e17)))
	for n := uint64(2); n <= 5000; n++ { // enough for the summaries of several nodes
		insertRows(t, store, frameRow(n, "car", int64(n), speed.Cell(5)))
	}
	insertRows(t, store, frameRow(5001, "car", 5001, speed.Cell(-1e17)))
	require.Equal(t, 5.0*4999, sumOf(t, store, "speed", ""))
	insertRows(t, store, frameRow(5002, "car", 5002, speed.Cell(math.Inf(1))))
	require.Equal(t, math.Inf(1), sumOf(t, store, "speed", ""))
}

func TestAFieldMayIndexArraysAndSlices(t *testing.T) {
	type tagged struct {
		Name  string
		Level int8
	}
	type imu struct {
		Label string
		Accel [3]float64
		Tags  []tagged
		Raw   []byte
	}
	c, vector := rowstore.NewComponent[imu]("imu"), rowstore.NewComponent[[3]float64]("vector")
	store := storeOf(t,
		frameRow(1, "car", 1, c.Cell(imu{"a", [3]float64{1, 2, 3}, []tagged{{"x", 4}, {"yy", 5}}, []byte{6}}), vector.Cell([3]float64{7, 8, 9})),
		frameRow(2, "car", 2, c.Cell(imu{"bb", [3]float64{10, 20, 30}, []tagged{{"", 40}}, nil})))

	for field, want := range map[string]float64{"Accel.2": 33, "Tags.0.Level": 44, "Tags.1.Level": 5, "Raw.0": 6} {
		require.Equal(t, want, sumOf(t, store, "imu", field), field)
	}
	require.Equal(t, 9.0, sumOf(t, store, "vector", "2"))
	for _, field := range []string{"Accel.3", "Accel.-1", "Accel.01", "Accel.X", "Tags.0", "Label.0"} {
		_, err := store.Windows(rowstore.Series{Entity: "car", Component: "imu", Field: field}, frameLine.All(), 0)
		require.ErrorIs(t, err, rowstore.ErrTypeMismatch, field)
	}
}

func TestWindowsTakeTheFirstValueOfACellAsRangeDoes(t *testing.T) {
	store := storeOf(t, frameRow(1, "car", 1, speed.Cell(3, 100)), frameRow(2, "car", 2, speed.Cell(4)))
	var want float64
	for _, v := range speed.Range(store, "car", frameLine.All()) {
		want += v
	}
	require.Equal(t, want, sumOf(t, store, "speed", ""))
}

func TestWindowsSayWhyTheyCannotAnswer(t *testing.T) {
	type pose struct{ Name string }
	store := storeOf(t, frameRow(1, "car", 1, speed.Cell(1), label.Cell("x"), rowstore.NewComponent[pose]("pose").Cell(pose{})))

	_, err := store.Windows(carSpeed, frameLine.All(), -1)
	requireCause(t, err, rowstore.ErrInvalidArgument, "-1")
	_, err = store.Windows(carSpeed, rowstore.TimeRange{}, 0)
	requireCause(t, err, rowstore.ErrInvalidArgument, "timeline")
	for _, c := range [][3]string{{"label", "", "string"}, {"pose", "", "not a number"}, {"pose", "Name", "string"}, {"pose", "Age", `no field "Age"`}, {"speed", "X", `no field "X"`}} {
		_, err = store.Windows(rowstore.Series{Entity: "car", Component: rowstore.ComponentName(c[0]), Field: c[1]}, frameLine.All(), 0)
		requireCause(t, err, rowstore.ErrTypeMismatch, c[0], "car", c[2])
	}

	for _, s := range []rowstore.Series{{}, {Entity: "car"}, {Component: "speed"}, {Entity: "bus", Component: "label"}, {Entity: "car", Component: "fuel"}} {
		require.Empty(t, windowsOf(t, store, s, frameLine.All(), 0), "%+v", s)
	}
	require.Empty(t, windowsOf(t, store, carSpeed, wallLine.All(), 0))
	require.Len(t, windowsOf(t, store, rowstore.Series{Entity: "/car/", Component: "speed"}, frameLine.All(), 0), 1)
}

func TestARowThatHasGoneLeavesNoTraceInASum(t *testing.T) {
	for _, huge := range []float64{1e300, math.Inf(1)} {
		rows := frameRows("car", 1, 20_000)
		rows[9_999] = frameRow(10_000, "car", 10_000, speed.Cell(huge))
		store := storeOf(t, rows...)
		before := store.Snapshot()
		require.Equal(t, huge, sumOf(t, store, "speed", ""))

		deleteRows(t, store, 10_000)
		require.Equal(t, 20_000*20_001/2-10_000.0, sumOf(t, store, "speed", ""))
		require.Equal(t, huge, sumOf(t, before, "speed", ""))
	}
}

func TestManySeriesOfOneEntityKeepTheirOwnSummaries(t *testing.T) {
	var rows []rowstore.Row
	for n := range uint64(5000) {
		var cells []rowstore.Cell
		for i := range 40 {
			cells = append(cells, rowstore.NewComponent[int](rowstore.ComponentName(fmt.Sprint("c", i))).Cell(i))
		}
		rows = append(rows, frameRow(n+1, "car", int64(n), cells...))
	}
	store := storeOf(t, rows...)
	for i := range 120 {
		require.Equal(t, float64(5000*(i%40)), sumOf(t, store, rowstore.ComponentName(fmt.Sprint("c", i%40)), ""))
	}
}

func TestAnEntityThatOutlivesItsFirstTypeIsReadAsItsNewOne(t *testing.T) {
	rows := []rowstore.Row{frameRow(1, "car", 1)}
	for n := uint64(2); n < 200; n++ {
		rows = append(rows, frameRow(n, "car", int64(n), label.Cell("x")))
	}
	store := storeOf(t, rows...)
	deleteRows(t, store, 1)
	whole := rowstore.NewComponent[int]("speed")
	insertRows(t, store, frameRow(200, "car", 200, whole.Cell(7)))

	require.Equal(t, 7.0, sumOf(t, store, "speed", ""))
	require.Equal(t, map[int64]int{200: 7}, maps.Collect(whole.Range(store, "car", frameLine.All())))
	require.Empty(t, maps.Collect(speed.Range(store, "car", frameLine.All())))
}

func TestRangeIsUndisturbedByWritesFromItsLoop(t *testing.T) {
	store := storeOf(t, frameRows("car", 1, 300)...)
	var next uint64
	for at, v := range speed.Range(store, "car", frameLine.All()) {
		next++
		require.Equal(t, []any{int64(next), float64(next)}, []any{at, v})
		deleteRows(t, store, next*7%300+1)
	}
	require.EqualValues(t, 300, next)
}
