package rowstore

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A watchQueue is the commits that a watcher has yet to return, and their weight.
type watchQueue struct {
	commits  []queuedCommit
	rowBytes int64

	// Rows mostly share their names, but counting each name once takes a look-up
	// for every row. So that begins only when a plain sum is over the limit, and
	// lasts until the queue is empty.
	nameBound int64
	names     *record.Names
}

type queuedCommit struct {
	keptCommit
	rowBytes, nameBound int64
}

// newQueuedCommit copies the events of a commit.
func newQueuedCommit(lent keptCommit) queuedCommit {
	c := queuedCommit{keptCommit: lent}
	c.events = slices.Clone(lent.events)
	for i := range c.events {
		r := c.events[i].Row.rec
		l := r.Layout()
		c.rowBytes += r.Footprint(l.Shape)
		c.nameBound += l.SoleBytes()
	}
	return c
}

func (q *watchQueue) push(c queuedCommit) {
	q.commits = append(q.commits, c)
	q.count(c, +1)
}

func (q *watchQueue) pop() keptCommit {
	c := q.commits[0]
	q.commits[0] = queuedCommit{}
	q.commits = q.commits[1:]
	if len(q.commits) == 0 {
		q.names = nil
	}
	q.count(c, -1)
	return c.keptCommit
}

func (q *watchQueue) count(c queuedCommit, sign int) {
	q.rowBytes += int64(sign) * c.rowBytes
	q.nameBound += int64(sign) * c.nameBound
	if q.names != nil {
		q.countNames(c, sign)
	}
}

func (q *watchQueue) countNames(c queuedCommit, sign int) {
	for i := range c.events {
		q.names.Count(c.events[i].Row.rec, sign)
	}
}

// namesExceed reports whether the rows' paths and shapes take more than limit.
func (q *watchQueue) namesExceed(limit int64) bool {
	if q.nameBound <= limit {
		return false
	}
	if q.names == nil {
		q.names = new(record.Names)
		for _, c := range q.commits {
			q.countNames(c, +1)
		}
	}
	return q.names.Bytes() > limit
}
