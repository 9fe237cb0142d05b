package live

import (
	"iter"
	"slices"
)

// Groups finds a table's entries by keys of your own; see [Group].
type Groups[G, K comparable, V any] struct {
	table   *Table[K, V]
	by      func(K, V) []G
	buckets buckets[G, K, V]
	before  []G // room for the groups that an entry was in
}

// Group declares an index that files each of t's entries under every group that by
// returns for it: once each, even if by repeats one. A group must not hold a NaN.
//
// A change costs a call of by for the old value and one for the new, and O(1) for
// each group that they return.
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
	return entries(tx, gs.buckets.byGroup.Get(group).all)
}

// Count returns the number of entries in a group, in O(1).
func (gs *Groups[G, K, V]) Count(tx Tx, group G) int {
	tx.check(gs.table.graph)
	return gs.buckets.byGroup.Get(group).len()
}

func (gs *Groups[G, K, V]) run(commit) error {
	for i := range gs.table.changes {
		if err := gs.refile(&gs.table.changes[i]); err != nil {
			return err
		}
		gs.before = recycle(gs.before)
	}
	return nil
}

func (gs *Groups[G, K, V]) refile(c *change[K, V]) error {
	var after []G
	if c.Had {
		gs.before = append(gs.before, gs.by(c.Key, c.Old)...) // a copy, in case by reuses its slice
	}
	if c.Has {
		after = gs.by(c.Key, c.New)
	}
	if slices.Equal(gs.before, after) {
		return nil
	}
	for i, group := range gs.before {
		wasThere := gs.buckets.remove(group, c.Key)
		if !wasThere && !slices.Contains(gs.before[:i], group) {
			return errImpure
		}
	}
	for _, group := range after {
		if err := gs.buckets.add(group, c.Key, c.place); err != nil {
			return err
		}
	}
	return nil
}
