package inspect

import (
	"encoding/json"
	"slices"

	"github.com/rowstore-go/rowstore"
)

type rowsJSON struct {
	Rows  []json.RawMessage `json:"rows"`
	Total int               `json:"total"`
	Next  string            `json:"next"`
	Prev  string            `json:"prev"`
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
	if p.refused != nil {
		return nil
	}
	out := pageOf(in.window(p, snap, q, from, limit+1), q, from, limit)
	if backward {
		slices.Reverse(out.Rows)
		out.Next, out.Prev = out.Prev, out.Next
	}
	return out
}

// window chooses a way to read q whose cost is bounded, or refuses the entity.
func (in *Inspector) window(p *params, snap *rowstore.Snapshot, q rowstore.Query, from *place, n int) window {
	byTime := p.has("timeline")
	if byTime && q.During.Timeline == (rowstore.Timeline{}) {
		return window{}
	}
	if q.Entity == "" && !byTime || q.Entity != "" && !q.Subtree {
		return merge(snap, q, []rowstore.EntityPath{q.Entity}, from, n)
	}
	if entities, ok := in.entitiesUnder(q.Entity); ok {
		return merge(snap, q, entities, from, n)
	}
	if byTime {
		p.refuse("entity", "more than %d paths are too many to order by time; choose a smaller subtree, or order by id", maxMergedNodes)
		return window{}
	}
	w := scan(snap, q, from, n)
	info, _ := in.tree.Info(q.Entity)
	w.total = info.SubtreeRows
	return w
}

func pageOf(w window, q rowstore.Query, from *place, limit int) rowsJSON {
	out := rowsJSON{Total: w.total, Next: w.resume.cursor()}
	if w.behind {
		out.Prev = from.cursor()
	}
	var rows list
	for i, row := range w.rows {
		if rows.full(limit, maxListBytes) {
			out.Next = placeOf(w.rows[i-1], q).gap(direction(q)).cursor()
			break
		}
		rows.add(rowOf(row))
	}
	out.Rows = rows.array()
	return out
}
