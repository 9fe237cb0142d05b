package storetest_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func benchWatch(b *testing.B, store *rowstore.Store, opts rowstore.WatchOptions) *rowstore.Watcher {
	_, w, err := store.Watch(opts)
	require.NoError(b, err)
	return w
}

// watchedStore returns a store, and a function that writes one small row to it.
func watchedStore(b *testing.B) (*rowstore.Store, func()) {
	store, err := rowstore.New()
	require.NoError(b, err)
	cell := rowstore.NewComponent[float64]("value").Cell(1)
	return store, func() {
		if _, err := store.Insert(rowstore.NewRow("a", nil, cell)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkWriteBesideWatchers(b *testing.B) {
	for _, c := range []struct{ idle, reading int }{{1, 0}, {64, 0}, {0, 64}} {
		b.Run(fmt.Sprintf("idle=%d/reading=%d", c.idle, c.reading), func(b *testing.B) {
			store, write := watchedStore(b)
			opts := rowstore.WatchOptions{MaxLagBytes: 1 << 30}
			for range c.idle {
				defer benchWatch(b, store, opts).Close()
			}
			ctx, cancel := context.WithCancel(b.Context())
			var readers sync.WaitGroup
			for range c.reading {
				w := benchWatch(b, store, opts)
				readers.Go(func() {
					defer w.Close()
					for err := error(nil); err == nil; {
						_, err = w.Next(ctx)
					}
				})
			}
			b.ResetTimer()
			for range b.N {
				write()
			}
			cancel()
			readers.Wait() // the time includes reading every commit
		})
	}
}

// BenchmarkUnreadWatcher reports a full queue's heap, rows included, over its MaxLagBytes.
func BenchmarkUnreadWatcher(b *testing.B) {
	const limit = 2 << 20
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	for b.Loop() {
		store, write := watchedStore(b)
		w := benchWatch(b, store, rowstore.WatchOptions{MaxLagBytes: limit})
		write()
		events, err := w.Next(b.Context())
		require.NoError(b, err)
		for range limit / events[0].Row.SizeBytes() {
			write()
		}
		full := heap()
		w.Close()
		b.ReportMetric(1+(full-heap())/limit, "x-limit") // the store still holds the rows
		runtime.KeepAlive(store)
	}
}

func BenchmarkCloseFilteredWatcher(b *testing.B) {
	for _, n := range []int{500, 5000} {
		for _, entities := range []int{1, n} {
			b.Run(fmt.Sprintf("watchers=%d/entities=%d", n, entities), func(b *testing.B) {
				store, _ := watchedStore(b)
				var closing time.Duration
				for b.Loop() {
					watchers := make([]*rowstore.Watcher, n)
					for i := range watchers {
						entity := rowstore.EntityPath(fmt.Sprint("pods/", i%entities))
						watchers[i] = benchWatch(b, store, rowstore.WatchOptions{Filter: rowstore.Query{Entity: entity}})
					}
					start := time.Now()
					for _, w := range watchers {
						w.Close()
					}
					closing += time.Since(start)
				}
				b.ReportMetric(float64(closing)/float64(b.N*n), "ns/close")
			})
		}
	}
}
