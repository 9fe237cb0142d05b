package rowstore

import (
	"fmt"
	"time"
)

// GCOptions says how much to collect, and what to spare.
//
// A cleared cell earns its row protection only while it hides a value, so a
// despawned entity is collected in the end, unless another rule protects that
// value.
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
	// Budget, unless it is 0, stops collecting after about this long, though
	// not before a row has been removed, if any can be.
	Budget time.Duration
}

// GC removes whole rows as one commit, lowest id first, until the target is met
// or only protected rows are left. It removes no more than the target needs.
// Rows whose ids come from a fast clock therefore go last.
//
// It costs O(log n) for each row that it removes or passes over; [Horizon] and
// [KeepLast] add O(log n) an entity. Reads wait meanwhile. Bad options get
// [ErrInvalidArgument]; nothing is clamped.
func (s *Store) GC(opts GCOptions) ([]StoreEvent, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	return s.write(0, func(tx *txn) error {
		ix := tx.index
		w := newSweep(ix, opts)
		ix.sweeps = append(ix.sweeps, w)
		w.aimOnce()
		w.run(tx)
		ix.sweeps = truncate(ix.sweeps, len(ix.sweeps)-1)
		return nil
	})
}

func (o *GCOptions) check() error {
	switch {
	case o.Target.kind == 0:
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
			return err
		}
	}
	return nil
}

// A GCTarget says when a collection has done enough. The zero GCTarget is invalid.
type GCTarget struct {
	kind     targetKind
	n        int64 // bytes, rows, age, span or time
	fraction float64
	timeline Timeline
	problem  string // why the target is invalid
}

type targetKind uint8

const (
	everything targetKind = iota + 1
	dropFraction
	horizon
	keepBytes
	keepRows
	maxAge
	keepLast
)

func (t GCTarget) unless(bad bool, problem string) GCTarget {
	if bad {
		t.problem = problem
	}
	return t
}

// Everything removes every row that is not protected.
func Everything() GCTarget { return GCTarget{kind: everything} }

// DropFraction removes at least the share f, from 0 to 1, of [Stats.Bytes].
func DropFraction(f float64) GCTarget {
	return GCTarget{kind: dropFraction, fraction: f}.unless(!(f >= 0 && f <= 1), "the fraction must be from 0 to 1")
}

// Horizon removes the rows that are earlier than s on its timeline, except
// those that keep every LatestAt at or after s on that timeline unchanged. Rows
// off that timeline stay.
func Horizon(s Stamp) GCTarget {
	return GCTarget{kind: horizon, n: s.Time, timeline: s.Timeline}.unless(s.Timeline.Name() == "", "it has no timeline")
}

// KeepBytes removes rows until [Stats.Bytes] is at most n.
func KeepBytes(n int64) GCTarget {
	return GCTarget{kind: keepBytes, n: n}.unless(n < 0, "the size is negative")
}

// KeepRows removes rows until at most n are left.
func KeepRows(n int) GCTarget {
	return GCTarget{kind: keepRows, n: int64(n)}.unless(n < 0, "the count is negative")
}

// MaxAge removes the rows whose [RowID.Time] is more than d ago. It skips rows
// with counter ids, which have no age.
func MaxAge(d time.Duration) GCTarget {
	return GCTarget{kind: maxAge, n: int64(d)}.unless(d < 0, "the age is negative")
}

// KeepLast is [Horizon] at the timeline's greatest live time less span. One
// row with a time far ahead therefore expires the rest.
func KeepLast(tl Timeline, span int64) GCTarget {
	return GCTarget{kind: keepLast, n: span, timeline: tl}.
		unless(span < 0, "the span is negative").
		unless(tl.Name() == "", "it has no timeline")
}

// String returns the call that makes the target, such as "KeepRows(100)".
func (t GCTarget) String() string {
	switch t.kind {
	case everything:
		return "Everything()"
	case dropFraction:
		return fmt.Sprintf("DropFraction(%v)", t.fraction)
	case horizon:
		return fmt.Sprintf("Horizon(%q at %d)", t.timeline.Name(), t.n)
	case keepBytes:
		return fmt.Sprintf("KeepBytes(%d)", t.n)
	case keepRows:
		return fmt.Sprintf("KeepRows(%d)", t.n)
	case maxAge:
		return fmt.Sprintf("MaxAge(%v)", time.Duration(t.n))
	case keepLast:
		return fmt.Sprintf("KeepLast(%q, %d)", t.timeline.Name(), t.n)
	}
	return "GCTarget{}"
}
