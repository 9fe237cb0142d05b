package rowstore

import (
	"fmt"
	"time"

	"github.com/rowstore-go/rowstore/internal/sweep"
)

// GCOptions says how much to collect, and what to spare.
//
// The protections other than Protect go by cells. A cleared cell counts for them
// only while there is a live value for it to hide. So under ProtectLatest, a
// despawned entity loses its values first, and then the row that cleared them.
type GCOptions struct {
	// Target is required.
	Target GCTarget
	// ProtectLatest spares, for each entity, timeline and component, this many
	// of the latest rows by (time, id).
	ProtectLatest int
	// Protect spares the rows that match any of these.
	Protect []Query
	// IncludeStatic gives up the protection of the static rows that decide a
	// LatestAt. Superseded ones are ordinary garbage either way.
	IncludeStatic bool
	// Budget limits how long a collection takes; 0 means no limit. It is not
	// checked until one row has gone, so every collection makes progress.
	Budget time.Duration
	// Scope, unless it is the zero Query, is the only rows that are removed or
	// counted. KeepRows, KeepBytes and DropFraction measure just those, in bytes by
	// their share of [Stats.Bytes], and KeepLast takes its greatest time from them. So a
	// noisy subtree cannot push out a quiet one. Protections are still judged over the
	// whole store. Descending is ignored.
	Scope Query
}

// GC removes whole rows as one commit, lowest id first, until the target is met
// or only protected rows are left. It removes no more than the target needs.
// Rows whose ids come from a fast clock therefore go last.
//
// It costs O(log n) for each row that it removes or passes over; a target with a
// timeline adds O(log n) an entity, and a Scope O(log n) for each row in it. Reads
// may wait meanwhile. Bad options get [ErrInvalidArgument]; nothing is clamped.
func (s *Store) GC(opts GCOptions) (events []StoreEvent, err error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	err = s.transact(func() (err error) {
		events, err = s.commit(nil, func(tx *txn) error {
			_, err := tx.collect(sweep.Once(tx.index, opts.inner()))
			return err
		})
		s.announce(events)
		return err
	})
	return events, err
}

// inner returns options that share no memory with o.
func (o *GCOptions) inner() sweep.Options {
	opts := sweep.Options{Target: o.Target.target, Scope: o.Scope.filter(), ProtectLatest: o.ProtectLatest, IncludeStatic: o.IncludeStatic, Budget: o.Budget}
	for _, q := range o.Protect {
		opts.Protect = append(opts.Protect, q.filter())
	}
	return opts
}

func (o *GCOptions) check() error {
	switch {
	case o.Target.target.Kind == 0:
		return errorf(ErrInvalidArgument, "GCOptions has no Target")
	case o.Target.problem != "":
		return errorf(ErrInvalidArgument, "GC target %v: %s", o.Target, o.Target.problem)
	case o.ProtectLatest < 0:
		return errorf(ErrInvalidArgument, "ProtectLatest %d is negative", o.ProtectLatest)
	case o.Budget < 0:
		return errorf(ErrInvalidArgument, "Budget %v is negative", o.Budget)
	}
	for i := range o.Protect {
		if err := o.Protect[i].check(); err != nil {
			return during(err, "Protect[%d]", i)
		}
	}
	if err := o.Scope.check(); err != nil {
		return during(err, "Scope")
	}
	return nil
}

// A GCTarget says when a collection has done enough. The zero GCTarget is invalid.
type GCTarget struct {
	target  sweep.Target
	problem string // why the target is invalid
}

func gcTarget(t sweep.Target) GCTarget { return GCTarget{target: t} }

func (t GCTarget) unless(bad bool, problem string) GCTarget {
	if bad {
		t.problem = problem
	}
	return t
}

// Everything removes every row that is not protected.
func Everything() GCTarget { return gcTarget(sweep.Target{Kind: sweep.Everything}) }

// DropFraction removes at least the share f, from 0 to 1, of [Stats.Bytes].
func DropFraction(f float64) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.DropFraction, Fraction: f}).unless(!(f >= 0 && f <= 1), "the fraction must be from 0 to 1")
}

// Horizon removes the rows that are earlier than s on its timeline, except
// those that keep every LatestAt at or after s on that timeline unchanged. Rows
// off that timeline stay.
func Horizon(s Stamp) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.Horizon, N: s.Time, Timeline: s.Timeline.tl}).unless(s.Timeline.Name() == "", "it has no timeline")
}

// KeepBytes removes rows until [Stats.Bytes] is at most n.
func KeepBytes(n int64) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.KeepBytes, N: n}).unless(n < 0, "the size is negative")
}

// KeepRows removes rows until at most n are left.
func KeepRows(n int) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.KeepRows, N: int64(n)}).unless(n < 0, "the count is negative")
}

// MaxAge removes the rows that are more than d old. A row's age goes by its
// [RowID.Time]; but if this process made the id, it is at least the time that has
// really passed since, even if the wall clock has jumped. Rows with counter ids
// have no age, and stay.
func MaxAge(d time.Duration) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.MaxAge, N: int64(d)}).unless(d < 0, "the age is negative")
}

// MaxAgeOn is [Horizon] at the wall clock less d, on a timestamp timeline. It goes by
// the rows' own times, where [MaxAge] goes by their ids; and unlike under [KeepLast],
// one row far in the future harms no other. As a retention it may keep rows up to
// d/16 longer.
func MaxAgeOn(tl Timeline, d time.Duration) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.MaxAgeOn, N: int64(d), Timeline: tl.tl}).
		unless(d < 0, "the age is negative").
		unless(tl.Kind() != Timestamp || tl.Name() == "", "it needs a timestamp timeline")
}

// KeepLast is [Horizon] at the timeline's greatest live time less span.
//
// One row with a time far ahead therefore expires the rest. And a value that
// arrives behind the horizon can revive an entity whose clear has been collected.
// The [ClockRule example] has a [Rule] that refuses both.
//
// [ClockRule example]: https://pkg.go.dev/github.com/rowstore-go/rowstore#example-KeepLast-ClockRule
func KeepLast(tl Timeline, span int64) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.KeepLast, N: span, Timeline: tl.tl}).
		unless(span < 0, "the span is negative").
		unless(tl.Name() == "", "it has no timeline")
}

// String returns the call that makes the target, such as "KeepRows(100)".
func (t GCTarget) String() string {
	switch t := t.target; t.Kind {
	case sweep.Everything:
		return "Everything()"
	case sweep.DropFraction:
		return fmt.Sprintf("DropFraction(%v)", t.Fraction)
	case sweep.Horizon:
		return fmt.Sprintf("Horizon(%q at %d)", t.Timeline.Name(), t.N)
	case sweep.KeepBytes:
		return fmt.Sprintf("KeepBytes(%d)", t.N)
	case sweep.KeepRows:
		return fmt.Sprintf("KeepRows(%d)", t.N)
	case sweep.MaxAge:
		return fmt.Sprintf("MaxAge(%v)", time.Duration(t.N))
	case sweep.MaxAgeOn:
		return fmt.Sprintf("MaxAgeOn(%q, %v)", t.Timeline.Name(), time.Duration(t.N))
	case sweep.KeepLast:
		return fmt.Sprintf("KeepLast(%q, %d)", t.Timeline.Name(), t.N)
	}
	return "GCTarget{}"
}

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
	if s.txn.retentions == nil {
		return nil, false
	}
	w, number := s.txn.retentions.Next(s.write.nextRetention)
	if w == nil {
		return nil, false
	}
	s.write.nextRetention = number + 1

	var result sweep.Result
	events, err := s.commit(s.write.followUps, func(tx *txn) (err error) {
		result, err = tx.collect(w)
		return err
	})
	switch r := result.Oversized; {
	case err != nil:
		s.write.followUpFailed(during(err, "retention %v", s.targets[number]))
	case r != nil:
		s.write.report(errorf(ErrOverTarget, "retention %v: row %v at %.200q, of %d bytes, does not fit even alone, and was removed in place of older rows",
			s.targets[number], RowID{r.ID}, r.Layout().Entity, r.Footprint(r.Shape())))
	}
	return events, true
}

// noteOverTarget brings [Stats.OverTarget] up to date, once retention is done.
func (s *Store) noteOverTarget() {
	over := s.txn.retentions != nil && s.txn.retentions.Settle()
	if over == s.state.overTarget {
		return
	}
	s.mu.Lock()
	s.state.overTarget = over
	s.forgetSnapshot()
	s.mu.Unlock()
	if over {
		number, rows, bytes := s.txn.retentions.FirstOver()
		s.write.report(errorf(ErrOverTarget, "retention %d, %v: %d protected rows, of %d bytes counted", number, s.targets[number], rows, bytes))
	}
}
