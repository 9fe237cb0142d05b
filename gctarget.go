package rowstore

import (
	"fmt"
	"time"

	"github.com/rowstore-go/rowstore/internal/sweep"
)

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
