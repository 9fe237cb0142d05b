package counttree

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// flatten checks the structure below nd, appends its keys and returns its height.
func flatten(t *testing.T, nd *node, first, last bool, keys *[]int64) (height int) {
	require.Positive(t, nd.n)
	require.True(t, first || last || nd.n >= thin, "a node of %d entries, on no edge", nd.n)
	for i, key := range nd.keys[:nd.n] {
		if nd.counts[i] <= 0 || i > 0 && key <= nd.keys[i-1] {
			t.Fatalf("entry %d of %v, %v", i, nd.keys, nd.counts)
		}
		if nd.kids == nil {
			for range nd.counts[i] {
				*keys = append(*keys, key)
			}
			continue
		}
		start := len(*keys)
		below := flatten(t, nd.kids[i], first && i == 0, last && i == nd.n-1, keys)
		require.True(t, i == 0 || below+1 == height, "leaves at different depths")
		require.Equal(t, (*keys)[start], key)
		require.Equal(t, len(*keys)-start, nd.counts[i])
		height = below + 1
	}
	if nd.kids != nil {
		require.False(t, slices.ContainsFunc(nd.kids[nd.n:], func(kid *node) bool { return kid != nil }), "a stale child")
	}
	return height
}

func requireHolds(t *testing.T, tree *Tree, keys []int64) {
	require.Equal(t, len(keys), tree.Len())
	if len(keys) == 0 {
		require.Zero(t, *tree)
		return
	}
	want := slices.Sorted(slices.Values(keys))
	var got []int64
	flatten(t, tree.root, true, true, &got)
	require.True(t, slices.Equal(want, got), "the keys differ")
	least, greatest := tree.Bounds()
	require.Equal(t, [2]int64{want[0], want[len(want)-1]}, [2]int64{least, greatest})
	for i := 0; i < len(want); i += 1 + len(want)/20 {
		for _, key := range []int64{want[i] - 1, want[i], want[i] + 1, math.MinInt64, math.MaxInt64} {
			below, _ := slices.BinarySearch(want, key)
			atMost := below
			for atMost < len(want) && want[atMost] == key {
				atMost++
			}
			require.Equal(t, [2]int{below, atMost}, [2]int{tree.Below(key), tree.AtMost(key)}, "key %d", key)
		}
	}
}

func TestTreeMatchesASortedSlice(t *testing.T) {
	const size = 3 * fanout * fanout
	rng := rand.New(rand.NewPCG(1, 2))
	orders := map[string]func(i int64) int64{
		"ascending":  func(i int64) int64 { return i },
		"descending": func(i int64) int64 { return -i },
		"outwards":   func(i int64) int64 { return i * (i%2*2 - 1) },
		"inwards":    func(i int64) int64 { return (size - i) * (i%2*2 - 1) },
		"repeats":    func(int64) int64 { return rng.Int64N(size / 2) },
		"random":     func(int64) int64 { return int64(rng.Uint64()) },
		"extremes":   func(int64) int64 { return math.MaxInt64 - 99 + rng.Int64N(200) },
	}
	for name, order := range orders {
		for _, removal := range []string{"oldest", "newest", "random"} {
			t.Run(name+"/"+removal, func(t *testing.T) {
				rng = rand.New(rand.NewPCG(1, 2))
				var tree Tree
				var live []int64
				// It grows, slides at a steady size, and then drains.
				for i := int64(0); i < 2*size || len(live) > 0; i++ {
					if i < 2*size {
						live = append(live, order(i))
						tree.Add(live[len(live)-1])
					}
					if i >= size {
						if removal == "random" {
							j := rng.IntN(len(live))
							live[0], live[j] = live[j], live[0]
						}
						if last := len(live) - 1; removal == "newest" {
							tree.Remove(live[last])
							live = live[:last]
						} else {
							tree.Remove(live[0])
							live = live[1:]
						}
					}
					if i%(fanout*fanout) == 0 || len(live) < 3 || len(live) == size/10 {
						requireHolds(t, &tree, live)
					}
				}
			})
		}
	}
}

func TestRemovingAnAbsentKeyChangesNothing(t *testing.T) {
	var tree Tree
	tree.Remove(0)
	var keys []int64
	for i := range int64(200) {
		keys = append(keys, 2*i)
		tree.Add(2 * i)
	}
	for i := range int64(201) {
		tree.Remove(2*i - 1)
	}
	requireHolds(t, &tree, keys)
}

func TestKeysInOrderFillTheirLeaves(t *testing.T) {
	for _, step := range []int64{1, -1} {
		var tree Tree
		for i := range int64(10 * fanout) {
			tree.Add(i * step)
		}
		require.Equal(t, 10, tree.root.n)
	}
}
