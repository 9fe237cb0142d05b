package live

import "slices"

// A column is a list with no gaps, whose memory follows its length.
//
// A table keeps its cells in one, and a cell's index there is its slot. A step that
// needs to remember something of each entry keeps a column of its own, which [follow]
// keeps in line. So a change finds what it needs without hashing its key again.
type column[T any] []T

// push appends an item. It doubles a full column, since the smaller steps that append takes
// with long slices leave several times as much garbage.
func (c *column[T]) push(item T) {
	if len(*c) == cap(*c) {
		*c = append(make([]T, 0, max(1, 2*len(*c))), *c...)
	}
	*c = append(*c, item)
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

// follow calls f with each of a table's changes, and with the item for that entry in a
// step's column. A new entry gets a zero item, and that of an entry that has gone is
// dropped when f returns.
func follow[K comparable, V, S any](t *Table[K, V], items *column[S], f func(*change[K, V], *S)) {
	p := &t.graph.pass
	for i := range t.changes {
		c := &t.changes[i]
		if !c.Had {
			var zero S
			items.push(zero)
		}
		p.at = c.cell
		f(c, &(*items)[c.slot])
		if !c.Has {
			items.drop(c.slot)
		}
	}
	if len(*items) != len(t.cells) {
		panic("live: a step is out of line with its input")
	}
}
