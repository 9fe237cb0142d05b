package inspect

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestSearchFindsPathsInAnyLetterCase(t *testing.T) {
	type answer struct {
		Entities []nodeJSON
		More     bool
	}
	in := inspectorOf(t, append(devices(1200), rowAt("ΟΔΟΣ", 1, level.Cell(1)), rowAt("z\xff", 1, level.Cell(1)))...)
	for text, want := range map[string]string{"T/dev-999": "fleet/Dev-999", "οδος": "ΟΔΟΣ", `\xff`: `z\xff`} {
		got := get[answer](t, in, "search?limit=1&text="+url.QueryEscape(text))
		require.Len(t, got.Entities, 1, text)
		require.Equal(t, want, got.Entities[0].Path.Text)
		require.False(t, got.More)
	}
	got := get[answer](t, in, "search?text=dev")
	require.Len(t, got.Entities, 50)
	require.True(t, got.More)
	require.JSONEq(t, `{"entities": [], "more": false}`, request(in, http.MethodGet, "/api/search?text=none").Body.String())
}

func TestARowComesWholeUntilItHasGone(t *testing.T) {
	in := inspectorOf(t, rowAt("a", 1, cellHolding(make([]float64, 5000)...)))
	row := slices.Collect(in.store.Rows(rowstore.Query{}))[0]
	want, err := row.MarshalJSON()
	require.NoError(t, err)
	route := "/api/row?id=" + row.ID().String()
	require.Equal(t, want, request(in, http.MethodGet, route).Body.Bytes())
	require.Equal(t, http.StatusBadRequest, request(in, http.MethodGet, route+"z").Code)
	_, err = in.store.Delete(row.ID())
	require.NoError(t, err)
	require.Equal(t, http.StatusNotFound, request(in, http.MethodGet, route).Code)
}
