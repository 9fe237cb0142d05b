package rowstore_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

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

func TestBytesIsWithinAQuarterOfTheHeap(t *testing.T) {
	for _, entities := range []int{1, 1000, 200_000} {
		t.Run(fmt.Sprint(entities), func(t *testing.T) {
			require.InDelta(t, 1, estimateOverHeap(func() *rowstore.Store {
				store := storeWith(t)
				fillStore(t, store, 200_000, newFeed("site", entities).regular)
				return store
			}), 0.25)
		})
	}
}

// BenchmarkBytesEstimate compares Stats().Bytes with the heap, for stores that
// were filled once and for stores that have turned over at a cap.
func BenchmarkBytesEstimate(b *testing.B) {
	const rows = 200_000
	kinds := []func(*feed) rowstore.Row{(*feed).regular, (*feed).shuffled, (*feed).mixed}
	for k, kind := range []string{"regular", "shuffled", "mixed"} {
		for _, entities := range []int{1, 1000, 5000, 200_000} {
			for _, turns := range []int{1, 2} {
				b.Run(fmt.Sprintf("%s/entities=%d/turns=%d", kind, entities, turns), func(b *testing.B) {
					for b.Loop() {
						b.ReportMetric(estimateOverHeap(func() *rowstore.Store {
							f := newFeed("site", entities)
							store := storeWith(b, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(rows)}))
							fillStore(b, store, turns*rows, func() rowstore.Row { return kinds[k](f) })
							return store
						}), "estimate/heap")
					}
				})
			}
		}
	}
}

// BenchmarkSoak passes 10 million rows, over ever-new entities, through a cap
// of 8 MiB. It reports the greatest live heap in each half of the run.
func BenchmarkSoak(b *testing.B) {
	const rows, samples = 10_000_000, 50
	for _, perEntity := range []int{1, 100} {
		b.Run(fmt.Sprintf("rowsPerEntity=%d", perEntity), func(b *testing.B) {
			for b.Loop() {
				store := storeWith(b, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(8 << 20)}))
				var peak [2]int64
				made := 0
				for sample := range samples {
					fillStore(b, store, rows/samples, func() rowstore.Row {
						made++
						path := rowstore.EntityPath(fmt.Sprintf("request/%d", made/perEntity))
						return rowstore.NewRow(path, rowstore.TimePoint{feedFrame.At(int64(made))}, feedValue.Cell(1))
					})
					peak[2*sample/samples] = max(peak[2*sample/samples], alloctest.Heap())
				}
				b.ReportMetric(float64(peak[0])/(1<<20), "MiB-first-half")
				b.ReportMetric(float64(peak[1])/(1<<20), "MiB-second-half")
			}
		})
	}
}
