package live

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// Groups finds a table's entries by keys of your own; see [Group].
type Groups[G, K comparable, V any] struct {
	node
	table   *Table[K, V]
	by      func(K, V) []G
	buckets shrinkmap.Map[G, *bucket[G, K, V]] // none is empty
	places  column[*member[G, K, V]]           // the first of each entry's
	members int

	readers groupSignals[G]
	feeds   feeds[G, K, V]
	topics  []*topic[K, V] // those that have changes in the present pass
}

type bucket[G, K comparable, V any] struct {
	group   G
	members column[*member[G, K, V]]
}

// A member is one cell's place in one bucket.
type member[G, K comparable, V any] struct {
	cell   *cell[K, V]
	bucket *bucket[G, K, V]
	slot   int              // in the bucket
	next   *member[G, K, V] // the same cell's place in another
}

// Group declares an index that files each of t's entries under every group that by
// returns for it: once each, even if by repeats one. A group must not hold a NaN.
//
// A change costs one call of by, and O(1) for each group that the entry was or is in.
func Group[K, G comparable, V any](t *Table[K, V], by func(K, V) []G) *Groups[G, K, V] {
	d := declaring("Group")
	t.checkArguments(d, by == nil)
	gs := &Groups[G, K, V]{table: t, by: by}
	t.graph.declare(&gs.node, d, gs, &t.node)
	return gs
}

// Named is as [Table.Named].
func (gs *Groups[G, K, V]) Named(name string) *Groups[G, K, V] {
	gs.rename(name)
	return gs
}

// Get yields a group's entries, in no order and at O(1) each.
func (gs *Groups[G, K, V]) Get(tx Tx, group G) iter.Seq2[K, V] {
	gs.readers.readMembers(tx.use(&gs.node), group)
	return entries(tx, gs.membersOf(group), func(m *member[G, K, V]) *cell[K, V] { return m.cell })
}

// Count returns the number of entries in a group, in O(1).
func (gs *Groups[G, K, V]) Count(tx Tx, group G) int {
	return gs.readers.counts.read(tx.use(&gs.node), group, gs.count)
}

// Feed is [Table.Feed] for the entries of one group. A key that leaves the group is
// reported as gone. A change costs only the feeds of the groups that it concerns. A group
// that holds a NaN panics.
func (gs *Groups[G, K, V]) Feed(group G) *Feed[K, V] {
	if hasNaN(group) {
		panic(misuse("Feed is given the group %v, which does not equal itself", group))
	}
	return newFeed(gs.table, &gs.feeds, group, func(tx Tx) iter.Seq2[K, V] { return gs.Get(tx, group) })
}

func (gs *Groups[G, K, V]) count(group G) int { return len(gs.membersOf(group)) }

func (gs *Groups[G, K, V]) membersOf(group G) []*member[G, K, V] {
	if b := gs.buckets.Get(group); b != nil {
		return b.members
	}
	return nil
}

func (gs *Groups[G, K, V]) compute() (changes, size int) {
	watched := gs.readers.members.byKey.Len()+gs.readers.counts.byKey.Len() > 0 || gs.feeds.inUse.Load()
	follow(gs.table, &gs.places, func(c *change[K, V], first **member[G, K, V]) {
		var groups []G
		if c.Has {
			groups = gs.by(c.Key, c.New)
		}
		if isFiledUnder(*first, groups) {
			if changes += len(groups); watched {
				gs.notify(*first, c.Change)
			}
			return
		}
		if watched {
			gs.notify(*first, Change[K, V]{Key: c.Key, Old: c.Old, Had: true})
		}
		before := gs.members
		gs.unfile(*first)
		without := gs.members
		gs.file(first, c.cell, groups)
		if changes += before + gs.members - 2*without; watched {
			gs.notify(*first, Change[K, V]{Key: c.Key, New: c.New, Has: true})
		}
	})
	gs.readers.fireCounts(gs.count)
	return changes, gs.members
}

// notify tells the readers and feeds of an entry's groups of a change.
func (gs *Groups[G, K, V]) notify(first *member[G, K, V], c Change[K, V]) {
	for m := first; m != nil; m = m.next {
		gs.readers.changed(m.bucket.group)
		if t := gs.feeds.topic(m.bucket.group); t != nil {
			if len(t.changes) == 0 {
				gs.topics = append(gs.topics, t)
			}
			t.changes = append(t.changes, change[K, V]{Change: c})
		}
	}
}

func (gs *Groups[G, K, V]) publish() {
	for _, t := range gs.topics {
		t.push(t.changes)
		t.changes = recycle(t.changes, 0)
	}
	gs.topics = recycle(gs.topics, gs.members)
}

func (gs *Groups[G, K, V]) entries(tx Tx) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for group := range gs.buckets.All() {
			for key, value := range gs.Get(tx, group) {
				if !yield(Pair[G, K]{group, key}, value) {
					return
				}
			}
		}
	}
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
		b := m.bucket
		b.members[len(b.members)-1].slot = m.slot
		b.members.drop(m.slot)
		gs.members--
		if len(b.members) == 0 {
			gs.buckets.Delete(b.group)
		}
	}
}

// file puts a cell that is in no bucket into some. It reuses the chain of members
// that starts at link, and makes it the right length.
func (gs *Groups[G, K, V]) file(link **member[G, K, V], c *cell[K, V], groups []G) {
	for i, group := range groups {
		b := gs.buckets.Get(group)
		if b == nil {
			checkKey(group)
			b = &bucket[G, K, V]{group: group}
			gs.buckets.Set(group, b)
		} else if i > 0 && b.members[len(b.members)-1].cell == c {
			continue // by has repeated this group; looking costs a cache miss, which the first is spared
		}
		if *link == nil {
			*link = &member[G, K, V]{cell: c}
		}
		m := *link
		m.bucket, m.slot = b, len(b.members)
		b.members = append(b.members, m)
		gs.members++
		link = &m.next
	}
	*link = nil
}
