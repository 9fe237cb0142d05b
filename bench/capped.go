package main

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// capWorkloads write single rows to a store that is full, and that spares the
// latest row of each entity when it makes room.
func capWorkloads() []workload {
	both := []string{ours, handrolled}
	return []workload{
		{[]string{"dormant"}, sides(both,
			atCap(100_000, 0, capWrite("capWrite")),
			atCap(100_000, 100_000, capWrite("capWriteDormant")))},
		{[]string{"latency"}, sides(both,
			atCap(100_000, 0, capLatency("Small")),
			atCap(1_000_000, 0, capLatency("Large")),
			atCap(100_000, 100_000, capLatency("Dormant")))},
	}
}

const dormantPrefix = "dormant/"

// loneRow is the only row of an entity. It is older than any regular row.
func loneRow(i int) row {
	ns := epoch/2 + int64(i)*1000
	return row{rowID{uint64(ns), uint64(i)}, dormantPrefix + strconv.Itoa(i), [2]int64{0, ns}, position(i), float64(i)}
}

func insertLoneRows(e engine, n int) {
	var buf [1]row
	for i := range n {
		buf[0] = loneRow(i)
		e.Insert(buf[:])
	}
}

func verifyLoneRows(e engine, n int) {
	for i := range n {
		pos, ok := e.LatestAt(loneRow(i).Entity, frame, 0)
		expect(ok && pos == position(i), "LatestAt of a one-row entity")
	}
}

// atCap runs f on a store that is one row short of its cap, which leaves room
// for so many active rows behind so many dormant entities.
func atCap(active, dormant int, f func(*bench)) func(trial) {
	return func(t trial) {
		room, asleep, seen := t.scaled(active), 0, 0
		if dormant > 0 {
			asleep = t.scaled(dormant)
		}
		open := func(view viewFunc) engine {
			// Dormant entities stay out of the view's map, so it costs the same without them.
			return cappedEngines[t.engineName](room+asleep, func(entity string, delta int) {
				if strings.HasPrefix(entity, dormantPrefix) {
					seen += delta
				} else {
					view(entity, delta)
				}
			})
		}
		withBench(t, open, func(b *bench) {
			insertLoneRows(b, asleep)
			b.fill(room - 1)
			f(b)
			b.lo = b.hi - room
			expect(seen == asleep, "the view's count of dormant rows")
			verifyLoneRows(b, asleep)
		})
	}
}

// capWrite reports the settled cost; capLatency has that of the first writes.
func capWrite(metric string) func(*bench) {
	return func(b *bench) {
		write := func(int) { b.add(1) }
		for i := range batch {
			write(i)
		}
		runtime.GC()
		b.report(metric, perOp(b.budget, b.scaled(300_000), write))
	}
}

// capLatency times each write, from the one that reaches the cap until even the
// largest store has replaced all its rows. Times include a reading of the clock.
//
// A store that allocates little would meet no collection in that time, so several
// are started beside the writer, which goes on until they have all finished.
func capLatency(suffix string) func(*bench) {
	return func(b *bench) {
		took := make([]time.Duration, b.scaled(1_000_000)+1)
		const collections = 4
		var collected atomic.Int32
		due := make(chan struct{}, collections)
		defer close(due)
		go func() {
			for range due {
				runtime.GC()
				collected.Add(1)
			}
		}()
		runtime.GC()
		var last, worst time.Duration
		start, started := time.Now(), 0
		for i := 0; i < len(took) || collected.Load() < collections; i++ {
			if started < collections && i > (started+1)*len(took)/(collections+1) {
				due <- struct{}{}
				started++
				last = time.Since(start)
			}
			b.add(1)
			now := time.Since(start)
			if i < len(took) {
				took[i] = now - last
			}
			worst, last = max(worst, now-last), now
		}
		micros := func(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
		b.report("first"+suffix, micros(max(took[0], took[1]))) // one fills the store, the next evicts
		slices.Sort(took)
		b.report("p999"+suffix, micros(took[len(took)*999/1000]))
		b.report("worst"+suffix, micros(worst))
	}
}
