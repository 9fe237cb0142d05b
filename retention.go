package rowstore

import "github.com/rowstore-go/rowstore/internal/sweep"

// WithRetention has the store collect after every write, as [Store.GC] would.
// The target must be [KeepBytes], [KeepRows], [MaxAge], [MaxAgeOn] or [KeepLast]; or
// [Everything], if ProtectLatest is above 0. With ProtectLatest of 1, that makes a
// store of current values, in which a despawned entity leaves nothing; so a late row
// can bring one back.
//
// After a write and its triggers' commits, each retention runs in the order
// given, as a commit of its own, before the write returns. Each obeys its own
// protections and no other's. There is no timer, and a write that changes
// nothing runs none, so an idle store keeps rows past their age. One that runs
// out of Budget carries on at the next write. The amortised cost does not grow
// with the number of protected rows or entities, nor with that of scopes whose
// entities the write misses. Those still expire by the clock, which a write reads
// once for each different age.
//
// If protected rows alone exceed a size target, writes still succeed;
// [Stats.OverTarget] is true, and the error handler hears [ErrOverTarget] each
// time it turns true.
//
// A row that exceeds KeepBytes on its own goes first, unless it is protected, and
// so does not empty the store. If older rows stay because of that, the error
// handler hears [ErrOverTarget].
func WithRetention(opts GCOptions) Option {
	return func(c *config) error {
		if err := opts.check(); err != nil {
			return err
		}
		switch kind := opts.Target.target.Kind; {
		case kind == sweep.DropFraction, kind == sweep.Horizon:
			return errorf(ErrInvalidArgument, "target %v is for GC only, not for retention", opts.Target)
		case kind == sweep.Everything && opts.ProtectLatest == 0:
			return errorf(ErrInvalidArgument, "a retention of Everything() needs ProtectLatest above 0")
		}
		c.retentions = append(c.retentions, opts)
		return nil
	}
}

// retain runs the next retention that has work, and returns its commit's events, if
// any. It is false if there is no such retention.
func (s *Store) retain() (_ []StoreEvent, ran bool) {
	if s.retentions == nil {
		return nil, false
	}
	w, number := s.retentions.Next(s.delivery.retention)
	if w == nil {
		return nil, false
	}
	s.delivery.retention = number + 1

	var result sweep.Result
	events, err := s.commit(s.delivery.followUps, func(tx *txn) (err error) {
		result, err = tx.collect(w)
		return err
	})
	switch r := result.Oversized; {
	case err != nil:
		s.delivery.followUpFailed(during(err, "retention %v", s.targets[number]))
	case r != nil:
		s.delivery.report(errorf(ErrOverTarget, "retention %v: row %v at %.200q, of %d bytes, does not fit even alone, and was removed in place of older rows",
			s.targets[number], RowID{r.ID}, r.Layout().Entity, r.Footprint(r.Shape())))
	}
	return events, true
}

// noteOverTarget brings [Stats.OverTarget] up to date, once retention is done.
func (s *Store) noteOverTarget() {
	over := s.retentions != nil && s.retentions.Settle()
	if over == s.state.overTarget {
		return
	}
	s.mu.Lock()
	s.state.overTarget = over
	s.forgetSnapshot()
	s.mu.Unlock()
	if over {
		number, rows, bytes := s.retentions.FirstOver()
		s.delivery.report(errorf(ErrOverTarget, "retention %d, %v: %d protected rows, of %d bytes counted", number, s.targets[number], rows, bytes))
	}
}
