package sweep

import (
	"math"

	"github.com/rowstore-go/rowstore/internal/ordertree"
)

// A clock has the alarms of the retentions that share a [Target.cutoff], earliest
// first. So however many those are, a write takes one look at the time, and touches
// only those that are due.
type clock struct {
	target Target
	alarms ordertree.Tree[alarm]
}

// An alarm wakes a sleeping retention once the cutoff has reached some time.
type alarm struct {
	at    int64
	sweep *Sweep
	clock *clock
}

const never = math.MaxInt64

func isEarlier(a, b *alarm) bool { return a.at < b.at }

// add returns a new alarm, which is not set.
func (c *clock) add(w *Sweep) *ordertree.Node[alarm] {
	n := &ordertree.Node[alarm]{Item: alarm{never, w, c}}
	c.alarms.Insert(n, isEarlier)
	return n
}

func setAlarm(n *ordertree.Node[alarm], at int64) {
	if n.Item.at == at {
		return
	}
	alarms := &n.Item.clock.alarms
	alarms.Remove(n)
	n.Item.at = at
	alarms.Insert(n, isEarlier)
}

// ring wakes the retentions whose alarms are due. Those stay as they are until
// their retentions go back to sleep.
func (c *clock) ring(wake func(*Sweep)) {
	n := c.alarms.At(0)
	if n.Item.at == never || c.alarms.Len() == 1 && n.Item.sweep.retention.awake {
		return // without the cost of a look at the time
	}
	for cutoff := c.target.cutoff(); n != nil && n.Item.at <= cutoff; n = n.Next() {
		wake(n.Item.sweep)
	}
}
