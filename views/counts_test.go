package views_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func TestHistogramAndTreeShowWholeCommitsToConcurrentReaders(t *testing.T) {
	const writers, commits = 2, 300
	h, tree := views.NewTimeHistogram(), views.NewEntityTree()
	var wg sync.WaitGroup
	failures := make(chan error, writers)
	for range writers {
		store := countsStore(t, h, tree)
		wg.Go(func() {
			for i := range int64(commits) {
				_, err := store.InsertBatch([]rowstore.Row{
					rowstore.NewRow("p/a", rowstore.TimePoint{countsFrame.At(-1 - i)}, countsValue.Cell(1)),
					rowstore.NewRow("p/b", rowstore.TimePoint{countsFrame.At(i)}, countsValue.Cell(1)),
				})
				if err != nil {
					failures <- err
					return
				}
			}
		})
	}
	for range commits {
		halves := h.Buckets(countsFrame.All(), 2)
		require.Equal(t, halves[0].Count, halves[1].Count)
		if bounds, ok := h.Bounds(countsFrame); ok {
			require.Equal(t, -1-bounds.Max, bounds.Min)
			require.Len(t, h.Timelines(), 1)
		}
		if page := tree.Children("p", "", 2); len(page) > 0 {
			require.Equal(t, page[0].Rows, page[1].Rows)
			require.Len(t, tree.Components("p/a"), 1)
		}
		for n := range tree.Walk("") {
			require.Zero(t, n.SubtreeRows*n.NumChildren%2)
		}
	}
	wg.Wait()
	close(failures)
	require.NoError(t, <-failures)
	root, _ := tree.Node("")
	require.Equal(t, 2*writers*commits, root.SubtreeRows)
	require.Equal(t, 2*writers*commits, h.Count(countsFrame.All()))
}

func TestHistogramAndTreeIgnoreDeletionsOfWhatTheyLack(t *testing.T) {
	for _, fresh := range []func() rowstore.StoreView{
		func() rowstore.StoreView { return views.NewTimeHistogram() },
		func() rowstore.StoreView { return views.NewEntityTree() },
	} {
		view := fresh()
		view.OnEvents([]rowstore.StoreEvent{
			{},
			{StoreDiff: rowstore.Remove(rowstore.NewRow("a", nil, countsValue.Cell(1)))},
			{StoreDiff: rowstore.Remove(newCountsFeed().next())},
		})
		require.Equal(t, fresh(), view)
	}
}

func TestHistogramAndTreeDoNotAllocateForEachEvent(t *testing.T) {
	h, tree, feed := views.NewTimeHistogram(), views.NewEntityTree(), newCountsFeed()
	events := feed.additions(3000)
	tree.OnEvents(events[:1000])
	require.Zero(t, testing.AllocsPerRun(len(events)-1, func() {
		h.OnEvents(events[:1])
		tree.OnEvents(events[:1])
		events = events[1:]
	}))
}
