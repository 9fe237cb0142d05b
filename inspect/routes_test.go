package inspect

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestSummaryAndHistogramKeepExtremeTimes(t *testing.T) {
	in := inspectorOf(t, rowAt("a", math.MinInt64, level.Cell(1)), rowAt("a", math.MaxInt64, level.Cell(2)),
		rowstore.NewRow("b", nil, level.Cell(3)))
	require.JSONEq(t, fmt.Sprintf(`{"store": %q, "rows": 3, "entities": 2, "bytes": %d, "overTarget": false, "static": 1,
		"generation": {"inserts": "3", "removals": "0"}, "lastEvent": "3", "timelinesCut": 0,
		"timelines": [{"name": {"key": "frame", "text": "frame"}, "kind": "sequence", "rows": 2,
			"min": "-9223372036854775808", "max": "9223372036854775807"}]}`, in.store.ID(), in.store.Stats().Bytes),
		request(in, http.MethodGet, "/api/summary").Body.String())
	require.Equal(t, []bucketJSON{{math.MinInt64, -1, 1}, {0, math.MaxInt64, 1}},
		get[histogramJSON](t, in, "histogram?timeline=frame&buckets=2").Buckets)
}

func TestWhatHasNoRowsGivesAnEmptyList(t *testing.T) {
	in := inspectorOf(t, rowAt("a", 1, level.Cell(1)))
	for route, list := range map[string]string{
		"children?entity=gone":                        "children",
		"histogram?timeline=gone":                     "buckets",
		"components?entity=gone":                      "components",
		"plot?entity=a&component=level&timeline=gone": "points",
		"rows?timeline=gone":                          "rows",
		"rows?entity=gone&subtree=1":                  "rows",
	} {
		require.Equal(t, []any{}, get[map[string]any](t, in, route)[list], route)
	}
}

func TestValuesAreExact(t *testing.T) {
	type pose struct {
		Z, A int
		P    *string
	}
	for want, cell := range map[string]rowstore.Cell{
		"9007199254740993":               cellHolding[int64](1<<53 + 1),
		"18446744073709551615":           cellHolding[uint64](math.MaxUint64),
		"[NaN, -Inf, -0]":                cellHolding(math.NaN(), math.Inf(-1), math.Copysign(0, -1)),
		"0.1":                            cellHolding[float32](0.1),
		"0x00ff":                         cellHolding([]byte{0, 255}),
		`"<b>\xff"`:                      cellHolding("<b>\xff"),
		"{Z: 1, A: 2, P: nil}":           cellHolding(pose{Z: 1, A: 2}),
		`{"k": [true]}`:                  cellHolding(map[string][]bool{"k": {true}}),
		"1970-01-01T00:00:00.000000001Z": cellHolding(time.Unix(0, 1).UTC()),
		"":                               rowstore.Clear("c"),
	} {
		text, cut := cellText(rowAt("a", 1, cell), cell)
		require.Equal(t, want, text)
		require.False(t, cut)
	}
}

func TestOddNamesCanBeSelected(t *testing.T) {
	for _, name := range []string{"\xff", "\ufffd", "%FF", "a b+c&d=#?;", "<script>", "..", "\x00\n", "é", strings.Repeat("\xfe", 4096)} {
		in := inspectorOf(t, rowstore.NewRow(rowstore.EntityPath(name), rowstore.TimePoint{rowstore.SequenceTimeline(name).At(7)},
			rowstore.NewComponent[int](rowstore.ComponentName(name)).Cell(5)))
		node := decode[nodeJSON](t, get[childrenJSON](t, in, "children").Children[0])
		tl := decode[timelineJSON](t, get[summaryJSON](t, in, "summary").Timelines[0])
		query := url.Values{"entity": {node.Path.Key}, "timeline": {tl.Name.Key}}
		query.Set("component", decode[componentJSON](t, get[componentsJSON](t, in, "components?"+query.Encode()).Components[0]).Name.Key)
		require.Equal(t, []pointJSON{{7, "5"}}, get[plotJSON](t, in, "plot?"+query.Encode()).Points, "%q", name)
	}
}

func TestChildrenAndComponentsArePaged(t *testing.T) {
	const n = 300
	var (
		rows  []rowstore.Row
		cells []rowstore.Cell
		want  []string
	)
	for i := range n {
		name := fmt.Sprintf("%03d%s", i, strings.Repeat("x", 4000))
		want = append(want, name)
		rows = append(rows, rowAt(name, 1, level.Cell(1)))
		cells = append(cells, rowstore.NewComponent[int](rowstore.ComponentName(name)).Cell(i))
	}
	in := inspectorOf(t, append(rows, rowAt(want[0]+"/wide", 1, cells...))...)
	var children, components []string
	for after, more := "", true; more; more = after != "" {
		page := get[childrenJSON](t, in, "children?limit=500&after="+after)
		for _, child := range page.Children {
			children = append(children, decode[nodeJSON](t, child).Path.Key)
		}
		after = page.Next
	}
	for after, more := "", true; more; more = after != "" {
		page := get[componentsJSON](t, in, "components?entity="+want[0]+"/wide&after="+after)
		for _, c := range page.Components {
			components = append(components, decode[componentJSON](t, c).Name.Key)
		}
		after = page.Next
	}
	require.Equal(t, want, children)
	require.Equal(t, want, components)

	wide := decode[rowJSON](t, get[rowsJSON](t, in, "rows?desc=1&limit=1").Rows[0])
	require.Positive(t, wide.CellsCut)
	require.Equal(t, n, len(wide.Cells)+wide.CellsCut)
}

func TestComponentsShowTheValueAtATime(t *testing.T) {
	type point struct{ X float64 }
	type pose struct {
		Name string
		Pos  *point
	}
	first := rowAt("a", 10, cellHolding(pose{"p", &point{1.5}}))
	in := inspectorOf(t, first, rowAt("a", 20, cellHolding(pose{})), rowAt("a", 30, rowstore.Clear("c")),
		rowstore.NewRow("a", nil, level.Cell(4)))
	at := func(query string, i int) componentJSON {
		return decode[componentJSON](t, get[componentsJSON](t, in, "components?entity=a&"+query).Components[i])
	}
	c := at("timeline=frame&at=19", 0)
	require.Equal(t, []string{`{Name: "p", Pos: {X: 1.5}}`, "10", first.ID().String()}, []string{c.Value.Text, c.Time, c.RowID})
	for _, query := range []string{"timeline=frame&at=9", "timeline=frame", ""} {
		require.Nil(t, at(query, 0).Value)
		require.Equal(t, []nameJSON{{"Pos.X", "Pos.X"}}, at(query, 0).Fields)
		require.True(t, at(query, 1).Static && at(query, 1).Numeric)
	}
	require.Equal(t, plotJSON{Points: []pointJSON{{10, "1.5"}}, Rows: 3, Skipped: 2},
		get[plotJSON](t, in, "plot?entity=a&component=c&timeline=frame&field=Pos.X"))
}

func TestALongPlotIsSampledAndSaysSo(t *testing.T) {
	var rows []rowstore.Row
	for i := range int64(101) {
		rows = append(rows, rowAt("a", i, level.Cell(float64(i))), rowAt("a", i, cellHolding("other")))
	}
	in := inspectorOf(t, rows...)
	const route = "plot?entity=a&component=level&timeline=frame&points=3"
	require.Equal(t, plotJSON{Points: []pointJSON{{0, "0"}, {50, "50"}, {100, "100"}}, Rows: 101, Sampled: true}, get[plotJSON](t, in, route))
	require.Equal(t, plotJSON{Points: []pointJSON{{7, "7"}, {8, "8"}}, Rows: 2}, get[plotJSON](t, in, route+"&min=7&max=8"))
}

func TestHugeCellsAreCutAndSaySo(t *testing.T) {
	for _, cell := range []rowstore.Cell{
		cellHolding(make([]byte, 2000)),
		cellHolding(make([]byte, 4<<20)),
		cellHolding(strings.Repeat("é", 2000)),
		cellHolding(make([]int, 100_000)...),
	} {
		in := inspectorOf(t, rowAt("a", 1, cell, level.Cell(2)))
		cells := decode[rowJSON](t, get[rowsJSON](t, in, "rows").Rows[0]).Cells
		huge := decode[cellJSON](t, cells[0])
		require.True(t, huge.Cut)
		require.LessOrEqual(t, len(huge.Text), maxTextBytes+len("…"))
		require.Equal(t, cellJSON{nameOf("level"), "float64", 1, "2", false}, decode[cellJSON](t, cells[1]))
	}
}

func TestAHistogramCountsItsScopeAndWhatIsOffTheTimeline(t *testing.T) {
	other := rowstore.TimePoint{rowstore.SequenceTimeline("other").At(1)}
	in := inspectorOf(t, rowAt("a", 0, level.Cell(1)), rowAt("a/b", 1, level.Cell(1)), rowAt("a/b", 2, level.Cell(1)),
		rowAt("a/b", 3, level.Cell(1)), rowAt("ab", 3, level.Cell(1)),
		rowstore.NewRow("a", nil, level.Cell(1)), rowstore.NewRow("a/b", other, level.Cell(1)), rowstore.NewRow("z", nil, level.Cell(1)))
	for scope, want := range map[string]struct{ early, late, off int }{
		"":                   {2, 3, 3},
		"entity=a":           {1, 0, 1},
		"entity=a&subtree=1": {2, 2, 2},
		"entity=gone":        {},
	} {
		require.Equal(t, histogramJSON{[]bucketJSON{{0, 1, want.early}, {2, 3, want.late}}, want.off},
			get[histogramJSON](t, in, "histogram?timeline=frame&buckets=2&"+scope), scope)
		require.Equal(t, want.off, get[rowsJSON](t, in, "rows?timeline=frame&max=0&"+scope).OffTimeline, scope)
	}
}

func TestComponentsSayWhyThereIsNoValue(t *testing.T) {
	timed, static := rowAt("a/timed", 20, rowstore.Clear("level")), rowstore.NewRow("a/static", nil, rowstore.Clear("level"))
	in := inspectorOf(t, rowAt("a/timed", 10, level.Cell(1)), timed, rowAt("a/static", 10, level.Cell(1)), static,
		rowstore.NewRow("a/off", rowstore.TimePoint{rowstore.SequenceTimeline("other").At(1)}, level.Cell(1)))
	for query, want := range map[string]componentJSON{
		"entity=a/timed&at=9":   {},
		"entity=a/timed&at=25":  {Cleared: &clearJSON{timed.ID(), "20", false}},
		"entity=a/static&at=15": {Cleared: &clearJSON{static.ID(), "", true}},
		"entity=a/off":          {OffTimeline: true},
	} {
		got := decode[componentJSON](t, get[componentsJSON](t, in, "components?timeline=frame&"+query).Components[0])
		require.Equal(t, want, componentJSON{Value: got.Value, Cleared: got.Cleared, OffTimeline: got.OffTimeline}, query)
	}
	require.True(t, get[componentsJSON](t, in, "components?entity=a").Exists)
	require.False(t, get[componentsJSON](t, in, "components?entity=a/none").Exists)
}

func TestTypedTimesAreReadForTheirTimeline(t *testing.T) {
	in := inspectorOf(t, rowAt("a", 1, level.Cell(1)),
		rowstore.NewRow("a", rowstore.TimePoint{rowstore.DurationTimeline("uptime").At(2e9)}, level.Cell(1)))
	require.Equal(t, timeJSON{Time: "1250000000"}, get[timeJSON](t, in, "time?timeline=uptime&text=1250ms"))
	require.Contains(t, get[timeJSON](t, in, "time?timeline=uptime&text=2").Warning, "far outside")
	require.Contains(t, get[timeJSON](t, in, "time?timeline=frame&text=1.5s").Refused, "takes a 64-bit integer")
	require.Contains(t, get[timeJSON](t, in, "time?timeline=gone&text=1").Refused, "has no rows")
}
