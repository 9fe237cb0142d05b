package views_test

import (
	"iter"
	"maps"
	"slices"
	"testing"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
	"github.com/rowstore-go/rowstore/viewtest"
)

type storeRows = iter.Seq2[rowstore.StoreID, rowstore.Row]

// conform tests a view against a recount with one store, and against both a
// recount and a fresh view with several.
func conform[V rowstore.StoreView, S any](t *testing.T, newView func() V, state func(V) S, recount func(storeRows) S) {
	cfg := viewtest.Config[V, S]{New: newView, State: state, Recount: recount, Runs: 10}
	t.Run("one store", func(t *testing.T) { viewtest.Run(t, cfg) })
	cfg.Stores, cfg.Seed = 3, 100
	t.Run("three stores", func(t *testing.T) { viewtest.Run(t, cfg) })
	cfg.Recount, cfg.Seed = nil, 200
	t.Run("fresh view", func(t *testing.T) { viewtest.Run(t, cfg) })
}

func TestTimeHistogramConforms(t *testing.T) {
	type timeline struct {
		bounds            rowstore.TimeRange
		rows, negative    int
		lowHalf, highHalf int
	}
	type state struct {
		static    int
		timelines map[rowstore.Timeline]timeline
	}
	conform(t, views.NewTimeHistogram, func(h *views.TimeHistogram) state {
		s := state{h.StaticCount(), map[rowstore.Timeline]timeline{}}
		for _, tl := range h.Timelines() {
			bounds, _ := h.Bounds(tl)
			halves := h.Buckets(tl.Between(-1, 2), 2)
			s.timelines[tl] = timeline{bounds, h.Count(tl.All()), h.Count(tl.Until(-1)), halves[0].Count, halves[1].Count}
		}
		return s
	}, func(live storeRows) state {
		s := state{timelines: map[rowstore.Timeline]timeline{}}
		for _, row := range live {
			if row.IsStatic() {
				s.static++
			}
			for at := range row.Stamps() {
				tl, ok := s.timelines[at.Timeline]
				if !ok {
					tl.bounds = at.Timeline.Between(at.Time, at.Time)
				}
				tl.bounds.Min, tl.bounds.Max = min(tl.bounds.Min, at.Time), max(tl.bounds.Max, at.Time)
				tl.rows++
				if at.Time < 0 {
					tl.negative++
				}
				switch at.Time {
				case -1, 0:
					tl.lowHalf++
				case 1, 2:
					tl.highHalf++
				}
				s.timelines[at.Timeline] = tl
			}
		}
		return s
	})
}

func TestEntityTreeConforms(t *testing.T) {
	type node struct {
		views.Node
		components []rowstore.ComponentName
	}
	type state map[rowstore.EntityPath]node
	conform(t, views.NewEntityTree, func(tree *views.EntityTree) state {
		s := state{}
		for info := range tree.Walk("") {
			n, _ := tree.Node(info.Path)
			s[info.Path] = node{n, tree.Components(info.Path)}
		}
		return s
	}, func(live storeRows) state {
		s := state{"": {}}
		for _, row := range live {
			n := s[row.Entity()]
			n.Rows++
			n.SubtreeRows++
			for cell := range row.Cells() {
				n.components = append(n.components, cell.Component())
			}
			slices.Sort(n.components)
			n.components = slices.Compact(n.components)
			s[row.Entity()] = n

			for path := row.Entity(); path != ""; path = path.Parent() {
				parent := s[path.Parent()]
				parent.SubtreeRows++
				if i, found := slices.BinarySearch(parent.Children, path); !found {
					parent.Children = slices.Insert(parent.Children, i, path)
				}
				s[path.Parent()] = parent
			}
		}
		return s
	})
}

func TestIndexConforms(t *testing.T) {
	keys := rowstore.NewComponent[float64]("value").Values // repeats and NaN included
	type state struct {
		keys   int
		counts map[float64]int
		rows   map[float64][]rowstore.Row
	}
	conform(t, func() *views.Index[float64] { return views.NewIndex(keys) }, func(x *views.Index[float64]) state {
		s := state{x.Len(), map[float64]int{}, map[float64][]rowstore.Row{}}
		for key := range x.Keys() {
			s.counts[key], s.rows[key] = x.Count(key), slices.Collect(x.Lookup(key))
		}
		return s
	}, func(live storeRows) state {
		s := state{0, map[float64]int{}, map[float64][]rowstore.Row{}}
		for _, row := range live {
			all := keys(row)
			for i, key := range all {
				if slices.Index(all, key) == i { // false for a repeat, and for NaN
					s.counts[key]++
					s.rows[key] = append(s.rows[key], row)
				}
			}
		}
		for _, rows := range s.rows {
			slices.SortStableFunc(rows, func(a, b rowstore.Row) int { return a.ID().Compare(b.ID()) })
		}
		s.keys = len(s.rows)
		return s
	})
}

func TestAggregateConforms(t *testing.T) {
	type aggregate = views.Aggregate[rowstore.EntityPath]
	type state = map[rowstore.EntityPath]views.Summary
	value := rowstore.NewComponent[float64]("value")
	conform(t, func() *aggregate {
		return views.NewAggregate(func(row rowstore.Row) (rowstore.EntityPath, float64, bool) {
			v, ok := value.Get(row)
			return row.Entity(), v, ok
		})
	}, func(a *aggregate) state {
		return maps.Collect(a.All())
	}, func(live storeRows) state {
		s := state{}
		for _, row := range live {
			v, ok := value.Get(row)
			if !ok {
				continue
			}
			sum, ok := s[row.Entity()]
			if !ok {
				sum.Min, sum.Max = v, v
			}
			s[row.Entity()] = views.Summary{Count: sum.Count + 1, Sum: sum.Sum + v, Min: min(sum.Min, v), Max: max(sum.Max, v)}
		}
		return s
	})
}

// netCounts is a view that sums what Compact says of each commit. A key is a
// storeRow, an entity, a component, a stamp or "static".
type netCounts map[any]int

type storeRow struct {
	store rowstore.StoreID
	id    rowstore.RowID
}

func (n netCounts) OnEvents(events []rowstore.StoreEvent) {
	c := views.Compact(events)
	for delta, byStore := range map[int]map[rowstore.StoreID][]rowstore.RowID{+1: c.Added, -1: c.Removed} {
		for store, ids := range byStore {
			for _, id := range ids {
				n[storeRow{store, id}] += delta
			}
		}
	}
	for entity, delta := range c.Entities {
		n[entity] += delta
	}
	for component, delta := range c.Components {
		n[component] += delta
	}
	for tl, times := range c.Times {
		for at, delta := range times {
			n[tl.At(at)] += delta
		}
	}
	n["static"] += c.Static
	maps.DeleteFunc(n, func(_ any, count int) bool { return count == 0 })
}

func TestCompactConforms(t *testing.T) {
	conform(t, func() netCounts { return netCounts{} }, func(n netCounts) netCounts { return n }, func(live storeRows) netCounts {
		n := netCounts{}
		for store, row := range live {
			n[storeRow{store, row.ID()}]++
			n[row.Entity()]++
			for cell := range row.Cells() {
				n[cell.Component()]++
			}
			for at := range row.Stamps() {
				n[at]++
			}
			if row.IsStatic() {
				n["static"]++
			}
		}
		return n
	})
}
