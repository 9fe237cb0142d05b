package commitlog_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/commitlog"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

func TestACursorReadsWhatWasAppendedAfterIt(t *testing.T) {
	random := rand.New(rand.NewPCG(seeds.Get(t), 0))
	// seldom is mostly 0, so that many commits are alike.
	seldom := func(limit uint64) uint64 { return random.Uint64N(limit) * (random.Uint64N(4) / 3) }
	var (
		heads  []commitlog.Head
		events [][]commitlog.Event
		h      commitlog.Head
		size   int64
	)
	end := commitlog.New()
	at := end
	for range 5000 {
		h.Before = commitlog.Position{History: h.After.History + seldom(1<<63), Event: h.After.Event + seldom(1<<40)}
		h.After = commitlog.Position{History: h.Before.History + seldom(1<<63), Event: h.Before.Event}
		h.Inserts, h.Removals = h.Inserts+seldom(300), h.Removals+seldom(2)
		some := make([]commitlog.Event, 1+seldom(2)*seldom(400))
		for i := range some {
			h.After.Event += 1 + seldom(1000)
			r := rowtest.Of(record.ID{Lo: h.After.Event}, "a", nil, rowtest.Cell("blob", make([]byte, seldom(200))))
			some[i] = commitlog.Event{ID: h.After.Event, Row: r, Removed: seldom(2) == 1}
			size += r.Footprint(r.Shape())
		}
		h.After.Event += seldom(10)
		require.Len(t, end.Append(h, len(some), func(i int) commitlog.Event { return some[i] }), len(some))
		heads, events = append(heads, h), append(events, some)
	}
	require.Equal(t, size, end.Passed.Rows)

	require.True(t, at.IsWellBehind())
	for i := range heads {
		c := at.Next()
		require.Equal(t, heads[i], c.Head)
		require.True(t, slices.Equal(events[i], slices.Collect(c.Events)), "commit %d", i)
	}
	require.False(t, at.IsWellBehind())
	require.Equal(t, end.Passed, at.Passed)
}
