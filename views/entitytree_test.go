package views_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func treeRecount(live []rowstore.Row, path rowstore.EntityPath) (node views.Node, components []rowstore.ComponentName) {
	for _, row := range live {
		if !path.Contains(row.Entity()) {
			continue
		}
		node.SubtreeRows++
		if row.Entity() == path {
			node.Rows++
			for c := range row.Cells() {
				components = append(components, c.Component())
			}
			continue
		}
		child := row.Entity()
		for child.Parent() != path {
			child = child.Parent()
		}
		node.Children = append(node.Children, child)
	}
	slices.Sort(node.Children)
	slices.Sort(components)
	node.Children = slices.Compact(node.Children)
	return node, slices.Compact(components)
}

func treePaths(nodes []views.NodeInfo) (paths []rowstore.EntityPath) {
	for _, n := range nodes {
		paths = append(paths, n.Path)
	}
	return paths
}

func TestEntityTreeMatchesARecount(t *testing.T) {
	paths := append([]rowstore.EntityPath{"", "a", "a/b", "cam", "cam1/x/y"}, countsPaths...)
	slices.SortFunc(paths, func(a, b rowstore.EntityPath) int {
		return slices.Compare(strings.Split(string(a), "/"), strings.Split(string(b), "/"))
	})
	for seed := range uint64(4) {
		t.Log("seed", seed)
		rng, tree := rand.New(rand.NewPCG(seed, 0)), views.NewEntityTree()
		countsChurn(t, rng, tree, func(live []rowstore.Row) {
			root := paths[rng.IntN(len(paths))]
			var walk []views.NodeInfo
			for _, path := range paths {
				want, components := treeRecount(live, path)
				unclean := "/" + path + "//"
				node, ok := tree.Node(unclean)
				require.Equal(t, path == "" || want.SubtreeRows > 0, ok, path)
				require.Equal(t, want, node, path)
				require.Equal(t, components, tree.Components(unclean), path)
				require.Equal(t, want.Children, treePaths(tree.Children(unclean, "", math.MaxInt)), path)
				info, found := tree.Info(unclean)
				require.Equal(t, ok, found, path)
				if ok {
					require.Equal(t, views.NodeInfo{Path: path, NumChildren: len(want.Children), Rows: want.Rows, SubtreeRows: want.SubtreeRows}, info)
				}
				if ok && root.Contains(path) {
					walk = append(walk, info)
				}
			}
			require.Equal(t, walk, slices.Collect(tree.Walk(root+"/")))
		})
		require.Equal(t, views.NewEntityTree(), tree, "an emptied tree holds nothing")
	}
}

func TestChildPagesKeepTheirPlaceWhenChildrenGo(t *testing.T) {
	tree := views.NewEntityTree()
	store := countsStore(t, tree)
	var want, got []rowstore.EntityPath
	for i := range 500 {
		want = append(want, countsInsert(t, store, rowstore.EntityPath(fmt.Sprintf("p/%d/leaf", i))).Entity().Parent())
	}
	slices.Sort(want)
	require.Empty(t, tree.Children("p", "", 0))
	require.Empty(t, tree.Children("p", "", -1))
	require.Equal(t, []views.NodeInfo{{Path: "p/1", NumChildren: 1, SubtreeRows: 1}}, tree.Children("p", "/p/0/", 1))
	for page := tree.Children("p", "", 7); len(page) > 0; page = tree.Children("p", got[len(got)-1], 7) {
		require.Len(t, page, min(7, len(want)-len(got)))
		if got = append(got, treePaths(page)...); len(got)%2 == 0 {
			_, err := store.DeleteWhere(rowstore.Query{Entity: got[len(got)-1], Subtree: true})
			require.NoError(t, err)
		}
	}
	require.Equal(t, want, got)
}

func TestWalkMayWriteToTheStore(t *testing.T) {
	tree := views.NewEntityTree()
	store := countsStore(t, tree)
	walk := tree.Walk("")
	for _, path := range []rowstore.EntityPath{"cam1-old", "cam1/x", "cam1"} {
		countsInsert(t, store, path)
	}
	var seen []rowstore.EntityPath
	for n := range walk {
		seen = append(seen, n.Path)
		countsInsert(t, store, n.Path.Child("new"))
	}
	require.Equal(t, []rowstore.EntityPath{"", "cam1", "cam1/x", "cam1-old"}, seen)
	for n := range walk {
		require.Equal(t, 7, n.SubtreeRows)
		break
	}
}
