package storetest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

type point struct{ X, Y, Z float32 }

var (
	feedFrame    = rowstore.SequenceTimeline("frame")
	feedClock    = rowstore.TimestampTimeline("log_time")
	feedPosition = rowstore.NewComponent[point]("position")
	feedValue    = rowstore.NewComponent[float64]("value")
	feedLabel    = rowstore.NewComponent[string]("label")
	feedSamples  = rowstore.NewComponent[[]float32]("samples")
)

// A feed makes rows for its entities in turn, one frame a round.
type feed struct {
	paths []rowstore.EntityPath
	made  int
	rng   *rand.Rand
}

func newFeed(prefix string, entities int) *feed {
	f := &feed{rng: rand.New(rand.NewPCG(1, 2))}
	for i := range entities {
		f.paths = append(f.paths, rowstore.EntityPath(fmt.Sprintf("%s/%d/sensor/%d", prefix, i/100, i%100)))
	}
	return f
}

func (f *feed) rowAt(frame int64, cells ...rowstore.Cell) rowstore.Row {
	f.made++
	at := rowstore.TimePoint{feedFrame.At(frame), feedClock.At(int64(f.made))}
	return rowstore.NewRow(f.paths[(f.made-1)%len(f.paths)], at, cells...)
}

func (f *feed) frame() int64 { return int64(f.made / len(f.paths)) }

// regular is a position and a value, in order.
func (f *feed) regular() rowstore.Row {
	return f.rowAt(f.frame(), feedPosition.Cell(point{X: 1}), feedValue.Cell(float64(f.made)))
}

// shuffled is the same at a random frame.
func (f *feed) shuffled() rowstore.Row {
	return f.rowAt(f.rng.Int64N(1000), feedPosition.Cell(point{X: 1}), feedValue.Cell(float64(f.made)))
}

// mixed is a random subset of four components; one row in 20 is late, and one
// in 50 static.
func (f *feed) mixed() rowstore.Row {
	all := []rowstore.Cell{feedLabel.Cell("nominal"), feedPosition.Cell(point{}), feedSamples.Cell(make([]float32, 8)), feedValue.Cell(1)}
	cells, subset := all[:0], 1+f.rng.IntN(15)
	for i, c := range all {
		if subset>>i&1 == 1 {
			cells = append(cells, c)
		}
	}
	switch n := f.rng.IntN(100); {
	case n < 2:
		return rowstore.NewRow(f.paths[f.rng.IntN(len(f.paths))], nil, cells...)
	case n < 7:
		return f.rowAt(f.frame()-f.rng.Int64N(50), cells...)
	}
	return f.rowAt(f.frame(), cells...)
}

func (f *feed) anyPath() rowstore.EntityPath { return f.paths[f.rng.IntN(len(f.paths))] }

func fillStore(tb testing.TB, store *rowstore.Store, rows int, next func() rowstore.Row) {
	for range rows {
		if _, err := store.Insert(next()); err != nil {
			tb.Fatal(err)
		}
	}
}

func storeWith(tb testing.TB, opts ...rowstore.Option) *rowstore.Store {
	store, err := rowstore.New(opts...)
	require.NoError(tb, err)
	return store
}
