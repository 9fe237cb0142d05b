package views_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/views"
)

const countsBenchRows = 1_000_000

// A countsFeed makes rows for its entities in turn: one frame a round, and a
// later clock time for every row.
type countsFeed struct {
	paths []rowstore.EntityPath
	made  int
}

func newCountsFeed() *countsFeed { return countsFeedOf(1000) }

func countsFeedOf(entities int) *countsFeed {
	f := &countsFeed{}
	for i := range entities {
		f.paths = append(f.paths, rowstore.EntityPath(fmt.Sprintf("site/%d/sensor/%d", i/100, i%100)))
	}
	return f
}

func (f *countsFeed) next() rowstore.Row {
	i := f.made
	f.made++
	at := rowstore.TimePoint{countsFrame.At(int64(i / len(f.paths))), countsClock.At(int64(i) * 1000)}
	return rowstore.NewRow(f.paths[i%len(f.paths)], at, countsPos.Cell([3]float32{1}), countsValue.Cell(float64(i)))
}

func (f *countsFeed) additions(n int) []rowstore.StoreEvent {
	events := make([]rowstore.StoreEvent, n)
	for i := range events {
		events[i].StoreDiff = rowstore.Add(f.next())
	}
	return events
}

// BenchmarkInsertWithViews compares inserts into two stores of a million rows,
// one with no view and one with the histogram and the tree. They take turns, so
// that noise falls on both alike, and rows are built off the clock. An op is
// 1,000 inserts into each; -benchtime=200x keeps the stores near their size.
func BenchmarkInsertWithViews(b *testing.B) {
	stores := [2]*rowstore.Store{countsStore(b), countsStore(b, views.NewTimeHistogram(), views.NewEntityTree())}
	feeds := [2]*countsFeed{newCountsFeed(), newCountsFeed()}
	rows := make([]rowstore.Row, 1000)
	round := func(side int) time.Duration {
		for i := range rows {
			rows[i] = feeds[side].next()
		}
		start := time.Now()
		for _, row := range rows {
			if _, err := stores[side].Insert(row); err != nil {
				b.Fatal(err)
			}
		}
		return time.Since(start)
	}
	for range countsBenchRows / len(rows) {
		round(0)
		round(1)
	}
	runtime.GC()
	var bare, viewed time.Duration
	for b.Loop() {
		bare += round(0)
		viewed += round(1)
	}
	inserts := float64(b.N * len(rows))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(bare)/inserts, "bare-ns/insert")
	b.ReportMetric(float64(viewed)/inserts, "views-ns/insert")
	b.ReportMetric(float64(viewed)/float64(bare), "ratio")
}

// countsBenchFill reports the time and the heap that a fresh view takes for
// each event, given one at a time.
func countsBenchFill(b *testing.B, events []rowstore.StoreEvent, fresh func() rowstore.StoreView) {
	var view rowstore.StoreView
	before := alloctest.Heap()
	for b.Loop() {
		view = fresh()
		for i := range events {
			view.OnEvents(events[i : i+1])
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(events)), "ns/event")
	b.ReportMetric(float64(alloctest.Heap()-before)/float64(len(events)), "B/row")
	runtime.KeepAlive(view)
	runtime.KeepAlive(events)
}

func BenchmarkTimeHistogramMemory(b *testing.B) {
	events := newCountsFeed().additions(countsBenchRows)
	fresh := func() rowstore.StoreView { return views.NewTimeHistogram() }
	b.Run("in-order", func(b *testing.B) { countsBenchFill(b, events, fresh) })
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	b.Run("shuffled", func(b *testing.B) { countsBenchFill(b, events, fresh) })
}

func BenchmarkEntityTreeMemory(b *testing.B) {
	fresh := func() rowstore.StoreView { return views.NewEntityTree() }
	b.Run("1000-entities", func(b *testing.B) { countsBenchFill(b, newCountsFeed().additions(countsBenchRows), fresh) })
	b.Run("entity-per-row", func(b *testing.B) { countsBenchFill(b, countsFeedOf(100_000).additions(100_000), fresh) })
}
