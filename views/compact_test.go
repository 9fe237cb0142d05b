package views_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func TestCompactIsTheDifferenceBetweenTwoMoments(t *testing.T) {
	frame, tick := rowstore.SequenceTimeline("frame"), rowstore.SequenceTimeline("tick")
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var log []rowstore.StoreEvent
		var ends []int
		var recounts []map[any]int
		record := rowstore.ViewFunc(func(events []rowstore.StoreEvent) { log = append(log, events...) })
		keyedChurn(t, rng, record, func(id int) rowstore.Row {
			at := rowstore.TimePoint{frame.At(rng.Int64N(3)), tick.At(rng.Int64N(3))}[:rng.IntN(3)]
			cells := []rowstore.Cell{keyedValue.Cell(1), rowstore.Clear("other")}[:1+rng.IntN(2)]
			return rowstore.NewRowWithID(rowstore.RowIDFrom(0, uint64(id)), []rowstore.EntityPath{"a", "a/b"}[rng.IntN(2)], at, cells...)
		}, func(live []rowstore.Row) {
			recount := map[any]int{}
			for _, row := range live {
				recount[row.ID()]++
				recount[row.Entity()]++
				for cell := range row.Cells() {
					recount[cell.Component()]++
				}
				for stamp := range row.Stamps() {
					recount[stamp]++
				}
				if row.IsStatic() {
					recount["static"]++
				}
			}
			ends, recounts = append(ends, len(log)), append(recounts, recount)

			from := max(0, len(ends)-1-rng.IntN(20))
			c := views.Compact(log[ends[from]:])
			rest := map[any]int{"static": -c.Static}
			for key, n := range recount {
				rest[key] += n
			}
			for key, n := range recounts[from] {
				rest[key] -= n
			}
			explain := func(key any, n int) {
				require.NotZero(t, n, "seed %d: %v", seed, key)
				rest[key] -= n
			}
			for delta, byStore := range map[int]map[rowstore.StoreID][]rowstore.RowID{+1: c.Added, -1: c.Removed} {
				for _, ids := range byStore {
					require.True(t, slices.IsSortedFunc(ids, rowstore.RowID.Compare))
					for _, id := range ids {
						explain(id, delta)
					}
				}
			}
			for entity, n := range c.Entities {
				explain(entity, n)
			}
			for component, n := range c.Components {
				explain(component, n)
			}
			for timeline, times := range c.Times {
				require.NotEmpty(t, times)
				for time, n := range times {
					explain(timeline.At(time), n)
				}
			}
			for key, n := range rest {
				require.Zero(t, n, "seed %d: %v", seed, key)
			}
		})
	}
}

func TestCompactCancelsOnlyWithinAStore(t *testing.T) {
	row := rowstore.NewRow("e", rowstore.TimePoint{rowstore.SequenceTimeline("frame").At(1)}, keyedValue.Cell(1))
	replay := rowstore.StoreEvent{StoreID: "a", StoreDiff: rowstore.Add(row)}
	gone := rowstore.StoreEvent{StoreID: "a", EventID: 7, StoreDiff: rowstore.Remove(row)}
	goneElsewhere := rowstore.StoreEvent{StoreID: "b", EventID: 7, StoreDiff: rowstore.Remove(row)}

	require.Zero(t, views.Compact(nil))
	require.Zero(t, views.Compact([]rowstore.StoreEvent{{}, replay, replay, gone}))
	require.Equal(t, views.CompactedEvents{
		Added:   map[rowstore.StoreID][]rowstore.RowID{"a": {row.ID()}},
		Removed: map[rowstore.StoreID][]rowstore.RowID{"b": {row.ID()}},
	}, views.Compact([]rowstore.StoreEvent{replay, replay, goneElsewhere}))
}
