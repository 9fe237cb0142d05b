package storetest_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestRowHoldsWhatItWasGiven(t *testing.T) {
	row := rowOn(7, "/robot//arm/", rowstore.TimePoint{wallLine.At(-5), frameLine.At(3)},
		speed.Cell(1.5, 2.5), rowstore.Clear("pose"), label.Cell("left"))

	require.NoError(t, row.Err())
	require.Equal(t, counterID(7), row.ID())
	require.Equal(t, rowstore.EntityPath("robot/arm"), row.Entity())
	require.False(t, row.IsStatic())
	require.Equal(t, []float64{1.5, 2.5}, speed.Values(row))
	require.Equal(t, []string{"left"}, label.Values(row))

	at, ok := row.Time(wallLine)
	require.True(t, ok)
	require.Equal(t, int64(-5), at)
	_, ok = row.Time(rowstore.DurationTimeline("frame"))
	require.False(t, ok, "the same name with another kind is another timeline")

	cleared, ok := row.Cell("pose")
	require.True(t, ok)
	require.Zero(t, cleared.Len())
	_, ok = row.Cell("absent")
	require.False(t, ok)
}

func TestStampsAndCellsAreSortedByName(t *testing.T) {
	row := rowOn(1, "a", rowstore.TimePoint{wallLine.At(1), frameLine.At(2)},
		speed.Cell(1), label.Cell("x"), rowstore.Clear("pose"))

	require.Equal(t, []rowstore.Stamp{frameLine.At(2), wallLine.At(1)}, slices.Collect(row.Stamps()))
	var names []rowstore.ComponentName
	for cell := range row.Cells() {
		names = append(names, cell.Component())
	}
	require.Equal(t, []rowstore.ComponentName{"label", "pose", "speed"}, names)
}

func TestRowWithoutStampsIsStatic(t *testing.T) {
	for _, at := range []rowstore.TimePoint{nil, {}} {
		row := rowOn(1, "a", at)
		require.True(t, row.IsStatic())
		require.Empty(t, slices.Collect(row.Stamps()))
	}
}

func TestNewRowTakesAFreshID(t *testing.T) {
	first := rowstore.NewRow("a", nil, speed.Cell(1))
	second := rowstore.NewRow("a", nil, speed.Cell(1))
	require.False(t, first.ID().IsZero())
	require.Negative(t, first.ID().Compare(second.ID()))
}

func TestRowIsDetachedFromItsArgumentsAndResults(t *testing.T) {
	at := rowstore.TimePoint{wallLine.At(1), frameLine.At(2)}
	values := []float64{1, 2}
	cells := []rowstore.Cell{speed.Cell(values...), label.Cell("x")}
	row := rowOn(1, "a", at, cells...)
	require.Equal(t, wallLine, at[0].Timeline, "the caller's stamps keep their order")
	require.Equal(t, speed.Name(), cells[0].Component(), "the caller's cells keep their order")

	at[0], values[0], cells[1] = wallLine.At(9), 9, label.Cell("y")
	speed.Values(row)[1] = 9

	want := rowOn(1, "a", rowstore.TimePoint{wallLine.At(1), frameLine.At(2)}, speed.Cell(1, 2), label.Cell("x"))
	require.True(t, want.Equal(row), "got %v", row)
}

func TestWithCopiesARowUnderANewID(t *testing.T) {
	old := frameRow(1, "a", 5, speed.Cell(1), label.Cell("kept"))

	next := old.With(speed.Cell(2), rowstore.Clear("pose"))

	require.Negative(t, old.ID().Compare(next.ID()))
	want := rowstore.NewRowWithID(next.ID(), "a", rowstore.TimePoint{frameLine.At(5)},
		speed.Cell(2), label.Cell("kept"), rowstore.Clear("pose"))
	require.True(t, want.Equal(next), "got %v", next)
	require.True(t, old.Equal(frameRow(1, "a", 5, speed.Cell(1), label.Cell("kept"))))
}

func TestRowsAreEqualByContent(t *testing.T) {
	at := rowstore.TimePoint{frameLine.At(1), wallLine.At(2)}
	one, text := speed.Cell(1), label.Cell("x")
	row := rowOn(1, "a", at, one, text)
	require.True(t, row.Equal(rowOn(1, "/a/", rowstore.TimePoint{at[1], at[0]}, text, one)))

	for name, other := range map[string]rowstore.Row{
		"id":            rowOn(2, "a", at, one, text),
		"entity":        rowOn(1, "b", at, one, text),
		"time":          rowOn(1, "a", rowstore.TimePoint{at[0], wallLine.At(3)}, one, text),
		"timeline kind": rowOn(1, "a", rowstore.TimePoint{at[0], rowstore.DurationTimeline("wall").At(2)}, one, text),
		"fewer stamps":  rowOn(1, "a", at[:1], one, text),
		"value":         rowOn(1, "a", at, speed.Cell(2), text),
		"more values":   rowOn(1, "a", at, speed.Cell(1, 1), text),
		"cleared":       rowOn(1, "a", at, speed.Cell(), text),
		"fewer cells":   rowOn(1, "a", at, one),
		"zero row":      {},
	} {
		require.False(t, row.Equal(other), name)
		require.False(t, other.Equal(row), name)
	}
}

func TestRowsAndCellsCannotBeComparedByIdentity(t *testing.T) {
	require.False(t, reflect.TypeFor[rowstore.Row]().Comparable())
	require.False(t, reflect.TypeFor[rowstore.Cell]().Comparable())
}

func TestSizeBytesCountsTheValues(t *testing.T) {
	small := staticRow(1, "a", label.Cell("x")).SizeBytes()
	large := staticRow(1, "a", label.Cell(strings.Repeat("x", 10_000))).SizeBytes()
	require.Positive(t, small)
	require.InEpsilon(t, 10_000, large-small, 0.25)
}

func TestZeroRowReadsAsEmpty(t *testing.T) {
	var row rowstore.Row
	require.True(t, row.ID().IsZero())
	require.Empty(t, row.Entity())
	require.Empty(t, slices.Collect(row.Stamps()))
	require.Empty(t, slices.Collect(row.Cells()))
	require.Empty(t, speed.Values(row))
	_, timed := row.Time(frameLine)
	require.False(t, timed)
	_, found := row.Cell("speed")
	require.False(t, found)
	require.NotPanics(t, func() {
		row.IsStatic()
		row.SizeBytes()
		rowstore.Query{Entity: "a", Component: "speed", During: frameLine.All()}.Matches(row)
	})
	require.ErrorIs(t, row.With(speed.Cell(1)).Err(), rowstore.ErrInvalidRow)
}

func numberedCells(n int) []rowstore.Cell {
	cells := make([]rowstore.Cell, n)
	for i := range cells {
		cells[i] = rowstore.NewComponent[bool](rowstore.ComponentName(fmt.Sprint("c", i))).Cell(true)
	}
	return cells
}

func numberedStamps(n int) rowstore.TimePoint {
	at := make(rowstore.TimePoint, n)
	for i := range at {
		at[i] = rowstore.SequenceTimeline(fmt.Sprint("t", i)).At(int64(i))
	}
	return at
}

func TestMalformedRowCarriesItsErrorAndIsRefused(t *testing.T) {
	long := strings.Repeat("x", 4097)
	half := strings.Repeat("x", 32<<20+1)
	stamped := func(at ...rowstore.Stamp) rowstore.Row { return rowOn(9, "a", at) }
	for name, tc := range map[string]struct {
		row   rowstore.Row
		cause string
	}{
		"zero row":             {rowstore.Row{}, "zero"},
		"zero id":              {staticRow(0, "a"), "zero"},
		"empty path":           {staticRow(9, ""), "path"},
		"path of slashes":      {staticRow(9, "//"), "path"},
		"long path":            {staticRow(9, rowstore.EntityPath(long)), "path"},
		"no cell":              {rowstore.NewRow("a", nil), "cell"},
		"zero cell":            {staticRow(9, "a", rowstore.Cell{}), "name"},
		"empty component name": {staticRow(9, "a", rowstore.Clear("")), "name"},
		"long component name":  {staticRow(9, "a", rowstore.Clear(rowstore.ComponentName(long))), "name"},
		"component twice":      {staticRow(9, "a", speed.Cell(1), label.Cell("x"), speed.Cell()), `"speed"`},
		"too many components":  {staticRow(9, "a", numberedCells(4097)...), "components"},
		"zero timeline":        {stamped(rowstore.Stamp{}), "timeline"},
		"empty timeline name":  {stamped(rowstore.SequenceTimeline("").At(1)), "timeline"},
		"long timeline name":   {stamped(rowstore.SequenceTimeline(long).At(1)), "timeline"},
		"timeline twice":       {stamped(frameLine.At(1), wallLine.At(1), frameLine.At(1)), `"frame"`},
		"timeline of 2 kinds":  {stamped(frameLine.At(1), rowstore.DurationTimeline("frame").At(1)), `"frame"`},
		"too many timelines":   {stamped(numberedStamps(257)...), "timelines"},
		"too many bytes":       {staticRow(9, "a", label.Cell(half), speedAsText.Cell(half)), "values"},
	} {
		t.Run(name, func(t *testing.T) {
			requireCause(t, tc.row.Err(), rowstore.ErrInvalidRow, tc.cause)

			store := storeOf(t, frameRow(1, "a", 1))
			_, err := store.Insert(tc.row)
			requireCause(t, err, rowstore.ErrInvalidRow, tc.cause)
			require.Equal(t, rowstore.EventID(1), store.LastEventID())

			err = requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) {
				return store.InsertBatch([]rowstore.Row{frameRow(2, "b", 2), tc.row})
			})
			requireCause(t, err, rowstore.ErrInvalidRow, tc.cause)
		})
	}
}

func TestRowAtALimitIsStored(t *testing.T) {
	skipIfShort(t)
	name := strings.Repeat("x", 4096)
	for limit, row := range map[string]rowstore.Row{
		"path":           staticRow(1, rowstore.EntityPath(name)),
		"component name": staticRow(1, "a", rowstore.Clear(rowstore.ComponentName(name))),
		"timeline name":  rowOn(1, "a", rowstore.TimePoint{rowstore.SequenceTimeline(name).At(1)}),
		"components":     staticRow(1, "a", numberedCells(4096)...),
		"timelines":      rowOn(1, "a", numberedStamps(256)),
		"bytes":          staticRow(1, "a", label.Cell(strings.Repeat("x", 64<<20-64))),
	} {
		t.Run(limit, func(t *testing.T) {
			got, ok := storeOf(t, row).Get(row.ID())
			require.True(t, ok)
			require.True(t, row.Equal(got))
		})
	}
}
