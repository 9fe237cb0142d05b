package sweep

import (
	"math"
	"time"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/ordertree"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An aim is a sweep's target, in terms of the store as it now is.
type aim struct {
	limit   int64        // of a size target, in rows or bytes
	horizon record.Stamp // if it has a timeline, only earlier rows on that may go

	// Under MaxAge, only ids below these may go; see [record.MadeBefore].
	wallCutoff, localCutoff uint64

	waiting waiting
}

// lastCounterID is the highest id that has no age.
var lastCounterID = record.ID{Lo: math.MaxUint64}

// takeAim sets the aim of a new sweep. That of a retention then moves; see [Sweep.prepare].
func (w *Sweep) takeAim() {
	t := &w.opts.Target
	w.horizon = record.Stamp{Timeline: t.Timeline, Time: math.MinInt64}
	switch once := w.retention == nil; {
	case t.Kind == KeepRows || t.Kind == KeepBytes:
		w.limit = t.N
	case t.Kind == DropFraction:
		bytes := w.size(&w.all)
		w.limit = bytes - int64(math.Ceil(t.Fraction*float64(bytes)))
	case t.Kind == MaxAge && once:
		if !w.all.isStore {
			w.all.gathered = lastCounterID
		}
		w.all.jumpTo(lastCounterID)
		w.aimAtAge()
	case t.Kind == Horizon:
		w.setHorizon(t.N)
	case t.Kind == MaxAgeOn && once:
		w.setHorizon(saturatingSub(time.Now().UnixNano(), t.N))
	case t.Kind == KeepLast && once:
		w.setHorizon(saturatingSub(w.latestInScope(t.Timeline), t.N))
	}
	if w.fair != nil {
		w.fair.start()
	}
}

func (w *Sweep) setHorizon(t int64) {
	w.horizon.Time = t
	w.rules.horizons[0].Time = t
}

// latestInScope returns the greatest time in the scope, or the least int64.
func (w *Sweep) latestInScope(tl record.Timeline) int64 {
	latest, q := int64(math.MinInt64), &w.opts.Scope
	note := func(r *record.Record) {
		if r != nil && q.Matches(r) {
			if t, ok := r.Time(tl); ok {
				latest = max(latest, t)
			}
		}
	}
	switch {
	case q.ByTime() && q.Timeline != tl:
		for r := range w.index.Select(&index.Request{Query: *q}).Unordered {
			note(r)
		}
	default:
		end := int64(math.MaxInt64)
		if q.ByTime() {
			end = q.Max
		}
		for _, e := range w.index.EntitiesOf(q) {
			note(e.Series(tl, q.Component).Floor(end))
		}
	}
	return latest
}

// saturatingSub returns t less a span that is not negative, and saturatingAdd t plus one.
func saturatingSub(t, span int64) int64 { return max(t, math.MinInt64+span) - span }

func saturatingAdd(t, span int64) int64 { return min(t, math.MaxInt64-span) + span }

func (w *Sweep) aimAtAge() {
	w.wallCutoff, w.localCutoff = record.MadeBefore(time.Duration(w.opts.Target.N))
	w.waiting.releaseBefore(idTime(w.wallCutoff), w.reconsider)
}

// size returns what a size target counts of a part.
func (w *Sweep) size(p *part) int64 {
	switch {
	case !w.opts.Target.weighs():
		return int64(p.len())
	case p.isStore:
		return w.index.Bytes() - p.exempt
	}
	return p.share.Bytes() - p.exempt
}

func (w *Sweep) met() bool { return w.opts.Target.isSize() && w.size(&w.all) <= w.limit }

// covers reports whether the target applies to a row at all.
func (w *Sweep) covers(r *record.Record) bool {
	if w.horizon.Timeline.IsZero() {
		return r.ID.Hi != 0 || w.opts.Target.Kind != MaxAge
	}
	t, ok := r.Time(w.horizon.Timeline)
	return ok && t < w.horizon.Time
}

// isDue reports whether the sweep should go as far as a row, which may be nil.
func (w *Sweep) isDue(r *record.Record) bool {
	return r != nil && (w.opts.Target.Kind != MaxAge || r.ID.Hi < w.localCutoff)
}

// isEarly reports whether a row is among expired ones but has not expired itself. That
// takes a wall clock that has jumped.
func (w *Sweep) isEarly(r *record.Record) bool {
	return r.ID.Hi >= w.wallCutoff && r.ID.Hi < w.localCutoff && !r.ID.IsLocal()
}

// postpone sets a row aside if it is early, and reports whether it is.
func (w *Sweep) postpone(r *record.Record) bool {
	early := w.isEarly(r)
	if early {
		w.waiting.add(r, idTime(r.ID.Hi))
	}
	return early
}

// waiting has kept rows that must be examined again once the sweep's cut-off or horizon
// has passed some time.
type waiting struct {
	byTime ordertree.Tree[timed[*record.Record]]
	byRow  shrinkmap.Map[*record.Record, *ordertree.Node[timed[*record.Record]]]
}

type timed[T any] struct {
	at   int64
	item T
}

func isEarlier[T any](a, b *timed[T]) bool { return a.at < b.at }

const never = math.MaxInt64

func (ws *waiting) add(r *record.Record, at int64) {
	ws.remove(r)
	n := &ordertree.Node[timed[*record.Record]]{Item: timed[*record.Record]{at, r}}
	ws.byTime.Insert(n, isEarlier)
	ws.byRow.Set(r, n)
}

func (ws *waiting) remove(r *record.Record) {
	if n := ws.byRow.Get(r); n != nil {
		ws.byTime.Remove(n)
		ws.byRow.Delete(r)
	}
}

func (ws *waiting) first() int64 {
	if n := ws.byTime.At(0); n != nil {
		return n.Item.at
	}
	return never
}

func (ws *waiting) releaseBefore(t int64, release func(*record.Record)) {
	for ws.first() < t {
		r := ws.byTime.At(0).Item.item
		ws.remove(r)
		release(r)
	}
}
