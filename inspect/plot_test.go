package inspect

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

func TestAPlotKeepsEverySpike(t *testing.T) {
	type reading struct{ V float64 }
	for field, cell := range map[string]func(float64) rowstore.Cell{
		"":  func(v float64) rowstore.Cell { return cellHolding(v) },
		"V": func(v float64) rowstore.Cell { return cellHolding(reading{v}) },
		// Store.Windows does not follow pointers.
		"P.V": func(v float64) rowstore.Cell { return cellHolding(struct{ P *reading }{&reading{v}}) },
	} {
		spikes := map[int64]float64{777: 50, 2001: -40, 3333: 30, 4999: -20}
		var rows []rowstore.Row
		for i := range int64(6000) {
			rows = append(rows, rowAt("a", i, cell(spikes[i])))
		}
		plot := get[plotJSON](t, inspectorOf(t, rows...), "plot?entity=a&component=c&timeline=frame&points=50&field="+field)
		require.LessOrEqual(t, len(plot.Points), 50)
		require.Zero(t, plot.Skipped)
		for time, value := range spikes {
			require.Contains(t, plot.Points, pointJSON{time, fmt.Sprint(value)}, field)
		}
	}
}

func TestAPeakThatAFloatCannotHoldIsExact(t *testing.T) {
	rows := []rowstore.Row{rowAt("a", 33, cellHolding[int64](1<<53+1))}
	for i := range int64(100) {
		rows = append(rows, rowAt("a", i, cellHolding(i)))
	}
	require.Contains(t, get[plotJSON](t, inspectorOf(t, rows...), "plot?entity=a&component=c&timeline=frame&points=5").Points,
		pointJSON{33, "9007199254740993"})
}

func TestAPlotIsRealPointsInOrderWithTheExtremes(t *testing.T) {
	times := rapid.OneOf(rapid.Int64Range(-50, 50), rapid.Int64())
	values := rapid.OneOf(rapid.Float64Range(-9, 9), rapid.Float64Range(1, 2), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(rt *rapid.T) {
		var (
			rows   []rowstore.Row
			all    []pointJSON
			finite []float64
		)
		clears := rapid.IntRange(0, 3).Draw(rt, "clears")
		for range clears {
			rows = append(rows, rowAt("a", times.Draw(rt, "time"), rowstore.Clear("level")))
		}
		for _, v := range rapid.SliceOfN(values, 1, 80).Draw(rt, "values") {
			time := times.Draw(rt, "time")
			rows, all = append(rows, rowAt("a", time, level.Cell(v))), append(all, pointJSON{time, fmt.Sprint(v)})
			if (point{value: v}).finite() {
				finite = append(finite, v)
			}
		}
		limit := rapid.IntRange(2, 40).Draw(rt, "limit")
		plot := get[plotJSON](t, inspectorOf(t, rows...), fmt.Sprint("plot?entity=a&component=level&timeline=frame&points=", limit))

		require.LessOrEqual(rt, len(plot.Points), limit)
		require.Subset(rt, all, plot.Points)
		require.Equal(rt, []int{len(rows), clears, len(all) - len(finite)}, []int{plot.Rows, plot.Skipped, plot.NotFinite})
		var drawn []float64
		for i, p := range plot.Points {
			require.LessOrEqual(rt, plot.Points[max(i-1, 0)].Time, p.Time)
			v, err := strconv.ParseFloat(p.Value, 64)
			require.NoError(rt, err)
			drawn = append(drawn, v)
		}
		if len(finite) > 0 {
			require.Subset(rt, drawn, []float64{slices.Min(finite), slices.Max(finite)})
		}
	})
}

func TestAPlotTellsCloseIntegersApartAndMarksClears(t *testing.T) {
	var rows []rowstore.Row
	for i := range int64(100) {
		rows = append(rows, rowAt("a", i, cellHolding(1<<60+i%37, 0)))
	}
	in := inspectorOf(t, append(rows, rowAt("a", 50, rowstore.Clear("c")))...)
	for _, limit := range []string{"5", "500"} {
		plot := get[plotJSON](t, in, "plot?entity=a&component=c&timeline=frame&points="+limit)
		require.Contains(t, plot.Points, pointJSON{36, fmt.Sprint(int64(1<<60 + 36))})
		require.Equal(t, []int{slices.IndexFunc(plot.Points, func(p pointJSON) bool { return p.Time > 50 })}, plot.Gaps)
		require.True(t, plot.Several)
	}
}

func TestWidenedAndRenamedRowsArePlotted(t *testing.T) {
	type before struct {
		Old, N int32
		Raw    []byte
	}
	type after struct {
		New, N int64
		Raw    []uint16
	}
	var rows []rowstore.Row
	for i := range int64(10) {
		rows = append(rows, rowAt("a", i, cellHolding(before{1, 2, []byte{0, 3}})), rowAt("a", 10+i, cellHolding(after{4, 5, []uint16{0, 600}})))
	}
	in := inspectorOf(t, rows...)
	c := decode[componentJSON](t, get[componentsJSON](t, in, "components?entity=a&timeline=frame&at=0").Components[0])
	require.Equal(t, "{Old: 1, N: 2, Raw: 0x0003}", c.Value.Text)
	require.ElementsMatch(t, []nameJSON{nameOf("New"), nameOf("N"), nameOf("Old")}, c.Fields)
	require.Equal(t, []nameJSON{nameOf("Raw.0"), nameOf("Raw.1")}, c.Elements)
	for field, want := range map[string][]any{"Old": {"1", "1", 10}, "New": {"4", "4", 10}, "N": {"2", "5", 0}, "Raw.1": {"3", "600", 0}} {
		for _, limit := range []string{"5", "500"} {
			plot := get[plotJSON](t, in, "plot?entity=a&component=c&timeline=frame&points="+limit+"&field="+field)
			require.Equal(t, want, []any{plot.Points[0].Value, plot.Points[len(plot.Points)-1].Value, plot.Skipped}, field)
		}
	}
}
