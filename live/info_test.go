package live_test

import (
	"fmt"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/live"
)

func TestTablesDescribesEachInOrderOfDeclaration(t *testing.T) {
	f := newFixture(t)
	require.Same(t, f.sizes, f.sizes.Named("sizes"))
	clock := live.NewClock(f.g, tick.At(0))
	groups := live.Group(f.sizes, parity).Named("groups")
	live.Sort(f.sizes, byValue).Named("list")
	live.SortEach(f.sizes, itself, byValue).Named("lists")
	live.Around(f.g, "", size, clock, 0, 0).Named("near")
	live.Derive(f.sizes, func(tx live.Tx, _ path, n int) (int, bool) {
		return 1 / (9 - n), n == 1 && groups.Count(tx, 0) > 0
	}).Named("derived")
	f.setMany(3)
	f.start().set(numbered(3), 3)
	describe := func() (lines []string) {
		for _, info := range f.g.Tables() {
			require.Regexp(t, `^(info|helpers)_test.go:\d+$`, info.Source)
			lines = append(lines, fmt.Sprint(info.Name, " ", info.Kind, " ", info.Inputs, info.Len, info.Changes))
		}
		return lines
	}
	clockName := "Clock at " + f.g.Tables()[1].Source
	require.Equal(t, []string{
		"sizes Current [] 4 1",
		clockName + " Clock [] 1 0",
		"groups Group [sizes] 4 1",
		"list Sort [sizes] 4 1",
		"lists SortEach [sizes] 4 1",
		"near Around [" + clockName + "] 4 1",
		"derived Derive [sizes groups] 1 0",
	}, describe())

	f.set("a", 9)
	require.Error(t, f.g.Err())
	require.Len(t, describe(), 7)
}

func TestNamesAreUnique(t *testing.T) {
	f, names := newFixture(t), map[string]bool{}
	for range 3 {
		live.Map(f.sizes, same)
	}
	for _, info := range f.g.Tables() {
		require.Contains(t, info.Name, info.Kind+" at "+info.Source)
		names[info.Name] = true
	}
	require.Len(t, names, 4)

	f.sizes.Named("taken")
	requireMisuse(t, "taken", func() { live.Group(f.sizes, parity).Named("taken") })
	requireMisuse(t, "empty name", func() { f.sizes.Named("") })
	requireMisuse(t, "after Start", func() { f.start().sizes.Named("late") })
}

func TestTablesEstimatesTheTimeSpentInEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const writes = 10000
		f := newFixture(t)
		hooked["Map"](f.sizes, func() { time.Sleep(time.Millisecond) })
		f.start()
		for i := range writes {
			f.set("a", i)
		}
		require.Zero(t, f.g.Tables()[0].Time)
		require.InEpsilon(t, writes*time.Millisecond, f.g.Tables()[1].Time, 0.5)
	})
}

func TestEntriesShowsAnyTableByName(t *testing.T) {
	f := newFixture(t)
	f.sizes.Named("sizes")
	live.Sort(f.sizes, byValue).Named("list")
	live.Group(f.sizes, parity).Named("groups")
	live.SortEach(f.sizes, value, byValue).Named("lists")
	live.NewClock(f.g, tick.At(7))
	f.start().write(sized("a", 0, 1), sized("b", 0, 0))
	type member = live.Pair[int, path]
	flat, byGroup := map[any]any{path("a"): 1, path("b"): 0}, map[any]any{member{Left: 1, Right: "a"}: 1, member{Right: "b"}: 0}
	f.read(func(tx live.Tx) {
		for name, want := range map[string]map[any]any{
			"sizes": flat, "list": flat, "groups": byGroup, "lists": byGroup, "none": {},
			f.g.Tables()[4].Name: {tick: int64(7)},
		} {
			require.Equal(t, want, maps.Collect(f.g.Entries(tx, name)), name)
			for range f.g.Entries(tx, name) {
				break
			}
		}
	})
}
