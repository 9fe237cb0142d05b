package inspect

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/bits"

	"github.com/rowstore-go/rowstore"
)

// A series is the numbers that a query's rows have in one field of its component.
type series struct {
	ctx   context.Context // ends a scan that nobody waits for
	snap  *rowstore.Snapshot
	q     rowstore.Query
	field string
}

// A point is one row's number.
type point struct {
	place
	value   float64
	exact   any  // as Cell.Any gave it
	several bool // the cell has more values than this first one
}

// less tells apart even integers that become the same float64.
func (a point) less(b point) bool {
	return a.value < b.value || a.value == b.value && roundoff(a.exact) < roundoff(b.exact)
}

// rounded reports whether other integers may become the same float64 as this one.
func (a point) rounded() bool {
	switch a.exact.(type) {
	case int64, uint64:
		return math.Abs(a.value) >= 1<<53
	}
	return false
}

func (a point) finite() bool { return !math.IsNaN(a.value) && !math.IsInf(a.value, 0) }

// An outline is what a plot must keep of one window of time.
type outline struct {
	low, high          *point  // the first of the least and the greatest finite numbers, if any
	breaks             []point // one of each of NaN, +Inf and -Inf, where they were met
	numbers, notFinite int
}

func (o *outline) add(p point) {
	o.numbers++
	switch {
	case !p.finite():
		o.notFinite++
		for _, other := range o.breaks {
			if cmp.Compare(other.value, p.value) == 0 {
				return
			}
		}
		o.breaks = append(o.breaks, p)
	case o.low == nil:
		o.low, o.high = &p, &p
	case p.less(*o.low):
		o.low = &p
	case o.high.less(p):
		o.high = &p
	}
}

func (s series) pointOf(row rowstore.Row) (point, bool) {
	cell, _ := row.Cell(s.q.Component)
	if cell.Len() == 0 || s.field == "" && !numeric(cell.Type()) || !decodable(row, cell) {
		return point{}, false
	}
	exact, value, ok := numberAt(cell.Any()[0], s.field)
	return point{placeOf(row, s.q), value, exact, cell.Len() > 1}, ok
}

// points reads every row during a range.
func (s series) points(during rowstore.TimeRange) iter.Seq[point] {
	return func(yield func(point) bool) {
		q := s.q
		q.During = during
		for row := range s.snap.Rows(q) {
			if p, ok := s.pointOf(row); s.ctx.Err() != nil || ok && !yield(p) {
				return
			}
		}
	}
}

// interrupted reports whether a row with no number, such as a clear, lies between two points.
func (s series) interrupted(a, b point, rows int) bool {
	q := s.q
	q.During = q.During.Timeline.Between(a.time, b.time)
	if w, err := s.windows(q.During, 0); err == nil && len(w) == 1 && w[0].Count+w[0].NaNs == s.snap.Count(q) {
		return false
	}
	const batch = 64
	end := rankOf(s.snap, s.q, rows, b.gap(-1))
	for rank := rankOf(s.snap, s.q, rows, a.gap(+1)); rank < end && s.ctx.Err() == nil; rank += batch {
		for _, row := range rowsAt(s.snap, s.q, rank, min(batch, end-rank)) {
			if _, ok := s.pointOf(row); !ok {
				return true
			}
		}
	}
	return false
}

func (s series) windows(during rowstore.TimeRange, width int64) ([]rowstore.Window, error) {
	return s.snap.Windows(rowstore.Series{Entity: s.q.Entity, Component: s.q.Component, Field: s.field}, during, width)
}

// outlines has one outline for each window of [rowstore.Store.Windows]. It costs
// O(log n) a window, except where the store's summaries do not serve.
func (s series) outlines(width int64) []outline {
	windows, err := s.windows(s.q.During, width)
	if err != nil {
		return s.scan(s.q.During, width) // Windows does not follow pointers
	}
	var outlines []outline
	for _, w := range windows {
		if o, ok := s.outlineOf(w); ok {
			outlines = append(outlines, o)
		} else {
			outlines = append(outlines, s.scan(w.During, 0)...)
		}
	}
	return outlines
}

// outlineOf finds the rows of a window's extremes, which have the exact numbers.
// It fails where one hides the real extreme: an infinity, or an integer that
// the store's summaries have rounded.
func (s series) outlineOf(w rowstore.Window) (outline, bool) {
	o := outline{numbers: w.Count + w.NaNs, notFinite: w.NaNs}
	if w.Count == 0 {
		for nan := range s.points(w.During) {
			o.breaks = []point{nan}
			break
		}
		return o, true
	}
	o.low, o.high = s.find(w.Min), s.find(w.Max)
	return o, o.low != nil && o.high != nil && !o.low.rounded() && !o.high.rounded()
}

// find returns the first finite point that is the sample, or nil.
func (s series) find(sample rowstore.Sample) *point {
	for p := range s.points(s.q.During.Timeline.Between(sample.Time, sample.Time)) {
		if p.value == sample.Value && p.finite() {
			return &p
		}
	}
	return nil
}

// scan makes the same windows as the store would, from every row.
func (s series) scan(during rowstore.TimeRange, width int64) (outlines []outline) {
	var current int64
	for p := range s.points(during) {
		if n := windowNumber(p.time, width); outlines == nil || n != current {
			outlines = append(outlines, outline{})
			current = n
		}
		outlines[len(outlines)-1].add(p)
	}
	return outlines
}

func windowNumber(t, width int64) int64 {
	switch {
	case width == 0:
		return 0
	case t%width < 0:
		return t/width - 1
	}
	return t / width
}

// widthFor returns a width that cuts the times from first to last into at most n
// windows. It has three significant bits, so that it seldom changes as a live
// range grows or slides, and the windows keep still.
func widthFor(first, last int64, n int) int64 {
	if n < 2 {
		return 0
	}
	// Windows are aligned, so the range may begin and end in a part of one.
	least := (uint64(last) - uint64(first)) / uint64(n-1)
	if least >= 1<<62 {
		return 0
	}
	dropped := max(bits.Len64(least)-3, 0)
	return int64((least>>dropped + 1) << dropped)
}
