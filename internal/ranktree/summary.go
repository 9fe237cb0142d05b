package ranktree

import "sync/atomic"

// A Summarizer reduces any span of a view to an S, in O(log n) once it has seen
// those entries. It leaves the summary of each whole node in that node, where it
// lasts until the node is changed. So writers do no work for it, and nothing is
// ever taken back out of a summary.
//
// Any number may be at work on one view at once, but the view must be one that
// later changes leave alone. The zero S is the summary of nothing.
type Summarizer[T, S any] struct {
	// Name tells this summary from others in the same nodes, with ==. Summarizers of
	// equal names must give equal results, and so be used with equal filters.
	Name any
	// The columns that Scan wants; see [Span.TakeBlock].
	Key, Value int
	// Scan and Merge add to a summary what comes next after it.
	Scan  func(*S, Block[T])
	Merge func(into, next *S)
}

// A node keeps only the summaries that were made last. Leaves are many, and cost
// little to scan again.
const (
	leafSummaries  = 4
	innerSummaries = 32
)

// A shelf holds a node's summaries. Nodes are copied by value, so it is apart.
type shelf = atomic.Pointer[[]shelved]

type shelved struct{ name, summary any }

// newShelf returns nil in a tree without columns, which no summary is asked of.
func (t *Tree[T]) newShelf() *shelf {
	if t.width == 0 {
		return nil
	}
	return new(shelf)
}

// Over returns the summary of a span.
func (z *Summarizer[T, S]) Over(s *Span[T]) (sum S) {
	v := s.View
	if b := v.body; b != nil {
		z.scan(&sum, s, &b.head, 0)
		z.add(&sum, s, &b.root, len(b.head.items))
	}
	z.scan(&sum, s, &v.tail, v.len-len(v.tail.items))
	return sum
}

// scan adds the span's part of a leaf that starts at a rank.
func (z *Summarizer[T, S]) scan(sum *S, s *Span[T], r *run[T], start int) {
	if lo, hi := max(s.Lo-start, 0), min(s.Hi-start, len(r.items)); lo < hi {
		z.Scan(sum, s.block(r, lo, hi, z.Key, z.Value))
	}
}

// add adds the span's part of a node that starts at a rank.
func (z *Summarizer[T, S]) add(sum *S, s *Span[T], n *node[T], start int) {
	if start < s.Lo || s.Hi < start+n.count || n.shelf == nil {
		z.descend(sum, s, n, start)
		return
	}
	var kept []shelved
	if all := n.shelf.Load(); all != nil {
		kept = *all
	}
	for i := range kept {
		if kept[i].name == z.Name {
			z.Merge(sum, kept[i].summary.(*S))
			return
		}
	}

	whole := new(S)
	z.descend(whole, s, n, start)
	z.Merge(sum, whole)

	// Of two readers that get here at once, one's work is lost, and no more.
	room := innerSummaries
	if n.kids == nil {
		room = leafSummaries
	}
	n.shelf.Store(new(append([]shelved{{z.Name, whole}}, kept[:min(len(kept), room-1)]...)))
}

func (z *Summarizer[T, S]) descend(sum *S, s *Span[T], n *node[T], start int) {
	if n.kids == nil {
		z.scan(sum, s, &n.run, start)
	}
	for i := 0; i < len(n.kids) && start < s.Hi; i++ {
		kid := &n.kids[i]
		if start+kid.count > s.Lo {
			z.add(sum, s, kid, start)
		}
		start += kid.count
	}
}
