package storetest_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rowstore-go/rowstore"
)

// A scalingCase prepares a store of some size, and returns the operation to time.
type scalingCase func(b *testing.B, f *feed, rows int) func()

// BenchmarkScaling times each operation on a store, then at ten times the rows
// and at ten times the entities, and reports each cost over the first.
func BenchmarkScaling(b *testing.B) {
	for _, c := range []struct {
		name    string
		prepare scalingCase
	}{
		{"RareLatestAt", scaleRareLatestAt},
		{"DeepPage", scaleDeepPage},
		{"Count", scaleCount},
		{"SmallGC", scaleSmallGC},
		{"WriteBehindProtected", scaleProtectedWrite(rowstore.KeepRows)},
		{"WindowBehindProtected", scaleProtectedWrite(func(int) rowstore.GCTarget { return rowstore.KeepLast(feedFrame, 10) })},
		{"SnapshotThenWrite", scaleSnapshot},
	} {
		var base float64
		for i, size := range []struct{ rows, entities int }{{100_000, 1000}, {1_000_000, 1000}, {100_000, 10_000}} {
			b.Run(fmt.Sprintf("%s/rows=%d/entities=%d", c.name, size.rows, size.entities), func(b *testing.B) {
				op := c.prepare(b, newFeed("site", size.entities), size.rows)
				for b.Loop() {
					op()
				}
				if cost := float64(b.Elapsed()) / float64(b.N); i == 0 {
					base = cost
				} else if base > 0 {
					b.ReportMetric(cost/base, "growth")
				}
			})
		}
	}
}

func regularStore(b *testing.B, f *feed, rows int) *rowstore.Store {
	store := storeWith(b)
	fillStore(b, store, rows, f.regular)
	return store
}

func scaleRareLatestAt(b *testing.B, f *feed, rows int) func() {
	store := storeWith(b)
	fillStore(b, store, len(f.paths), func() rowstore.Row { return f.rowAt(0, feedLabel.Cell("rare")) })
	fillStore(b, store, rows-len(f.paths), f.regular)
	return func() {
		if _, ok := feedLabel.LatestAt(store, f.anyPath(), feedFrame.At(math.MaxInt64)); !ok {
			b.Fatal("no value")
		}
	}
}

func scaleDeepPage(b *testing.B, f *feed, rows int) func() {
	store := regularStore(b, f, rows)
	return func() {
		page, err := store.Page(rowstore.Query{Descending: true}, rowstore.PageOptions{Offset: rows/2 + f.rng.IntN(1000), Limit: 50})
		if len(page.Rows) != 50 {
			b.Fatal("short page", err)
		}
	}
}

func scaleCount(b *testing.B, f *feed, rows int) func() {
	store := regularStore(b, f, rows)
	frames := f.frame()
	return func() {
		if store.Count(rowstore.Query{Entity: f.anyPath(), During: feedFrame.Between(1, frames/2)}) != int(frames/2) {
			b.Fatal("wrong count")
		}
	}
}

// scaleSmallGC adds ten rows and collects ten.
func scaleSmallGC(b *testing.B, f *feed, rows int) func() {
	store := regularStore(b, f, rows)
	return func() {
		fillStore(b, store, 10, f.regular)
		if events, err := store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(rows)}); len(events) != 10 {
			b.Fatal("wrong number collected", err)
		}
	}
}

// scaleProtectedWrite makes every row of the feed protected and dormant, and
// writes to other entities under a retention.
func scaleProtectedWrite(target func(rows int) rowstore.GCTarget) scalingCase {
	return func(b *testing.B, f *feed, rows int) func() {
		const active = 20_000
		store := storeWith(b, rowstore.WithRetention(rowstore.GCOptions{
			Target:        target(rows + active),
			ProtectLatest: 1,
			Protect:       []rowstore.Query{{Entity: "site", Subtree: true}},
		}))
		fillStore(b, store, rows, f.regular)
		busy := newFeed("busy", 100)
		busy.made = int(f.frame()) * len(busy.paths)
		fillStore(b, store, 2*active, busy.regular)
		return func() { fillStore(b, store, 1, busy.regular) }
	}
}

func scaleSnapshot(b *testing.B, f *feed, rows int) func() {
	store := storeWith(b, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(rows)}))
	fillStore(b, store, rows, f.regular)
	return func() {
		store.Snapshot()
		fillStore(b, store, 1, f.regular)
	}
}

// BenchmarkScalingIrregular times each operation at some size of whatever makes
// it irregular, and at ten times that, and reports the second cost over the first.
func BenchmarkScalingIrregular(b *testing.B) {
	for _, c := range []struct {
		name    string
		size    int
		prepare func(b *testing.B, size int) func()
	}{
		{"Timelines", 2000, scaleTimelines},
		{"ComponentsSnapshotThenWrite", 5000, scaleComponents},
		{"ComponentsDeleteAndRefill", 5000, scaleDeleteWhere},
		{"IdleWatchers", 500, scaleWatchers},
		{"ProtectQueries", 1000, scaleProtections},
		{"ClearEveryFrame", 40_000, scaleClears},
		{"WideShapes", 200, scaleShapes},
		{"ScopedGC/KeepRows", 100_000, scaleScopedGC(rowstore.Query{Entity: "site", Subtree: true}, false)},
		{"ScopedGC/KeepBytes", 100_000, scaleScopedGC(rowstore.Query{Component: feedValue.Name()}, true)},
		{"ScopesByComponent/KeepRows", 300, scaleComponentScopes(rowstore.KeepRows(2))},
		{"ScopesByComponent/KeepBytes", 300, scaleComponentScopes(rowstore.KeepBytes(2000))},
		{"ScopesByComponent/KeepLast", 300, scaleComponentScopes(rowstore.KeepLast(feedFrame, 1))},
		{"ScopesByAge", 200, scaleAges},
		{"CellsAfterAWideRow", 400, scaleWideRow},
	} {
		var base float64
		for _, size := range []int{c.size, 10 * c.size} {
			b.Run(fmt.Sprintf("%s/size=%d", c.name, size), func(b *testing.B) {
				op := c.prepare(b, size)
				for b.Loop() {
					op()
				}
				if cost := float64(b.Elapsed()) / float64(b.N); size == c.size {
					base = cost
				} else if base > 0 {
					b.ReportMetric(cost/base, "growth")
				}
			})
		}
	}
}

// steadyWrites fills a capped store, and returns one more write.
func steadyWrites(b *testing.B, opts rowstore.GCOptions, rows int, next func() rowstore.Row) (*rowstore.Store, func()) {
	opts.Target = rowstore.KeepRows(rows)
	store := storeWith(b, rowstore.WithRetention(opts))
	fillStore(b, store, rows, next)
	return store, func() { fillStore(b, store, 1, next) }
}

// scaleTimelines gives each row of one entity a new timeline.
func scaleTimelines(b *testing.B, timelines int) func() {
	n := 0
	_, write := steadyWrites(b, rowstore.GCOptions{}, timelines, func() rowstore.Row {
		n++
		at := rowstore.TimePoint{rowstore.SequenceTimeline(fmt.Sprint("take", n)).At(0), feedClock.At(int64(n))}
		return rowstore.NewRow("robot", at, feedValue.Cell(1))
	})
	return write
}

// oneOfMany returns the rows of one entity, each with the next of so many components.
func oneOfMany(components int) func() rowstore.Row {
	cells, f := make([]rowstore.Cell, components), newFeed("site", 1)
	for i := range cells {
		cells[i] = numberedValue(i)
	}
	return func() rowstore.Row { return f.rowAt(f.frame(), cells[f.made%components]) }
}

func scaleComponents(b *testing.B, components int) func() {
	store, write := steadyWrites(b, rowstore.GCOptions{}, 2*components, oneOfMany(components))
	return func() {
		store.Snapshot()
		write()
	}
}

// scaleDeleteWhere adds one row a call, and deletes them all once each component has one.
func scaleDeleteWhere(b *testing.B, components int) func() {
	store, next := storeWith(b), oneOfMany(components)
	return func() {
		fillStore(b, store, 1, next)
		if store.Len() < components {
			return
		}
		if events, err := store.DeleteWhere(rowstore.Query{Entity: "site", Subtree: true}); len(events) != components {
			b.Fatal("wrong number deleted", err)
		}
	}
}

// unwanted returns the i-th of some queries that match none of a feed's rows.
func unwanted(i int) rowstore.Query {
	switch i % 3 {
	case 0:
		return rowstore.Query{Entity: rowstore.EntityPath(fmt.Sprint("site/0/other/", i)), Subtree: true}
	case 1:
		return rowstore.Query{Component: rowstore.ComponentName(fmt.Sprint("other", i))}
	}
	return rowstore.Query{During: feedFrame.Between(int64(-2*i), int64(-2*i+1))}
}

func scaleWatchers(b *testing.B, watchers int) func() {
	store, write := steadyWrites(b, rowstore.GCOptions{}, 10_000, newFeed("site", 100).regular)
	for i := range watchers {
		if _, _, err := store.Watch(rowstore.WatchOptions{Filter: unwanted(i)}); err != nil {
			b.Fatal(err)
		}
	}
	return write
}

func scaleProtections(b *testing.B, queries int) func() {
	var opts rowstore.GCOptions
	for i := range queries {
		opts.Protect = append(opts.Protect, unwanted(i))
	}
	_, write := steadyWrites(b, opts, 10_000, newFeed("site", 100).regular)
	return write
}

// scaleClears has a value in one frame of each turnover, and a clear in the rest.
func scaleClears(b *testing.B, rows int) func() {
	f := newFeed("site", 1)
	_, write := steadyWrites(b, rowstore.GCOptions{ProtectLatest: 1}, rows, func() rowstore.Row {
		if f.made%rows == 0 {
			return f.rowAt(f.frame(), feedLabel.Cell("alarm"), feedValue.Cell(1))
		}
		return f.rowAt(f.frame(), feedLabel.Cell(), feedValue.Cell(1))
	})
	return write
}

// scaleShapes builds rows of so many shapes in turn, of 50 components each.
func scaleShapes(_ *testing.B, shapes int) func() {
	var all [100]rowstore.Cell
	for i := range all {
		all[i] = numberedValue(i)
	}
	f := newFeed("site", 1)
	return func() {
		var cells [50]rowstore.Cell
		for i := range cells {
			cells[i] = all[2*i+f.made%shapes>>i&1]
		}
		f.rowAt(f.frame(), cells[:]...)
	}
}

// scaleScopedGC adds ten rows, and collects about as many from a scope that has nearly all.
func scaleScopedGC(scope rowstore.Query, bytes bool) func(*testing.B, int) func() {
	return func(b *testing.B, rows int) func() {
		store, f := storeOf(b, staticRow(1, "other")), newFeed("site", 100)
		fillStore(b, store, rows, f.regular)
		opts := rowstore.GCOptions{Target: rowstore.KeepRows(rows), Scope: scope}
		if bytes {
			opts.Target = rowstore.KeepBytes(store.Stats().Bytes)
		}
		return func() {
			fillStore(b, store, 10, f.regular)
			if _, err := store.GC(opts); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// scaleComponentScopes gives each component of one entity a retention of its own.
func scaleComponentScopes(target rowstore.GCTarget) func(*testing.B, int) func() {
	return func(b *testing.B, scopes int) func() {
		var opts []rowstore.Option
		for i := range scopes {
			scope := rowstore.Query{Component: numberedValue(i).Component()}
			opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{Target: target, Scope: scope, ProtectLatest: 1}))
		}
		store, next := storeWith(b, opts...), oneOfMany(scopes)
		fillStore(b, store, 20*scopes, next)
		return func() { fillStore(b, store, 1, next) }
	}
}

// scaleAges writes to one of many scopes, which each have rows and an age of their own.
func scaleAges(b *testing.B, scopes int) func() {
	var opts []rowstore.Option
	var rows []rowstore.Row
	for i := range scopes {
		scope := rowstore.Query{Entity: rowstore.EntityPath(fmt.Sprint("host", i)), Subtree: true}
		opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.MaxAge(time.Hour + time.Duration(i)*time.Second), Scope: scope}))
		rows = append(rows, newFeed(string(scope.Entity), 1).regular())
	}
	store, f := storeWith(b, opts...), newFeed("host0", 1)
	insertRows(b, store, rows...)
	return func() { fillStore(b, store, 1, f.regular) }
}

// scaleWideRow supersedes the cells of a wide row one by one, and then writes it again.
func scaleWideRow(b *testing.B, components int) func() {
	cells, f := make([]rowstore.Cell, components), newFeed("site", 1)
	for i := range cells {
		cells[i] = numberedValue(i)
	}
	slices.SortFunc(cells, func(a, b rowstore.Cell) int { return cmp.Compare(a.Component(), b.Component()) })
	store := storeWith(b, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1}))
	return func() {
		fillStore(b, store, 1, func() rowstore.Row {
			if i := f.made % (components + 1); i > 0 {
				return f.rowAt(f.frame(), cells[i-1])
			}
			return f.rowAt(f.frame(), cells...)
		})
	}
}

// BenchmarkFair reports what a write at a fair cap costs, as a multiple of one at a plain cap.
// The two stores take turns. Their writes go to the children in rotation, or at random.
func BenchmarkFair(b *testing.B) {
	const rows, turn = 400_000, 1000
	for _, c := range []struct {
		children int
		order    string
	}{{10, "rotation"}, {10, "random"}, {100_000, "rotation"}, {100_000, "random"}} {
		children := c.children
		for name, target := range map[string]rowstore.GCTarget{"KeepRows": rowstore.KeepRows(rows), "KeepBytes": rowstore.KeepBytes(rows*100 + int64(children)*350)} {
			b.Run(fmt.Sprintf("%s/children=%d/%s", name, children, c.order), func(b *testing.B) {
				paths, random := make([]rowstore.EntityPath, children), rand.New(rand.NewPCG(1, 1))
				for i := range paths {
					paths[i] = rowstore.EntityPath(fmt.Sprint("host", i, "/cpu"))
				}
				feed := func() func() rowstore.Row {
					var frame int64
					return func() rowstore.Row {
						frame++
						child := int(frame) % children
						if c.order == "random" {
							child = random.IntN(children)
						}
						return rowstore.NewRow(paths[child], rowstore.TimePoint{feedFrame.At(frame)}, feedValue.Cell(1))
					}
				}
				next := [2]func() rowstore.Row{feed(), feed()}
				var stores [2]*rowstore.Store
				var spent [2]time.Duration
				for i := range stores {
					stores[i] = storeWith(b, rowstore.WithRetention(rowstore.GCOptions{Target: target, Fair: i == 1}))
					fillStore(b, stores[i], 2*rows, next[i])
				}
				for b.Loop() {
					for i, store := range stores {
						start := time.Now()
						fillStore(b, store, turn, next[i])
						spent[i] += time.Since(start)
					}
				}
				b.ReportMetric(float64(spent[1])/float64(spent[0]), "fair/plain")
			})
		}
	}
}
