package inspect

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
)

var (
	frame = rowstore.SequenceTimeline("frame")
	level = rowstore.NewComponent[float64]("level")
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func inspectorOf(t testing.TB, rows ...rowstore.Row) *Inspector {
	t.Helper()
	store, err := rowstore.New()
	require.NoError(t, err)
	_, err = store.InsertBatch(rows)
	require.NoError(t, err)
	in, err := New(store)
	require.NoError(t, err)
	t.Cleanup(in.Close)
	return in
}

func rowAt(entity string, time int64, cells ...rowstore.Cell) rowstore.Row {
	return rowstore.NewRow(rowstore.EntityPath(entity), rowstore.TimePoint{frame.At(time)}, cells...)
}

func cellHolding[T any](values ...T) rowstore.Cell {
	return rowstore.NewComponent[T]("c").Cell(values...)
}

func request(h http.Handler, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func decode[T any](t testing.TB, data []byte) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(data, &v))
	return v
}

// get asks a route, and checks that the answer is a bounded success.
func get[T any](t testing.TB, in *Inspector, route string) T {
	t.Helper()
	w := request(in, http.MethodGet, "/api/"+route)
	require.Equal(t, http.StatusOK, w.Code, w.Body)
	require.Less(t, w.Body.Len(), 2*maxListBytes)
	return decode[T](t, w.Body.Bytes())
}
