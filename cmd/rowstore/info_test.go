package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestInfoSummarisesTheStore(t *testing.T) {
	got := regexp.MustCompile(`\d+ bytes`).ReplaceAllString(succeeds(t, "info", sampleFile(t)), "N bytes")
	require.Equal(t, `store     sample
rows      4 (4 added, 0 removed)
entities  3
memory    N bytes

TIMELINE  KIND       ROWS  FROM                  TO
clock     duration   3     -1s                   3s
frame     sequence   3     -1                    3
wall      timestamp  3     1969-12-31T23:59:59Z  1970-01-01T00:00:03Z

ENTITY     ROWS  COMPONENTS
robot      2     x
robot/arm  1     x
robots     1     x
`, got)
}

func TestInfoQuotesControlCodes(t *testing.T) {
	for _, name := range []string{"\x1b[2J", "a\nb", "a\tb", "\x7f", "\x9b", "\u009b", "\u202e"} {
		row := rowstore.NewRow(rowstore.EntityPath(name), rowstore.TimePoint{rowstore.SequenceTimeline(name).At(1)},
			rowstore.NewComponent[int](rowstore.ComponentName(name)).Cell(1))
		got := succeeds(t, "info", fileOf(t, saved(t, rowstore.StoreID(name), row)))
		require.NotContains(t, got, name)
		require.Equal(t, 4, strings.Count(got, strconv.Quote(name)))
	}
}

func TestInfoCutsALongListOfEntities(t *testing.T) {
	var rows []rowstore.Row
	for i := range maxListedEntities + 2 {
		rows = append(rows, rowstore.NewRow(rowstore.EntityPath(fmt.Sprint("e/", i)), nil, x.Cell(i)))
	}
	got := succeeds(t, "info", fileOf(t, saved(t, "s", rows...)))
	require.Equal(t, maxListedEntities, strings.Count(got, "e/"))
	require.Contains(t, got, "\nand 2 more\n")
}
