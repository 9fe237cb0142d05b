package sweep

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// Retentions are a store's standing sweeps, numbered in the order given. They must
// hear of every change to the index.
//
// A write costs nothing for a scope that it misses. Such a sweep sleeps until a
// change reaches it or, if it goes by the clock, until its next row may have expired.
// One that every change reaches stays awake.
type Retentions struct {
	all      []*Sweep
	unscoped []*Sweep
	scoped   query.Router[*Sweep] // by their reach
	clocks   []*clock

	awake   []int // their numbers, ascending
	over    int   // how many were over their targets when last awake
	matched []*Sweep
}

// Retain returns the retentions of an index, all awake.
func Retain(ix *index.Index, opts []Options) *Retentions {
	rs := new(Retentions)
	clocks := map[Target]*clock{}
	for n, o := range opts {
		w := newRetention(ix, o, n)
		rs.all = append(rs.all, w)
		rs.wake(w)
		reach := o.reach()
		if reach.PicksAll() {
			rs.unscoped = append(rs.unscoped, w)
			continue
		}
		w.retention.sleeps = true
		rs.scoped = rs.scoped.With(reach, w)
		if o.Target.goesByClock() {
			age := Target{Kind: o.Target.Kind, N: o.Target.N}
			if clocks[age] == nil {
				clocks[age] = &clock{target: age}
				rs.clocks = append(rs.clocks, clocks[age])
			}
			w.retention.alarm = clocks[age].add(w)
		}
	}
	return rs
}

// Added hears of a row that is now in e.
func (rs *Retentions) Added(e *index.Entity, r *record.Record) {
	for _, w := range rs.unscoped {
		w.added(e, r)
	}
	if rs.hasScopes() {
		for _, w := range rs.wakeScopesOf(r) {
			w.added(e, r)
		}
	}
}

// Removed hears of a row that is no longer in e.
func (rs *Retentions) Removed(e *index.Entity, r *record.Record) {
	for _, w := range rs.unscoped {
		w.removed(e, r)
	}
	if rs.hasScopes() {
		for _, w := range rs.wakeScopesOf(r) {
			w.removed(e, r)
		}
	}
}

func (rs *Retentions) hasScopes() bool { return len(rs.unscoped) < len(rs.all) }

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
		i, _ := slices.BinarySearch(rs.awake, rt.number)
		rs.awake = slices.Insert(rs.awake, i, rt.number)
	}
}

// Next returns the first retention from a number on that may have rows to remove,
// ready for [Sweep.Run], and its number; or nil.
func (rs *Retentions) Next(from int) (*Sweep, int) {
	first := 0
	switch from {
	case len(rs.all):
		return nil, 0
	case 0:
		for _, c := range rs.clocks {
			c.ring(rs.wake)
		}
	default:
		first, _ = slices.BinarySearch(rs.awake, from)
	}
	for _, n := range rs.awake[first:] {
		if rs.all[n].prepare() {
			return rs.all[n], n
		}
	}
	return nil, 0
}

// Settle ends a write, and puts to sleep the retentions that have nothing left to do.
// It reports whether protected rows alone exceed any size target.
func (rs *Retentions) Settle() (over bool) {
	stillAwake := rs.awake[:0]
	for _, n := range rs.awake {
		w := rs.all[n]
		rt := w.retention
		if over := w.isOver(); over && !rt.over {
			rt.over, rs.over = true, rs.over+1
		} else if !over && rt.over {
			rt.over, rs.over = false, rs.over-1
		}
		// A budget, a failed commit or a later retention may have left it work.
		rt.awake = !rt.sleeps || w.hasWork()
		if rt.awake {
			stillAwake = append(stillAwake, n)
		} else if rt.alarm != nil {
			setAlarm(rt.alarm, w.nextExpiry())
		}
	}
	rs.awake = stillAwake
	return rs.over > 0
}

// FirstOver returns the number of a retention that is over its target, and the rows
// and bytes that it counts. There must be one.
func (rs *Retentions) FirstOver() (number, rows int, bytes int64) {
	number = slices.IndexFunc(rs.all, func(w *Sweep) bool { return w.retention.over })
	return number, rs.all[number].rows.Len(), rs.all[number].bytes()
}
