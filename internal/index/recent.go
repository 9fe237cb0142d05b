package index

import (
	"math/bits"

	"github.com/rowstore-go/rowstore/internal/record"
)

// recentEntities is a lossy cache in front of the map of entities. It goes by the
// hash that a layout already has, so a write need not hash its path again, which
// is a twentieth of an insert or a removal. It holds only what the map does.
//
// Each entity has two places, so that two which collide and are written in turn both stay.
type recentEntities []*Entity

const (
	slotsPerEntity = 8
	maxRecentSlots = 1 << 14
)

func (c recentEntities) slot(hash uint64) **Entity { return &c[hash&uint64(len(c)-1)] }

// EntityOf returns the entity of a layout, or nil. Only the writer may call it.
func (ix *Index) EntityOf(l *record.Layout) *Entity {
	if e := *ix.recent.slot(l.PathHash); e != nil && e.base == l {
		return e
	}
	return ix.lookUp(l)
}

func (ix *Index) lookUp(l *record.Layout) *Entity {
	first, second := ix.recent.slot(l.PathHash), ix.recent.slot(l.PathHash>>32)
	if e := *second; e != nil && e.base == l {
		return e
	}
	e := ix.byPath.Get(l.Entity)
	if e != nil && e.base == l {
		if *first != nil {
			first = second
		}
		*first = e
	}
	return e
}

// forgetRecent follows a change to the map, under a layout's path.
func (ix *Index) forgetRecent(l *record.Layout) {
	want := min(max(slotsPerEntity*ix.byPath.Len(), 1), maxRecentSlots)
	if n := len(ix.recent); 2*n <= want || n > 4*want && n > slotsPerEntity {
		ix.recent = make(recentEntities, 1<<(bits.Len(uint(want))-1))
	}
	*ix.recent.slot(l.PathHash), *ix.recent.slot(l.PathHash >> 32) = nil, nil
}
