package rowstore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore/internal/sweep"
)

// GCOptions says how much to collect, and what to spare.
//
// The protections other than Protect go by cells. A cleared cell counts for them
// only while there is a live value for it to hide. So under ProtectLatest, a
// despawned entity loses its values first, and then the row that cleared them.
//
// Whatever the options, collecting does not make a cleared value current again. A
// component's last row on a timeline, or its last static row, stays if it is a clear that
// hides a value. Rows that only keep each other in this way go together. A value that
// arrives after its clear has gone is new.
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
	// Fair shares a [KeepBytes] or [KeepRows] target among the children of Scope.Entity, each
	// with its subtree, or with no Scope among the top-level paths. The next row to go is the
	// oldest of whichever child holds most, and in a tie the lowest id. The rows of Scope.Entity
	// itself count as one more child.
	//
	// So the total is capped however many children appear, and a child within an equal share
	// loses nothing, unless the protected rows of others exceed their shares. A child that has
	// gone quiet keeps its share, so add a [MaxAge] too. Fair with another target, or with a
	// Scope that has an Entity but no Subtree, is an [ErrInvalidArgument].
	Fair bool
}

// GC removes whole rows as one commit, lowest id first, until the target is met
// or only protected rows are left. It removes no more than the target needs.
// Rows whose ids come from a fast clock therefore go last.
//
// It costs O(log n) for each row that it removes or passes over; a Scope, Fair or a
// target with a timeline adds O(log n) for each entity concerned. Reads may wait meanwhile.
// Bad options get [ErrInvalidArgument]; nothing is clamped.
func (s *Store) GC(opts GCOptions) (events []StoreEvent, err error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	err = s.transact(func() (err error) {
		events, err = s.commit(nil, func(tx *txn) error {
			_, err := tx.collect(sweep.Once(tx.index, opts.inner()))
			return err
		})
		s.conclude(events, err)
		return err
	})
	return events, err
}

// inner returns options that share no memory with o.
func (o *GCOptions) inner() sweep.Options {
	opts := sweep.Options{Target: o.Target.target, Scope: o.Scope.filter(), ProtectLatest: o.ProtectLatest, IncludeStatic: o.IncludeStatic, Budget: o.Budget, Fair: o.Fair}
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
	case o.Fair && o.Target.target.Kind != sweep.KeepBytes && o.Target.target.Kind != sweep.KeepRows:
		return errorf(ErrInvalidArgument, "Fair needs KeepBytes or KeepRows, not %v", o.Target)
	case o.Fair && o.Scope.Entity.Clean() != "" && !o.Scope.Subtree:
		return errorf(ErrInvalidArgument, "Fair shares the target among the children of %q, so its Scope needs Subtree", string(o.Scope.Entity))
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

// KeepBytes removes rows until [Stats.Bytes] is at most n. A row that exceeds n by itself
// goes first, so that it does not empty the store. While it is protected, its
// [Row.SizeBytes] is not counted against the other rows.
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
// After a write and its triggers' commits, each retention runs as a commit of its own,
// before the write returns. They run in the order given, except that a size target waits for
// those whose scopes lie strictly inside its own. Each obeys its own protections and no
// other's. The amortised cost does not grow with the number of protected rows or entities,
// nor with that of the scopes that the write misses.
//
// A write that changes nothing runs no retention, so an idle store keeps rows past their age
// unless you call [Store.RunRetention]. A write that a rule, Update's function or the journal
// refuses does run the age retentions that are due, so that the next can succeed. A retention
// that runs out of Budget carries on at the next write.
//
// If protected rows alone exceed a size target, writes still succeed. [Stats.OverTarget] is
// then true, and the error handler receives [ErrOverTarget] each time that a retention goes
// over. So it does when a row that exceeds KeepBytes by itself is removed ahead of older rows.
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
// ran out of Budget. It starts with what is due already, and then sleeps until more is. On a
// replica it waits for [Replica.Promote]. A store starts no goroutine, so start one for it:
//
//	go store.RunRetention(ctx)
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
	w.pending, w.agesOnly = true, agesOnly
	s.resume()
}

// A retention is what the store keeps beside each of its sweeps.
type retention struct {
	target    GCTarget
	lastWrite uint64 // in which it made a commit
}

// retain runs the next retention that has work, and returns its commit's events, if
// any. It is false if there is no such retention.
func (s *Store) retain() (_ []StoreEvent, ran bool) {
	w := &s.write
	if s.txn.retentions == nil {
		return nil, false
	}
	sw, number, next := s.txn.retentions.Next(w.nextRetention, w.agesOnly)
	if sw == nil {
		return nil, false
	}
	w.nextRetention = next

	var result sweep.Result
	events, err := s.commit(w.followUps, func(tx *txn) (err error) {
		result, err = tx.collect(sw)
		return err
	})
	rt := &s.retentions[number]
	switch r := result.Oversized; {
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
