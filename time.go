package rowstore

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowstore-go/rowstore/internal/record"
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
func (k TimelineKind) String() string { return record.TimelineKind(k).String() }

// A Timeline is a named axis along which rows are ordered. Timelines of equal
// name and kind are the same timeline, and equal under ==.
//
// Making one costs a look-up in a table shared by the process, so keep it in a
// variable; copying and comparing cost as much as for a pointer. The zero
// Timeline has no name, and no row is on it.
type Timeline struct{ tl record.Timeline }

// SequenceTimeline returns a timeline of frames, ticks or another counter.
func SequenceTimeline(name string) Timeline { return newTimeline(name, Sequence) }

// TimestampTimeline returns a timeline of Unix times in nanoseconds.
func TimestampTimeline(name string) Timeline { return newTimeline(name, Timestamp) }

// DurationTimeline returns a timeline of elapsed times in nanoseconds.
func DurationTimeline(name string) Timeline { return newTimeline(name, Duration) }

func newTimeline(name string, kind TimelineKind) Timeline {
	return Timeline{record.NewTimeline(name, record.TimelineKind(kind))}
}

// Name returns the timeline's name.
func (tl Timeline) Name() string { return tl.tl.Name() }

// Kind returns what the timeline's times count, or 0 for the zero Timeline.
func (tl Timeline) Kind() TimelineKind { return TimelineKind(tl.tl.Kind()) }

// String returns the name and the kind, as in "frame (sequence)".
func (tl Timeline) String() string {
	if tl.tl.IsZero() {
		return "(no timeline)"
	}
	return tl.Name() + " (" + tl.Kind().String() + ")"
}

// MarshalText returns the kind and the name, as in "sequence:frame", or no text
// for the zero Timeline. A name that is not valid UTF-8, or that starts with a
// double quote, is written as a Go string literal. It never fails.
func (tl Timeline) MarshalText() ([]byte, error) {
	if tl.tl.IsZero() {
		return []byte{}, nil
	}
	name := tl.Name()
	if !utf8.ValidString(name) || strings.HasPrefix(name, `"`) {
		name = strconv.Quote(name)
	}
	return []byte(tl.Kind().String() + ":" + name), nil
}

// UnmarshalText reads what [Timeline.MarshalText] writes. Any other text is an
// [ErrInvalidArgument], and leaves tl alone.
func (tl *Timeline) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*tl = Timeline{}
		return nil
	}
	for _, kind := range []TimelineKind{Sequence, Timestamp, Duration} {
		name, ok := strings.CutPrefix(string(text), kind.String()+":")
		if ok && strings.HasPrefix(name, `"`) {
			name, err = strconv.Unquote(name)
		}
		if ok && err == nil {
			*tl = newTimeline(name, kind)
			return nil
		}
	}
	return errorf(ErrInvalidArgument, `timeline %.200q is not "sequence:", "timestamp:" or "duration:" and then a name`, text)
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
