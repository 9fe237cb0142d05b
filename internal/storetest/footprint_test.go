package storetest_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
)

// estimateOverHeap returns Stats().Bytes as a share of the heap that is freed
// when the store is dropped.
func estimateOverHeap(build func() *rowstore.Store) float64 {
	store := build()
	estimate, with := store.Stats().Bytes, alloctest.Heap()
	runtime.KeepAlive(store)
	return float64(estimate) / float64(with-alloctest.Heap())
}

// turnedOver returns a store that has been filled to its cap so many times.
func turnedOver(tb testing.TB, kind string, rows, entities, turns int) *rowstore.Store {
	f := newFeed("site", entities)
	store := storeWith(tb, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(rows), IncludeStatic: true}))
	fillStore(tb, store, turns*rows, func() rowstore.Row { return feedKinds[kind](f) })
	return store
}

// BenchmarkBytesEstimate compares Stats().Bytes with the heap, for stores that
// were filled once and for stores that have turned over at a cap.
func BenchmarkBytesEstimate(b *testing.B) {
	const rows = 100_000
	for _, kind := range slices.Sorted(maps.Keys(feedKinds)) {
		for _, perEntity := range []int{1, 3, 10, 30, 50, 80, 170, rows} {
			for _, turns := range []int{1, 3} {
				b.Run(fmt.Sprintf("%s/rowsPerEntity=%d/turns=%d", kind, perEntity, turns), func(b *testing.B) {
					for b.Loop() {
						b.ReportMetric(estimateOverHeap(func() *rowstore.Store { return turnedOver(b, kind, rows, rows/perEntity, turns) }), "estimate/heap")
					}
				})
			}
		}
	}
}

// BenchmarkSoak passes 10 million rows through a cap of 8 MiB. It reports the
// greatest live heap in each half of the run.
func BenchmarkSoak(b *testing.B) {
	const rows, samples = 10_000_000, 50
	requests := func(rowsEach int) func(*feed) rowstore.Row {
		return func(f *feed) rowstore.Row {
			f.made++
			path := rowstore.EntityPath(fmt.Sprintf("request/%d", f.made/rowsEach))
			return rowstore.NewRow(path, rowstore.TimePoint{feedFrame.At(int64(f.made))}, feedValue.Cell(1))
		}
	}
	for _, c := range []struct {
		name string
		next func(*feed) rowstore.Row
	}{
		{"newEntities/rowsEach=1", requests(1)}, {"newEntities/rowsEach=100", requests(100)},
		{"mixed", (*feed).mixed}, {"rollingNames", (*feed).rollingNames}, {"recordings", (*feed).recordings},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				f := newFeed("site", 10)
				store := storeWith(b, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(8 << 20)}))
				var peak [2]int64
				for sample := range samples {
					fillStore(b, store, rows/samples, func() rowstore.Row { return c.next(f) })
					peak[2*sample/samples] = max(peak[2*sample/samples], alloctest.Heap())
				}
				b.ReportMetric(float64(peak[0])/(1<<20), "MiB-first-half")
				b.ReportMetric(float64(peak[1])/(1<<20), "MiB-second-half")
			}
		})
	}
}
