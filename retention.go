package rowstore

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/sweep"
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
//
// A row that exceeds KeepBytes on its own goes first, unless it is protected, and
// so does not empty the store. If older rows stay because of that, the error
// handler hears [ErrOverTarget].
func WithRetention(opts GCOptions) Option {
	return func(c *config) error {
		if err := opts.check(); err != nil {
			return err
		}
		switch opts.Target.target.Kind {
		case sweep.KeepBytes, sweep.KeepRows, sweep.MaxAge, sweep.KeepLast:
			c.retentions = append(c.retentions, opts)
			return nil
		}
		return errorf(ErrInvalidArgument, "target %v is for GC only, not for retention", opts.Target)
	}
}

// A retention is a sweep that lasts as long as its store. The txn tells it of
// every change.
type retention struct {
	target GCTarget
	sweep  *sweep.Sweep
}

// retain runs a retention, and returns its commit's events, if any.
func (s *Store) retain(rt retention) []StoreEvent {
	if !rt.sweep.Prepare() {
		return nil
	}
	var result sweep.Result
	events, err := s.commit(s.delivery.followUps, func(tx *txn) (err error) {
		result, err = tx.collect(rt.sweep)
		return err
	})
	switch r := result.Oversized; {
	case err != nil:
		s.delivery.followUpFailed(during(err, "retention %v", rt.target))
	case r != nil:
		s.delivery.report(errorf(ErrOverTarget, "retention %v: row %v at %.200q, of %d bytes, does not fit even alone, and was removed in place of older rows",
			rt.target, RowID{r.ID}, r.Layout().Entity, r.Footprint(r.Shape())))
	}
	return events
}

// noteOverTarget brings [Stats.OverTarget] up to date, once retention is done.
func (s *Store) noteOverTarget() {
	i := slices.IndexFunc(s.retentions, func(rt retention) bool { return rt.sweep.IsOver() })
	over := i >= 0
	if over == s.state.overTarget {
		return
	}
	s.mu.Lock()
	s.state.overTarget = over
	s.forgetSnapshot()
	s.mu.Unlock()
	if over {
		s.delivery.report(errorf(ErrOverTarget, "retention %v: %d protected rows take %d bytes", s.retentions[i].target, s.index.Len(), s.index.Bytes()))
	}
}
