package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rowstore-go/rowstore"
)

type plotJSON struct {
	Points    []pointJSON `json:"points"`
	Rows      int         `json:"rows"`
	Sampled   bool        `json:"sampled"`
	Skipped   int         `json:"skipped"`
	NotFinite int         `json:"notFinite"`
	Gaps      []int       `json:"gaps,omitempty"`
	Several   bool        `json:"several"`
}

type pointJSON struct {
	Time  int64  `json:"time,string"`
	Value string `json:"value"`
}

func (in *Inspector) plot(p *params) any {
	p.require("entity", "component", "timeline")
	snap := in.store.Snapshot()
	tl := p.timeline(snap)
	q := rowstore.Query{Entity: p.entity(), Component: rowstore.ComponentName(p.key("component")), During: p.during(tl.All())}
	s, limit := series{p.ctx, snap, q, p.key("field")}, p.count("points", 500, maxPoints)
	if q.Entity == "" {
		p.refuse("entity", "the root holds no rows")
	}
	out := plotJSON{Points: []pointJSON{}}
	if p.refused != nil || tl == (rowstore.Timeline{}) {
		return out
	}
	out.Rows = snap.Count(q)
	out.Sampled = out.Rows > limit

	var (
		points   []point
		outlines []outline
	)
	if out.Sampled {
		points, outlines = thin(s, out.Rows, limit)
	} else {
		points, outlines = slices.Collect(s.points(q.During)), s.scan(q.During, 0)
	}
	out.Skipped = out.Rows
	for _, o := range outlines {
		out.Skipped -= o.numbers
		out.NotFinite += o.notFinite
	}
	for i, pt := range points {
		if i > 0 && out.Skipped > 0 && s.interrupted(points[i-1], pt, out.Rows) {
			out.Gaps = append(out.Gaps, i)
		}
		out.Several = out.Several || pt.several
		out.Points = append(out.Points, pointJSON{pt.time, fmt.Sprint(pt.exact)})
	}
	return out
}

// thin picks at most limit points from a series that has more rows. They are, for
// as long as there is room:
//
//  1. each window's greatest and least, so that no spike is lost;
//  2. the first row's and the last's;
//  3. infinities and then NaNs, which break the line;
//  4. those of evenly spaced rows, which give shape to a burst within one window.
func thin(s series, rows, limit int) ([]point, []outline) {
	picked := map[place]point{}
	pick := func(p *point) {
		if p != nil && len(picked) < limit {
			picked[p.place] = *p
		}
	}
	pickRow := func(row rowstore.Row) {
		if p, ok := s.pointOf(row); ok {
			pick(&p)
		}
	}
	rowAt := func(rank int) rowstore.Row { return rowsAt(s.snap, s.q, rank, 1)[0] }

	first, last := rowAt(0), rowAt(rows-1)
	windows := (limit - 2) * 2 / 5 // at two points each, they leave a fifth for the rest
	outlines := s.outlines(widthFor(placeOf(first, s.q).time, placeOf(last, s.q).time, windows))
	var breaks []point
	for _, o := range outlines {
		pick(o.high)
		pick(o.low)
		breaks = append(breaks, o.breaks...)
	}
	pickRow(first)
	pickRow(last)
	// Compare puts NaN below every number.
	slices.SortStableFunc(breaks, func(a, b point) int { return cmp.Compare(math.Abs(b.value), math.Abs(a.value)) })
	for _, p := range breaks {
		pick(&p)
	}
	room := int64(limit - len(picked))
	for i := range room {
		pickRow(rowAt(int((i + 1) * int64(rows-1) / (room + 1))))
	}
	return slices.SortedFunc(maps.Values(picked), func(a, b point) int { return a.compare(b.place, s.q) }), outlines
}
