package record

import (
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// NewID returns an id above all that it has returned before.
func NewID() ID { return processClock.next() }

// LastIDTime returns a high half that no id from [NewID] is above.
func LastIDTime() uint64 { return processClock.last.Load() }

// RaiseIDs makes every later id from [NewID] have a high half above hi.
func RaiseIDs(hi uint64) {
	for last := LastIDTime(); last < hi && !processClock.last.CompareAndSwap(last, hi); {
		last = LastIDTime()
	}
}

// MadeBefore says which ids are more than age old: any whose high half is below
// wall, and local ones below local, which is never less. The two differ only
// once ids have run ahead of the wall clock.
func MadeBefore(age time.Duration) (wall, local uint64) { return processClock.madeBefore(age) }

// LocalAge returns how much steady time has passed since [NewID] made an id with a high
// half. It is false if it has made none so high, or that is not known.
func LocalAge(hi uint64) (time.Duration, bool) { return processClock.age(hi) }

var (
	processStart = time.Now()
	processClock = clock{read: readClock}
)

// A reading is one look at the time.
type reading struct {
	wall   int64         // in Unix nanoseconds; it may jump either way
	steady time.Duration // since the process began; it does not jump
	fake   bool          // it is a testing/synctest bubble's, so steady means something else
}

func readClock() reading {
	now := time.Now()
	return reading{now.UnixNano(), now.Sub(processStart), now == now.Round(0)} //nolint:staticcheck // == is what tells whether there is a monotonic reading
}

// A clock makes ids, and knows when it really made them.
//
// An id's high half is the wall clock, or one more than the last id's if that is
// greater. So after the wall clock steps back ids stand almost still, and say
// nothing of their age. The clock therefore divides its ids into stretches, in
// each of which they keep pace with steady time. With a sound wall clock, one
// stretch lasts for the life of the process.
type clock struct {
	read   func() reading
	last   atomic.Uint64           // the high half of the latest id
	latest atomic.Pointer[stretch] // the last of stretches

	mu        sync.Mutex
	stretches []stretch // oldest first
	thinned   int       // how many were left by the last thinning
}

type stretch struct {
	after uint64        // its ids are above this
	first uint64        // the high half of its first id,
	began time.Duration // which was made at this steady time
	fake  bool
}

const (
	// drift is how far ids may stray from steady time within a stretch.
	drift = time.Millisecond
	// Old stretches are merged, if that moves an id's age by no more than 1/precision.
	precision    = 64
	minStretches = 1024
)

func (s *stretch) explains(hi uint64, now reading) bool {
	return s != nil && (time.Duration(hi-s.first)-(now.steady-s.began)).Abs() <= drift
}

func (c *clock) next() ID {
	for now := c.read(); ; {
		last := c.last.Load()
		hi := max(uint64(max(now.wall, 0)), last+1)
		if !c.latest.Load().explains(hi, now) {
			now = c.beginStretch()
		} else if c.last.CompareAndSwap(last, hi) {
			return localID(hi)
		}
	}
}

// beginStretch starts a stretch for the next id, if it needs one. It reads the
// time afresh, since the caller may only have been held up.
func (c *clock) beginStretch() reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, last, previous := c.read(), c.last.Load(), c.latest.Load()
	s := stretch{after: last, first: max(uint64(max(now.wall, 0)), last+1), began: now.steady, fake: now.fake}
	if previous.explains(s.first, now) {
		return now
	}
	if previous != nil && (previous.fake != s.fake || previous.began > s.began) {
		c.stretches = nil // their times cannot be compared with this one's
	}
	if len(c.stretches) >= max(minStretches, 2*c.thinned) {
		c.thin(now.steady)
	}
	c.stretches = append(c.stretches, s)
	c.latest.Store(&s)
	return now
}

// thin merges stretches that are short for their age into those before them.
func (c *clock) thin(now time.Duration) {
	kept := c.stretches[:1]
	for i := 1; i < len(c.stretches); i++ {
		ended := now
		if i+1 < len(c.stretches) {
			ended = c.stretches[i+1].began
		}
		if ended-kept[len(kept)-1].began > (now-ended)/precision {
			kept = append(kept, c.stretches[i])
		}
	}
	c.stretches, c.thinned = kept, len(kept)
}

func (c *clock) madeBefore(age time.Duration) (wall, local uint64) {
	now := c.read()
	wall = uint64(max(max(now.wall, 0)-int64(age), 0))
	local = c.lastMadeBy(now, age)
	if local <= wall+uint64(2*drift) {
		return wall, wall // the two agree as nearly as stretches can tell
	}
	return wall, local
}

// lastMadeBy returns a high half that just the ids more than age old are below.
func (c *clock) lastMadeBy(now reading, age time.Duration) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := sort.Search(len(c.stretches), func(i int) bool { return now.steady-c.stretches[i].began < age })
	if n == 0 || c.stretches[0].fake != now.fake {
		return 0
	}
	s, end := c.stretches[n-1], c.last.Load()
	if n < len(c.stretches) {
		end = c.stretches[n].after
	}
	return min(s.first+uint64(now.steady-s.began-age), end+1)
}

// age is the inverse of lastMadeBy.
func (c *clock) age(hi uint64) (time.Duration, bool) {
	now := c.read()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.stretches) == 0 || c.stretches[0].fake != now.fake || hi > c.last.Load() {
		return 0, false
	}
	n := max(sort.Search(len(c.stretches), func(i int) bool { return c.stretches[i].after >= hi }), 1)
	s := c.stretches[n-1]
	made := s.began + time.Duration(max(hi, s.first)-s.first)
	if n < len(c.stretches) {
		made = min(made, c.stretches[n].began)
	}
	return max(now.steady-made, 0), true
}
