package sweep

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// Retentions are a store's standing sweeps. They must hear of every change to the index.
//
// A write costs nothing for a scope that it misses. Such a sweep sleeps until a
// change reaches it or, if it goes by the clock, until its next row may have expired.
// One that every change reaches stays awake.
type Retentions struct {
	index    *index.Index
	all      []*Sweep // in order of running
	unscoped []*Sweep
	scoped   query.Router[*Sweep]
	alarms   alarms
	attended bool // someone waits for [Retentions.Deadline]

	// A scope that has only some of an entity's rows is also affected by the others. They
	// can end a row's protection, and they change what each row of the entity weighs.
	partial  *rules // of all such scopes; nil if there are none
	weighing shrinkmap.Map[string, *weighers]

	awake   []int // their turns, ascending
	over    int   // how many were over their targets when last awake
	matched []*Sweep
}

// Retain returns the retentions of an index, all awake.
func Retain(ix *index.Index, opts []Options) *Retentions {
	rs := &Retentions{index: ix}
	for turn, number := range runOrder(opts) {
		o := opts[number]
		w := newRetention(ix, o, number, turn)
		rs.all = append(rs.all, w)
		rs.wake(w)
		if o.Target.goesByClock() {
			rs.alarms.add(w)
		}
		if o.Scope.PicksAll() {
			rs.unscoped = append(rs.unscoped, w)
		} else {
			rs.scoped = rs.scoped.With(o.Scope, w)
		}
		if !o.isPartial() {
			continue
		}
		if rs.partial == nil {
			rs.partial = &rules{anyTime: true}
		}
		rs.partial.include(&o)
		if o.Target.weighs() {
			for path := range ix.EntitiesOf(&o.Scope) {
				rs.noteWeighing(w, path, false)
			}
		}
	}
	return rs
}

// Added hears of a row that is now in e.
func (rs *Retentions) Added(e *index.Entity, r *record.Record) {
	for _, w := range rs.unscoped {
		w.added(e, r)
	}
	if len(rs.unscoped) < len(rs.all) {
		rs.tellScopes(e, r, (*Sweep).added, (*rules).afterAdding)
	}
}

// Removed hears of a row that is no longer in e.
func (rs *Retentions) Removed(e *index.Entity, r *record.Record) {
	for _, w := range rs.unscoped {
		w.removed(e, r)
	}
	if len(rs.unscoped) < len(rs.all) {
		rs.tellScopes(e, r, (*Sweep).removed, (*rules).afterRemoving)
	}
}

func (rs *Retentions) tellScopes(e *index.Entity, r *record.Record, tell func(*Sweep, *index.Entity, *record.Record), affected func(*rules, *index.Entity, *record.Record, func(*record.Record))) {
	path := r.Layout().Entity
	for _, w := range rs.wakeScopesOf(r) {
		weighs := w.opts.isPartial() && w.opts.Target.weighs()
		had := weighs && w.all.share.HasEntity(path)
		tell(w, e, r)
		if weighs {
			rs.noteWeighing(w, path, had)
		}
	}
	if rs.partial != nil {
		rs.reweigh(e, r)
		affected(rs.partial, e, r, rs.reconsider)
	}
}

func (rs *Retentions) reconsider(r *record.Record) {
	if r == nil {
		return
	}
	for _, w := range rs.wakeScopesOf(r) {
		if w.opts.isPartial() {
			w.reconsider(r)
		}
	}
}

// weighers are the partial scopes that count the bytes of some of one entity's rows.
type weighers struct {
	sweeps []*Sweep
	next   int
}

// maxReweighed is how many of an entity's weighers hear of each change to it. If there are
// more they take turns, which leaves each out of date by a little of its small fraction.
const maxReweighed = 4

func (rs *Retentions) noteWeighing(w *Sweep, path string, had bool) {
	has, ws := w.all.share.HasEntity(path), rs.weighing.Get(path)
	switch {
	case has == had:
	case ws == nil:
		rs.weighing.Set(path, &weighers{sweeps: []*Sweep{w}})
	case has:
		ws.sweeps = append(ws.sweeps, w)
	case len(ws.sweeps) == 1:
		rs.weighing.Delete(path)
	default:
		i := slices.Index(ws.sweeps, w)
		ws.sweeps = slices.Delete(ws.sweeps, i, i+1)
	}
}

func (rs *Retentions) reweigh(e *index.Entity, r *record.Record) {
	ws := rs.weighing.Get(r.Layout().Entity)
	for n := 0; ws != nil && n < min(len(ws.sweeps), maxReweighed); n++ {
		ws.next = (ws.next + 1) % len(ws.sweeps)
		if w := ws.sweeps[ws.next]; !w.inScope(r) {
			p := w.partOf(r)
			w.count(p, e, r, 0)
			w.fair.rose(p)
			if !w.met() || w.retention.over {
				rs.wake(w)
			}
		}
	}
}

func (rs *Retentions) wakeScopesOf(r *record.Record) []*Sweep {
	rs.matched = rs.scoped.Match(rs.matched[:0], r)
	for _, w := range rs.matched {
		rs.wake(w)
	}
	return rs.matched
}

func (rs *Retentions) wake(w *Sweep) {
	if rt := w.retention; !rt.awake {
		rt.awake = true
		i, _ := slices.BinarySearch(rs.awake, rt.turn)
		rs.awake = slices.Insert(rs.awake, i, rt.turn)
	}
}

// Next returns the first retention from a turn on that may have rows to remove, ready
// for [Sweep.Run], or nil. It also returns the retention's number in the order given,
// and the turn after its own.
func (rs *Retentions) Next(from int, agesOnly bool) (w *Sweep, number, next int) {
	first := 0
	switch {
	case from >= len(rs.all):
		return nil, 0, 0
	case from == 0:
		rs.alarms.ring(rs.wake)
	default:
		first, _ = slices.BinarySearch(rs.awake, from)
	}
	for _, turn := range rs.awake[first:] {
		if w := rs.all[turn]; (!agesOnly || w.opts.Target.goesByClock()) && w.prepare() {
			return w, w.retention.number, turn + 1
		}
	}
	return nil, 0, 0
}

// An Overflow is a retention whose protected rows have come to exceed its size target.
type Overflow struct {
	Number int
	Rows   int   // the protected ones that are to blame
	Size   int64 // in the target's unit
}

// Settle ends a write, and puts to sleep the retentions that have nothing left to do. It
// reports each that has gone over its target, and returns whether any is over.
//
// Once [Retentions.Attend] has been called, it also returns the earliest deadline of the
// retentions that were awake.
func (rs *Retentions) Settle(report func(Overflow)) (over bool, deadline int64) {
	stillAwake, deadline := rs.awake[:0], int64(never)
	for _, turn := range rs.awake {
		w := rs.all[turn]
		rt := w.retention
		if over := w.isOver(); over && !rt.over {
			rt.over, rs.over = true, rs.over+1
			report(Overflow{rt.number, cmp.Or(w.oversized.exempt.Len(), w.all.len()), w.size(&w.all) + w.all.exempt})
		} else if !over && rt.over {
			rt.over, rs.over = false, rs.over-1
		}
		if w.all.isStore && !rs.attended {
			stillAwake = append(stillAwake, turn)
			continue
		}
		// A budget, a failed commit or a later retention may have left it work.
		busy := w.hasWork()
		if rt.awake = busy || w.all.isStore; rt.awake {
			stillAwake = append(stillAwake, turn)
		}
		if busy {
			deadline = 0
		} else if rt.alarm != nil {
			rs.alarms.set(w, w.nextExpiry())
			deadline = min(deadline, w.deadline())
		}
	}
	rs.awake = stillAwake
	return rs.over > 0, deadline
}

// Attend says that the retentions will be run at their deadlines, without a write.
func (rs *Retentions) Attend() { rs.attended = true }

// Deadline returns when the clock next calls for a run, in Unix nanoseconds, or the greatest int64.
func (rs *Retentions) Deadline() int64 { return rs.alarms.deadline() }
