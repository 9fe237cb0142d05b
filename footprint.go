package rowstore

// The estimate behind [Stats.Bytes]. It depends on the live rows alone, never
// on how they came or on spare capacity, so it cannot drift. Each figure is a
// structure's size plus its usual slack.
const (
	idEntryBytes     = 10  // a row in a tree by id
	columnBytes      = 14  // a time in an entity of one shape: between 8 in one tree and 21 in a lane
	laneEntryBytes   = 23  // a row and its time in a group's tree
	entityBytes      = 288 // an entityIndex, its layout and its places in the tables
	laneBytes        = 72
	groupBytes       = 152
	memberBytes      = 26
	variantBytes     = 88  // a layout and its place in the map
	variantsMapBytes = 224 // the rest of the smallest map
)

// footprint estimates the entity's indexes, in O(timelines). It leaves out the
// rows themselves and the path.
func (e *entityIndex) footprint() int64 {
	n := e.rows.Len()
	if n == 0 {
		return 0
	}
	if e.layout == nil {
		bytes := entityBytes + int64(n)*idEntryBytes + variantsMapBytes + int64(e.variants.Len())*variantBytes
		for i := range e.lanes {
			l := &e.lanes[i]
			bytes += int64(laneBytes+len(l.groups)*groupBytes+len(l.members)*memberBytes) + int64(l.entries)*laneEntryBytes
		}
		return bytes
	}
	sh := e.layout.shape
	bytes := entityBytes + int64(n)*regularEntryBytes(sh)
	lanes := len(e.lanes)
	if n > fewRows { // which lanes it has depends on its past, so it pays for all
		lanes = len(sh.timelines)
	}
	return bytes + int64(lanes*(laneBytes+groupBytes+(1+len(sh.slots))*memberBytes))
}

// regularEntryBytes is what each row adds to an entity of one shape.
func regularEntryBytes(sh *shape) int64 { return int64(idEntryBytes + len(sh.timelines)*columnBytes) }

// shapeBytes estimates a shape, its columns and their places in the schema.
func shapeBytes(sh *shape) int64 {
	return int64(192 + 2*len(sh.key) + 64*len(sh.slots) + 16*len(sh.timelines))
}
