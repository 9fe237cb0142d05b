package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// Step 1: choose the state. Many stores may feed one view, so put the StoreID
// in the key to keep them apart.

// componentCounts is a view of how many rows hold each component, per store.
type componentCounts map[countKey]int

type countKey struct {
	store     rowstore.StoreID
	component rowstore.ComponentName
}

// Step 2: fold events into it. Delta is +1 for an addition and -1 for a
// deletion, and both carry the whole row, so one line handles the two.

func (c componentCounts) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		for cell := range e.Row.Cells() {
			key := countKey{e.StoreID, cell.Component()}
			c[key] += e.Delta()
			// Step 3: drop what is empty, or the view grows while the store does not.
			if c[key] == 0 {
				delete(c, key)
			}
		}
	}
}

// Step 4: keep enough to undo. A minimum and a maximum cannot be subtracted
// from, so a view of ranges keeps every live time, duplicates included.

// timeRanges is a view of each entity's sorted times on each timeline, over
// all stores together.
type timeRanges map[rangeKey][]int64

type rangeKey struct {
	entity   rowstore.EntityPath
	timeline rowstore.Timeline
}

func (r timeRanges) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		for stamp := range e.Row.Stamps() { // a static row has none
			key := rangeKey{e.Row.Entity(), stamp.Timeline}
			times := r[key]
			// A deletion always follows its addition, so it finds its time.
			i, _ := slices.BinarySearch(times, stamp.Time)
			switch {
			case e.Kind == rowstore.Addition:
				r[key] = slices.Insert(times, i, stamp.Time)
			case len(times) > 1:
				r[key] = slices.Delete(times, i, i+1)
			default:
				delete(r, key)
			}
		}
	}
}

func (c componentCounts) String() string {
	var lines []string
	for key, n := range c {
		lines = append(lines, fmt.Sprintf("%-10s %-9s %d", key.store, key.component, n))
	}
	return section("rows per component", lines)
}

func (r timeRanges) String() string {
	var lines []string
	for key, times := range r {
		lines = append(lines, fmt.Sprintf("%-10s %-9s %d..%d", key.entity, key.timeline.Name(), times[0], times[len(times)-1]))
	}
	return section("time ranges", lines)
}

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return "  " + title + ": empty\n"
	}
	slices.Sort(lines)
	return "  " + title + ":\n    " + strings.Join(lines, "\n    ") + "\n"
}
