// Package counttree is a multiset of int64 keys that counts any range in
// O(log n). It is a B+tree that stores each distinct key once, and is fastest
// at its two ends.
package counttree

const (
	fanout = 62 // a node, with the allocator's header, fits 1,024 bytes
	thin   = fanout / 4
)

// A Tree is a multiset. The zero Tree is empty, and an empty one holds no
// memory. Any number of readers may use it at once, or one writer.
type Tree struct {
	root  *node
	total int
}

// A node is a sorted run of entries, never empty. In a leaf an entry is a key
// and how often it occurs; in a branch, a child's least key and its total.
// Only nodes along the tree's two edges may have fewer than thin entries.
type node struct {
	kids   *[fanout]*node // nil in a leaf
	n      int
	keys   [fanout]int64
	counts [fanout]int
}

// Len returns the number of keys, repeats included, in O(1).
func (t *Tree) Len() int { return t.total }

// Bounds returns the least and greatest keys of a tree that is not empty, in
// O(log n).
func (t *Tree) Bounds() (least, greatest int64) {
	nd := t.root
	for nd.kids != nil {
		nd = nd.kids[nd.n-1]
	}
	return t.root.keys[0], nd.keys[nd.n-1]
}

// Below returns how many keys are less than key, in O(log n).
func (t *Tree) Below(key int64) int {
	if t.root == nil || key <= t.root.keys[0] {
		return 0
	}
	return t.AtMost(key - 1)
}

// AtMost returns how many keys are not greater than key, in O(log n).
func (t *Tree) AtMost(key int64) int {
	if t.root == nil || key < t.root.keys[0] {
		return 0
	}
	total := 0
	for nd := t.root; ; {
		i := nd.floor(key)
		total += sum(nd.counts[:i])
		if nd.kids == nil {
			return total + nd.counts[i]
		}
		nd = nd.kids[i]
	}
}

// Add adds one occurrence of key, in O(log n).
func (t *Tree) Add(key int64) {
	t.total++
	if t.root == nil {
		t.root = &node{}
		t.root.put(0, key, 1, nil)
		return
	}
	if t.addAtEnd(key) {
		return
	}
	if right := t.root.add(key, true, true); right != nil {
		left := t.root
		t.root = &node{kids: new([fanout]*node)}
		t.root.put(0, left.keys[0], left.total(), left)
		t.root.put(1, right.keys[0], right.total(), right)
	}
}

// addAtEnd adds a key that is not below any other, if the last leaf has room.
func (t *Tree) addAtEnd(key int64) bool {
	leaf := t.root
	for leaf.kids != nil {
		leaf = leaf.kids[leaf.n-1]
	}
	switch last := leaf.keys[leaf.n-1]; {
	case key == last:
		leaf.counts[leaf.n-1]++
	case key > last && leaf.n < fanout:
		leaf.keys[leaf.n], leaf.counts[leaf.n] = key, 1
		leaf.n++
	default:
		return false
	}
	for nd := t.root; nd != leaf; nd = nd.kids[nd.n-1] {
		nd.counts[nd.n-1]++
	}
	return true
}

// Remove takes away one occurrence of key, if it has any, in O(log n).
func (t *Tree) Remove(key int64) {
	if t.root == nil || !t.root.remove(key) {
		return
	}
	if t.total--; t.total == 0 {
		t.root = nil
		return
	}
	for t.root.kids != nil && t.root.n == 1 {
		t.root = t.root.kids[0]
	}
}

// floor returns the last entry whose key is at most key, or -1.
func (nd *node) floor(key int64) int {
	lo, hi := 1, nd.n-1
	switch {
	case key >= nd.keys[hi]:
		return hi
	case key < nd.keys[0]:
		return -1
	case key < nd.keys[1]:
		return 0
	}
	for hi-lo > 1 { // keys[lo] <= key < keys[hi]
		if mid := (lo + hi) >> 1; nd.keys[mid] <= key {
			lo = mid
		} else {
			hi = mid
		}
	}
	return lo
}

// add returns the node's new right sibling if it split. first and last say
// whether the node lies on the tree's left and right edges.
func (nd *node) add(key int64, first, last bool) *node {
	i := nd.floor(key)
	if nd.kids == nil {
		if i >= 0 && nd.keys[i] == key {
			nd.counts[i]++
			return nil
		}
		return nd.insert(i+1, key, 1, nil, first, last)
	}
	if i < 0 {
		i, nd.keys[0] = 0, key
	}
	nd.counts[i]++
	right := nd.kids[i].add(key, first && i == 0, last && i == nd.n-1)
	if right == nil {
		return nil
	}
	moved := right.total()
	nd.counts[i] -= moved
	return nd.insert(i+1, right.keys[0], moved, right, first, last)
}

// insert is put for a node that may be full, and returns its new right sibling
// if it was. At an edge the split is lopsided, so that keys that come in order
// leave full nodes behind them.
func (nd *node) insert(i int, key int64, count int, kid *node, first, last bool) *node {
	if nd.n < fanout {
		nd.put(i, key, count, kid)
		return nil
	}
	keep := fanout / 2
	switch {
	case last && i == fanout:
		keep = fanout
	case first && i <= 1:
		keep = i
	}
	right := &node{}
	if nd.kids != nil {
		right.kids = new([fanout]*node)
	}
	share(nd, right, keep)
	if i < keep || keep == 0 {
		nd.put(i, key, count, kid)
	} else {
		right.put(i-keep, key, count, kid)
	}
	return right
}

// remove reports whether key was there. It may leave the node thin or empty,
// for its parent to mend.
func (nd *node) remove(key int64) bool {
	i := nd.floor(key)
	if i < 0 {
		return false
	}
	if nd.kids == nil {
		if nd.keys[i] != key {
			return false
		}
	} else if !nd.kids[i].remove(key) {
		return false
	}
	if nd.counts[i]--; nd.counts[i] == 0 {
		nd.cut(i)
	} else if nd.kids != nil {
		nd.keys[i] = nd.kids[i].keys[0]
		if nd.kids[i].n < thin && nd.n > 1 {
			nd.mend(min(i, nd.n-2))
		}
	}
	return true
}

// mend merges children i and i+1 or, if they are too big, evens them out.
func (nd *node) mend(i int) {
	left, right := nd.kids[i], nd.kids[i+1]
	entries, total := left.n+right.n, nd.counts[i]+nd.counts[i+1]
	if entries <= fanout {
		share(left, right, entries)
		nd.counts[i] = total
		nd.cut(i + 1)
		return
	}
	share(left, right, entries/2)
	nd.counts[i] = left.total()
	nd.keys[i+1], nd.counts[i+1] = right.keys[0], total-nd.counts[i]
}

func (nd *node) put(i int, key int64, count int, kid *node) {
	if i < nd.n {
		move(nd, i+1, nd, i, nd.n)
	}
	nd.keys[i], nd.counts[i] = key, count
	if nd.kids != nil {
		nd.kids[i] = kid
	}
	nd.n++
}

func (nd *node) cut(i int) {
	move(nd, i, nd, i+1, nd.n)
	nd.resize(nd.n - 1)
}

// resize sets the number of entries, and lets go of the children past them.
func (nd *node) resize(n int) {
	if nd.kids != nil && n < nd.n {
		clear(nd.kids[n:nd.n])
	}
	nd.n = n
}

func (nd *node) total() int { return sum(nd.counts[:nd.n]) }

// share moves entries between neighbours until left has keep of them.
func share(left, right *node, keep int) {
	gain := keep - left.n
	if gain > 0 {
		move(left, left.n, right, 0, gain)
		move(right, 0, right, gain, right.n)
	} else {
		move(right, -gain, right, 0, right.n)
		move(right, 0, left, keep, left.n)
	}
	left.resize(keep)
	right.resize(right.n - gain)
}

// move copies src's entries in [from, to) to dst, starting at at.
func move(dst *node, at int, src *node, from, to int) {
	copy(dst.keys[at:], src.keys[from:to])
	copy(dst.counts[at:], src.counts[from:to])
	if src.kids != nil {
		copy(dst.kids[at:], src.kids[from:to])
	}
}

func sum(counts []int) (total int) {
	for _, c := range counts {
		total += c
	}
	return total
}
