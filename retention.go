package rowstore

import (
	"math"

	"github.com/rowstore-go/rowstore/internal/ranktree"
)

// WithRetention has the store collect after every write, as [Store.GC] would.
// The target must be [KeepBytes], [KeepRows], [MaxAge] or [KeepLast].
//
// After a write and its triggers' commits, each retention runs in the order
// given, as a commit of its own, before the write returns. Each obeys its own
// protections and no other's. There is no timer, and a write that changes
// nothing runs none, so an idle store keeps rows past their age. One that runs
// out of Budget carries on at the next write. The amortised cost does not grow
// with the number of protected rows or entities.
//
// If protected rows alone exceed a size target, writes still succeed;
// [Stats.OverTarget] is true, and the error handler hears [ErrOverTarget] each
// time it turns true.
func WithRetention(opts GCOptions) Option {
	return func(c *config) error {
		if err := opts.check(); err != nil {
			return err
		}
		switch opts.Target.kind {
		case keepBytes, keepRows, maxAge, keepLast:
			c.retentions = append(c.retentions, opts)
			return nil
		}
		return errorf(ErrInvalidArgument, "target %v is for GC only, not for retention", opts.Target)
	}
}

// startRetentions makes the sweeps that last as long as the store.
func (s *Store) startRetentions(c config) {
	for _, opts := range c.retentions {
		w := newSweep(&s.index, opts)
		if tl := opts.Target.timeline; opts.Target.kind == keepLast {
			// Rows come to the queue as the horizon passes them, so the cursor
			// has nothing to do.
			w.pass(lastRowID)
			w.byTime = series{new(ranktree.New[record](1)), tl, 0}
			for r := range s.index.selection(Query{During: tl.All()}, nil, false).each {
				w.byTime.Append(r, []int64{r.position(tl).time})
			}
		}
		w.scout()
		s.index.sweeps = append(s.index.sweeps, w)
		s.retentions = append(s.retentions, w)
	}
}

// retain runs a retention, and returns its commit's events, if any.
func (s *Store) retain(w *sweep) []StoreEvent {
	switch w.opts.Target.kind {
	case maxAge:
		w.aimAtAge()
	case keepLast:
		w.moveHorizon()
	}
	w.scout()
	if !w.hasWork() {
		return nil
	}
	events, err := s.commit(s.delivery.scratch, func(tx *txn) error {
		w.run(tx)
		return nil
	})
	if err != nil {
		s.delivery.report(during(err, "retention %v", w.opts.Target))
	}
	return events
}

// scoutSpeed is how many rows a retention may examine early for each row added.
const scoutSpeed = 16

// scout keeps the cursor ahead of need, with removable rows in the queue.
// Otherwise the write that met a long stretch of protected rows would stall
// until it had passed them all. The queue lasts until the scout is through any
// stretch, even one as long as the store.
func (w *sweep) scout() {
	ix := w.index
	steps := scoutSpeed * (ix.generation.Inserts - w.scouted)
	w.scouted = ix.generation.Inserts
	if w.opts.ProtectLatest == 0 && len(w.opts.Protect) == 0 && (w.opts.IncludeStatic || ix.schema.static == 0) {
		return
	}
	for ; steps > 0 && w.queue.Len() <= ix.rows.Len()/scoutSpeed; steps-- {
		r := w.unexamined()
		if r == nil {
			return
		}
		if !w.keep(r, false) {
			w.passed = r.id
			w.behind++
			w.queue.Append(r, nil)
		}
	}
}

// moveHorizon follows the greatest live time, and queues the rows that this
// brings within the target or robs of their protection.
func (w *sweep) moveHorizon() {
	all, from, to := w.byTime, w.horizon.Time, int64(math.MinInt64)
	if all.Len() > 0 {
		to = saturatingSub(all.LastKeys()[0], w.opts.Target.n)
	}
	if w.horizon.Time = to; to <= from {
		return
	}
	for r := range (span{rows: &all.View, lo: all.beforeTime(from), hi: all.throughTime(to)}).each(false) {
		w.reconsider(r)
		if r.position(all.timeline).time > from {
			w.reconsiderPredecessors(w.index.entityOf(r.layout()), r)
		}
	}
}

// noteOverTarget brings [Stats.OverTarget] up to date, once retention is done.
func (s *Store) noteOverTarget() {
	var over *sweep
	for _, w := range s.retentions {
		if w.isOverTarget() {
			over = w
			break
		}
	}
	if (over != nil) == s.index.overTarget {
		return
	}
	s.mu.Lock()
	s.index.overTarget = over != nil
	s.current.Store(nil)
	s.mu.Unlock()
	if over != nil {
		s.delivery.report(errorf(ErrOverTarget, "retention %v: %d protected rows take %d bytes", over.opts.Target, s.index.rows.Len(), s.index.bytes))
	}
}

// isOverTarget reports whether a size target is unmet with every row kept.
func (w *sweep) isOverTarget() bool {
	if kind := w.opts.Target.kind; kind != keepBytes && kind != keepRows || w.met() {
		return false
	}
	// A budget or a later retention may have left rows to be examined.
	for {
		if r, queued := w.next(); r == nil || !w.keep(r, queued) {
			return r == nil
		}
	}
}
