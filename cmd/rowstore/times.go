package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/rowstore-go/rowstore"
)

// parseTime reads an integer, or the notation of the timeline's kind.
func parseTime(tl rowstore.Timeline, s string) (int64, error) {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, nil
	}
	want := "a 64-bit integer"
	switch tl.Kind() {
	case rowstore.Timestamp:
		if t, err := time.Parse(time.RFC3339, s); err == nil {
			return tl.AtTime(t).Time, nil
		}
		want = "Unix nanoseconds or an RFC 3339 time such as 2026-01-02T15:04:05Z"
	case rowstore.Duration:
		if d, err := time.ParseDuration(s); err == nil {
			return int64(d), nil
		}
		want = "nanoseconds or a duration such as 1.5s"
	}
	return 0, fmt.Errorf("timeline %q takes %s, not %q", tl.Name(), want, s)
}

// formatTime writes a time exactly, in a form that parseTime reads.
func formatTime(tl rowstore.Timeline, t int64) string {
	switch tl.Kind() {
	case rowstore.Timestamp:
		return time.Unix(0, t).UTC().Format(time.RFC3339Nano)
	case rowstore.Duration:
		return time.Duration(t).String()
	}
	return strconv.FormatInt(t, 10)
}
