package live

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/google/btree"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A Clock is a time on one timeline, which tables can depend on. It belongs to its graph
// alone: moving it makes no row, event or journal record.
type Clock struct {
	node
	timeline rowstore.Timeline
	now      int64
	before   int64 // the time that the tables show, until the clock has been computed
	alarms   *btree.BTreeG[alarm]
}

// An alarm is a time that some call has asked [Clock.Reached] about.
type alarm struct {
	time   int64
	signal *alarmSignal
}

type alarmSignal struct {
	signal
	clock *Clock
	time  int64
}

func (s *alarmSignal) release() {
	c := s.clock
	if c.alarms.Delete(alarm{time: s.time}); c.alarms.Len() == 0 {
		c.alarms = newAlarms()
	}
}

func newAlarms() *btree.BTreeG[alarm] {
	return btree.NewWithFreeListG(16, func(a, b alarm) bool { return a.time < b.time }, btree.NewFreeListG[alarm](1))
}

// NewClock declares a clock on start's timeline, set to its time. Like a table, it must be
// declared before [Graph.Start], and before the tables that read it.
func NewClock(g *Graph, start rowstore.Stamp) *Clock {
	c := &Clock{timeline: start.Timeline, now: start.Time, before: start.Time, alarms: newAlarms()}
	g.declare(&c.node, declaring("Clock"), c)
	c.size = 1
	return c
}

func (c *Clock) checkArgument(d declaration, g *Graph) {
	d.require(g != nil, "a nil Graph")
	d.require(c != nil && c.graph != nil, "a nil or zero Clock")
	d.require(c.graph == g, "a clock of another graph")
}

// Time returns the clock's time. A table's function that calls it runs again at every
// move, so prefer [Clock.Reached] there.
func (c *Clock) Time(tx Tx) int64 {
	tx.readAll(&c.node)
	return c.now
}

// Reached reports whether the clock's time is t or later. A table's function that calls it
// runs again only when the answer changes, so deadlines cost nothing until they fall due.
func (c *Clock) Reached(tx Tx, t int64) bool {
	if tr := tx.use(&c.node); tr != nil {
		s, _ := tr.likelyOwner().(*alarmSignal)
		if s == nil || s.clock != c || s.time != t {
			a, _ := c.alarms.Get(alarm{time: t})
			s = a.signal
		}
		if s == nil {
			s = &alarmSignal{clock: c, time: t}
			s.owner = s
			c.alarms.ReplaceOrInsert(alarm{t, s})
		}
		tr.dependOn(&s.signal)
	}
	return c.now >= t
}

// Set moves the clock, forwards or back, and updates the tables as one change. It waits for
// its turn as a write does, so tables never change during [rowstore.Store.Update] or a rule.
// It works on a replica, and before [Graph.Start].
//
// It gets [rowstore.ErrReentrantWrite] inside [Graph.Read] or one of the store's
// callbacks. If the graph has stopped, or the move stops it, Set returns what Read would.
func (c *Clock) Set(t int64) error {
	g := c.graph
	switch {
	case g.store == nil:
		return errNilStore
	case lock.Inside([]*lock.Lock{g.lock}):
		return errReentrantSet
	}
	var err error
	if held := g.store.Hold(func(rowstore.Reader) { err = c.move(t) }); held != nil {
		return fmt.Errorf("live: setting a clock: %w", held)
	}
	return err
}

var errReentrantSet = errorf(rowstore.ErrReentrantWrite, "setting a clock would deadlock, because a Read or a table's function is the caller or is waiting for it")

func (c *Clock) move(t int64) error {
	g := c.graph
	switch err := g.refusal(); {
	case errors.Is(err, errNotStarted):
		c.now, c.before = t, t
		return nil
	case err != nil || t == c.now:
		return err
	case !lock.Await([]*lock.Lock{g.lock}):
		return errReentrantSet
	}
	g.lock.Lock(lock.Never) // as for a commit: a reader that waits for the store gives way
	defer g.lock.Unlock()
	c.now = t
	g.runPass(0, c.schedule)
	return g.Err()
}

// Run sets the clock to the wall clock, at once and then at every tick, until ctx ends or
// the graph stops. It returns why. A clock on any but a timestamp timeline, or a tick that
// is not positive, gets [rowstore.ErrInvalidArgument].
func (c *Clock) Run(ctx context.Context, tick time.Duration) error {
	switch {
	case c.timeline.Kind() != rowstore.Timestamp:
		return errorf(rowstore.ErrInvalidArgument, "Run needs a clock on a timestamp timeline, not on %v", c.timeline)
	case tick <= 0:
		return errorf(rowstore.ErrInvalidArgument, "the tick of %v is not positive", tick)
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if err := c.Set(c.timeline.AtTime(time.Now()).Time); err != nil {
			return err
		}
		select {
		case <-ticker.C:
		case <-c.graph.stopped:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (c *Clock) compute() (changes, size int) {
	if c.before == c.now {
		return 0, 1
	}
	earlier, later := min(c.before, c.now), max(c.before, c.now)
	c.alarms.AscendGreaterOrEqual(alarm{time: earlier + 1}, func(a alarm) bool {
		if a.time <= later {
			a.signal.fire()
		}
		return a.time < later
	})
	c.before = c.now
	return 1, 1
}

func (c *Clock) publish() {}

func (c *Clock) entries(tx Tx) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) { yield(c.timeline, c.Time(tx)) }
}
