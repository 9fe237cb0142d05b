package rowstore

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore/internal/sweep"
)

// WithRetention has the store collect after every write, as [Store.GC] would.
// The target must be [KeepBytes], [KeepRows], [MaxAge], [MaxAgeOn] or [KeepLast]; or
// [Everything], if ProtectLatest is above 0. Everything with a ProtectLatest of 1 makes a
// store of current values. There, an entity whose components have all been cleared leaves no
// rows, so a row that arrives late can bring it back.
//
// After a write and its triggers' commits, each retention runs as a commit of its own,
// before the write returns. They run in the order given, except that a size target waits for
// those whose scopes lie strictly inside its own. Each retention obeys only its own
// protections. The amortised cost does not grow with the number of protected rows or
// entities, nor with that of the scopes that the write misses.
//
// A write that changes nothing runs no retention, so an idle store keeps rows past their age
// unless you call [Store.RunRetention]. A write that a rule, Update's function or the journal
// refuses does run the age retentions that are due, so that the next can succeed. A retention
// that runs out of Budget carries on at the next write.
//
// If protected rows alone exceed a size target, writes still succeed. [Stats.OverTarget] is
// then true, and the error handler receives [ErrOverTarget] each time that a retention goes
// over. The handler also receives that error when a row that exceeds KeepBytes by itself is
// removed ahead of older rows.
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

// RunRetention removes rows as they reach the age of a [MaxAge] or [MaxAgeOn] retention, at
// most a sixteenth of that age late, with no write needed. It also finishes collections that
// ran out of Budget. It first removes the rows that have already expired, and then sleeps
// until more do. On a replica it waits for [Replica.Promote]. A store starts no goroutine,
// so start one for it:
//
//	go func() { log.Println("retention stopped:", store.RunRetention(ctx)) }()
//
// Views and triggers receive its commits as they do any other. It returns ctx's error, or the
// error of a removal that failed. So it returns [ErrClosed] no later than its first removal
// after the store's journal was closed.
func (s *Store) RunRetention(ctx context.Context) error {
	wake := make(chan struct{}, 1)
	s.sleepers.all.Store(wake, nil)
	defer s.sleepers.all.Delete(wake)
	timer := time.NewTimer(math.MaxInt64)
	defer timer.Stop()
	for ctx.Err() == nil {
		deadline := int64(math.MaxInt64)
		err := s.exclude(func() (err error) {
			if !s.following {
				deadline, err = s.retainUnasked()
			}
			s.sleepers.until = deadline
			return err
		})
		if err != nil {
			return err
		}
		switch timer.Stop(); deadline {
		case 0:
			continue
		case math.MaxInt64:
		default:
			timer.Reset(cmp.Or(max(time.Until(time.Unix(0, deadline)), 0), time.Millisecond))
		}
		select {
		case <-timer.C:
		case <-wake:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// retainUnasked runs the retentions without a write. It returns when to do so again, in
// Unix nanoseconds, or 0 for at once.
func (s *Store) retainUnasked() (deadline int64, err error) {
	rs, w := s.txn.retentions, &s.write
	if s.refusal != nil || rs == nil {
		return math.MaxInt64, s.refusal
	}
	rs.Attend()
	s.sleepers.until = 0
	w.failure = &err
	defer func() { w.failure = nil }()
	s.retainWithoutCommit(false)
	return min(w.deadline, rs.Deadline()), err
}

// sleepers are the calls of RunRetention.
type sleepers struct {
	all   sync.Map // their channels
	until int64    // when they will wake by themselves; the writer's
}

func (sl *sleepers) wakeFor(deadline int64) {
	if deadline >= sl.until {
		return
	}
	sl.until = 0
	for wake := range sl.all.Range {
		select {
		case wake.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}

// retainWithoutCommit is step 6 of a write that has made no commit of its own.
func (s *Store) retainWithoutCommit(agesOnly bool) {
	w := &s.write
	w.number++
	w.pending, w.turn.agesOnly = true, agesOnly
	s.resume()
}

// A retention is what the store keeps beside each of its sweeps.
type retention struct {
	target    GCTarget
	lastWrite uint64 // in which it made a commit
}

// A turn says which retentions have yet to run in a write. The zero turn is all of them.
type turn struct {
	next     int
	agesOnly bool // only those that go by the clock
}

// A collected is what there is to say of a retention's commit.
type collected struct {
	number int
	sweep.Result
}

// nextRetention moves a turn past the next retention that has work, and returns its sweep, or nil.
func (s *Store) nextRetention(t *turn, c *collected) (sw *sweep.Sweep) {
	sw, c.number, t.next = s.txn.retentions.Next(t.next, t.agesOnly)
	if sw == nil {
		t.next = math.MaxInt
	}
	return sw
}

// commitAndPlan makes a commit, after which it is the retentions' turn. If the journal can
// take their commits along with it, it plans those too.
func (s *Store) commitAndPlan(room []StoreEvent, stage stager, after turn) ([]StoreEvent, error) {
	w, reached := &s.write, after
	var planned []collected
	var plan planner
	if s.plansAhead && len(w.cascade.answers) == 0 {
		plan = func(last []StoreEvent, stage func(stager) ([]StoreEvent, error)) error {
			// A trigger's answer would come before the next retention, so planning stops at one.
			subscribers := s.subscribers.load()
			for reached, planned = after, nil; !subscribers.hasTriggerFor(last); {
				var c collected
				sw := s.nextRetention(&reached, &c)
				if sw == nil {
					break
				}
				var err error
				if last, err = stage(func(tx *txn) error { return tx.collect(sw, &c.Result) }); err != nil {
					return err
				}
				if last != nil {
					planned = append(planned, c)
				}
			}
			return nil
		}
	}
	events, err := s.commit(room, stage, plan)
	if events != nil {
		w.turn, w.planned = reached, planned
	}
	return events, err
}

// retain makes the commit of the next retention that has work, and returns its events, if
// any. It is false if there is no such retention.
func (s *Store) retain() (events []StoreEvent, ran bool) {
	w := &s.write
	var c collected
	var err error
	switch {
	case len(w.planned) > 0:
		c, w.planned = w.planned[0], w.planned[1:]
		events = s.commitAhead()
	case s.txn.retentions == nil:
		return nil, false
	default:
		sw := s.nextRetention(&w.turn, &c)
		if sw == nil {
			return nil, false
		}
		events, err = s.commitAndPlan(w.followUps, func(tx *txn) error { return tx.collect(sw, &c.Result) }, w.turn)
	}

	rt := &s.retentions[c.number]
	switch r := c.Oversized; {
	case err != nil && w.failure != nil:
		w.followUps, *w.failure = nil, during(err, "retention %v", rt.target)
	case err != nil:
		w.followUpFailed(during(err, "retention %v", rt.target))
	case r != nil:
		w.report(errorf(ErrOverTarget, "retention %v: row %v at %.200q, of %d bytes, does not fit even alone, and was removed in place of older rows",
			rt.target, RowID{r.ID}, r.Layout().Entity, r.Footprint(r.Shape())))
	}
	// A retention's first commit starts a new chain of triggers' answers. Only if it has to
	// run again can it be part of a loop.
	if events != nil && rt.lastWrite != w.number {
		rt.lastWrite, w.cascade.depth = w.number, 0
	}
	return events, true
}

// settleRetentions brings [Stats.OverTarget] up to date, once retention is done.
func (s *Store) settleRetentions() {
	if s.txn.retentions == nil {
		return
	}
	over, deadline := s.txn.retentions.Settle(func(o sweep.Overflow) {
		s.write.report(errorf(ErrOverTarget, "retention %d, %v: %d protected rows keep it at %d", o.Number, s.retentions[o.Number].target, o.Rows, o.Size))
	})
	s.write.deadline = deadline
	s.sleepers.wakeFor(deadline)
	if over != s.state.overTarget {
		s.mu.Lock()
		s.state.overTarget = over
		s.forgetSnapshot()
		s.mu.Unlock()
	}
}
