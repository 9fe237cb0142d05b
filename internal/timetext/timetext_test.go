package timetext

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

const (
	second = int64(1e9)
	jan3   = 1767398400 * second // 2026-01-03T00:00:00Z
)

var (
	frames = rowstore.SequenceTimeline("frame").Between(1000, 2000)
	uptime = rowstore.DurationTimeline("uptime").Between(second, 240*second)
	wall   = rowstore.TimestampTimeline("wall").Between(jan3, jan3+3600*second)
)

func TestEachKindReadsItsNotations(t *testing.T) {
	for rows, cases := range map[rowstore.TimeRange]map[string]int64{
		frames: {"1500": 1500, " +0070 ": 70, "-1200": -1200, "0": 0},
		uptime: {"1.5s": 1.5e9, "1250ms": 1.25e9, "3m44.75s": 224.75e9, "-0.500000001s": -500000001, "2000000000": 2e9},
		wall: {
			"1767398400000000001":            jan3 + 1,
			"1767398400.000000001s":          jan3 + 1,
			"1767398400250ms":                jan3 + second/4,
			"2026-01-03T00:00:00.000000001Z": jan3 + 1,
			"2026-01-03t00:00:01z":           jan3 + second,
			"2026-01-03 01:00:00+01:00":      jan3,
			"2026-01-02T24:00:00Z":           jan3,
			"2020-01-01T00:00:00Z":           1577836800 * second,
		},
	} {
		for text, want := range cases {
			got, warning, err := Parse(rows, text)
			require.NoError(t, err)
			require.Equal(t, want, got, text)
			require.Empty(t, warning)
		}
	}
}

func TestWhatIsNoTimeOfTheKindIsRefused(t *testing.T) {
	for rows, texts := range map[rowstore.TimeRange][]string{
		frames: {"", "1.5s", "2026-01-03T00:00:00Z", "1e3", "9223372036854775808"},
		uptime: {"1.5", "2026-01-03T00:00:00Z", "9223372037s"},
		wall:   {"5m", "1m30s", "2026-01-03", "2026-01-03T00:00:00", "2026-01-03T24:00:01Z", "2026-02-30T24:00:00Z"},
	} {
		for _, text := range texts {
			_, _, err := Parse(rows, text)
			require.ErrorContains(t, err, `, not "`+text+`"`)
		}
	}
	_, _, err := Parse(wall, "2026-02-30T00:00:00Z")
	require.ErrorContains(t, err, "day out of range")
}

func TestATimeInTheWrongUnitIsReadWithAWarning(t *testing.T) {
	for _, c := range []struct {
		rows    rowstore.TimeRange
		text    string
		time    int64
		warning string
	}{
		{wall, "20260103", 20260103, `20260103 is 1970-01-01T00:00:00.020260103Z, far outside timeline "wall", which runs from 2026-01-03T00:00:00Z to`},
		{wall, "1767398400", 1767398400, "write Unix seconds as"},
		{wall, "1767398400000000", 1767398400e6, "counts nanoseconds"},
		{wall, "1.5s", 1.5e9, "far outside"},
		{wall, "9999-12-31T00:00:00Z", math.MaxInt64, "is read as 2262-04-11T23:47:16.854775807Z"},
		{uptime, "90", 90, "write seconds as 90s"},
		{uptime, "90h", 90 * 3600 * second, "far outside"},
		{frames, "200000", 200000, `200000 is far outside timeline "frame", which runs from 1000 to 2000`},
	} {
		got, warning, err := Parse(c.rows, c.text)
		require.NoError(t, err)
		require.Equal(t, c.time, got)
		require.Contains(t, warning, c.warning)
	}
	_, warning, err := Parse(frames.Timeline.Between(-1e6, 1e6), "1")
	require.NoError(t, err)
	require.Empty(t, warning, "a time within the range")
}

func TestParseReadsWhatFormatWrites(t *testing.T) {
	for _, rows := range []rowstore.TimeRange{frames, uptime, wall} {
		for _, want := range []int64{math.MinInt64, -1, 0, 1500, jan3 + 1, math.MaxInt64} {
			got, _, err := Parse(rows, Format(rows.Timeline, want))
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}
