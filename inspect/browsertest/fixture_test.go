package browsertest

import (
	"math"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/inspect"
)

const prefix = "/debug/store"

type position struct{ X, Y float64 }

var (
	frame = rowstore.SequenceTimeline("frame")
	clock = rowstore.TimestampTimeline("log_time")

	temperature = rowstore.NewComponent[float64]("temperature")
	pose        = rowstore.NewComponent[position]("pose")
	label       = rowstore.NewComponent[string]("label")
	counter     = rowstore.NewComponent[int64]("counter")
)

func newStore(t *testing.T, rows ...rowstore.Row) *rowstore.Store {
	t.Helper()
	store, err := rowstore.New()
	require.NoError(t, err)
	insert(t, store, rows...)
	return store
}

func insert(t *testing.T, store *rowstore.Store, rows ...rowstore.Row) {
	t.Helper()
	_, err := store.InsertBatch(rows)
	require.NoError(t, err)
}

func rowAt(entity rowstore.EntityPath, n int64, cells ...rowstore.Cell) rowstore.Row {
	return rowstore.NewRow(entity, rowstore.TimePoint{frame.At(n)}, cells...)
}

// robot has a motor whose temperature is 1000 plus the frame, for frames 0 to 100, and one camera row.
func robot(t *testing.T) *rowstore.Store {
	t.Helper()
	rows := []rowstore.Row{rowAt("robot/camera", 0, label.Cell("front"), temperature.Cell(math.NaN()))}
	for n := range int64(101) {
		at := rowstore.TimePoint{frame.At(n), clock.At(1_700_000_000_000_000_001 + n*1e9)}
		rows = append(rows, rowstore.NewRow("robot/motor", at, temperature.Cell(float64(1000+n)), pose.Cell(position{float64(n), float64(-2 * n)})))
	}
	return newStore(t, rows...)
}

// serve mounts an inspector under a prefix, inside any middleware, and returns the page's address.
func serve(t *testing.T, store *rowstore.Store, middleware ...func(http.Handler) http.Handler) string {
	t.Helper()
	inspector, err := inspect.New(store)
	require.NoError(t, err)
	var handler http.Handler = inspector
	for _, wrap := range middleware {
		handler = wrap(handler)
	}
	mux := http.NewServeMux()
	mux.Handle(prefix+"/", http.StripPrefix(prefix, handler))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		inspector.Close()
		server.Close()
	})
	return server.URL + prefix + "/"
}
