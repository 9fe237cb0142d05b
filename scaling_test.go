package rowstore_test

import (
	"fmt"
	"math"
	"testing"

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
