package rowstore

import (
	"fmt"
	"time"

	"github.com/rowstore-go/rowstore/internal/sweep"
)

// GCOptions says how much to collect, and what to spare.
//
// The protections other than Protect are decided for each cell. A cleared cell is a
// tombstone, which is protected only while an older value exists that would reappear without
// it. So under ProtectLatest, an entity whose components have all been cleared loses its
// values first, and then the row that cleared them.
//
// Whatever the options, collecting does not make a cleared value current again. A
// component's last row on a timeline, or its last static row, stays if it is a clear that
// hides a value. Rows that are kept only for each other's sake are removed together. A value
// that is inserted after the clear has been removed is current, even if its time is earlier.
type GCOptions struct {
	// Target is required.
	Target GCTarget
	// ProtectLatest spares, for each entity, timeline and component, this many
	// of the latest rows by (time, id).
	ProtectLatest int
	// Protect spares the rows that match any of these.
	Protect []Query
	// IncludeStatic allows a component's latest static row to be removed too. Older static rows
	// are never protected by default.
	IncludeStatic bool
	// Budget limits how long a collection takes; 0 means no limit. It is not
	// checked until one row has gone, so every collection makes progress.
	Budget time.Duration
	// Scope, unless it is the zero Query, picks the only rows that are removed or counted.
	// KeepRows, KeepBytes and DropFraction measure just those, in bytes by their share of
	// [Stats.Bytes], and KeepLast takes its greatest time from them. So a noisy subtree cannot
	// push out a quiet one. Protections are still judged over the whole store. Descending is
	// ignored.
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
		events, err = s.commitAndPlan(nil, func(tx *txn) error {
			return tx.collect(sweep.Once(tx.index, opts.inner()), new(sweep.Result))
		}, turn{})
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

// MaxAge removes the rows that are more than d old. A row's age is measured from its
// [RowID.Time]. If this process made the id, the age is at least the time that has really
// passed, even if the wall clock has jumped. Rows with counter ids have no age, and stay.
func MaxAge(d time.Duration) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.MaxAge, N: int64(d)}).unless(d < 0, "the age is negative")
}

// MaxAgeOn removes the rows whose time on a timestamp timeline is more than d in the past,
// and keeps the same older rows as [Horizon] does. It uses the rows' own times, whereas
// [MaxAge] uses their ids. Unlike under [KeepLast], a row far in the future does not expire
// the others. As a retention it may keep rows up to d/16 longer.
func MaxAgeOn(tl Timeline, d time.Duration) GCTarget {
	return gcTarget(sweep.Target{Kind: sweep.MaxAgeOn, N: int64(d), Timeline: tl.tl}).
		unless(d < 0, "the age is negative").
		unless(tl.Kind() != Timestamp || tl.Name() == "", "it needs a timestamp timeline")
}

// KeepLast removes the rows that are more than span behind the latest time that any row has
// on a timeline. It keeps the same older rows as [Horizon] does.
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
