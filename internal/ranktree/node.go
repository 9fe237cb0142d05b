package ranktree

import "slices"

const (
	// Not a power of two: trees that grow in step would all have their ends in
	// the same few sets of the CPU's cache. It fills Go's size classes too.
	leafMax  = 56
	leafMin  = leafMax / 4
	innerMax = 32
	innerMin = innerMax / 4
)

type end bool

const front, back end = true, false

// A node is a leaf, or an inner node whose run holds each child's first entry.
// Children are held by value, which saves a cache miss on each level.
type node[T any] struct {
	run[T]
	kids  []node[T] // nil in a leaf; owned along with the run
	count int       // entries in the leaves below
	tally *tally    // of their marks; nil if they all have the run's mark. Owned likewise.
	shelf *shelf    // see [Summarizer]; nil in a leaf. Owned likewise.
}

func (n *node[T]) limits() (least, most int) {
	if n.kids == nil {
		return leafMin, leafMax
	}
	return innerMin, innerMax
}

// locate returns the child that holds rank, and the rank within it. The rank
// past the end belongs to the last child.
//
// Each child's count is in a cache line of its own, so this and countBefore work
// from the nearer end.
func (n *node[T]) locate(rank int) (i, within int) {
	kids := n.kids
	if rank > n.count/2 {
		i = len(kids) - 1
		for rank -= n.count - kids[i].count; rank < 0; rank += kids[i].count {
			i--
		}
		return i, rank
	}
	for rank >= kids[i].count {
		rank -= kids[i].count
		i++
	}
	return i, rank
}

// countBefore returns the number of entries below the children before the i-th.
func (n *node[T]) countBefore(i int) (count int) {
	kids, sign := n.kids[:i], 1
	if 2*i > len(n.kids) {
		kids, sign, count = n.kids[i:], -1, n.count
	}
	for k := range kids {
		count += sign * kids[k].count
	}
	return count
}

// recount sets a node's count and tally from its entries or children.
func (n *node[T]) recount() {
	n.count, n.tally = 0, nil
	for i := range n.kids {
		n.countKid(&n.kids[i], +1)
	}
	if n.kids != nil {
		return
	}
	n.count = len(n.items)
	if n.isMixed() {
		n.tally = new(tally)
		for i := range n.items {
			n.countMark(n.markAt(i), +1)
		}
	}
}

// countEntry follows the insertion or removal of an entry below a node.
func (n *node[T]) countEntry(mark uint64, delta int) {
	switch {
	case n.kids == nil && n.isMixed() != (n.tally != nil):
		n.recount() // the leaf was copied into the other form
	case n.kids == nil && !n.isMixed():
		n.count += delta
	default:
		n.count += delta
		n.countMark(mark, delta)
	}
}

// ownCounts is the part of ownNode that is not about entries or children.
func (t *Tree[T]) ownCounts(n *node[T]) {
	if n.tally != nil {
		n.tally = new(*n.tally)
	}
	n.shelf = t.newShelf(n)
}

func (t *Tree[T]) ownNode(n *node[T]) {
	if n.epoch != t.epoch {
		n.kids = slices.Clone(n.kids)
		t.ownCounts(n)
		t.own(&n.run)
	}
}

func (t *Tree[T]) insertKid(n *node[T], i int, kid node[T]) {
	t.insertInto(&n.run, i, kid.items[0], t.keysAt(&kid.run, 0), 0)
	n.kids = slices.Insert(n.kids, i, kid)
	if len(n.kids) == 1 { // a new root
		n.shelf = t.newShelf(n)
	}
}

func (n *node[T]) removeKid(i int) {
	n.remove(i)
	n.kids = slices.Delete(n.kids, i, i+1)
}

// noteFirst copies child i's first entry up into n.
func (t *Tree[T]) noteFirst(n *node[T], i int) {
	kid := &n.kids[i]
	n.set(i, kid.items[0], t.keysAt(&kid.run, 0), 0)
}

func (t *Tree[T]) splitKid(n *node[T], i int) {
	var left, right node[T]
	kid := &n.kids[i]
	left.run, right.run = t.halve(&kid.run)
	if kid.kids != nil {
		left.kids, right.kids = slices.Clone(kid.kids[:len(left.items)]), slices.Clone(kid.kids[len(left.items):])
		left.shelf, right.shelf = t.newShelf(kid), t.newShelf(kid)
	}
	left.recount()
	right.recount()
	*kid = left
	t.insertKid(n, i+1, right)
}

// roomyRoot returns the root, with room for one more child.
func (t *Tree[T]) roomyRoot() *node[T] {
	root := &t.ownBody().root
	if len(root.kids) == innerMax {
		old := *root
		*root = node[T]{run: t.newRun(2, markSet{})}
		t.insertKid(root, 0, old)
		root.recount()
	}
	return root
}

func (b *body[T]) lowerRoot() {
	switch kids := b.root.kids; {
	case len(kids) == 0:
		b.root = node[T]{}
	case len(kids) == 1 && kids[0].kids != nil:
		b.root = kids[0]
	}
}

// enter is locate for a descent that adds: it splits the child if it is full.
func (t *Tree[T]) enter(n *node[T], rank int) (i, within int) {
	i, within = n.locate(rank)
	if _, most := n.kids[i].limits(); len(n.kids[i].items) < most {
		return i, within
	}
	t.splitKid(n, i)
	return n.locate(rank)
}

func (t *Tree[T]) insertBelow(n *node[T], rank int, item *T, keys []int64, mark uint64) {
	if n.kids == nil {
		if n.epoch != t.epoch {
			t.ownCounts(n) // insertInto copies the rest, with room to spare
		}
		t.insertInto(&n.run, rank, item, keys, mark)
	} else {
		t.ownNode(n)
		i, within := t.enter(n, rank)
		t.insertBelow(&n.kids[i], within, item, keys, mark)
		if within == 0 {
			t.noteFirst(n, i)
		}
	}
	n.countEntry(mark, +1)
}

// addLeaf hangs a leaf at one end of the root.
func (t *Tree[T]) addLeaf(leaf run[T], at end) {
	n := node[T]{run: leaf}
	n.recount()
	t.addLeafBelow(t.roomyRoot(), n, at)
}

func (t *Tree[T]) addLeafBelow(n *node[T], leaf node[T], at end) {
	t.ownNode(n)
	i, rank := 0, 0
	if at == back {
		i, rank = len(n.kids), n.count
	}
	if n.kids == nil || n.kids[0].kids == nil {
		t.insertKid(n, i, leaf)
	} else {
		i, _ = t.enter(n, rank)
		t.addLeafBelow(&n.kids[i], leaf, at)
		t.noteFirst(n, i)
	}
	n.countKid(&leaf, +1)
}

// removeBelow returns the mark of the entry that it removes.
func (t *Tree[T]) removeBelow(n *node[T], rank int) (mark uint64) {
	t.ownNode(n)
	if n.kids == nil {
		mark = n.markAt(rank)
		n.remove(rank)
	} else {
		i, within := n.locate(rank)
		kid := &n.kids[i]
		mark = t.removeBelow(kid, within)
		if least, _ := kid.limits(); within == 0 || len(kid.items) < least {
			t.repair(n, i)
		}
	}
	n.countEntry(mark, -1)
	return mark
}

// takeLeaf removes the leaf at one end of the root. The body must be owned.
func (t *Tree[T]) takeLeaf(at end) run[T] {
	leaf := t.takeLeafBelow(&t.body.root, at)
	t.body.lowerRoot()
	return leaf.run
}

func (t *Tree[T]) takeLeafBelow(n *node[T], at end) (leaf node[T]) {
	t.ownNode(n)
	i := 0
	if at == back {
		i = len(n.kids) - 1
	}
	if kid := &n.kids[i]; kid.kids == nil {
		leaf = *kid
		n.removeKid(i)
	} else {
		leaf = t.takeLeafBelow(kid, at)
		t.repair(n, i)
	}
	n.countKid(&leaf, -1)
	return leaf
}

// repair restores n's invariants after child i has shrunk. A thin child joins
// a neighbour, or deleting most rows of every leaf would free nothing.
func (t *Tree[T]) repair(n *node[T], i int) {
	least, most := n.kids[i].limits()
	switch size := len(n.kids[i].items); {
	case size == 0:
		n.removeKid(i)
		return
	case size >= least || len(n.kids) == 1:
		t.noteFirst(n, i)
		return
	}
	i = min(i, len(n.kids)-2)
	left, right := &n.kids[i], &n.kids[i+1]
	joined := node[T]{run: t.join(&left.run, &right.run), kids: slices.Concat(left.kids, right.kids), shelf: t.newShelf(left)}
	joined.recount()
	*left = joined
	n.removeKid(i + 1)
	t.noteFirst(n, i)
	if len(joined.items) > most {
		t.splitKid(n, i)
	}
}
