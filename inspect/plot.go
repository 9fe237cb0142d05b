package inspect

import "github.com/rowstore-go/rowstore"

type plotJSON struct {
	Points  []pointJSON `json:"points"`
	Rows    int         `json:"rows"`
	Sampled bool        `json:"sampled"`
	Skipped int         `json:"skipped"`
}

type pointJSON struct {
	Time  int64  `json:"time,string"`
	Value string `json:"value"`
}

// plot reads rows at evenly spaced ranks, the first and last among them, so it
// costs O(log n) a point however many rows there are.
func (in *Inspector) plot(p *params) any {
	p.require("entity", "component", "timeline")
	snap := in.store.Snapshot()
	tl := p.timeline(snap)
	q := rowstore.Query{Entity: p.entity(), Component: rowstore.ComponentName(p.key("component")), During: p.during(tl.All())}
	field, points := p.key("field"), p.count("points", 500, maxPoints)
	if q.Entity == "" {
		p.refuse("entity", "the root holds no rows")
	}
	out := plotJSON{Points: []pointJSON{}}
	if p.refused != nil || tl == (rowstore.Timeline{}) {
		return out
	}
	out.Rows = snap.Count(q)
	out.Sampled = out.Rows > points
	points = min(points, out.Rows)
	for i := range points {
		rank := int64(i) * int64(out.Rows-1) / int64(max(points-1, 1))
		row := rowsAt(snap, q, int(rank), 1)[0]
		if value, ok := numberIn(row, q.Component, field); ok {
			t, _ := row.Time(tl)
			out.Points = append(out.Points, pointJSON{t, value})
		} else {
			out.Skipped++
		}
	}
	return out
}

func numberIn(row rowstore.Row, name rowstore.ComponentName, field string) (string, bool) {
	cell, _ := row.Cell(name)
	if cell.Len() == 0 || field == "" && !numeric(cell.Type()) || !decodable(row, cell) {
		return "", false
	}
	return numberAt(cell.Any()[0], field)
}
