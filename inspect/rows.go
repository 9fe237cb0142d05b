package inspect

import (
	"encoding/json"
	"slices"

	"github.com/rowstore-go/rowstore"
)

type rowsJSON struct {
	Rows        []json.RawMessage `json:"rows"`
	Total       int               `json:"total"`
	Next        string            `json:"next"`
	Prev        string            `json:"prev"`
	Offset      *int              `json:"offset"`
	ByTime      bool              `json:"byTime"`
	OffTimeline int               `json:"offTimeline"`
}

func (in *Inspector) rows(p *params) any {
	snap := in.store.Snapshot()
	q := rowstore.Query{Entity: p.entity(), Subtree: p.flag("subtree"), Descending: p.flag("desc")}
	if p.has("timeline") {
		q.During = p.during(p.timeline(snap).All())
	} else if p.has("min") || p.has("max") {
		p.refuse("timeline", "is required with min or max")
	}
	from, limit := p.cursor("after"), p.count("limit", 50, maxRows)

	// The page before a gap is the page after it in the opposite order, reversed.
	backward := p.has("before")
	if backward {
		if from != nil {
			p.refuse("before", "cannot be given with after")
		}
		from, q.Descending = p.cursor("before"), !q.Descending
	}
	orByID := p.flag("orById")
	if p.refused != nil {
		return nil
	}
	out := pageOf(in.excerpt(p, snap, q, from, limit+1, orByID), from, limit)
	if backward {
		slices.Reverse(out.Rows)
		out.Next, out.Prev = out.Prev, out.Next
		if out.Offset != nil {
			*out.Offset = out.Total - *out.Offset - len(out.Rows)
		}
	}
	if p.has("timeline") {
		out.OffTimeline = in.offTimeline(snap, q, q.During.Timeline)
	}
	return out
}

// excerpt chooses a way to read q whose cost is bounded, or refuses the entity.
func (in *Inspector) excerpt(p *params, snap *rowstore.Snapshot, q rowstore.Query, from *place, n int, orByID bool) excerpt {
	byTime := p.has("timeline")
	if byTime && q.During.Timeline == (rowstore.Timeline{}) {
		return excerpt{order: q, offset: new(0)}
	}
	if q.Entity == "" && !byTime || q.Entity != "" && !q.Subtree {
		return merge(snap, q, []rowstore.EntityPath{q.Entity}, from, n)
	}
	if entities, ok := in.entitiesUnder(q.Entity); ok {
		return merge(snap, q, entities, from, n)
	}
	if byTime && !orByID {
		p.refuse("entity", "more than %d paths are too many to order by time; choose a smaller subtree, or order by id", maxMergedNodes)
		return excerpt{}
	}
	e := scan(snap, q, from, n)
	if e.resume != nil && !in.anyAfter(snap, q, e.resume) {
		e.resume = nil
	}
	reverse := q
	reverse.Descending = !q.Descending
	if e.behind = from != nil && in.anyAfter(snap, reverse, from); !e.behind {
		e.offset = new(0)
	}
	if byTime {
		e.total = snap.Count(q)
	} else {
		info, _ := in.tree.Info(q.Entity)
		e.total = info.SubtreeRows
	}
	return e
}

func pageOf(e excerpt, from *place, limit int) rowsJSON {
	out := rowsJSON{Total: e.total, Next: e.resume.cursor(), Offset: e.offset, ByTime: e.order.During != rowstore.TimeRange{}}
	if e.behind {
		out.Prev = from.cursor()
	}
	var rows list
	for i, row := range e.rows {
		if rows.full(limit, maxListBytes) {
			out.Next = placeOf(e.rows[i-1], e.order).gap(direction(e.order)).cursor()
			break
		}
		rows.add(rowOf(row))
	}
	out.Rows = rows.array()
	return out
}
