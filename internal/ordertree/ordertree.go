// Package ordertree is a sorted list whose items know where they are in it: a
// weight-balanced binary tree with links to parents.
//
// Only an insertion compares items. To remove or rank one takes its node, so neither
// needs a search, and an order that is not consistent cannot lose an item. Package
// ranktree is the better one for appending, scanning and snapshots.
package ordertree

// A Node is an item, and its place in at most one tree. The caller makes it, and may
// change Item while it is in none.
type Node[T any] struct {
	parent *Node[T]
	kids   [2]*Node[T]
	counts [2]int // of the nodes on each side; kept here, so that a walk touches only its path
	Item   T
}

// A side indexes kids and counts.
type side uint8

const left, right side = 0, 1

func (s side) other() side { return s ^ 1 }

// A Tree is a list of nodes. The zero Tree is empty. Any number of readers may use it
// at once, or one writer.
type Tree[T any] struct{ root *Node[T] }

// Len returns the number of nodes, in O(1).
func (t *Tree[T]) Len() int { return t.root.size() }

// At returns the node at a rank, or nil if there is none, in O(log n).
func (t *Tree[T]) At(rank int) *Node[T] {
	n := t.root
	for n != nil && rank != n.counts[left] {
		if rank < n.counts[left] {
			n = n.kids[left]
		} else {
			rank -= n.counts[left] + 1
			n = n.kids[right]
		}
	}
	return n
}

// Search returns the first rank at which f is true, or the length if there is none. As
// for [sort.Search], f must be false and then true. It makes O(log n) calls.
func (t *Tree[T]) Search(f func(*T) bool) (rank int) {
	for n := t.root; n != nil; {
		if f(&n.Item) {
			n = n.kids[left]
		} else {
			rank += n.counts[left] + 1
			n = n.kids[right]
		}
	}
	return rank
}

// Rank returns how many nodes come before n, in O(log n).
func (n *Node[T]) Rank() int {
	rank := n.counts[left]
	for ; n.parent != nil; n = n.parent {
		if n.side() == right {
			rank += n.parent.counts[left] + 1
		}
	}
	return rank
}

// Next returns the node after n, or nil. A walk over k nodes costs O(log n + k).
func (n *Node[T]) Next() *Node[T] {
	if n.kids[right] != nil {
		return n.kids[right].first()
	}
	for n.parent != nil && n.side() == right {
		n = n.parent
	}
	return n.parent
}

// Insert adds a node that is in no tree, after the items that it is not less than,
// with O(log n) calls of less. If less panics, the tree is unchanged.
func (t *Tree[T]) Insert(n *Node[T], less func(a, b *T) bool) {
	var parent *Node[T]
	var s side
	for at := t.root; at != nil; at = at.kids[s] {
		parent, s = at, right
		if less(&n.Item, &at.Item) {
			s = left
		}
	}
	t.link(parent, s, n)
	t.recount(parent, s, +1)
}

// Remove takes a node out of the tree, in O(log n). It may then be inserted again.
func (t *Tree[T]) Remove(n *Node[T]) {
	if n.kids[left] == nil || n.kids[right] == nil {
		t.splice(n)
	} else {
		// The heir takes the place that n has after the splice, whose rotations may move
		// n but keep the order.
		heir := n.kids[right].first()
		t.splice(heir)
		heir.counts = n.counts
		t.link(heir, left, n.kids[left])
		t.link(heir, right, n.kids[right])
		t.link(n.parent, n.side(), heir)
	}
	n.parent, n.kids, n.counts = nil, [2]*Node[T]{}, [2]int{}
}

// splice removes a node that has at most one child.
func (t *Tree[T]) splice(n *Node[T]) {
	only, s := n.kids[left], n.side()
	if only == nil {
		only = n.kids[right]
	}
	t.link(n.parent, s, only)
	t.recount(n.parent, s, -1)
}

// A subtree's weight is its size plus one. One side may weigh up to maxRatio times
// the other. With these two ratios, one single or double rotation at each node on the
// path restores that after an insertion or a removal.
const maxRatio, doubleRatio = 3, 2

// recount follows a change in size on one side of n, up to the root.
func (t *Tree[T]) recount(n *Node[T], s side, delta int) {
	var flip side // gives the side that may now be too heavy
	if delta < 0 {
		flip = 1
	}
	for n != nil {
		n.counts[s&1] += delta
		parent, next := n.parent, n.side() // a rotation changes n's, but not the subtree's
		if heavy := (s ^ flip) & 1; n.counts[heavy]+1 > maxRatio*(n.counts[heavy^1]+1) {
			t.lighten(n, heavy)
		}
		n, s = parent, next
	}
}

func (t *Tree[T]) lighten(n *Node[T], heavy side) {
	kid, inner := n.kids[heavy], heavy.other()
	if kid.counts[inner]+1 >= doubleRatio*(kid.counts[heavy]+1) {
		t.raise(kid, inner)
	}
	t.raise(n, heavy)
}

// raise rotates n's child on one side into n's place.
func (t *Tree[T]) raise(n *Node[T], s side) {
	kid, inner := n.kids[s], s.other()
	t.link(n.parent, n.side(), kid)
	t.link(n, s, kid.kids[inner])
	n.counts[s] = kid.counts[inner]
	t.link(kid, inner, n)
	kid.counts[inner] = n.size()
}

// link makes kid, which may be nil, a child of parent or else the root.
func (t *Tree[T]) link(parent *Node[T], s side, kid *Node[T]) {
	if parent == nil {
		t.root = kid
	} else {
		parent.kids[s] = kid
	}
	if kid != nil {
		kid.parent = parent
	}
}

// side returns which child n is. The root counts as a left one.
func (n *Node[T]) side() side {
	if n.parent == nil {
		return left
	}
	// This form compiles without a branch, which would be mispredicted half the time.
	s := left
	if n.parent.kids[right] == n {
		s = right
	}
	return s
}

func (n *Node[T]) size() int {
	if n == nil {
		return 0
	}
	return n.counts[left] + 1 + n.counts[right]
}

func (n *Node[T]) first() *Node[T] {
	for n.kids[left] != nil {
		n = n.kids[left]
	}
	return n
}
