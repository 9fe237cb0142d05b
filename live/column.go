package live

import "slices"

// A column is a list with no gaps, whose memory follows its length.
//
// A table keeps its cells in one, and a cell's index there is its slot. A step that
// needs to remember something of each entry keeps a column of its own, and makes the
// same calls of at and drop as it goes through the table's changes. So the two stay
// in line, and a change finds what it needs without hashing its key again.
type column[T any] []T

// at returns the item in a slot. The slot past the end gets a new, zero item. The
// pointer is good until the next call.
func (c *column[T]) at(slot int) *T {
	if slot == len(*c) {
		var zero T
		*c = append(*c, zero)
	}
	return &(*c)[slot]
}

// drop removes the item in a slot, and moves the last one there.
func (c *column[T]) drop(slot int) {
	items, last := *c, len(*c)-1
	items[slot] = items[last]
	clear(items[last:])
	switch {
	case last == 0:
		*c = nil
	case last < cap(items)/4:
		*c = slices.Clone(items[:last])
	default:
		*c = items[:last]
	}
}
