package index

import (
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A lane is a further tree of some of a table's rows: those on one timeline that
// use one bank of flags, by (time, id). In a static table they go by id.
type lane struct {
	rows  tree
	epoch uint64 // see [irregular.epoch]
	// descents counts, in bank 0, the rows whose id is below the one before. It
	// says how far time order is from id order, whatever the table's past.
	descents int
}

type laneKey struct {
	timeline record.Timeline
	bank     int
}

var noTimeline = []record.Timeline{{}}

// laneTimelines returns the timelines of the lanes that may hold rows of a shape.
func laneTimelines(sh *record.Shape) []record.Timeline {
	if sh.IsStatic() {
		return noTimeline
	}
	return sh.Timelines
}

// ownLane returns a lane that can be changed, or nil if there is none.
func (t *table) ownLane(key laneKey) *lane {
	m := t.more
	l, _ := m.lanes.Get(key)
	if l != nil && l.epoch != m.epoch {
		l = t.setLane(key, *l)
		l.rows.Detach()
	}
	return l
}

func (t *table) setLane(key laneKey, l lane) *lane {
	l.epoch = t.more.epoch
	t.more.lanes = t.more.lanes.With(key, &l)
	return &l
}

// forkColumn gives one of the base shape's timelines a lane, unless it has one.
func (t *table) forkColumn(column int) {
	key := laneKey{timeline: t.base.Shape.Timelines[column]}
	if _, ok := t.more.lanes.Get(key); !ok {
		t.forkLane(key)
		t.more.forked++
	}
}

// forkLane makes a lane of all the rows on a timeline, in O(1).
func (t *table) forkLane(key laneKey) {
	all := laneKey{timeline: key.timeline}
	t.ownLane(all) // a fork changes the tree that it comes from
	from := t.order(all)
	t.setLane(key, lane{rows: from.tree.Fork(from.column)})
}

// inMainTree reports whether the table's own tree stands in for a missing lane.
func (t *table) inMainTree(key laneKey) bool {
	return key.bank == 0 && (key.timeline.IsZero() || t.base.Shape.Timeline(key.timeline) >= 0)
}

func (t *table) addToLanes(r *record.Record, sh *record.Shape, marks marks, newest bool) {
	times := r.Times(sh)
	for i, tl := range laneTimelines(sh) {
		time := times[i:min(i+1, len(times))]
		t.addToLane(laneKey{tl, 0}, r, time, marks.first, newest)
		for _, other := range marks.others {
			t.addToLane(laneKey{tl, other.bank}, r, time, other.mark, newest)
		}
	}
}

// addToLane inserts a row, whose keys are its time or, if it is static, nothing.
func (t *table) addToLane(key laneKey, r *record.Record, keys []int64, mark uint64, newest bool) {
	l := t.ownLane(key)
	if l == nil {
		if t.inMainTree(key) {
			return
		}
		l = t.setLane(key, lane{rows: ranktree.New[record.Record](len(keys))})
	}
	var time int64
	if len(keys) > 0 {
		time = keys[0]
	}
	rank := orderOf(&l.rows, key.timeline).rankOfNew(r.ID, time, newest)

	t.more.census.countLane(key, l, -1)
	if key.bank == 0 && (!newest || rank < l.rows.Len()) {
		l.descents += l.descentsAt(rank, r.ID)
	}
	l.rows.Insert(rank, r, keys, mark)
	t.more.census.countLane(key, l, +1)
}

func (t *table) removeFromLanes(r *record.Record, sh *record.Shape, marks marks) {
	for _, tl := range laneTimelines(sh) {
		t.removeFromLane(laneKey{tl, 0}, r)
		for _, other := range marks.others {
			t.removeFromLane(laneKey{tl, other.bank}, r)
		}
	}
}

func (t *table) removeFromLane(key laneKey, r *record.Record) {
	l := t.ownLane(key)
	if l == nil {
		return
	}
	rank := orderOf(&l.rows, key.timeline).rank(r)

	t.more.census.countLane(key, l, -1)
	l.rows.Remove(rank)
	if l.descents > 0 {
		l.descents -= l.descentsAt(rank, r.ID)
	}
	t.more.census.countLane(key, l, +1)

	// A column that has been out of order cannot take its lane's place again.
	if l.rows.Len() == 0 && !t.inMainTree(key) {
		t.more.lanes = t.more.lanes.Without(key)
	}
}

// descentsAt returns how many descents a row with an id would add at a rank.
func (l *lane) descentsAt(rank int, id record.ID) (n int) {
	before, after := record.ID{}, record.MaxID
	if rank > 0 {
		before = l.rows.At(rank - 1).ID
	}
	if rank < l.rows.Len() {
		after = l.rows.At(rank).ID
	}
	if id.Less(before) {
		n++
	}
	if after.Less(id) {
		n++
	}
	if after.Less(before) {
		n--
	}
	return n
}
