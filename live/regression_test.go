package live_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// Otherwise one such reader would end Clock.Run for good.
func TestAReaderThatWaitsForAClockIsRefusedInItsPlace(t *testing.T) {
	f := newFixture(t)
	clock := live.NewClock(f.g, tick.At(0))
	f.start()
	// A deep stack takes long to read, so that Set is usually the second to wait.
	var setBelow func(frames int, time int64) error
	setBelow = func(frames int, time int64) error {
		if frames == 0 {
			return clock.Set(time)
		}
		return setBelow(frames-1, time)
	}
	for time := range int64(20) {
		moved := make(chan error, 1)
		f.read(func(live.Tx) {
			go func() { moved <- setBelow(10000, time+1) }()
			for len(moved) == 0 && f.store.Hold(func(rowstore.Reader) {}) == nil {
				runtime.Gosched()
			}
		})
		require.NoError(t, <-moved)
	}
}

type explosive struct{}

func (explosive) MarshalBinary() ([]byte, error) { return []byte{1}, nil }
func (*explosive) UnmarshalBinary([]byte) error  { panic("boom") }

func TestASourceThatFailsNamesTheEntity(t *testing.T) {
	bomb := rowstore.NewComponent[explosive]("bomb")
	for name, test := range map[string]struct {
		cell   rowstore.Cell
		before bool // Start
	}{
		"of another type":        {cell: rowstore.NewComponent[string]("bomb").Cell("text")},
		"that panics":            {cell: bomb.Cell(explosive{})},
		"that panics, at a fill": {cell: bomb.Cell(explosive{}), before: true},
	} {
		t.Run("a value "+name, func(t *testing.T) {
			f := newFixture(t, rowstore.WithErrorHandler(func(error) {}))
			live.Rows(f.g, "", bomb, tick).Named("bombs")
			if !test.before {
				f.start()
			}
			f.write(rowstore.NewRow("the/culprit", at(1), test.cell))
			if test.before {
				require.Error(t, f.g.Start())
			}
			require.ErrorContains(t, f.g.Err(), "bombs")
			require.ErrorContains(t, f.g.Err(), "the/culprit")
		})
	}
}

func TestAJoinDoesNotRunForAKeyThatNothingNames(t *testing.T) {
	f := newFixture(t)
	live.Join(live.Current(f.g, "left", size, tick), f.sizes, itself, add)
	f.start()
	before := f.g.Tables()[2]
	f.set("right", 1)
	require.Equal(t, before, f.g.Tables()[2]) // a table's first runs all add to its Time
	require.Len(t, before.Inputs, 2)
}

// Every entry changes, and every entry has read the whole list. The time for each should
// hardly grow with their number.
func BenchmarkRankEveryEntryAfterALargeCommit(b *testing.B) {
	for _, n := range []int{1000, 16000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			store, err := rowstore.New()
			require.NoError(b, err)
			g := live.New(store)
			sizes := live.Current(g, "", size, tick)
			sorted := live.Sort(sizes, byValue)
			live.Derive(sizes, func(tx live.Tx, key path, _ int) (int, bool) { return sorted.Rank(tx, key) })
			require.NoError(b, g.Start())
			rows, round := make([]rowstore.Row, n), 0
			write := func() {
				round++
				for i := range rows {
					rows[i] = sized(numbered(i), round, i+round)
				}
				_, err := store.InsertBatch(rows)
				require.NoError(b, err)
			}
			write()
			for b.Loop() {
				write()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/entry")
		})
	}
}

// No entity has the components, so the time should not be tables × entities.
func BenchmarkStartAThousandSourcesOfOtherComponents(b *testing.B) {
	store, err := rowstore.New()
	require.NoError(b, err)
	for i := range 10000 {
		_, err := store.Insert(sized(numbered(i), 0, i))
		require.NoError(b, err)
	}
	for b.Loop() {
		g := live.New(store)
		clock := live.NewClock(g, tick.At(0))
		for i := range 1000 / 3 {
			other := rowstore.NewComponent[int](rowstore.ComponentName(fmt.Sprint("other", i)))
			live.Current(g, "", other, tick)
			live.At(g, "", other, clock)
			live.Rows(g, "", other, tick)
		}
		require.NoError(b, g.Start())
		g.Close()
	}
}
