package live

import (
	"math"

	"github.com/rowstore-go/rowstore"
)

// A precedence orders an entity's rows as LatestAt does: the highest gives the value.
type precedence struct {
	tier tier
	time int64
	id   rowstore.RowID
}

type tier int

const (
	offTimeline tier = iota
	timed
	static
)

func (p precedence) isBelow(other precedence) bool {
	switch {
	case p.tier != other.tier:
		return p.tier < other.tier
	case p.time != other.time:
		return p.time < other.time
	}
	return p.id.Compare(other.id) < 0
}

func precedenceOf(row rowstore.Row, tl rowstore.Timeline) precedence {
	if time, ok := row.Time(tl); ok {
		return precedence{timed, time, row.ID()}
	}
	if row.IsStatic() {
		return precedence{static, math.MinInt64, row.ID()}
	}
	return precedence{tier: offTimeline}
}

// touched lists the entities in a commit, once each and in order of first mention.
type touched struct {
	list  []touch
	index map[rowstore.EntityPath]int // into the list; nil while that is short
}

type touch struct {
	entity  rowstore.EntityPath
	highest precedence // of the rows that it gained or lost
}

// shortList is the most entities for which a search beats making a map.
const shortList = 8

func (t *touched) add(entity rowstore.EntityPath, p precedence) {
	if i, ok := t.find(entity); ok {
		if t.list[i].highest.isBelow(p) {
			t.list[i].highest = p
		}
		return
	}
	t.list = append(t.list, touch{entity, p})
	if len(t.list) <= shortList {
		return
	}
	if t.index == nil {
		t.index = map[rowstore.EntityPath]int{}
	}
	for i := len(t.index); i < len(t.list); i++ {
		t.index[t.list[i].entity] = i
	}
}

func (t *touched) find(entity rowstore.EntityPath) (int, bool) {
	if t.index != nil {
		i, ok := t.index[entity]
		return i, ok
	}
	for i := range t.list {
		if t.list[i].entity == entity {
			return i, true
		}
	}
	return 0, false
}

func (t *touched) reset(entries int) { *t = touched{list: recycle(t.list, entries)} }
