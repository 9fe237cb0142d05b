package ranktree

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"
)

// A subject is a tree and the sorted slice that it must equal. Column c of an
// entry holds its value times scale[c].
type subject struct {
	tree  Tree[int64]
	want  []*int64
	scale []int64
}

func (s *subject) keys(v int64) (keys []int64) {
	for _, k := range s.scale {
		keys = append(keys, v*k)
	}
	return keys
}

func (s *subject) insert(v int64) {
	rank := sort.Search(len(s.want), func(i int) bool { return *s.want[i] > v })
	s.want = slices.Insert(s.want, rank, &v)
	s.tree.Insert(rank, &v, s.keys(v), markOf(v))
}

// markOf gives stretches of no mark, of one, of a rare other one, and of many.
func markOf(v int64) uint64 {
	switch stretch := v >> 8 & 3; {
	case stretch == 1 && v%97 == 0:
		return 1 << 63
	case stretch == 2:
		return uint64(v & 3)
	default:
		return uint64(stretch & 1)
	}
}

func (s *subject) verifyFilter(t *testing.T, rng *rand.Rand) {
	f := []Filter{{}, None, Bit(0, true), Bit(0, false), Bit(1, true), Bit(63, true), Bit(63, false)}[rng.IntN(7)]
	passing := func(items []*int64) []*int64 {
		return slices.DeleteFunc(slices.Clone(items), func(p *int64) bool { return !f.passes(markOf(*p)) })
	}
	last := func(items []*int64) *int64 {
		if items = passing(items); len(items) > 0 {
			return items[len(items)-1]
		}
		return nil
	}
	v, hi := &s.tree.View, rng.IntN(len(s.want)+1)
	require.Same(t, last(s.want[:hi]), v.LastBefore(hi, f))
	for c, key := range s.keys(*s.want[max(hi-1, 0)]) {
		require.Same(t, last(s.want[:v.AtMost(c, key)]), v.Floor(c, key, f))
	}

	span := Span[int64]{View: v, Lo: rng.IntN(hi + 1), Hi: hi, Filter: f}
	want := passing(s.want[span.Lo:hi])
	require.Equal(t, len(want), span.Len())
	if len(want) > 0 {
		i := rng.IntN(len(want))
		require.Same(t, want[i], span.At(i))
		span.Narrow(i/2, i+1)
		want = want[i/2 : i+1]
	}
	if last := len(s.scale) - 1; last >= 0 {
		z := Summarizer[int64, []*int64]{
			Name: f, Value: last,
			Scan:  func(sum *[]*int64, b Block[int64]) { *sum = append(*sum, b.Items...) },
			Merge: func(sum, next *[]*int64) { *sum = append(*sum, *next...) },
		}
		var got []*int64
		z.Add(&got, &Span[int64]{View: new(s.tree.Lend()), Lo: span.Lo, Hi: span.Hi, Filter: f})
		require.True(t, slices.Equal(want, got))

		got = nil
		rest := Span[int64]{View: v, Lo: span.Lo, Hi: span.Hi, Filter: f}
		for b := rest.TakeBlock(0, last); len(b.Items) > 0; b = rest.TakeBlock(0, last) {
			for i, item := range b.Items {
				if keys := s.keys(*item); b.Words[i*b.Stride+b.Key] != keys[0] || b.Words[i*b.Stride+b.Value] != keys[last] {
					t.Fatalf("entry %d of a block has the wrong words", i)
				}
			}
			got = append(got, b.Items...)
		}
		require.True(t, slices.Equal(want, got))
	}
	for len(want) > 0 {
		fromBack := rng.IntN(2) == 0
		got := span.Take(fromBack)
		require.NotEmpty(t, got)
		if fromBack {
			require.True(t, slices.Equal(want[len(want)-len(got):], got))
			want = want[:len(want)-len(got)]
		} else {
			require.True(t, slices.Equal(want[:len(got)], got))
			want = want[len(got):]
		}
	}
	require.Empty(t, span.Take(false))
}

func (s *subject) remove(rank int) {
	s.want = slices.Delete(s.want, rank, rank+1)
	s.tree.Remove(rank)
}

// churn makes a burst of changes of one kind.
func (s *subject) churn(rng *rand.Rand, size int) {
	kind := rng.IntN(8)
	for range 1 + rng.IntN(size) {
		n := len(s.want)
		switch {
		case n == 0:
			s.insert(0)
		case kind <= 1:
			s.insert(*s.want[n-1] + rng.Int64N(3))
		case kind == 2:
			s.insert(*s.want[0] - rng.Int64N(3))
		case kind == 3:
			s.insert(*s.want[rng.IntN(n)])
		case kind == 4:
			s.remove(0)
		case kind == 5:
			s.remove(n - 1)
		case kind == 6:
			rank := rng.IntN(n)
			s.want[rank] = new(*s.want[rank])
			s.tree.Replace(rank, s.want[rank])
		default:
			s.remove(rng.IntN(n))
		}
	}
}

func (s *subject) verify(t *testing.T, rng *rand.Rand) {
	v := &s.tree.View
	require.NoError(t, v.Check())
	var got []*int64
	for len(got) < v.Len() {
		items, start := v.Leaf(len(got))
		require.Equal(t, len(got), start)
		got = append(got, items...)
	}
	require.True(t, slices.Equal(s.want, got))
	if len(got) == 0 {
		return
	}
	require.Same(t, got[0], v.First())
	require.Same(t, got[len(got)-1], v.Last())
	require.True(t, slices.Equal(s.keys(*v.Last()), v.LastKeys()))
	for range 4 {
		s.verifyFilter(t, rng)
		rank := rng.IntN(len(got))
		require.True(t, slices.Equal(s.keys(*v.At(rank)), v.KeysAt(rank)))
		require.Equal(t, rank, v.RankOf(got[rank], func(p *int64) bool { return slices.Index(got, p) < rank }))
		require.Equal(t, -1, v.RankOf(new(int64), func(p *int64) bool { return *p < *got[rank] }))
		x := *got[rank] + rng.Int64N(3) - 1
		atMost := sort.Search(len(got), func(i int) bool { return *got[i] > x })
		require.Equal(t, atMost, v.Search(NoColumn, 0, func(p *int64) bool { return *p <= x }))
		for c, key := range s.keys(x) {
			require.Equal(t, atMost, v.Search(c, key, func(*int64) bool { return true }))
			require.Equal(t, atMost, v.AtMost(c, key))
			if atMost == 0 {
				require.Nil(t, v.Floor(c, key, Filter{}))
			} else {
				require.Same(t, got[atMost-1], v.Floor(c, key, Filter{}))
			}
		}
	}
}

func TestTreesForksAndViewsEqualTheirSlices(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 1))
		size := []int{8, 80, 400, 3000}[seed%4]
		live := []*subject{{tree: New[int64](3), scale: []int64{1, 2, 5}}}
		var frozen []*subject
		for range 80 {
			s := live[rng.IntN(len(live))]
			s.churn(rng, size)
			s.verify(t, rng)
			other := &subject{want: slices.Clone(s.want), scale: s.scale}
			switch column := rng.IntN(len(s.scale)+1) - 1; rng.IntN(12) {
			case 0:
				other.tree, other.scale = s.tree.Fork(column), s.scale[max(column, 0):column+1]
				live = append(live, other)
			case 1:
				other.tree.View = s.tree.Lend()
				frozen = append(frozen, other)
			case 2:
				other.tree = s.tree
				s.tree.Detach()
				frozen = append(frozen, other)
			}
		}
		for _, s := range append(live, frozen...) {
			s.verify(t, rng)
		}
	}
}

func TestRemovedEntriesAreNotReferenced(t *testing.T) {
	s := &subject{}
	for v := range int64(200) {
		s.insert(v)
	}
	s.remove(0)
	head := s.tree.body.head.items
	s.remove(0)
	require.Nil(t, head[0])
	for len(s.want) > 1 {
		s.remove(0)
	}
	require.Nil(t, s.tree.body)
	require.LessOrEqual(t, s.tree.tail.room, int32(2))
}

func TestOnlyLeavesWhoseMarksDifferHoldThem(t *testing.T) {
	tree := New[int64](0)
	for i := range 100 * leafMax {
		mark := uint64(7)
		if i == 1000 {
			mark = 1
		}
		tree.Append(new(int64), nil, mark)
	}
	mixed := 0
	for rank := 0; rank < tree.Len(); rank += leafMax {
		if r, _ := tree.leaf(rank); r.isMixed() {
			mixed++
		}
	}
	require.Equal(t, 1, mixed)
}
