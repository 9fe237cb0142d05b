package ranktree

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
)

// A Summarizer reduces any span of a view to an S, in O(log n) once it has seen
// those entries. It leaves the summary of each whole node with that node's parent,
// where it lasts until the parent is changed. So writers do no work for it, and nothing
// is ever taken back out of a summary.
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

// A digest is one name's summaries of an inner node's children. They lie side by
// side, so that a run of them costs few cache misses.
type digest[S any] struct {
	kids    []S
	known   atomic.Uint32 // a bit for each of those
	filling sync.Mutex
}

// A shelf holds an inner node's digests. Nodes are copied by value, so it is apart.
type shelf = atomic.Pointer[[]shelved]

type shelved struct{ name, digest any }

// The most digests on a shelf. The parents of leaves are many, and cost little to
// scan again.
const (
	lowDigests  = 8
	highDigests = 64
)

// newShelf returns nil for a leaf, and in a tree without columns, which no summary
// is asked of.
func (t *Tree[T]) newShelf(n *node[T]) *shelf {
	if t.width == 0 || n.kids == nil {
		return nil
	}
	return new(shelf)
}

// Add adds a span's entries to a summary.
func (z *Summarizer[T, S]) Add(sum *S, s *Span[T]) {
	v := s.View
	if b := v.body; b != nil {
		z.scan(sum, s, &b.head, 0)
		z.add(sum, s, &b.root, len(b.head.items))
	}
	z.scan(sum, s, &v.tail, v.len-len(v.tail.items))
}

// scan adds the span's part of a leaf that starts at a rank.
func (z *Summarizer[T, S]) scan(sum *S, s *Span[T], r *run[T], start int) {
	if lo, hi := max(s.Lo-start, 0), min(s.Hi-start, len(r.items)); lo < hi {
		z.Scan(sum, s.block(r, lo, hi, z.Key, z.Value))
	}
}

// add adds the span's part of a node that starts at a rank.
func (z *Summarizer[T, S]) add(sum *S, s *Span[T], n *node[T], start int) {
	if n.kids == nil {
		z.scan(sum, s, &n.run, start)
	}
	var d *digest[S]
	for i := 0; i < len(n.kids) && start < s.Hi; i++ {
		kid := &n.kids[i]
		switch end := start + kid.count; {
		case end <= s.Lo:
		case start < s.Lo || s.Hi < end:
			z.add(sum, s, kid, start)
		default:
			if d == nil {
				d = z.digestOf(n)
			}
			if d.known.Load()&(1<<i) == 0 {
				z.fill(d, i, s, kid, start)
			}
			z.Merge(sum, &d.kids[i])
		}
		start += kid.count
	}
}

// fill works out the summary of child i, unless another reader just has. Digests are
// locked from the root down, so that cannot deadlock.
func (z *Summarizer[T, S]) fill(d *digest[S], i int, s *Span[T], kid *node[T], start int) {
	d.filling.Lock()
	defer d.filling.Unlock()
	if d.known.Load()&(1<<i) == 0 {
		z.add(&d.kids[i], s, kid, start)
		d.known.Or(1 << i)
	}
}

func (z *Summarizer[T, S]) digestOf(n *node[T]) *digest[S] {
	var kept []shelved
	if all := n.shelf.Load(); all != nil {
		kept = *all
	}
	for i := range kept {
		if kept[i].name == z.Name {
			return kept[i].digest.(*digest[S])
		}
	}

	d := &digest[S]{kids: make([]S, len(n.kids))}
	kept = slices.Clone(kept)
	if len(kept) == highDigests || len(kept) == lowDigests && n.kids[0].kids == nil {
		// To drop the oldest would miss every time when too many are asked for in turn.
		kept[rand.IntN(len(kept))] = shelved{z.Name, d}
	} else {
		kept = append(kept, shelved{z.Name, d})
	}
	n.shelf.Store(new(kept)) // of two readers that get here at once, one's work is lost, and no more
	return d
}
