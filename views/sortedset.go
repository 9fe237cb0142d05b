package views

import "github.com/google/btree"

// A sortedSet is a B-tree that holds no memory while it is empty. Its owner
// does the locking.
type sortedSet[T any] struct {
	less btree.LessFunc[T]
	tree *btree.BTreeG[T] // nil while empty
}

func (s *sortedSet[T]) len() int {
	if s.tree == nil {
		return 0
	}
	return s.tree.Len()
}

func (s *sortedSet[T]) get(like T) (item T, ok bool) {
	if s.tree == nil {
		return item, false
	}
	return s.tree.Get(like)
}

// put adds item, and returns the equal one that it replaced, if any.
func (s *sortedSet[T]) put(item T) (old T, replaced bool) {
	if s.tree == nil {
		const degree = 16
		// A free list would keep nodes after their items have gone.
		s.tree = btree.NewWithFreeListG(degree, s.less, btree.NewFreeListG[T](0))
	}
	return s.tree.ReplaceOrInsert(item)
}

func (s *sortedSet[T]) remove(like T) (item T, ok bool) {
	if s.tree == nil {
		return item, false
	}
	item, ok = s.tree.Delete(like)
	if s.tree.Len() == 0 {
		s.tree = nil
	}
	return item, ok
}

// snapshot returns a copy that later changes leave alone, in O(1). It needs the
// writer's lock, since Clone writes to its receiver.
func (s *sortedSet[T]) snapshot() sortedSet[T] {
	if s.tree == nil {
		return *s
	}
	return sortedSet[T]{s.less, s.tree.Clone()}
}

// ascend visits every item in order, until visit returns false.
func (s *sortedSet[T]) ascend(visit func(T) bool) {
	if s.tree != nil {
		s.tree.Ascend(visit)
	}
}

// ascendFrom visits the items not less than from, until visit returns false.
func (s *sortedSet[T]) ascendFrom(from T, visit func(T) bool) {
	if s.tree != nil {
		s.tree.AscendGreaterOrEqual(from, visit)
	}
}

// ceiling returns the least item not less than like, or the zero T.
func (s *sortedSet[T]) ceiling(like T) (item T) {
	s.ascendFrom(like, func(found T) bool { item = found; return false })
	return item
}

// floor returns the greatest item not greater than like, or the zero T.
func (s *sortedSet[T]) floor(like T) (item T) {
	if s.tree != nil {
		s.tree.DescendLessOrEqual(like, func(found T) bool { item = found; return false })
	}
	return item
}
