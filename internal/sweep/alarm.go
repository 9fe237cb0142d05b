package sweep

import (
	"time"

	"github.com/rowstore-go/rowstore/internal/ordertree"
)

// alarms say when each retention that goes by the clock next has work, in Unix
// nanoseconds. However many those are, a write takes one look at the time, and touches
// only those that are due.
type alarms struct {
	byTime ordertree.Tree[timed[*Sweep]]
	read   time.Time // when they last rang
}

func (as *alarms) add(w *Sweep) {
	w.retention.alarm = &ordertree.Node[timed[*Sweep]]{Item: timed[*Sweep]{never, w}}
	as.byTime.Insert(w.retention.alarm, isEarlier)
}

func (as *alarms) set(w *Sweep, at int64) {
	if n := w.retention.alarm; n.Item.at != at {
		if as.read.IsZero() {
			as.read = time.Now()
		}
		as.byTime.Remove(n)
		n.Item.at = at
		as.byTime.Insert(n, isEarlier)
	}
}

// ring wakes the retentions whose alarms are due, or all of them if the wall clock has
// jumped. An alarm stays as it is until its retention goes back to sleep.
func (as *alarms) ring(wake func(*Sweep)) {
	n := as.byTime.At(0)
	if n == nil || n.Item.at == never {
		return
	}
	now := time.Now()
	due := now.UnixNano()
	if wall, steady := due-as.read.UnixNano(), now.Sub(as.read); (time.Duration(wall) - steady).Abs() > time.Millisecond {
		due = never - 1
	}
	as.read = now
	for ; n != nil && n.Item.at <= due; n = n.Next() {
		wake(n.Item.item)
	}
}

// deadline returns when a retention that goes by the clock should be run if no write
// comes. That is a little after its alarm, so that rows go in batches.
func (w *Sweep) deadline() int64 { return saturatingAdd(w.retention.alarm.Item.at, w.opts.Target.N/32) }

// deadline returns the earliest of any retention.
func (as *alarms) deadline() int64 {
	earliest := int64(never)
	for n := as.byTime.At(0); n != nil && n.Item.at < earliest; n = n.Next() {
		earliest = min(earliest, n.Item.item.deadline())
	}
	return earliest
}
