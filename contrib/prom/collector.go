package rowstoreprom

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/rowstore-go/rowstore"
)

var metrics = [...]struct {
	name, help string
	kind       prometheus.ValueType
	value      func(sample) float64
}{
	{"rowstore_rows", "Live rows.",
		prometheus.GaugeValue, func(s sample) float64 { return float64(s.Rows) }},
	{"rowstore_entities", "Entities that have rows.",
		prometheus.GaugeValue, func(s sample) float64 { return float64(s.Entities) }},
	{"rowstore_size_bytes", "Estimated heap taken by the live rows and their indexes.",
		prometheus.GaugeValue, func(s sample) float64 { return float64(s.Bytes) }},
	{"rowstore_over_target", "1 while protected rows alone exceed a retention's size target, otherwise 0.",
		prometheus.GaugeValue, func(s sample) float64 {
			if s.OverTarget {
				return 1
			}
			return 0
		}},
	{"rowstore_rows_added_total", "Rows ever added.",
		prometheus.CounterValue, func(s sample) float64 { return float64(s.added) }},
	{"rowstore_rows_removed_total", "Rows ever removed, by deletion, GC or retention.",
		prometheus.CounterValue, func(s sample) float64 { return float64(s.removed) }},
}

// NewCollector returns a collector for some stores, each labelled with its name
// in the map. Choose names that outlast the process. A [rowstore.StoreID] often
// will not do: the default is random, so each restart would begin new series,
// and a replica has its leader's.
//
// A scrape costs O(1) a store, and the collector adds nothing to writes. It is
// safe for concurrent use, and keeps the stores, but not the map, reachable.
// Collectors can share a registry, which refuses one that repeats a name.
//
// An empty map, a nil store, and a name that is empty or not UTF-8 get
// [rowstore.ErrInvalidArgument].
func NewCollector(stores map[string]*rowstore.Store) (prometheus.Collector, error) {
	if err := checkNames("store", stores); err != nil {
		return nil, err
	}
	c := &collector{}
	for _, name := range slices.Sorted(maps.Keys(stores)) {
		t := &target{sampler: sampler{store: stores[name]}}
		for i, m := range metrics {
			// A registry tells collectors apart only by their constant labels.
			t.descs[i] = prometheus.NewDesc(m.name, m.help, nil, prometheus.Labels{"store": name})
		}
		c.targets = append(c.targets, t)
	}
	return c, nil
}

type collector struct{ targets []*target }

type target struct {
	sampler sampler
	descs   [len(metrics)]*prometheus.Desc
}

func (c *collector) Describe(ch chan<- *prometheus.Desc) {
	for _, t := range c.targets {
		for _, d := range t.descs {
			ch <- d
		}
	}
}

func (c *collector) Collect(ch chan<- prometheus.Metric) {
	for _, t := range c.targets {
		s := t.sampler.next()
		for i, m := range metrics {
			ch <- prometheus.MustNewConstMetric(t.descs[i], m.kind, m.value(s))
		}
	}
}
