package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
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
		"-timeline tick":                `unknown timeline "tick"; the store has "clock", "frame", "wall"`,
		"-from 1":                       "need -timeline",
		"-timeline frame -from 1s":      `-from: timeline "frame" takes a 64-bit integer, not "1s"`,
		"-timeline clock -to soon":      "a duration such as",
		"-timeline wall -to 2026-01-02": "RFC 3339",
		"-timeline frame -from 2 -to 1": "-from 2 is after -to 1",
	} {
		fails(t, 2, want, append([]string{"dump", file}, strings.Fields(flags)...)...)
	}
	fails(t, 2, "the store has none", "dump", fileOf(t, saved(t, "empty")), "-timeline", "frame")
}
