package record

import (
	"cmp"
	"hash/maphash"
	"strconv"
	"strings"
	"unique"
)

var hashSeed = maphash.MakeSeed()

// A TimelineKind says what a timeline's times count. The values are saved.
type TimelineKind uint8

// The kinds of timeline.
const (
	Sequence TimelineKind = 1 + iota
	Timestamp
	Duration
)

// IsValid reports whether k is one of the kinds.
func (k TimelineKind) IsValid() bool { return Sequence <= k && k <= Duration }

func (k TimelineKind) String() string {
	if !k.IsValid() {
		return "TimelineKind(" + strconv.Itoa(int(k)) + ")"
	}
	return [...]string{Sequence: "sequence", Timestamp: "timestamp", Duration: "duration"}[k]
}

// A Timeline is a name and a kind, compared with ==. The zero Timeline has
// neither; to the index it is the order by id, which static rows have too.
type Timeline struct{ h unique.Handle[timelineInfo] }

type timelineInfo struct {
	name string
	kind TimelineKind
	hash uint64
}

// NewTimeline returns the timeline of a name and a kind. It copies the name.
func NewTimeline(name string, kind TimelineKind) Timeline {
	hash := maphash.String(hashSeed, name) + uint64(kind)*0x9e3779b97f4a7c15
	return Timeline{unique.Make(timelineInfo{name, kind, hash})}
}

// IsZero reports whether tl is the zero Timeline.
func (tl Timeline) IsZero() bool { return tl == Timeline{} }

func (tl Timeline) info() timelineInfo {
	if tl.IsZero() {
		return timelineInfo{}
	}
	return tl.h.Value()
}

// Name returns the timeline's name.
func (tl Timeline) Name() string { return tl.info().name }

// Kind returns what the timeline's times count.
func (tl Timeline) Kind() TimelineKind { return tl.info().kind }

// Compare orders timelines by name, and then by kind.
func (tl Timeline) Compare(other Timeline) int {
	if tl == other {
		return 0
	}
	return cmp.Or(strings.Compare(tl.Name(), other.Name()), cmp.Compare(tl.Kind(), other.Kind()))
}

// A Stamp is a time on one timeline.
type Stamp struct {
	Timeline Timeline
	Time     int64
}

// A Place is where a row sorts on a timeline. In id order the time is 0.
type Place struct {
	Time int64
	ID   ID
}

// Compare orders places by time, and then by id.
func (p Place) Compare(other Place) int {
	if p.Time != other.Time {
		return cmp.Compare(p.Time, other.Time)
	}
	return p.ID.Compare(other.ID)
}
