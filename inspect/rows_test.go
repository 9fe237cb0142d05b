package inspect

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func idsIn(t *testing.T, page rowsJSON) (ids []rowstore.RowID) {
	for _, row := range page.Rows {
		ids = append(ids, decode[rowJSON](t, row).ID)
	}
	return ids
}

// requireOffset accepts an unknown offset only of a subtree that is too wide to merge.
func requireOffset(t *testing.T, page rowsJSON, want int) {
	t.Helper()
	if page.Total < maxMergedNodes || page.Offset != nil {
		require.Equal(t, &want, page.Offset)
	}
}

// requirePages walks a route to its end and back, and compares both walks with q.
func requirePages(t *testing.T, in *Inspector, route string, q rowstore.Query) {
	t.Helper()
	var want []rowstore.RowID
	for row := range in.store.Rows(q) {
		want = append(want, row.ID())
	}
	page := get[rowsJSON](t, in, route)
	require.Empty(t, page.Prev, route)
	got := idsIn(t, page)
	for page.Next != "" {
		page = get[rowsJSON](t, in, route+"&after="+page.Next)
		requireOffset(t, page, len(got))
		got = append(got, idsIn(t, page)...)
	}
	require.Equal(t, want, got, route)
	require.Equal(t, len(want), page.Total, route)
	for got = idsIn(t, page); page.Prev != ""; {
		page = get[rowsJSON](t, in, route+"&before="+page.Prev)
		got = slices.Concat(idsIn(t, page), got)
		requireOffset(t, page, len(want)-len(got))
	}
	require.Equal(t, want, got, route)
}

func TestRowsPageBothWaysInTheStoresOrder(t *testing.T) {
	rows := []rowstore.Row{rowstore.NewRow("a", nil, level.Cell(0))}
	for i := range 60 {
		rows = append(rows, rowAt([]string{"a", "a/b", "a/c/d", "ab"}[i%4], int64(i*7%5-2), level.Cell(1)))
	}
	in := inspectorOf(t, rows...)
	for scope, q := range map[string]rowstore.Query{"": {}, "entity=a": {Entity: "a"}, "entity=a&subtree=1": {Entity: "a", Subtree: true}} {
		for order, during := range map[string]rowstore.TimeRange{"": {}, "timeline=frame": frame.All(), "timeline=frame&min=-1&max=1": frame.Between(-1, 1)} {
			for desc := range 2 {
				q.During, q.Descending = during, desc == 1
				requirePages(t, in, fmt.Sprintf("rows?limit=4&desc=%d&%s&%s", desc, scope, order), q)
			}
		}
	}
}

func TestACursorOutlivesItsRow(t *testing.T) {
	a, b := rowAt("a", 1, level.Cell(1)), rowAt("a", 2, level.Cell(1))
	in := inspectorOf(t, a, b)
	next := get[rowsJSON](t, in, "rows?limit=1").Next
	_, err := in.store.Delete(a.ID())
	require.NoError(t, err)
	page := get[rowsJSON](t, in, "rows?after="+next)
	require.Equal(t, []rowstore.RowID{b.ID()}, idsIn(t, page))
	require.Empty(t, page.Prev)
}

func TestAWideSubtreeIsPagedByIDOnly(t *testing.T) {
	var rows []rowstore.Row
	for i := range maxMergedNodes {
		rows = append(rows, rowAt(fmt.Sprint("wide/", i), 1, level.Cell(1)))
	}
	for range maxScannedRows + 1000 {
		rows = append(rows, rowAt("other", 1, level.Cell(1)))
	}
	in := inspectorOf(t, append(rows, rowAt("wide/last", 1, level.Cell(1)))...)
	const route = "rows?entity=wide&subtree=1&limit=200"
	requirePages(t, in, route, rowstore.Query{Entity: "wide", Subtree: true})
	short := get[rowsJSON](t, in, route+"&desc=1")
	require.Len(t, short.Rows, 1)
	require.NotEmpty(t, short.Next)

	w := request(in, http.MethodGet, "/api/"+route+"&timeline=frame")
	require.Equal(t, "entity", decode[errorJSON](t, w.Body.Bytes()).Parameter)

	requirePages(t, in, route+"&timeline=frame&orById=1", rowstore.Query{Entity: "wide", Subtree: true, During: frame.All()})
	require.False(t, get[rowsJSON](t, in, route+"&timeline=frame&orById=1").ByTime)
	require.True(t, get[rowsJSON](t, in, "rows?entity=other&timeline=frame&orById=1").ByTime)
}

func TestAWideSubtreeHasNoPageBeyondItsNewest(t *testing.T) {
	var rows []rowstore.Row
	for i := range maxMergedNodes + 1 {
		rows = append(rows, rowAt(fmt.Sprint("wide/", i), 1, level.Cell(1)))
	}
	for range maxScannedRows + 1000 {
		rows = append(rows, rowAt("other", 1, level.Cell(1)))
	}
	in := inspectorOf(t, rows...)
	const route = "rows?entity=wide&subtree=1&desc=1"
	newest := get[rowsJSON](t, in, route+"&after="+get[rowsJSON](t, in, route).Next)
	require.NotEmpty(t, newest.Rows)
	require.Empty(t, newest.Prev)
	back := get[rowsJSON](t, in, route+"&before="+get[rowsJSON](t, in, route+"&after="+newest.Next).Prev)
	require.Equal(t, newest.Rows, back.Rows)
	require.Empty(t, back.Prev)
}
