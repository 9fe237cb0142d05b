package rowstore

import "github.com/rowstore-go/rowstore/internal/ranktree"

// This file moves an entity of one shape between one tree and lanes.

// fewRows is the most for which an entity is checked, after each removal, for
// lanes that it no longer needs. Larger ones keep them.
const fewRows = 32

// forkWhereOutOfOrder gives a lane to each timeline whose column a row at a
// rank would put out of order.
func (e *entityIndex) forkWhereOutOfOrder(rank int, times []int64) {
	if e.rows.Width() == 0 {
		return
	}
	before, after := times, times
	if rank > 0 {
		before = e.rows.KeysAt(rank - 1)
	}
	if rank < e.rows.Len() {
		after = e.rows.KeysAt(rank)
	}
	for i, tl := range e.layout.shape.timelines {
		if e.lane(tl) == nil && (before[i] > times[i] || times[i] > after[i]) {
			e.fork(tl, i)
		}
	}
}

func (e *entityIndex) forkAll() {
	sh := e.layout.shape
	for _, tl := range laneNames(sh) {
		e.fork(tl, sh.timeline(tl))
	}
}

// fork gives a timeline a lane, unless it has one.
func (e *entityIndex) fork(tl Timeline, column int) {
	if e.lane(tl) != nil {
		return
	}
	sh := e.layout.shape
	e.lanes = append(e.lanes, newLane(tl, sh, e.rows.Fork(column)))
	if len(e.lanes) == len(sh.timelines) {
		e.rows = e.rows.Fork(ranktree.NoColumn)
	}
}

// rejoin rebuilds an entity of a few rows if it has a lane that they do not need.
func (e *entityIndex) rejoin() {
	sh := e.layout.shape
	needed := 0
	for column := range sh.timelines {
		for i := 1; i < e.rows.Len(); i++ {
			if e.rows.At(i - 1).times(sh)[column] > e.rows.At(i).times(sh)[column] {
				needed++
				break
			}
		}
	}
	if needed == len(e.lanes) {
		return
	}
	rebuilt := newEntityIndex(e.layout, e.epoch)
	for i := range e.rows.Len() {
		rebuilt.add(e.rows.At(i), e.layout, true)
	}
	*e = *rebuilt
}
