package views

import (
	"slices"

	"github.com/rowstore-go/rowstore"
)

// CompactedEvents is the net effect of a batch of events; see [Compact].
//
// A count is rows added less rows removed, over all stores. No map holds a zero
// count, an empty list or an empty map, and one with no entries is nil. So a row
// replaced by another like it shows in Added and Removed alone.
type CompactedEvents struct {
	// Added and Removed hold each store's ids, in ascending order.
	Added, Removed map[rowstore.StoreID][]rowstore.RowID
	// Entities counts rows at their own path, not at its ancestors.
	Entities map[rowstore.EntityPath]int
	// Components counts the rows that have a cell, cleared or not.
	Components map[rowstore.ComponentName]int
	// Times counts rows at each time on each timeline.
	Times map[rowstore.Timeline]map[int64]int
	// Static counts the rows that are on no timeline.
	Static int
}

// Compact returns the net effect of events, which may span several commits and
// stores, each store's in order. A row is known by StoreID and RowID together.
// One that is added and removed within the batch cancels out, a replayed event
// is an addition, and a row that is added twice counts once.
//
// Compact costs O(n log n), and neither changes nor keeps events or their rows,
// so a view may pass it the slice that it is lent.
func Compact(events []rowstore.StoreEvent) CompactedEvents {
	type identity struct {
		store rowstore.StoreID
		id    rowstore.RowID
	}
	// A row's first event says whether it was there before the batch, and its
	// last whether it is there after.
	type history struct{ first, last int }
	rows := make(map[identity]history, len(events))
	for i, e := range events {
		if e.Delta() == 0 {
			continue
		}
		key := identity{e.StoreID, e.Row.ID()}
		h, seen := rows[key]
		if !seen {
			h.first = i
		}
		h.last = i
		rows[key] = h
	}

	var c CompactedEvents
	for _, h := range rows {
		if e := events[h.last]; e.Kind == events[h.first].Kind {
			c.include(e)
		}
	}
	for _, ids := range c.Added {
		slices.SortFunc(ids, rowstore.RowID.Compare)
	}
	for _, ids := range c.Removed {
		slices.SortFunc(ids, rowstore.RowID.Compare)
	}
	c.Entities = withoutZeros(c.Entities)
	c.Components = withoutZeros(c.Components)
	for timeline, times := range c.Times {
		if c.Times[timeline] = withoutZeros(times); c.Times[timeline] == nil {
			delete(c.Times, timeline)
		}
	}
	if len(c.Times) == 0 {
		c.Times = nil
	}
	return c
}

// include counts an event that no other cancels. It may leave zero counts.
func (c *CompactedEvents) include(e rowstore.StoreEvent) {
	ids, delta := &c.Added, e.Delta()
	if delta < 0 {
		ids = &c.Removed
	}
	*ids = writableMap(*ids)
	(*ids)[e.StoreID] = append((*ids)[e.StoreID], e.Row.ID())

	c.Entities = writableMap(c.Entities)
	c.Entities[e.Row.Entity()] += delta
	c.Components = writableMap(c.Components)
	for cell := range e.Row.Cells() {
		c.Components[cell.Component()] += delta
	}
	for stamp := range e.Row.Stamps() {
		c.Times = writableMap(c.Times)
		times := writableMap(c.Times[stamp.Timeline])
		times[stamp.Time] += delta
		c.Times[stamp.Timeline] = times
	}
	if e.Row.IsStatic() {
		c.Static += delta
	}
}

func writableMap[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}

// withoutZeros deletes the zero counts, and returns nil if nothing is left.
func withoutZeros[K comparable](counts map[K]int) map[K]int {
	for key, n := range counts {
		if n == 0 {
			delete(counts, key)
		}
	}
	if len(counts) == 0 {
		return nil
	}
	return counts
}
