package main

import "fmt"

const (
	numEntities = 1000
	batch       = 1000
	epoch       = 1_700_000_000_000_000_000 // ns
)

var entities = func() (names [numEntities]string) {
	for i := range names {
		names[i] = fmt.Sprintf("site/%d/sensor/%d", i/100, i%100)
	}
	return names
}()

// A bench is one store of regular rows, number lo up to hi, and its view.
type bench struct {
	engine
	trial
	lo, hi   int
	shuffled bool
	view     map[string]int
	buf      []row
	heap0    float64
}

// withBench runs f on an empty store, then verifies what the store holds.
func withBench(t trial, open opener, f func(*bench)) {
	view := make(map[string]int, numEntities)
	b := &bench{trial: t, view: view, buf: make([]row, batch)}
	b.heap0 = baseHeap()
	b.engine = open(func(entity string, delta int) { view[entity] += delta })
	defer b.Close()
	f(b)
	check(b.verify())
}

// onBench makes f a trial on an empty store of the trial's engine.
func onBench(f func(*bench)) func(trial) {
	return func(t trial) { withBench(t, engines[t.engineName], f) }
}

// row builds row number i. Values are whole, so their sum is exact in any order.
func (b *bench) row(i int) row {
	ns, f := epoch+int64(i)*1000, i/numEntities
	if b.shuffled {
		f = random(i, b.n/numEntities)
	}
	return row{rowID{uint64(ns), uint64(i)}, entities[i%numEntities], [2]int64{int64(f), ns}, position(i), float64(i)}
}

func position(i int) vec3 { return vec3{float32(i), float32(i & 1023), float32(i >> 10)} }

// add builds and commits the next k rows.
func (b *bench) add(k int) {
	for j := range k {
		b.buf[j] = b.row(b.hi + j)
	}
	b.Insert(b.buf[:k])
	b.hi += k
}

func (b *bench) drop(k int) {
	b.DropOldest(k)
	b.lo += k
}

func (b *bench) fill(to int) {
	for b.hi < to {
		b.add(min(batch, to-b.hi))
	}
}
