package main

import (
	"context"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	rs "github.com/rowstore-go/rowstore"
)

// sharingWorkloads write to a store that others use too.
func sharingWorkloads() []workload {
	alone := []string{ours}
	return []workload{
		{[]string{"snapshot"}, sides(alone, onBench(plainWrite), onBench(snapshotWrite))},
		{[]string{"views"}, sides(alone, views(1), views(8), views(64))},
		{[]string{"watchers"}, sides(alone, watchers(1), watchers(8), watchers(64))},
		{[]string{"writers"}, sides([]string{ours, handrolled}, writers(1), writers(4))},
	}
}

// writeToFull returns the cost of write on a store of n rows.
func (b *bench) writeToFull(write func(int)) float64 {
	b.fill(b.n)
	runtime.GC()
	return perOp(b.budget/2, b.n, write)
}

func plainWrite(b *bench) {
	b.report("plainWrite", b.writeToFull(func(int) { b.add(1) }))
}

// snapshotWrite holds each snapshot across the next write.
func snapshotWrite(b *bench) {
	store := b.engine.(*rowstore).store
	b.report("snapshotWrite", b.writeToFull(func(int) {
		snapshot := store.Snapshot()
		b.add(1)
		expect(snapshot.Len() == b.hi-1, "a snapshot's length")
	}))
}

// A tally is the least that a listener can do and still be checked.
type tally struct{ events, idSum uint64 }

func (t *tally) OnEvents(events []rs.StoreEvent) {
	for i := range events {
		_, lo := events[i].Row.ID().Parts()
		t.events++
		t.idSum += lo
	}
}

// fanOut times single writes to a store with k listeners, until all of them
// have seen the last. listen returns at once, and adds any goroutine to done.
func fanOut(metric string, k int, listen func(store *rs.Store, t *tally, rows uint64, done *sync.WaitGroup)) func(trial) {
	return func(t trial) {
		e, rows, tallies := &rowstore{store: must(rs.New())}, t.scaled(50_000), make([]tally, k)
		b := &bench{engine: e, buf: make([]row, 1)}
		var done sync.WaitGroup
		for i := range tallies {
			listen(e.store, &tallies[i], uint64(rows), &done)
		}
		t.report(metric+strconv.Itoa(k), timed(func() {
			for range rows {
				b.add(1)
			}
			done.Wait()
		})/float64(rows))
		n := uint64(rows)
		for _, got := range tallies {
			expect(got == tally{n, n * (n - 1) / 2}, "the events that a listener saw")
		}
	}
}

func views(k int) func(trial) {
	return fanOut("views", k, func(store *rs.Store, t *tally, _ uint64, _ *sync.WaitGroup) {
		must(store.RegisterView(t))
	})
}

func watchers(k int) func(trial) {
	return fanOut("watchers", k, func(store *rs.Store, t *tally, rows uint64, done *sync.WaitGroup) {
		_, w, err := store.Watch(rs.WatchOptions{MaxLagBytes: math.MaxInt32})
		check(err)
		done.Go(func() {
			defer w.Close()
			var own tally // neighbours in the slice would share a cache line
			for own.events < rows {
				own.OnEvents(must(w.Next(context.Background())))
			}
			*t = own
		})
	})
}

// writers reports the elapsed time per row. The goroutines share a counter, so
// their ids are nearly in order, as those from a clock would be.
func writers(k int) func(trial) {
	return onBench(func(b *bench) {
		var (
			next atomic.Int64
			done sync.WaitGroup
		)
		b.report("writers"+strconv.Itoa(k), timed(func() {
			for range k {
				done.Go(func() {
					var buf [1]row
					for i := int(next.Add(1)); i <= b.n; i = int(next.Add(1)) {
						buf[0] = b.row(i - 1)
						b.Insert(buf[:])
					}
				})
			}
			done.Wait()
		})/float64(b.n))
		b.hi = b.n
	})
}
