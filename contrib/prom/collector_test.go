package rowstoreprom

import (
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

type stores = map[string]*rowstore.Store

var (
	frame = rowstore.SequenceTimeline("frame")
	value = rowstore.NewComponent[int]("value")
)

func newStore(t *testing.T, opts ...rowstore.Option) *rowstore.Store {
	t.Helper()
	s, err := rowstore.New(opts...)
	require.NoError(t, err)
	return s
}

func newRow(entity rowstore.EntityPath) rowstore.Row {
	return rowstore.NewRow(entity, rowstore.TimePoint{frame.At(1)}, value.Cell(1))
}

func insert(t *testing.T, s *rowstore.Store, entity rowstore.EntityPath, n int) {
	t.Helper()
	for range n {
		_, err := s.Insert(newRow(entity))
		require.NoError(t, err)
	}
}

func newCollector(t *testing.T, s stores) prometheus.Collector {
	t.Helper()
	c, err := NewCollector(s)
	require.NoError(t, err)
	return c
}

func newRegistry(t *testing.T, s stores) *prometheus.Registry {
	t.Helper()
	reg := prometheus.NewPedanticRegistry()
	require.NoError(t, reg.Register(newCollector(t, s)))
	return reg
}

// scrape returns the values by store and then by metric.
func scrape(t *testing.T, reg *prometheus.Registry) map[string]map[string]float64 {
	t.Helper()
	families, err := reg.Gather()
	require.NoError(t, err)
	got := map[string]map[string]float64{}
	for _, f := range families {
		for _, m := range f.GetMetric() {
			require.Len(t, m.GetLabel(), 1)
			name := m.GetLabel()[0].GetValue()
			if got[name] == nil {
				got[name] = map[string]float64{}
			}
			got[name][f.GetName()] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return got
}

func TestMetricsPassTheLinter(t *testing.T) {
	problems, err := testutil.CollectAndLint(newCollector(t, stores{"a": newStore(t)}))
	require.NoError(t, err)
	require.Empty(t, problems)
}

func TestMetricsDescribeTheStore(t *testing.T) {
	s := newStore(t)
	insert(t, s, "a", 2)
	insert(t, s, "b", 1)
	insert(t, s, "c", 4)
	_, err := s.DeleteWhere(rowstore.Query{Entity: "c"})
	require.NoError(t, err)
	require.Equal(t, map[string]float64{
		"rowstore_rows":               3,
		"rowstore_entities":           2,
		"rowstore_size_bytes":         float64(s.Stats().Bytes),
		"rowstore_over_target":        0,
		"rowstore_rows_added_total":   7,
		"rowstore_rows_removed_total": 4,
	}, scrape(t, newRegistry(t, stores{"s": s}))["s"])
}

func TestOverTargetIsReported(t *testing.T) {
	s := newStore(t, rowstore.WithErrorHandler(func(error) {}),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1), ProtectLatest: 2}))
	insert(t, s, "a", 2)
	require.Equal(t, 1.0, scrape(t, newRegistry(t, stores{"s": s}))["s"]["rowstore_over_target"])
}

func TestStoreIDsPlayNoPart(t *testing.T) {
	a, b := newStore(t, rowstore.WithID("\xff")), newStore(t, rowstore.WithID("\xff"))
	insert(t, b, "a", 1)
	got := scrape(t, newRegistry(t, stores{"a": a, "b": b}))
	require.Len(t, got, 2)
	require.Zero(t, got["a"]["rowstore_rows"])
	require.Equal(t, 1.0, got["b"]["rowstore_rows"])
}

func TestCollectorsShareARegistryUnlessANameRepeats(t *testing.T) {
	reg, second := newRegistry(t, stores{"a": newStore(t)}), newCollector(t, stores{"b": newStore(t)})
	require.NoError(t, reg.Register(second))
	require.Error(t, reg.Register(newCollector(t, stores{"b": newStore(t), "c": newStore(t)})))
	require.Len(t, scrape(t, reg), 2)
	require.True(t, reg.Unregister(second))
	require.Len(t, scrape(t, reg), 1)
}

func TestBadStoresAreRefused(t *testing.T) {
	for want, s := range map[string]stores{
		"no stores":   nil,
		`"a" is nil`:  {"a": nil},
		`name ""`:     {"": newStore(t)},
		`name "\xff"`: {"\xff": newStore(t)},
	} {
		_, err := NewCollector(s)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, want)
	}
}

func TestScrapesAgreeWithThemselvesDuringWrites(t *testing.T) {
	s := newStore(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(10)}))
	reg := newRegistry(t, stores{"s": s})
	var wg sync.WaitGroup
	var writeErr, gatherErr error
	wg.Go(func() {
		for i := 0; i < 20_000 && writeErr == nil; i++ {
			_, writeErr = s.Insert(newRow("a"))
		}
	})
	wg.Go(func() {
		for i := 0; i < 200 && gatherErr == nil; i++ {
			_, gatherErr = reg.Gather()
		}
	})
	const added, removed = "rowstore_rows_added_total", "rowstore_rows_removed_total"
	var last map[string]float64
	for range 200 {
		got := scrape(t, reg)["s"]
		require.Equal(t, got["rowstore_rows"], got[added]-got[removed])
		require.GreaterOrEqual(t, got[added], last[added])
		require.GreaterOrEqual(t, got[removed], last[removed])
		last = got
	}
	wg.Wait()
	require.NoError(t, writeErr)
	require.NoError(t, gatherErr)
	require.Equal(t, 19_990.0, scrape(t, reg)["s"][removed])
}
