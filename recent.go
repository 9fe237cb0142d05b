package rowstore

import "math/bits"

// recentEntities is a lossy cache in front of the map of entities. It goes by
// the hash that a layout already has, which spares a write hashing the path
// again. It holds only entities that the map does.
type recentEntities []*entityIndex

const (
	slotsPerEntity = 8
	maxRecentSlots = 1 << 14
)

// get returns the entity whose rows all have layout l, or nil.
func (c recentEntities) get(l *layout) *entityIndex {
	if len(c) > 0 {
		if e := c[l.hash&uint64(len(c)-1)]; e != nil && e.layout == l {
			return e
		}
	}
	return nil
}

// set records the index of l's entity, or nil, in a store of so many entities.
func (c *recentEntities) set(l *layout, e *entityIndex, entities int) {
	switch want := min(slotsPerEntity*entities, maxRecentSlots); {
	case want == 0:
		*c = nil
		return
	case 2*len(*c) <= want || len(*c) > 4*want:
		*c = make(recentEntities, 1<<(bits.Len(uint(want))-1))
	}
	(*c)[l.hash&uint64(len(*c)-1)] = e
}
