package inspect

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

type tableAnswer struct {
	Entries []entryJSON
	Len     int
	More    bool
	Error   string
}

func devices(n int) []rowstore.Row {
	rows := make([]rowstore.Row, n)
	for i := range rows {
		rows[i] = rowAt(fmt.Sprintf("fleet/Dev-%d", i), 1, level.Cell(float64(i)))
	}
	return rows
}

// withGraph adds a graph "g" that has a table of each shape, and stops at a negative level.
func withGraph(t testing.TB, in *Inspector) *live.Graph {
	g := live.New(in.store)
	levels := live.Current(g, "", level, frame).Named("levels")
	highest := func(a, b live.Entry[rowstore.EntityPath, float64]) int { return int(b.Value - a.Value) }
	live.Sort(levels, highest).Named("sorted")
	live.SortEach(levels, func(rowstore.EntityPath, float64) string { return "all" }, highest).Named("each")
	live.Group(levels, func(_ rowstore.EntityPath, v float64) []string {
		if v < 0 {
			panic("negative")
		}
		return []string{"x", "y"}
	}).Named("groups")
	live.NewClock(g, frame.At(7))
	live.Union(levels).Named("odd\xff")
	require.NoError(t, g.Start())
	t.Cleanup(g.Close)
	require.NoError(t, in.AddGraph("g", g))
	return g
}

func TestAFilterFindsAKeyAnywhereInAnyKindOfTable(t *testing.T) {
	const n = 3 * maxBatchEntries
	in := inspectorOf(t, devices(n)...)
	clock := withGraph(t, in).Tables()[4].Name
	for table, keys := range map[string][]string{
		"levels": {"%s"}, "sorted": {"%s"}, "odd%25FF": {"%s"}, "each": {"(all, %s)"}, "groups": {"(x, %s)", "(y, %s)"},
	} {
		for i := 200; i < n; i += 167 {
			want := tableAnswer{Len: n * len(keys)}
			for _, key := range keys {
				want.Entries = append(want.Entries, entryJSON{fmt.Sprintf(key, fmt.Sprint("fleet/Dev-", i)), fmt.Sprint(i)})
			}
			require.Equal(t, want, get[tableAnswer](t, in, fmt.Sprintf("table?graph=g&table=%s&text=dEV-%d", table, i)))
		}
	}
	require.Equal(t, tableAnswer{Entries: []entryJSON{{"fleet/Dev-1535", "1535"}, {"fleet/Dev-1534", "1534"}}, Len: n, More: true},
		get[tableAnswer](t, in, "table?graph=g&table=sorted&limit=2"))
	require.Equal(t, "7", get[tableAnswer](t, in, "table?graph=g&table="+url.QueryEscape(clock)).Entries[0].Value)
	for query, status := range map[string]int{"graph=g": 400, "graph=g&table=levels&limit=501": 400, "graph=g&table=no": 404, "graph=no&table=levels": 404} {
		require.Equal(t, status, request(in, http.MethodGet, "/api/table?"+query).Code, query)
	}
}

func TestWritesGoOnDuringAScanAndHideNoEntryThatStays(t *testing.T) {
	in := inspectorOf(t, devices(4*maxBatchEntries)...)
	g := withGraph(t, in)
	doomed := slices.Collect(in.store.Rows(rowstore.Query{}))[:2*maxBatchEntries]
	seen := map[any]bool{}
	require.NoError(t, visitEntries(g, g.Tables()[0], func(key, _ any) bool {
		if seen[key] = true; len(doomed) > 0 {
			_, err := in.store.Delete(doomed[0].ID())
			require.NoError(t, err)
			doomed = doomed[1:]
		}
		return true
	}))
	for _, entity := range in.store.Entities() {
		require.True(t, seen[entity], entity)
	}
}

func TestAStoppedGraphListsItsTablesAndItsError(t *testing.T) {
	store, err := rowstore.New(rowstore.WithErrorHandler(func(error) {}))
	require.NoError(t, err)
	in, err := New(store)
	require.NoError(t, err)
	defer in.Close()
	g := withGraph(t, in)
	for name, g := range map[string]*live.Graph{"g": g, "": g, "\xff": g, "nil": nil} {
		require.ErrorIs(t, in.AddGraph(name, g), rowstore.ErrInvalidArgument)
	}
	_, err = store.InsertBatch(devices(2))
	require.NoError(t, err)
	got := get[graphsJSON](t, in, "graphs").Graphs[0]
	require.Empty(t, got.Error)
	sorted := got.Tables[1]
	require.Equal(t, tableInfoJSON{"sorted", "Sort", sorted.Source, []string{"levels"}, 2, 2, sorted.Seconds}, sorted)

	_, err = store.Insert(rowAt("bad", 1, level.Cell(-1)))
	require.NoError(t, err)
	got = get[graphsJSON](t, in, "graphs").Graphs[0]
	require.Contains(t, got.Error, "live: groups (Group at")
	require.Len(t, got.Tables, 6)
	require.Equal(t, got.Error, get[tableAnswer](t, in, "table?graph=g&table=levels").Error)
}

type unprintable struct{}

func (unprintable) String() string { panic("no") }

func TestAnyValueHasBoundedText(t *testing.T) {
	for want, v := range map[string]any{
		"nil": nil, `{"a": 1, "b": 2}`: map[string]int{"b": 2, "a": 1}, "a\uFFFD": "a\xff",
		`&{Key: "k", Value: "v"}`:                      &entryJSON{"k", "v"},
		"[(a method of inspect.unprintable panicked)]": []unprintable{{}},
	} {
		require.Equal(t, want, valueText(v))
	}
	loop, self := map[int]any{}, new(any)
	loop[0], loop[1], *self = loop, loop, self
	for _, v := range []any{loop, self, make([]struct{}, 1<<30), strings.Repeat("é", 1<<20)} {
		text := valueText(v)
		require.True(t, strings.HasSuffix(text, "…"))
		require.LessOrEqual(t, len(text), maxTextBytes+len("…"))
	}
}

// Each route looks through 100,000 names and finds nothing.
func BenchmarkFruitlessFilter(b *testing.B) {
	in := inspectorOf(b, devices(100_000)...)
	withGraph(b, in)
	for name, route := range map[string]string{"search": "search?text=none", "table": "table?graph=g&table=levels&text=none"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				get[any](b, in, route)
			}
		})
	}
}
