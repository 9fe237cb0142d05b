package rowstoreprom

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func TestGraphCollectorReportsTablesAndWhetherTheirGraphHasStopped(t *testing.T) {
	store, err := rowstore.New(rowstore.WithErrorHandler(func(error) {}))
	require.NoError(t, err)
	count := rowstore.NewComponent[int]("count")
	running, failed, closed := live.New(store), live.New(store), live.New(store)
	live.Current(running, "", count, rowstore.Timeline{}).Named("a\xff")
	live.Current(failed, "", rowstore.NewComponent[string]("count"), rowstore.Timeline{}).Named("text")
	c, err := NewGraphCollector(map[string]*live.Graph{"running": running, "failed": failed, "closed": closed, "new": live.New(store)})
	require.NoError(t, err)
	for _, g := range []*live.Graph{running, failed, closed} {
		require.NoError(t, g.Start())
		defer g.Close()
	}
	closed.Close()
	for i, entity := range []rowstore.EntityPath{"a", "b", "a"} {
		_, err = store.Insert(rowstore.NewRow(entity, nil, count.Cell(i)))
		require.NoError(t, err)
	}
	require.NoError(t, testutil.CollectAndCompare(c, strings.NewReader(`
# HELP rowstore_graph_stopped 1 once the graph has failed or been closed, otherwise 0.
# TYPE rowstore_graph_stopped gauge
rowstore_graph_stopped{graph="closed"} 1
rowstore_graph_stopped{graph="failed"} 1
rowstore_graph_stopped{graph="new"} 0
rowstore_graph_stopped{graph="running"} 0
# HELP rowstore_table_entries Entries in a live table.
# TYPE rowstore_table_entries gauge
rowstore_table_entries{graph="failed",table="text"} 0
rowstore_table_entries{graph="running",table="\"a\\xff\""} 2
# HELP rowstore_table_changes_total Changes to a live table's entries since it was filled.
# TYPE rowstore_table_changes_total counter
rowstore_table_changes_total{graph="failed",table="text"} 0
rowstore_table_changes_total{graph="running",table="\"a\\xff\""} 3
`), "rowstore_graph_stopped", "rowstore_table_entries", "rowstore_table_changes_total"))
	require.Equal(t, 2, testutil.CollectAndCount(c, "rowstore_table_seconds_total"))
}

func TestGraphCollectorRefusesWhatItCannotLabel(t *testing.T) {
	for _, graphs := range []map[string]*live.Graph{nil, {"a": nil}, {"": live.New(nil)}, {"\xff": live.New(nil)}} {
		_, err := NewGraphCollector(graphs)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	}
}
