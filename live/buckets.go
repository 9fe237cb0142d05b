package live

import "github.com/rowstore-go/rowstore/internal/shrinkmap"

// buckets file a table's entries under keys of another type. They point to where
// the table keeps each value. An empty bucket takes no memory.
type buckets[G, K comparable, V any] struct {
	byGroup shrinkmap.Map[G, *bucket[K, V]]
}

// A bucket holds one entry outside its map, since many never have a second and the
// smallest map has room for eight. A nil bucket is empty.
type bucket[K comparable, V any] struct {
	key   K
	place *V // nil if that entry has left
	more  shrinkmap.Map[K, *V]
}

// add files a key under a group, unless it is there.
func (bs *buckets[G, K, V]) add(group G, key K, place *V) error {
	b := bs.byGroup.Get(group)
	switch {
	case b == nil:
		if err := checkKey(group); err != nil {
			return err
		}
		bs.byGroup.Set(group, &bucket[K, V]{key: key, place: place})
	case b.place == nil || b.key != key:
		b.more.Set(key, place)
	}
	return nil
}

// remove takes a key out of a group, and reports whether it was there.
func (bs *buckets[G, K, V]) remove(group G, key K) bool {
	b := bs.byGroup.Get(group)
	if b == nil {
		return false
	}
	before := b.len()
	if b.place != nil && b.key == key {
		*b = bucket[K, V]{more: b.more}
	} else {
		b.more.Delete(key)
	}
	if b.len() == 0 {
		bs.byGroup.Delete(group)
	}
	return b.len() < before
}

func (b *bucket[K, V]) len() int {
	switch {
	case b == nil:
		return 0
	case b.place == nil:
		return b.more.Len()
	}
	return 1 + b.more.Len()
}

func (b *bucket[K, V]) all(yield func(K, *V) bool) {
	if b == nil || b.place != nil && !yield(b.key, b.place) {
		return
	}
	b.more.All()(yield)
}
