package rowstoreprom

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// NewGraphCollector returns a collector for some graphs of live tables, each labelled
// with its name in the map. Give the tables names too: a default name holds a line
// number, so an edit to the program would begin new series.
//
// A scrape costs O(1) a table, and the collector adds nothing to writes. It is safe
// for concurrent use, and keeps the graphs, but not the map, reachable. Collectors
// can share a registry, which refuses one that repeats a name.
//
// An empty map, a nil graph, and a name that is empty or not UTF-8 get
// [rowstore.ErrInvalidArgument].
func NewGraphCollector(graphs map[string]*live.Graph) (prometheus.Collector, error) {
	if err := checkNames("graph", graphs); err != nil {
		return nil, err
	}
	var c graphCollector
	for name, g := range graphs {
		desc := func(metric, help string, labels ...string) *prometheus.Desc {
			return prometheus.NewDesc(metric, help, labels, prometheus.Labels{"graph": name})
		}
		c = append(c, graphTarget{
			graph:   g,
			stopped: desc("rowstore_graph_stopped", "1 once the graph has failed or been closed, otherwise 0."),
			entries: desc("rowstore_table_entries", "Entries in a live table.", "table"),
			changes: desc("rowstore_table_changes_total", "Changes to a live table's entries since it was filled.", "table"),
			seconds: desc("rowstore_table_seconds_total", "Estimated time spent computing a live table.", "table"),
		})
	}
	return &c, nil
}

// checkNames refuses what a collector of some kind of thing cannot label or read.
func checkNames[T any](kind string, named map[string]*T) error {
	if len(named) == 0 {
		return fmt.Errorf("rowstoreprom: no %ss: %w", kind, rowstore.ErrInvalidArgument)
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		switch {
		case name == "" || !utf8.ValidString(name):
			return fmt.Errorf("rowstoreprom: %s name %q is empty or not UTF-8: %w", kind, name, rowstore.ErrInvalidArgument)
		case named[name] == nil:
			return fmt.Errorf("rowstoreprom: %s %q is nil: %w", kind, name, rowstore.ErrInvalidArgument)
		}
	}
	return nil
}

type graphCollector []graphTarget

type graphTarget struct {
	graph                              *live.Graph
	stopped, entries, changes, seconds *prometheus.Desc
}

func (c *graphCollector) Describe(ch chan<- *prometheus.Desc) {
	for _, t := range *c {
		for _, d := range []*prometheus.Desc{t.stopped, t.entries, t.changes, t.seconds} {
			ch <- d
		}
	}
}

func (c *graphCollector) Collect(ch chan<- prometheus.Metric) {
	for _, t := range *c {
		stopped := 0.0
		if t.graph.Err() != nil || errors.Is(t.graph.Read(func(live.Tx) {}), rowstore.ErrClosed) {
			stopped = 1
		}
		ch <- prometheus.MustNewConstMetric(t.stopped, prometheus.GaugeValue, stopped)
		for _, table := range t.graph.Tables() {
			label := tableLabel(table.Name)
			ch <- prometheus.MustNewConstMetric(t.entries, prometheus.GaugeValue, float64(table.Len), label)
			ch <- prometheus.MustNewConstMetric(t.changes, prometheus.CounterValue, float64(table.Changes), label)
			ch <- prometheus.MustNewConstMetric(t.seconds, prometheus.CounterValue, table.Time.Seconds(), label)
		}
	}
}

// tableLabel quotes a name that is not UTF-8, as a label must be. It also quotes one
// that begins with a quote, so that no two names share a label.
func tableLabel(name string) string {
	if !utf8.ValidString(name) || name[0] == '"' {
		return strconv.Quote(name)
	}
	return name
}
