package index

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"unique"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Sample is a number at a time.
type Sample struct {
	Time  int64
	Value float64
}

// A Summary is of some numbers, in order of (time, id). All but NaNs leaves out NaN.
type Summary struct {
	Count, NaNs           int
	sum, lost             float64 // the second is what rounding has taken from the first
	Min, Max, First, Last Sample  // of equal extremes, the first
}

// Sum returns the sum, compensated for rounding.
func (s *Summary) Sum() float64 {
	if math.IsNaN(s.lost) { // the sum has been infinite
		return s.sum
	}
	return s.sum + s.lost
}

// addToSum is Knuth's two-sum, which finds the rounding error of an addition exactly.
func (s *Summary) addToSum(x float64) {
	sum := s.sum + x
	fromX := sum - s.sum
	s.sum, s.lost = sum, s.lost+((s.sum-(sum-fromX))+(x-fromX))
}

func (s *Summary) add(x Sample) {
	switch {
	case math.IsNaN(x.Value):
		s.NaNs++
		return
	case s.Count == 0:
		s.Min, s.Max, s.First = x, x, x
	case x.Value < s.Min.Value:
		s.Min = x
	case x.Value > s.Max.Value:
		s.Max = x
	}
	s.Count++
	s.addToSum(x.Value)
	s.Last = x
}

func (s *Summary) merge(next *Summary) {
	s.NaNs += next.NaNs
	if next.Count == 0 {
		return
	}
	if s.Count == 0 {
		s.Min, s.Max, s.First = next.Min, next.Max, next.First
	}
	if next.Min.Value < s.Min.Value {
		s.Min = next.Min
	}
	if next.Max.Value > s.Max.Value {
		s.Max = next.Max
	}
	s.Count += next.Count
	s.addToSum(next.sum)
	s.lost += next.lost
	s.Last = next.Last
}

// A Window is the summary of the times from one to another, both included.
type Window struct {
	From, To int64
	Summary
}

// CheckNumber says why a field of the series is not a number, if it has rows and is not.
func (vs *Values) CheckNumber(field string) error {
	if vs.view.Len() == 0 || vs.view.CountBefore(vs.view.Len(), vs.rest.Filter) == 0 {
		return nil
	}
	// Live types that have a field agree on whether it is a number.
	i := slices.IndexFunc(vs.types, func(c *record.Component) bool { return c.Type.FieldAt(field) != nil })
	if i < 0 {
		return fmt.Errorf("it is %v, which has no field %q", vs.types[0].Type, field)
	}
	if t := vs.types[i].Type.FieldAt(field); !t.Kind().IsNumber() {
		return fmt.Errorf("it is %v, not a number", t)
	}
	return nil
}

// Windows yields the windows that have rows with a value, for a field that is a number. They
// start at multiples of width, and are cut to the query's times. Width 0 is all of those.
func (vs *Values) Windows(field string, width int64) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		z := vs.summarizer(field)
		rest := &vs.rest
		rest.View = &vs.view
		var w Window
		for end := rest.Hi; rest.SkipToFirst(); rest.Lo, rest.Hi = rest.Hi, end {
			w = Window{From: vs.query.Min, To: vs.query.Max}
			if width > 0 {
				from, to := windowAround(vs.view.KeysAt(rest.Lo)[vs.time], width)
				w.From, w.To = max(w.From, from), min(w.To, to)
				rest.Hi = vs.view.AtMost(vs.time, w.To)
			}
			z.Add(&w.Summary, rest)
			if w.Count+w.NaNs > 0 && !yield(w) {
				return
			}
		}
	}
}

// windowAround returns the ends of a time's window, as far as an int64 reaches.
func windowAround(t, width int64) (from, to int64) {
	before := t % width
	if before < 0 {
		before += width
	}
	after := width - 1 - before
	return max(t, math.MinInt64+before) - before, min(t, math.MaxInt64-after) + after
}

type seriesName struct {
	timeline         record.Timeline
	component, field string
}

func (vs *Values) summarizer(field string) *ranktree.Summarizer[record.Record, Summary] {
	z := &ranktree.Summarizer[record.Record, Summary]{
		Name: unique.Make(seriesName{vs.query.Timeline, vs.query.Component, field}),
		Key:  vs.time, Value: vs.numbers, Merge: (*Summary).merge,
	}
	if vs.Number == nil {
		z.Scan = (&recordScanner{component: vs.query.Component, field: field}).scan
		return z
	}
	kind := vs.Number.Type.Kind()
	z.Scan = func(s *Summary, b Block) {
		for at := 0; at < len(b.Words); at += b.Stride {
			s.add(Sample{b.Words[at+b.Key], codec.NumberInWord(kind, b.Words[at+b.Value])})
		}
	}
	return z
}

// A recordScanner reads numbers that are in no column.
type recordScanner struct {
	component, field string

	// Rows mostly share these, so they are worked out only when they change.
	shape  *record.Shape
	slot   *record.Slot
	typ    *codec.Type
	number codec.Number
}

func (rs *recordScanner) scan(s *Summary, b Block) {
	Prefetch(b.Items)
	for i, r := range b.Items {
		if sh := r.Shape(); sh != rs.shape {
			rs.shape, rs.slot = sh, sh.Slot(rs.component)
		}
		if t := rs.slot.Type; t != rs.typ {
			rs.typ, rs.number = t, t.NumberAt(rs.field)
		}
		_, data := r.Values(rs.shape, rs.slot)
		if x, ok := rs.number.Read(data); ok {
			s.add(Sample{b.Words[i*b.Stride+b.Key], x})
		}
	}
}
