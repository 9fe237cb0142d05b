package sweep

import (
	"math"
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A part is some rows that go lowest id first: a sweep's whole scope or, under Fair,
// one child's share of it.
//
// A frontier moves up the ids, past the rows that must stay. Those are not looked at
// again until a change may have cost one its protection, which puts it in the queue.
//
//	ids:  k k q k k q q q | . . . . . .      k kept, q queued, . not yet examined
//	       lastKept   frontier
type part struct {
	// rows is the index's own order if the part is the whole store, and otherwise that
	// of set, which has the part's rows up to gathered. A retention gathers them all, but
	// a GC only as many as it turns out to need.
	rows     index.Order
	isStore  bool
	set      index.Set
	gathered record.ID
	batch    int // how many rows were last gathered

	share  index.Share // the part's size, unless it is the whole store
	exempt int64       // the bytes in it that do not count; see oversized.go

	frontier record.ID // every row up to here is kept or queued
	behind   int       // how many rows that is
	lastKept record.ID // no kept row is above it
	queue    index.Set

	child // under Fair
}

func (p *part) len() int {
	if p.isStore {
		return p.rows.Len()
	}
	return p.share.Rows()
}

func (w *Sweep) inScope(r *record.Record) bool { return w.all.isStore || w.opts.Scope.Matches(r) }

// partOf returns the part of a row in scope.
func (w *Sweep) partOf(r *record.Record) *part {
	if w.fair != nil {
		return w.fair.childOf(r.Layout().Entity)
	}
	return &w.all
}

// countScope sets up the parts, at a cost that follows the entities and not their rows.
func (w *Sweep) countScope() {
	o := &w.opts
	w.all.rows, w.all.share = w.all.set.ByID(), o.newShare()
	// A GC with a horizon gathers just the rows before it, which may be few.
	if o.Scope.PicksAll() && (w.retention != nil || o.Target.Timeline.IsZero()) {
		w.all.rows, w.all.isStore, w.all.gathered = w.index.ByID(), true, record.MaxID
	}
	if o.Fair {
		w.fair = newFair(w)
	}
	if !o.Fair && (w.all.isStore || !o.Target.isSize()) {
		return
	}
	for path, e := range w.index.EntitiesOf(&o.Scope) {
		if !w.all.isStore {
			w.all.share.AddEntity(e, &o.Scope)
		}
		if o.Fair {
			p := w.fair.childOf(path)
			p.gathered = record.ID{}
			p.share.AddEntity(e, &o.Scope)
		}
	}
}

// count follows a row's coming, for +1, or going, for -1. For 0 the row is not in scope,
// but has changed what the entity's other rows weigh.
func (w *Sweep) count(p *part, e *index.Entity, r *record.Record, delta int) {
	if p != &w.all && !w.all.isStore {
		w.all.share.Count(w.index, e, r, delta)
	}
	if p.isStore {
		return
	}
	p.share.Count(w.index, e, r, delta)
	if delta > 0 {
		p.set.Add(r)
	} else if delta < 0 {
		p.set.Remove(r)
	}
}

// next returns a part's lowest row that is queued or not yet examined, or nil.
func (w *Sweep) next(p *part) *record.Record {
	if p.queue.Len() > 0 {
		return p.queue.First()
	}
	return w.unexamined(p)
}

// unexamined returns the row just past the frontier, or nil.
func (w *Sweep) unexamined(p *part) *record.Record {
	for p.behind == p.rows.Len() {
		if p.gathered == record.MaxID {
			return nil
		}
		w.gather(p)
	}
	return p.rows.At(p.behind)
}

// keep moves past a row that is first in the queue, or just past the frontier,
// if it must stay, and reports whether it must.
func (w *Sweep) keep(p *part, r *record.Record) bool {
	if w.covers(r) && !w.protects(r) && !w.postpone(r) {
		return false
	}
	if p.frontier.Less(r.ID) {
		p.pass(r)
	} else {
		p.queue.Remove(r)
	}
	if p.lastKept.Less(r.ID) {
		p.lastKept = r.ID
	}
	return true
}

// pass moves the frontier over the row just past it.
func (p *part) pass(r *record.Record) {
	p.frontier = r.ID
	p.behind++
}

// jumpTo moves the frontier over rows that the target does not cover.
func (p *part) jumpTo(id record.ID) {
	p.frontier, p.behind = id, p.rows.Through(record.Place{ID: id})
}

// sparse is how many rows it is worth passing over for each that is wanted.
const sparse = 16

// gather adds some more of a part's rows to its set.
func (w *Sweep) gather(p *part) {
	q, wanted := w.opts.Scope, w.inScope
	if w.fair != nil {
		q = w.fair.queryOf(p)
	}
	if w.retention == nil && !w.horizon.Timeline.IsZero() {
		if w.horizon.Time == math.MinInt64 {
			p.gathered = record.MaxID
			return
		}
		q = query.Narrowed(q, query.Query{Timeline: w.horizon.Timeline, Min: math.MinInt64, Max: w.horizon.Time - 1})
		wanted = func(r *record.Record) bool { return w.inScope(r) && w.covers(r) }
	}

	// The index has the rows of a time range only by time, so if they are few, sort them.
	byID := index.Request{Query: query.Query{Entity: q.Entity, Subtree: q.Subtree}}
	if q.ByTime() {
		if timed := w.index.Select(&index.Request{Query: q}); timed.Count() <= w.index.Select(&byID).Count()/sparse {
			for _, r := range slices.SortedFunc(timed.Unordered, compareIDs) {
				if wanted(r) {
					p.set.Add(r)
				}
			}
			p.gathered = record.MaxID
			return
		}
	}

	// Each call costs a search in every entity, so each takes more rows than the last.
	p.batch = min(max(p.batch*sparse, sparse), max(4096, w.index.Entities()*sparse))
	left := p.batch
	byID.Component, byID.After = q.Component, &record.Place{ID: p.gathered}
	byID.ByEntity = q.Component != "" && w.index.Entities() < w.index.Len()/sparse
	for r := range w.index.Select(&byID).All {
		if p.gathered = r.ID; wanted(r) {
			p.set.Add(r)
			if left--; left == 0 {
				return
			}
		}
	}
	p.gathered = record.MaxID
}

func compareIDs(a, b *record.Record) int { return a.ID.Compare(b.ID) }
