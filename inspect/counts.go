package inspect

import (
	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

// counts is the inspector's two views as one, so that a guard can hold both at the
// same commit. A single read needs no guard: each view has its own lock.
type counts struct {
	tree  *views.EntityTree
	times *views.TimeHistogram
}

func (c counts) OnEvents(events []rowstore.StoreEvent) {
	c.tree.OnEvents(events)
	c.times.OnEvents(events)
}

// offTimeline counts the rows in q's scope that are static, or only on other timelines.
func (in *Inspector) offTimeline(snap *rowstore.Snapshot, q rowstore.Query, tl rowstore.Timeline) (n int) {
	if q.Entity == "" {
		// The snapshot would visit every entity.
		in.atOneCommit.Read(func(c counts) {
			root, _ := c.tree.Info("")
			n = root.SubtreeRows - c.times.Count(tl.All())
		})
		return n
	}
	q.During = rowstore.TimeRange{}
	all := snap.Count(q)
	q.During = tl.All() // with no timeline, this matches nothing
	return all - snap.Count(q)
}
