package storetest_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/rowstore-go/rowstore"
)

const (
	benchRows     = 100_000
	benchEntities = 1000
	benchBatch    = 1000
)

func BenchmarkNewRow(b *testing.B) {
	f := newFeed("site", benchEntities)
	b.ReportAllocs()
	for b.Loop() {
		f.regular()
	}
}

// benchGrowth times write, which builds and adds so many rows. It starts a new
// store every benchRows, so that the cost does not depend on b.N.
func benchGrowth(b *testing.B, rows int, write func(*rowstore.Store, *feed)) {
	store, f := storeWith(b), newFeed("site", benchEntities)
	b.ReportAllocs()
	for held := 0; b.Loop(); held += rows {
		if held >= benchRows {
			b.StopTimer()
			store, f, held = storeWith(b), newFeed("site", benchEntities), 0
			b.StartTimer()
		}
		write(store, f)
	}
}

func reportPerRow(b *testing.B, rows int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}

func BenchmarkInsert(b *testing.B) {
	for _, c := range []struct {
		name string
		next func(*feed) rowstore.Row
	}{{"regular", (*feed).regular}, {"shuffled", (*feed).shuffled}, {"mixed", (*feed).mixed}} {
		b.Run("feed="+c.name, func(b *testing.B) {
			benchGrowth(b, 1, func(store *rowstore.Store, f *feed) {
				if _, err := store.Insert(c.next(f)); err != nil {
					b.Fatal(err)
				}
			})
		})
	}
}

func BenchmarkInsertBatch(b *testing.B) {
	rows := make([]rowstore.Row, benchBatch)
	benchGrowth(b, len(rows), func(store *rowstore.Store, f *feed) {
		for i := range rows {
			rows[i] = f.regular()
		}
		if _, err := store.InsertBatch(rows); err != nil {
			b.Fatal(err)
		}
	})
	reportPerRow(b, len(rows))
}

func benchStore(b *testing.B, opts ...rowstore.Option) (*rowstore.Store, *feed) {
	store, f := storeWith(b, opts...), newFeed("site", benchEntities)
	fillStore(b, store, benchRows, f.regular)
	b.ReportAllocs()
	return store, f
}

func BenchmarkLatestAt(b *testing.B) {
	store, f := benchStore(b)
	frames := f.frame()
	for b.Loop() {
		if _, ok := feedPosition.LatestAt(store, f.anyPath(), feedFrame.At(f.rng.Int64N(frames))); !ok {
			b.Fatal("no value")
		}
	}
}

func BenchmarkRange(b *testing.B) {
	const want = benchRows / benchEntities
	store, f := benchStore(b)
	for b.Loop() {
		rows := 0
		for range feedValue.Range(store, f.anyPath(), feedFrame.All()) {
			rows++
		}
		if rows != want {
			b.Fatalf("got %d rows, want %d", rows, want)
		}
	}
	reportPerRow(b, want)
}

func BenchmarkPage(b *testing.B) {
	store, f := benchStore(b)
	for b.Loop() {
		opts := rowstore.PageOptions{Offset: f.rng.IntN(benchRows - 50), Limit: 50}
		if page, err := store.Page(rowstore.Query{Descending: true}, opts); len(page.Rows) != opts.Limit {
			b.Fatal("short page", err)
		}
	}
}

func BenchmarkGC(b *testing.B) {
	const drop = benchRows / 10
	store, f := benchStore(b)
	for b.Loop() {
		if events, err := store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(benchRows - drop)}); len(events) != drop {
			b.Fatal("wrong number collected", err)
		}
		b.StopTimer()
		fillStore(b, store, drop, f.regular)
		b.StartTimer()
	}
	reportPerRow(b, drop)
}

func BenchmarkWriteAtCap(b *testing.B) {
	for protect, name := range []string{"protect=none", "protect=latest"} {
		b.Run(name, func(b *testing.B) {
			store, f := benchStore(b, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(benchRows), ProtectLatest: protect}))
			for b.Loop() {
				fillStore(b, store, 1, f.regular)
			}
		})
	}
}

func BenchmarkSnapshotAndWrite(b *testing.B) {
	benchGrowth(b, 1, func(store *rowstore.Store, f *feed) {
		store.Snapshot()
		fillStore(b, store, 1, f.regular)
	})
}

// BenchmarkLargeGC removes half of a million rows, with and without a journal that
// encodes each commit and stores nothing.
func BenchmarkLargeGC(b *testing.B) {
	const rows = 1_000_000
	encoding := journalFunc(func(c rowstore.Commit) error {
		_, err := c.MarshalBinary()
		return err
	})
	var base float64
	for _, journal := range []rowstore.Journal{nil, encoding} {
		b.Run(fmt.Sprint("journal=", journal != nil), func(b *testing.B) {
			store, f := leaderWith(b, journal), newFeed("site", benchEntities)
			for b.Loop() {
				b.StopTimer()
				fillStore(b, store, rows-store.Len(), f.regular)
				runtime.GC()
				b.StartTimer()
				if events, err := store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(rows / 2)}); len(events) != rows/2 {
					b.Fatal("wrong number collected", err)
				}
			}
			if cost := float64(b.Elapsed()) / float64(b.N); journal == nil {
				base = cost
			} else if base > 0 {
				b.ReportMetric(cost/base, "ratio")
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	store, _ := benchStore(b)
	var saved bytes.Buffer
	if _, err := store.Snapshot().WriteTo(&saved); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := rowstore.Load(bytes.NewReader(saved.Bytes())); err != nil {
			b.Fatal(err)
		}
	}
	reportPerRow(b, benchRows)
}
