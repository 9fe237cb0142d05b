package live_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func TestEverySourceStopsItsGraphOnATypeMismatch(t *testing.T) {
	text := rowstore.NewComponent[string](size.Name())
	for kind, declare := range map[string]func(*live.Graph, *live.Clock){
		"Latest": func(g *live.Graph, _ *live.Clock) { live.Latest(g, "in", size, tick) },
		"At":     func(g *live.Graph, c *live.Clock) { live.At(g, "in", size, c) },
		"Rows":   func(g *live.Graph, _ *live.Clock) { live.Rows(g, "in", size, tick) },
		"Around": func(g *live.Graph, c *live.Clock) { live.Around(g, "in", size, c, 1, 1) },
	} {
		for _, entity := range []path{"in", "out"} {
			store := must(rowstore.New(quiet))
			early, late := live.New(store), live.New(store)
			declare(early, live.NewClock(early, tick.At(0)))
			declare(late, live.NewClock(late, tick.At(0)))
			require.NoError(t, early.Start())
			must(store.Insert(rowstore.NewRow(entity, at(100), text.Cell("big"))))
			for _, err := range []error{early.Err(), late.Start()} {
				require.ErrorIs(t, err, rowstore.ErrTypeMismatch)
				require.ErrorContains(t, err, kind+" at source_test.go:")
			}
		}
	}
}

// counted is a value that counts how often it is decoded.
type counted struct{ _ int }

var decodes atomic.Int64

func (counted) MarshalBinary() ([]byte, error) { return []byte{1}, nil }
func (*counted) UnmarshalBinary([]byte) error  { decodes.Add(1); return nil }

func TestMovingAClockCostsOnlyWhatEntersLeavesOrChanges(t *testing.T) {
	f, c := newFixture(t), rowstore.NewComponent[counted]("counted")
	clock := live.NewClock(f.g, tick.At(500))
	now, near := live.At(f.g, "", c, clock), live.Around(f.g, "", c, clock, 100, 100)
	for i := range 1000 {
		f.write(rowstore.NewRow(numbered(i), at(-1), c.Cell(counted{})), rowstore.NewRow(numbered(i), at(i), c.Cell(counted{})))
	}
	f.start()
	for _, time := range []int64{503, 500} {
		decodes.Store(0)
		require.NoError(t, clock.Set(time))
		require.LessOrEqual(t, decodes.Load(), int64(2*3))
		require.Len(t, contents(f, now), 1000)
		require.Len(t, contents(f, near), 201)
	}
	infos := f.g.Tables()
	require.EqualValues(t, 2*3, infos[2].Changes)
	require.EqualValues(t, 2*(3+3), infos[3].Changes)
}
