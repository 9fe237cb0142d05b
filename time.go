package rowstore

import (
	"cmp"
	"hash/maphash"
	"math"
	"strconv"
	"strings"
	"time"
	"unique"
)

// A TimelineKind says what the times on a timeline count. Zero is invalid.
type TimelineKind uint8

// The kinds of timeline. Their values are part of a row's binary form.
const (
	Sequence  TimelineKind = 1 // frames, ticks or any other counter
	Timestamp TimelineKind = 2 // nanoseconds since the Unix epoch
	Duration  TimelineKind = 3 // nanoseconds since a start of the caller's choice
)

// String returns "sequence", "timestamp" or "duration".
func (k TimelineKind) String() string {
	switch k {
	case Sequence:
		return "sequence"
	case Timestamp:
		return "timestamp"
	case Duration:
		return "duration"
	}
	return "TimelineKind(" + strconv.Itoa(int(k)) + ")"
}

// A Timeline is a named axis along which rows are ordered. Timelines of equal
// name and kind are the same timeline, and equal under ==.
//
// Making one costs a look-up in a table shared by the process, so keep it in a
// variable; copying and comparing cost as much as for a pointer. The zero
// Timeline has no name, and no row is on it.
type Timeline struct{ h unique.Handle[timelineInfo] }

type timelineInfo struct {
	name string
	kind TimelineKind
	hash uint64
}

// SequenceTimeline returns a timeline of frames, ticks or another counter.
func SequenceTimeline(name string) Timeline { return newTimeline(name, Sequence) }

// TimestampTimeline returns a timeline of Unix times in nanoseconds.
func TimestampTimeline(name string) Timeline { return newTimeline(name, Timestamp) }

// DurationTimeline returns a timeline of elapsed times in nanoseconds.
func DurationTimeline(name string) Timeline { return newTimeline(name, Duration) }

func newTimeline(name string, kind TimelineKind) Timeline {
	hash := maphash.String(hashSeed, name) + uint64(kind)*0x9e3779b97f4a7c15
	return Timeline{unique.Make(timelineInfo{name, kind, hash})}
}

func (tl Timeline) isZero() bool { return tl == Timeline{} }

// Name returns the timeline's name.
func (tl Timeline) Name() string {
	if tl.isZero() {
		return ""
	}
	return tl.h.Value().name
}

// Kind returns what the timeline's times count, or 0 for the zero Timeline.
func (tl Timeline) Kind() TimelineKind {
	if tl.isZero() {
		return 0
	}
	return tl.h.Value().kind
}

// hash is equal for equal timelines within one process.
func (tl Timeline) hash() uint64 {
	if tl.isZero() {
		return 0
	}
	return tl.h.Value().hash
}

// String returns the name and the kind, as in "frame (sequence)".
func (tl Timeline) String() string {
	if tl.isZero() {
		return "(no timeline)"
	}
	return tl.Name() + " (" + tl.Kind().String() + ")"
}

// compareTimelines orders by name, then by kind.
func compareTimelines(a, b Timeline) int {
	if a == b {
		return 0
	}
	return cmp.Or(strings.Compare(a.Name(), b.Name()), cmp.Compare(a.Kind(), b.Kind()))
}

// At returns the time t on this timeline. Every int64 is a valid time.
func (tl Timeline) At(t int64) Stamp { return Stamp{tl, t} }

// AtTime returns t, in Unix nanoseconds, on this timeline. A time that an int64
// cannot hold (before 1677 or after 2262, as the zero time is) becomes the least
// or the greatest int64.
func (tl Timeline) AtTime(t time.Time) Stamp {
	// Sub saturates, where UnixNano wraps.
	return Stamp{tl, int64(t.Sub(time.Unix(0, 0)))}
}

// Between returns the times from min to max, both included. The range is empty
// if min > max.
func (tl Timeline) Between(min, max int64) TimeRange { return TimeRange{tl, min, max} }

// All returns every time on this timeline.
func (tl Timeline) All() TimeRange { return tl.Between(math.MinInt64, math.MaxInt64) }

// Since returns min and every later time.
func (tl Timeline) Since(min int64) TimeRange { return tl.Between(min, math.MaxInt64) }

// Until returns max and every earlier time.
func (tl Timeline) Until(max int64) TimeRange { return tl.Between(math.MinInt64, max) }

// A Stamp is a time on one timeline.
type Stamp struct {
	Timeline Timeline
	Time     int64
}

// A TimePoint places a row on each of some timelines, in any order. A row with
// an empty TimePoint is static: it holds at every time on every timeline.
type TimePoint []Stamp

// A TimeRange is the times from Min to Max, both included, on one timeline. It
// is empty if Min > Max, or if it has bounds but no timeline. In a [Query], the
// zero TimeRange means that time is not filtered at all.
type TimeRange struct {
	Timeline Timeline
	Min, Max int64
}
