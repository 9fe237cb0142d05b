package main

import (
	"runtime"
	"runtime/debug"
	"time"
)

// timed returns the ns that f takes, from a freshly collected heap.
func timed(f func()) float64 {
	runtime.GC()
	start := time.Now()
	f()
	return float64(time.Since(start))
}

// perOp returns the ns per call of op, called limit times or until budget is spent.
func perOp(budget time.Duration, limit int, op func(i int)) float64 {
	start, done := time.Now(), 0
	for done < limit && (done == 0 || time.Since(start) < budget) {
		for end := min(limit, done+1+done/16); done < end; done++ {
			op(done)
		}
	}
	return float64(time.Since(start)) / float64(done)
}

// inTurns returns the ns per call of each op, called n times. They take short
// turns, so that a change in the machine's speed hits all alike.
func inTurns(n int, ops ...func(i int)) []float64 {
	const turn = 500
	costs := make([]float64, len(ops))
	runtime.GC()
	for from := 0; from < n; from += turn {
		for k := range ops {
			k = (k + from/turn) % len(ops)
			start := time.Now()
			for i := from; i < min(from+turn, n); i++ {
				ops[k](i)
			}
			costs[k] += float64(time.Since(start)) / float64(n)
		}
	}
	return costs
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // empties sync.Pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// baseHeap is liveHeap before a store is opened. It also returns free memory to
// the system, so that no engine inherits the last one's warm pages.
func baseHeap() float64 {
	defer debug.FreeOSMemory()
	return liveHeap()
}

// random maps seed to [0, n) with SplitMix64.
func random(seed, n int) int {
	x := uint64(seed+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int((x >> 32) * uint64(n) >> 32)
}
