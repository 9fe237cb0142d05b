package main

import (
	"runtime"
	"sync"
	"time"

	rs "github.com/rowstore-go/rowstore"
)

// windowWorkloads summarise one long series.
func windowWorkloads() []workload {
	return []workload{{[]string{"windows"}, sides([]string{ours}, windows, insertBesideWindows)}}
}

// A longSeries is one entity with a row at each frame. Frame i has the value i%1000.
type longSeries struct{ *rs.Store }

var longValues = rs.Series{Entity: "sensor", Component: rsValue.Name()}

func newLongSeries(rows int) longSeries {
	s := longSeries{must(rs.New())}
	for i := range rows {
		s.add(i)
	}
	return s
}

func (s longSeries) add(i int) {
	must(s.Insert(rs.NewRow(longValues.Entity, rs.TimePoint{rsTimelines[frame].At(int64(i))}, rsValue.Cell(float64(i%1000)))))
}

// windows asks for about n of them over all the rows, at a width that is never quite
// the last call's.
func (s longSeries) windows(n, call int) {
	snapshot, counted := s.Snapshot(), 0
	width := snapshot.Len()/n + 1 + call%16
	for _, w := range must(snapshot.Windows(longValues, rsTimelines[frame].All(), int64(width))) {
		counted += w.Count
	}
	expect(counted == snapshot.Len(), "the rows in all windows")
}

// scan does by hand what Windows does.
func (s longSeries) scan(n int) {
	width := int64(s.Len()/n + 1)
	found := make([]struct{ count, sum, min, max float64 }, n)
	for at, v := range rsValue.Range(s, longValues.Entity, rsTimelines[frame].All()) {
		w := &found[at/width]
		w.count, w.sum, w.min, w.max = w.count+1, w.sum+v, min(w.min, v), max(w.max, v)
	}
	expect(found[0].count == float64(width), "the rows in a window")
}

func windows(t trial) {
	s := newLongSeries(t.scaled(1_000_000))
	t.report("windowsScan", t.query(func(int) { s.scan(10) })/1e3)
	t.report("windowsFirst", timed(func() { s.windows(10, 0) })/1e3)
	t.report("windows10", t.query(func(i int) { s.windows(10, i) })/1e3)
	t.report("windows1000", t.query(func(i int) { s.windows(1000, i) })/1e3)

	for i, rows := s.Len(), 10*s.Len(); i < rows; i++ {
		s.add(i)
	}
	s.windows(10, 0)
	t.report("windows10Large", t.query(func(i int) { s.windows(10, i) })/1e3)
	t.report("windows1000Large", t.query(func(i int) { s.windows(1000, i) })/1e3)
}

// insertBesideWindows writes to two stores in turns, while a dashboard reads one.
func insertBesideWindows(t trial) {
	rows := t.scaled(1_000_000)
	quiet, read := newLongSeries(rows), newLongSeries(rows)
	read.windows(1000, 0)
	runtime.GC()

	var reader sync.WaitGroup
	done := make(chan struct{})
	reader.Go(func() {
		for call, ticks := 0, time.Tick(time.Second/10); ; call++ {
			select {
			case <-ticks:
				read.windows(1000, call)
			case <-done:
				return
			}
		}
	})
	costs := inTurns(rows, func(i int) { quiet.add(rows + i) }, func(i int) { read.add(rows + i) })
	close(done)
	reader.Wait()
	t.report("unreadInsert", costs[0])
	t.report("windowedInsert", costs[1])
}
