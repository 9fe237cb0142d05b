package ranktree

import "sync/atomic"

// A Tree is a sequence of entries. Its methods need a writer's lock, except
// [Tree.Lend] and those of [View], which need a reader's. The zero Tree is
// empty and has no keys.
//
// Copy-on-write goes by epoch: a node made in the tree's current epoch is
// changed in place, and any other is copied first. The one exception is
// appending to the tail, which writes past the end of every view.
type Tree[T any] struct {
	View[T]
	epoch uint64
	lent  uint32 // atomic: a view of the current epoch is out
}

// New returns an empty tree whose entries have width keys each.
func New[T any](width int) Tree[T] {
	return Tree[T]{View: View[T]{width: uint16(width)}}
}

// Reset empties the tree and gives it a width. It keeps its room, if that is small and its own.
func (t *Tree[T]) Reset(width int) {
	t.thaw()
	r := &t.tail
	if r.epoch == t.epoch && int(r.stride) == width && !r.isMixed() && r.room < leafMin {
		clear(r.items)
		r.items, r.words = r.items[:0], r.words[:0]
	} else {
		*r = run[T]{}
	}
	t.body, t.len, t.width, t.source = nil, 0, uint16(width), 0
}

// Lend returns a view that later changes leave alone, in O(1). Any number of
// readers may call it at once.
func (t *Tree[T]) Lend() View[T] {
	if atomic.LoadUint32(&t.lent) == 0 {
		atomic.StoreUint32(&t.lent, 1)
	}
	return t.View
}

// Detach must be called on a copy of a Tree before the copy is changed. The
// original stays readable, and must not be changed again.
func (t *Tree[T]) Detach() { t.epoch++ }

// Fork returns an independent tree of the same entries, in O(1), that keeps
// only one column of keys or, with [NoColumn], none.
func (t *Tree[T]) Fork(column int) Tree[T] {
	t.epoch++
	f := Tree[T]{View: t.View, epoch: t.epoch}
	switch {
	case column == NoColumn:
		f.width, f.source = 0, 0
	case t.width > 1:
		f.width, f.source = 1, uint16(column)
	}
	f.own(&f.tail) // only one tree may append to it
	return f
}

// thaw starts a new epoch if the current one was lent.
func (t *Tree[T]) thaw() {
	if atomic.LoadUint32(&t.lent) != 0 {
		atomic.StoreUint32(&t.lent, 0)
		t.epoch++
	}
}

// Append adds an entry at the end, in O(1) amortised.
func (t *Tree[T]) Append(item *T, keys []int64, mark uint64) {
	r := &t.tail
	n := len(r.items)
	if n == cap(r.items) || mark != r.mark || r.isMixed() {
		t.appendSlowly(item, keys, mark)
		return
	}
	t.len++
	r.items = r.items[:n+1]
	r.items[n] = item
	copyKeys(r.words[len(r.words):][:len(keys)], keys)
	r.words = r.words[:len(r.words)+len(keys)]
}

func (t *Tree[T]) appendSlowly(item *T, keys []int64, mark uint64) {
	if !t.tail.takes(mark) {
		t.growTail(mark)
	}
	t.tail.push(item, keys, mark)
	t.len++
}

// growTail gives the tree a tail that takes an entry with a mark.
func (t *Tree[T]) growTail(mark uint64) {
	t.thaw()
	n := len(t.tail.items)
	switch {
	case n < cap(t.tail.items): // it is only the mark that does not fit
		t.tail = t.copyOf(&t.tail, 0, n, cap(t.tail.items), only(mark))
	case n == leafMax/2 && t.len > leafMax*5/4 && t.isSmallWindow():
		// Leaves of half the size waste little, and need no copying as they fill.
		marks := t.nextMarks(mark)
		t.seal(t.tail)
		t.tail = t.newRun(leafMax/2, marks)
	case n <= leafMax*3/4 && t.isSmallWindow():
		t.tail = t.copyOf(&t.tail, 0, n, roomFor(n+leafMin/2), only(mark))
	case n <= leafMax*3/4:
		t.tail = t.copyOf(&t.tail, 0, n, roomFor(min(max(n+1, 2*n-1), leafMax)), only(mark))
	default:
		marks, isWindow := t.nextMarks(mark), t.isSmallWindow()
		t.seal(t.tail)
		if isWindow {
			t.tail = t.newRun(leafMin, marks)
		} else {
			t.tail = t.newRun(leafMax, marks)
		}
	}
}

// nextMarks is for the leaf after the tail, which is likely to be mixed if the tail is.
func (t *Tree[T]) nextMarks(mark uint64) markSet {
	return markSet{some: mark, any: true, several: t.tail.isMixed() && mark != t.tail.markAt(len(t.tail.items)-1)}
}

// isSmallWindow reports whether the tree is small and has been losing entries at
// the front. It is then unlikely to grow, and spare room would be much of its size.
func (t *Tree[T]) isSmallWindow() bool {
	first := &t.tail
	if t.body != nil {
		first = &t.body.head
	}
	return t.len < 3*leafMax && (cap(first.items) < int(first.room) || t.body != nil && len(first.items) == 0)
}

// seal moves a leaf from the tail to the body. The first becomes the head, so
// that a small tree needs no root.
func (t *Tree[T]) seal(leaf run[T]) {
	if t.body == nil {
		t.ownBody().head = leaf
	} else {
		t.addLeaf(leaf, back)
	}
}

// Insert adds an entry at rank, in O(log n).
func (t *Tree[T]) Insert(rank int, item *T, keys []int64, mark uint64) {
	if rank == t.len {
		t.Append(item, keys, mark)
		return
	}
	t.thaw()
	if len(t.tail.items) == leafMax && rank >= t.len-leafMax {
		t.splitTail(rank - (t.len - leafMax))
	}
	inBody := t.len - len(t.tail.items)
	t.len++
	if rank >= inBody {
		t.insertInto(&t.tail, rank-inBody, item, keys, mark)
		return
	}
	b := t.ownBody()
	if len(b.head.items) == leafMax && rank < leafMax {
		left, right := t.halve(&b.head)
		t.addLeaf(right, front)
		b.head = left
	}
	if rank < len(b.head.items) {
		t.insertInto(&b.head, rank, item, keys, mark)
	} else {
		t.insertBelow(t.roomyRoot(), rank-len(b.head.items), item, keys, mark)
	}
}

// Replace puts another item in the entry at rank, in O(log n).
func (t *Tree[T]) Replace(rank int, item *T) {
	t.thaw()
	r := &t.tail
	if inBody := t.len - len(r.items); rank >= inBody {
		rank -= inBody
	} else if r = &t.ownBody().head; rank >= len(r.items) {
		rank -= len(r.items)
		n := &t.body.root
		for t.ownNode(n); n.kids != nil; t.ownNode(n) {
			var i int
			if i, rank = n.locate(rank); rank == 0 {
				n.items[i] = item
			}
			n = &n.kids[i]
		}
		r = &n.run
	}
	t.own(r)
	r.items[rank] = item
}

// splitTail makes room in a full tail for an i-th entry. If that is near the end,
// the entries before it stay together: one entry far ahead of the rest must not
// leave every later leaf half empty.
func (t *Tree[T]) splitTail(i int) {
	if i <= leafMax*3/4 {
		left, right := t.halve(&t.tail)
		t.seal(left)
		t.tail = right
		return
	}
	t.seal(t.copyOf(&t.tail, 0, i, roomFor(i), markSet{}))
	t.tail = t.copyOf(&t.tail, i, leafMax, leafMin*2, markSet{})
}

// Remove deletes the entry at rank, in O(log n); at either end, in O(1)
// amortised. The tree keeps no reference to it.
func (t *Tree[T]) Remove(rank int) {
	t.thaw()
	if b := t.body; rank == 0 && b != nil && len(b.head.items) > 1 && b.head.epoch == t.epoch && b.epoch == t.epoch && t.len > leafMax {
		b.head.cutFirst() // the common case needs none of what follows
		t.len--
		return
	}
	if inBody := t.len - len(t.tail.items); rank < inBody {
		t.removeFromBody(rank)
	} else {
		t.removeFromTail(rank - inBody)
	}
	t.len--
	if t.len == len(t.tail.items) {
		t.body = nil
	}
	if t.body != nil && t.len <= leafMax/2 || t.body == nil && t.len <= int(t.tail.room)/4 {
		t.flatten()
	}
}

func (t *Tree[T]) removeFromBody(rank int) {
	b := t.ownBody()
	if rank == 0 && len(b.head.items) == 0 {
		b.head = t.takeLeaf(front)
	}
	if rank >= len(b.head.items) {
		t.removeBelow(&b.root, rank-len(b.head.items))
		b.lowerRoot()
		return
	}
	t.own(&b.head)
	b.head.remove(rank)
	if len(b.head.items) == 0 {
		b.head = run[T]{}
	}
}

func (t *Tree[T]) removeFromTail(i int) {
	t.own(&t.tail)
	t.tail.remove(i)
	if len(t.tail.items) > 0 || t.body == nil {
		return
	}
	b := t.ownBody()
	if b.root.count > 0 {
		t.tail = t.takeLeaf(back)
	} else {
		t.tail, b.head = b.head, run[T]{}
	}
	t.own(&t.tail) // a fork may share it
}

// flatten moves the few entries that are left into a tail that just fits.
func (t *Tree[T]) flatten() {
	if t.len == 0 {
		t.tail, t.body = run[T]{}, nil
		return
	}
	leaves := make([]*run[T], 0, 4)
	for rank := 0; rank < t.len; {
		r, _ := t.leaf(rank)
		leaves, rank = append(leaves, r), rank+len(r.items)
	}
	t.tail, t.body = t.join(leaves...), nil
}

func (t *Tree[T]) ownBody() *body[T] {
	switch {
	case t.body == nil:
		t.body = &body[T]{epoch: t.epoch}
	case t.body.epoch != t.epoch:
		t.body = &body[T]{head: t.body.head, root: t.body.root, epoch: t.epoch}
	}
	return t.body
}
