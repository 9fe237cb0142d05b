package storetest_test

import (
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestTimelinesOfEqualNameAndKindAreTheSame(t *testing.T) {
	seen := map[rowstore.Timeline]string{
		rowstore.SequenceTimeline("t"):  "t (sequence)",
		rowstore.TimestampTimeline("t"): "t (timestamp)",
		rowstore.DurationTimeline("t"):  "t (duration)",
		rowstore.SequenceTimeline("u"):  "u (sequence)",
		{}:                              "(no timeline)",
	}
	require.Len(t, seen, 5)
	for tl, want := range seen {
		require.Equal(t, want, tl.String())
	}
	runtime.GC()
	again := rowstore.DurationTimeline(strings.ToLower("T"))
	require.Equal(t, "t (duration)", seen[again])
	require.Equal(t, "t", again.Name())
	require.Equal(t, rowstore.Duration, again.Kind())
}

func TestZeroTimelineHasNoNameOrKind(t *testing.T) {
	var tl rowstore.Timeline
	require.Empty(t, tl.Name())
	require.Equal(t, "TimelineKind(0)", tl.Kind().String())
	require.Equal(t, rowstore.Stamp{Time: 3}, tl.At(3))
}

func TestAtTimeIsExactOrSaturates(t *testing.T) {
	tl := rowstore.TimestampTimeline("wall")
	now, least, greatest := time.Now(), time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)
	for _, c := range []struct {
		in   time.Time
		want int64
	}{
		{now, now.UnixNano()},
		{time.Unix(-1, 5).In(time.FixedZone("", 3600)), -999_999_995},
		{least.Add(1), math.MinInt64 + 1},
		{least, math.MinInt64},
		{least.Add(-1), math.MinInt64},
		{time.Time{}, math.MinInt64},
		{greatest.Add(-1), math.MaxInt64 - 1},
		{greatest.Add(1), math.MaxInt64},
		{time.Unix(1<<60, 0), math.MaxInt64},
	} {
		require.Equal(t, tl.At(c.want), tl.AtTime(c.in), "%v", c.in)
	}
}

func TestOpenTimeRangesReachTheEndsOfInt64(t *testing.T) {
	tl := rowstore.SequenceTimeline("frame")
	require.Equal(t, rowstore.TimeRange{Timeline: tl, Min: 5, Max: 2}, tl.Between(5, 2))
	require.Equal(t, tl.Between(math.MinInt64, math.MaxInt64), tl.All())
	require.Equal(t, tl.Between(5, math.MaxInt64), tl.Since(5))
	require.Equal(t, tl.Between(math.MinInt64, 5), tl.Until(5))
}
