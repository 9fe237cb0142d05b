package live

import "iter"

// Groups finds a table's entries by keys of your own; see [Group].
type Groups[G, K comparable, V any] struct {
	table   *Table[K, V]
	by      func(K, V) []G
	buckets buckets[G, K, V]
	places  column[*member[G, K, V]] // the first of each entry's
}

// Group declares an index that files each of t's entries under every group that by
// returns for it: once each, even if by repeats one. A group must not hold a NaN.
//
// A change costs one call of by, and O(1) for each group that the entry was or is in.
func Group[K, G comparable, V any](t *Table[K, V], by func(K, V) []G) *Groups[G, K, V] {
	name := nameAtCaller("Group")
	t.checkArguments(name, by == nil)
	gs := &Groups[G, K, V]{table: t, by: by}
	t.graph.declare(step{name, gs.run}, nil)
	return gs
}

// Get yields a group's entries, in no order and at O(1) each.
func (gs *Groups[G, K, V]) Get(tx Tx, group G) iter.Seq2[K, V] {
	tx.check(gs.table.graph)
	return entries(tx, gs.buckets.members(group), func(m *member[G, K, V]) *cell[K, V] { return m.cell })
}

// Count returns the number of entries in a group, in O(1).
func (gs *Groups[G, K, V]) Count(tx Tx, group G) int {
	tx.check(gs.table.graph)
	return len(gs.buckets.members(group))
}

func (gs *Groups[G, K, V]) run(*commit) error {
	for i := range gs.table.changes {
		c := &gs.table.changes[i]
		first := gs.places.at(c.slot)
		if !c.Has {
			gs.unfile(*first)
			gs.places.drop(c.slot)
			continue
		}
		groups := gs.by(c.Key, c.New)
		if isFiledUnder(*first, groups) {
			continue
		}
		gs.unfile(*first)
		if err := gs.file(first, c.cell, groups); err != nil {
			return err
		}
	}
	return nil
}

func isFiledUnder[G, K comparable, V any](m *member[G, K, V], groups []G) bool {
	for _, group := range groups {
		if m == nil || m.bucket.group != group {
			return false
		}
		m = m.next
	}
	return m == nil
}

func (gs *Groups[G, K, V]) unfile(first *member[G, K, V]) {
	for m := first; m != nil; m = m.next {
		gs.buckets.remove(m)
	}
}

// file puts a cell that is in no bucket into some. It reuses the chain of members
// that starts at link, and makes it the right length.
func (gs *Groups[G, K, V]) file(link **member[G, K, V], c *cell[K, V], groups []G) error {
	for i, group := range groups {
		b, err := gs.buckets.open(group)
		if err != nil {
			return err
		}
		// Has by repeated this group? Looking costs a cache miss, which the first is spared.
		if i > 0 && b.endsWith(c) {
			continue
		}
		if *link == nil {
			*link = &member[G, K, V]{cell: c}
		}
		b.add(*link)
		link = &(*link).next
	}
	*link = nil
	return nil
}
