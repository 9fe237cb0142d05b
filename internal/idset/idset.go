// Package idset remembers, in bounded memory, which 128-bit ids have been used.
//
// The latest ids are kept exactly, in a ring. An id that leaves the ring joins a
// bounded list of intervals, which may also cover ids that were never added. So
// an added id is never reported unused, and an unused id is reported used only
// if it lies between two ids of its class that have both left the ring.
package idset

import "cmp"

// Window is how many of the latest ids a [Set] keeps exactly.
const Window = 1 << 16

// An ID is a 128-bit unsigned number.
type ID struct{ Hi, Lo uint64 }

func (a ID) less(b ID) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

func (a ID) compare(b ID) int { return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo)) }

// A Status is what a [Set] knows of an id.
type Status uint8

// The answers of [Set.Check].
const (
	Unused  Status = iota // never added
	Recent                // among the last Window ids added
	Expired               // added before those, or between two ids that were
)

// A Set is a record of ids. The zero Set is empty, and grows on demand to about
// 1.4 MB. No method, not even Check, is safe for concurrent use.
type Set struct {
	// Local splits ids into two classes, so that the intervals of one never
	// cover an id of the other. It must always give the same answer for an id.
	// If it is nil, all ids are of one class.
	Local func(ID) bool

	max            ID // the greatest id added
	recent         ring
	local, foreign class
	frozen         *frozenSpans
	fresh          ID // see [Set.Restore]
}

type class struct {
	max     ID // the greatest id of this class added
	expired intervals
}

func (s *Set) classOf(id ID) *class {
	if s.Local != nil && s.Local(id) {
		return &s.local
	}
	return &s.foreign
}

// Add records id. It costs amortised O(1) for ascending ids. Any other order
// adds a binary search, and at worst a pass over a class's 1,024 intervals.
func (s *Set) Add(id ID) {
	s.raise(s.classOf(id), id)
	if old, ok := s.recent.push(id); ok {
		s.classOf(old).expired.add(old)
	}
}

func (s *Set) raise(c *class, id ID) {
	if c.max.less(id) {
		c.max = id
		if s.max.less(id) {
			s.max = id
		}
	}
}

// Max returns the greatest id added.
func (s *Set) Max() ID { return s.max }

// Check returns the status of id. An id above all those added to its class
// needs no look-up. Any other first indexes the recent ids added since the last
// such call, at most Window of them, then costs a hash and a binary search.
func (s *Set) Check(id ID) Status {
	// Comparing only the high halves keeps Check small enough to inline.
	if id.Hi > s.max.Hi {
		return Unused
	}
	return s.lookUp(id)
}

func (s *Set) lookUp(id ID) Status {
	if s.max.less(id) {
		return Unused
	}
	inherited := id.less(s.fresh)
	switch c := s.classOf(id); {
	case c.max.less(id) && !inherited:
		return Unused
	case s.recent.contains(id):
		return Recent
	case c.expired.contains(id), inherited && s.foreign.expired.contains(id):
		return Expired
	}
	return Unused
}
