package ordertree

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/seeds"
)

func less(a, b *int) bool { return *a < *b }

// isSound reports whether a subtree has the right links and counts, and is balanced.
func isSound(n, parent *Node[int]) bool {
	if n == nil {
		return true
	}
	l, r := n.kids[left].size(), n.kids[right].size()
	return n.parent == parent && n.counts == [2]int{l, r} && max(l, r)+1 <= maxRatio*(min(l, r)+1) &&
		isSound(n.kids[left], n) && isSound(n.kids[right], n)
}

func holds(tree *Tree[int], want []*Node[int]) bool {
	n := tree.At(0)
	for rank, node := range want {
		if n != node || tree.At(rank) != node || node.Rank() != rank {
			return false
		}
		n = n.Next()
	}
	return n == nil && tree.Len() == len(want) && tree.At(len(want)) == nil && tree.At(-1) == nil
}

func TestTreeStaysBalancedAndAgreesWithASortedSlice(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	for name, item := range map[string]func(step int) int{
		"random":  func(int) int { return r.IntN(100) },
		"rising":  func(step int) int { return step },
		"falling": func(step int) int { return -step },
		"tied":    func(int) int { return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			var tree Tree[int]
			var want []*Node[int]
			spare := new(Node[int])
			for step := 0; step < 900 || len(want) > 0; step++ {
				if len(want) == 0 || step < 900 && r.IntN(3) > 0 {
					n := spare
					n.Item, spare = item(step), new(Node[int])
					tree.Insert(n, less)
					want = slices.Insert(want, sort.Search(len(want), func(i int) bool { return n.Item < want[i].Item }), n)
				} else {
					i := r.IntN(len(want)) * r.IntN(2) // often the first
					spare = want[i]
					tree.Remove(spare)
					want = slices.Delete(want, i, i+1)
				}
				require.True(t, isSound(tree.root, nil) && holds(&tree, want), "after step %d", step)
			}
		})
	}
}

func TestAnInconsistentOrderLosesNoItem(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	var tree Tree[int]
	nodes := make([]Node[int], 200)
	for i := range nodes {
		tree.Insert(&nodes[i], func(_, _ *int) bool { return r.IntN(2) == 0 })
	}
	for i := range nodes {
		require.Same(t, &nodes[i], tree.At(nodes[i].Rank()))
		tree.Remove(&nodes[i])
	}
	require.Zero(t, tree)
}
