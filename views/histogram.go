package views

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/counttree"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// maxBuckets bounds what one call of Buckets allocates, whatever it is asked.
const maxBuckets = 1 << 20

// A TimeHistogram counts rows by time, exactly, on every timeline. A row counts
// once on each of its timelines; static rows are counted apart. It is safe for
// concurrent use.
//
// It keeps no rows, only a count for each distinct time: about 17 bytes if
// times come in order, and at least 1 KiB a timeline. In the costs below, n is
// the number of distinct times on a timeline.
type TimeHistogram struct {
	mu     sync.Mutex
	times  shrinkmap.Map[rowstore.Timeline, *counttree.Tree] // none is empty
	static int

	// The trees of the last row's first timelines. Rows mostly have the same
	// ones, and a comparison is cheaper than a look-up.
	recent [4]timelineTree
}

type timelineTree struct {
	timeline rowstore.Timeline
	times    *counttree.Tree
}

// A Bucket is the number of rows from time Min to time Max, both included.
type Bucket struct {
	Min, Max int64
	Count    int
}

// NewTimeHistogram returns an empty histogram. For one of a single subtree or
// component, register it with [rowstore.Matching].
func NewTimeHistogram() *TimeHistogram { return &TimeHistogram{} }

// OnEvents implements [rowstore.StoreView]. An event costs O(log n) for each of
// its row's timelines, in whatever order times come.
func (h *TimeHistogram) OnEvents(events []rowstore.StoreEvent) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range events {
		switch e := &events[i]; e.Kind {
		case rowstore.Addition:
			h.add(e.Row)
		case rowstore.Deletion:
			h.remove(e.Row)
		}
	}
}

func (h *TimeHistogram) add(row rowstore.Row) {
	if row.IsStatic() {
		h.static++
	}
	i := 0
	for s := range row.Stamps() {
		r := &h.recent[i%len(h.recent)]
		if r.timeline != s.Timeline {
			*r = timelineTree{s.Timeline, h.ensure(s.Timeline)}
		}
		r.times.Add(s.Time)
		i++
	}
}

func (h *TimeHistogram) ensure(tl rowstore.Timeline) *counttree.Tree {
	times := h.times.Get(tl)
	if times == nil {
		times = &counttree.Tree{}
		h.times.Set(tl, times)
	}
	return times
}

func (h *TimeHistogram) remove(row rowstore.Row) {
	if row.IsStatic() && h.static > 0 {
		h.static--
	}
	for s := range row.Stamps() {
		if times := h.times.Get(s.Timeline); times != nil {
			if times.Remove(s.Time); times.Len() == 0 {
				h.times.Delete(s.Timeline)
				clear(h.recent[:])
			}
		}
	}
}

// Count returns how many rows have a time in r, in O(log n). Static rows are in
// no range. Unlike in a [rowstore.Query], the zero TimeRange matches nothing.
func (h *TimeHistogram) Count(r rowstore.TimeRange) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	times := h.times.Get(r.Timeline)
	if times == nil || r.Min > r.Max {
		return 0
	}
	return times.AtMost(r.Max) - times.Below(r.Min)
}

// StaticCount returns how many rows are on no timeline, in O(1).
func (h *TimeHistogram) StaticCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.static
}

// Bounds returns the range from the least to the greatest time on a timeline,
// in O(log n). It is false if no row is on that timeline.
func (h *TimeHistogram) Bounds(tl rowstore.Timeline) (rowstore.TimeRange, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	times := h.times.Get(tl)
	if times == nil {
		return rowstore.TimeRange{}, false
	}
	return tl.Between(times.Bounds()), true
}

// Timelines returns the timelines that have rows, sorted by name and then, as
// two stores may disagree on it, by kind.
func (h *TimeHistogram) Timelines() []rowstore.Timeline {
	var timelines []rowstore.Timeline
	h.mu.Lock()
	for tl := range h.times.All() {
		timelines = append(timelines, tl)
	}
	h.mu.Unlock()
	slices.SortFunc(timelines, func(a, b rowstore.Timeline) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Kind(), b.Kind()))
	})
	return timelines
}

// Buckets divides r into n adjacent buckets that cover it exactly, and counts
// the rows in each as of one moment. Widths differ by at most one, the wider
// coming first, and empty buckets are included. Any range will do, up to all of
// int64; [TimeHistogram.Bounds] gives one that fits the data.
//
// There are fewer than n buckets if r has fewer than n times, and never more
// than 1,048,576. There are none if n <= 0, if r.Min > r.Max or if r has no
// timeline. Each costs as much as a [TimeHistogram.Count], and writes wait
// meanwhile.
func (h *TimeHistogram) Buckets(r rowstore.TimeRange, n int) []Bucket {
	if n <= 0 || r.Min > r.Max || r.Timeline == (rowstore.Timeline{}) {
		return nil
	}
	buckets := emptyBuckets(r, min(n, maxBuckets))
	h.mu.Lock()
	defer h.mu.Unlock()
	if times := h.times.Get(r.Timeline); times != nil {
		before := times.Below(r.Min)
		for i := range buckets {
			through := times.AtMost(buckets[i].Max)
			buckets[i].Count, before = through-before, through
		}
	}
	return buckets
}

// emptyBuckets divides a range that is not empty into at most n > 0 buckets.
func emptyBuckets(r rowstore.TimeRange, n int) []Bucket {
	// The range holds span+1 times, which may be one too many for a uint64.
	// Sums wrap around, and so come out right as int64s.
	span := uint64(r.Max) - uint64(r.Min)
	parts := min(uint64(n-1), span) + 1
	width, lastWide := span/parts, span%parts
	buckets := make([]Bucket, parts)
	next := uint64(r.Min)
	for i := range parts {
		first := next
		if next += width; i <= lastWide {
			next++
		}
		buckets[i] = Bucket{Min: int64(first), Max: int64(next - 1)}
	}
	return buckets
}
