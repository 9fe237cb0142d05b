package live

import "github.com/rowstore-go/rowstore/internal/shrinkmap"

// buckets file a table's cells under keys of another type. An empty bucket takes no
// memory.
type buckets[G, K comparable, V any] struct {
	byGroup shrinkmap.Map[G, *bucket[G, K, V]]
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

// members returns a group's members, read-only.
func (bs *buckets[G, K, V]) members(group G) []*member[G, K, V] {
	if b := bs.byGroup.Get(group); b != nil {
		return b.members
	}
	return nil
}

// open returns a group's bucket. If that is new, the caller must add to it.
func (bs *buckets[G, K, V]) open(group G) (*bucket[G, K, V], error) {
	if b := bs.byGroup.Get(group); b != nil {
		return b, nil
	}
	if err := checkKey(group); err != nil {
		return nil, err
	}
	b := &bucket[G, K, V]{group: group}
	bs.byGroup.Set(group, b)
	return b, nil
}

func (b *bucket[G, K, V]) add(m *member[G, K, V]) {
	m.bucket, m.slot = b, len(b.members)
	b.members = append(b.members, m)
}

// endsWith reports whether a cell was the last to be added.
func (b *bucket[G, K, V]) endsWith(c *cell[K, V]) bool {
	return len(b.members) > 0 && b.members[len(b.members)-1].cell == c
}

func (bs *buckets[G, K, V]) remove(m *member[G, K, V]) {
	b := m.bucket
	b.members[len(b.members)-1].slot = m.slot
	b.members.drop(m.slot)
	if len(b.members) == 0 {
		bs.byGroup.Delete(b.group)
	}
}
