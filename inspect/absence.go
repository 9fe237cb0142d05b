package inspect

import (
	"math"

	"github.com/rowstore-go/rowstore"
)

// clearedBy returns the row whose clear leaves a component without a value at a
// time, given that it has none there. It is false if there just is no value yet.
func clearedBy(snap *rowstore.Snapshot, entity rowstore.EntityPath, name rowstore.ComponentName, at rowstore.Stamp) (rowstore.Row, bool) {
	q := rowstore.Query{Entity: entity, Component: name, Descending: true}
	timed := q
	timed.During = at.Timeline.Until(at.Time)
	for _, row := range rowsAt(snap, timed, 0, 1) {
		if cell, _ := row.Cell(name); cell.Len() == 0 {
			return row, true
		}
	}

	// Only a scan finds a static row. A static clear hides every value, so one
	// that shows anywhere saves the scan.
	if showsAtAnEnd(snap, entity, name) {
		return rowstore.Row{}, false
	}
	for row := range snap.Rows(q) {
		if row.IsStatic() {
			return row, true
		}
	}
	return rowstore.Row{}, false
}

// showsAtAnEnd reports whether a component has a value at its first or last row on any timeline.
func showsAtAnEnd(snap *rowstore.Snapshot, entity rowstore.EntityPath, name rowstore.ComponentName) bool {
	for _, tl := range snap.Timelines() {
		for _, first := range rowsAt(snap, rowstore.Query{Entity: entity, Component: name, During: tl.All()}, 0, 1) {
			start, _ := first.Time(tl)
			for _, t := range []int64{start, math.MaxInt64} {
				if _, ok := snap.LatestAt(entity, name, tl.At(t)); ok {
					return true
				}
			}
		}
	}
	return false
}
