package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestDumpFiltersWithFlagsOnEitherSideOfTheFile(t *testing.T) {
	rows := sampleRows()
	file := fileOf(t, saved(t, "s", rows...))
	for flags, picked := range map[string][]int{
		"":                                        {0, 1, 2, 3},
		"-entity robot":                           {0, 3},
		"-entity robot -subtree":                  {0, 1, 3},
		"-entity nobody":                          {},
		"-timeline frame":                         {2, 1, 0},
		"-timeline frame -from -1 -to 2":          {2, 1},
		"-timeline frame -entity robot":           {0},
		"-timeline clock -from 2.5s":              {0},
		"-timeline clock -to 2000000000":          {2, 1},
		"-timeline wall -from 2000000000":         {1, 0},
		"-timeline wall -to 1970-01-01T00:00:02Z": {2, 1},
		"-timeline wall -to 1970-01-01t00:00:02z": {2, 1},
		"-timeline wall -from 2s":                 {1, 0},
	} {
		var want strings.Builder
		for _, i := range picked {
			line, err := rows[i].MarshalJSON()
			require.NoError(t, err)
			want.Write(append(line, '\n'))
		}
		args := strings.Fields(flags)
		require.Equal(t, want.String(), succeeds(t, slices.Concat([]string{"dump", file}, args)...), flags)
		require.Equal(t, want.String(), succeeds(t, slices.Concat([]string{"dump"}, args, []string{file})...), flags)
	}
}

func TestDumpExplainsBadFilters(t *testing.T) {
	file := sampleFile(t)
	for flags, want := range map[string]string{
		"-timeline tick":                          `unknown timeline "tick"; the store has "clock", "frame", "wall"`,
		"-from 1":                                 "need -timeline",
		"-timeline frame -from 1s":                `-from: timeline "frame" takes a 64-bit integer, not "1s"`,
		"-timeline clock -to soon":                "a duration such as",
		"-timeline wall -to 2026-01-02":           "RFC 3339",
		"-timeline wall -to 2026-02-30T00:00:00Z": "day out of range",
		"-timeline frame -from 2 -to 1":           "-from 2 is after -to 1",
	} {
		fails(t, 2, want, append([]string{"dump", file}, strings.Fields(flags)...)...)
	}
	fails(t, 2, "the store has none", "dump", fileOf(t, saved(t, "empty")), "-timeline", "frame")
}

func TestDumpWarnsOfABoundInTheWrongUnitAndObeysIt(t *testing.T) {
	row := rowstore.NewRow("a", rowstore.TimePoint{wall.AtTime(time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))}, x.Cell(1))
	file := fileOf(t, saved(t, "s", row))
	all := succeeds(t, "dump", file)
	for _, c := range []struct{ flag, text, stdout string }{
		{"-from", "20260103", all},
		{"-from", "1767398400", all},
		{"-to", "1767398400", ""},
	} {
		var stdout, stderr strings.Builder
		require.Zero(t, run(t.Context(), []string{"dump", file, "-timeline", "wall", c.flag, c.text}, &stdout, &stderr))
		require.Equal(t, c.stdout, stdout.String())
		require.Contains(t, stderr.String(), "rowstore: warning: "+c.flag+": "+c.text+" is 1970-01-01T")
		require.Contains(t, stderr.String(), `far outside timeline "wall", which runs from 2026-01-02T00:00:00Z`)
	}
	require.Empty(t, succeeds(t, "dump", file, "-timeline", "wall", "-from", "1767398400s"), "a near miss is no mistake")
}
