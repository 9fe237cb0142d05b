package storetest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

func TestEntityPathsBehaveAsListsOfParts(t *testing.T) {
	paths := rapid.StringOfN(rapid.RuneFrom([]rune("//ab.é")), 0, 8, -1)
	split := func(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == '/' }) }
	join := func(parts []string) rowstore.EntityPath { return rowstore.EntityPath(strings.Join(parts, "/")) }
	rapid.Check(t, func(t *rapid.T) {
		s := paths.Draw(t, "path")
		p, parts := rowstore.EntityPath(s), split(s)
		last := max(len(parts)-1, 0)
		require.Equal(t, join(parts), p.Clean())
		require.Equal(t, join(parts[:last]), p.Parent())
		require.Equal(t, string(join(parts[last:])), p.Base())

		tail := paths.Draw(t, "tail")
		for _, other := range []string{tail, s + tail, "/" + s + "//" + tail} {
			o := split(other)
			want := len(o) >= len(parts) && slices.Equal(o[:len(parts)], parts)
			require.Equal(t, want, p.Contains(rowstore.EntityPath(other)), "%q in %q", other, s)
		}
	})
}

func TestChildIsAlwaysExactlyOneLevelDown(t *testing.T) {
	for part, want := range map[string]string{
		"arm": "arm", "a/b": "a%2Fb", "a%2Fb": "a%252Fb", "/": "%2F", "%": "%25", "": "%", "..": "..", "\xff": "\xff",
	} {
		require.Equal(t, rowstore.EntityPath(want), rowstore.EntityPath("/").Child(part))
		child := rowstore.EntityPath("/site//robot/").Child(part)
		require.Equal(t, rowstore.EntityPath("site/robot/"+want), child)
		require.Equal(t, rowstore.EntityPath("site/robot"), child.Parent())
		require.Equal(t, want, child.Base())
	}
}

func TestCleanEntityPathsCostNoAllocation(t *testing.T) {
	p := rowstore.EntityPath("site/robot/arm")
	var ok bool
	require.Zero(t, testing.AllocsPerRun(100, func() {
		ok = p.Clean() == p && p.Parent().Contains(p) && p.Base() == "arm"
	}))
	require.True(t, ok)
}
