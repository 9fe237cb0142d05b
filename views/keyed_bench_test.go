package views_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/views"
)

// benchmarkKeyedMemory reports what a view takes beyond the rows themselves, for
// one int key a row and values that all differ.
func benchmarkKeyedMemory(b *testing.B, newView func(key func(rowstore.Row) int) rowstore.StoreView) {
	const rows = 100_000
	events := keyedEvents(rowstore.Addition, rows)
	for _, keys := range []uint64{100, rows} {
		b.Run(fmt.Sprint("keys=", keys), func(b *testing.B) {
			var view rowstore.StoreView
			before := alloctest.Heap()
			for b.Loop() {
				view = newView(func(row rowstore.Row) int {
					_, id := row.ID().Parts()
					return int(id % keys)
				})
				for i := range events {
					view.OnEvents(events[i : i+1])
				}
			}
			b.ReportMetric(float64(alloctest.Heap()-before)/rows, "B/row")
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
			runtime.KeepAlive(view)
		})
	}
}

func BenchmarkIndexMemory(b *testing.B) {
	benchmarkKeyedMemory(b, func(key func(rowstore.Row) int) rowstore.StoreView {
		return views.NewIndex(func(row rowstore.Row) []int { return []int{key(row)} })
	})
}

func BenchmarkAggregateMemory(b *testing.B) {
	benchmarkKeyedMemory(b, func(key func(rowstore.Row) int) rowstore.StoreView {
		return views.NewAggregate(func(row rowstore.Row) (int, float64, bool) {
			value, ok := keyedValue.Get(row)
			return key(row), value, ok
		})
	})
}
