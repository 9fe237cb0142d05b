// Package timetext reads and writes times as people type them, so that the
// command and the inspector agree on what a text means.
package timetext

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore"
)

// Format writes a time exactly, in a form that [Parse] reads.
func Format(tl rowstore.Timeline, t int64) string {
	switch tl.Kind() {
	case rowstore.Timestamp:
		return time.Unix(0, t).UTC().Format(time.RFC3339Nano)
	case rowstore.Duration:
		return time.Duration(t).String()
	}
	return strconv.FormatInt(t, 10)
}

// Parse reads an integer, or a notation of the timeline's kind. The range is that
// of the timeline's rows: a time that misses it by orders of magnitude is probably
// in the wrong unit, and comes with a warning.
func Parse(rows rowstore.TimeRange, text string) (t int64, warning string, err error) {
	tl := rows.Timeline
	text = strings.TrimSpace(text)
	if t, err = strconv.ParseInt(text, 10, 64); err == nil {
		return t, warn(rows, text, t, integerHints[tl.Kind()]), nil
	}
	want, why := "a 64-bit integer", ""
	switch tl.Kind() {
	case rowstore.Duration:
		if d, err := time.ParseDuration(text); err == nil {
			return int64(d), warn(rows, text, int64(d), ""), nil
		}
		want = "nanoseconds or a duration such as 1.5s"
	case rowstore.Timestamp:
		if d, err := time.ParseDuration(text); err == nil && unixTime.MatchString(text) {
			return int64(d), warn(rows, text, int64(d), ""), nil
		}
		date, err := parseDate(text)
		if err == nil {
			t = tl.AtTime(date).Time
			if !time.Unix(0, t).Equal(date) {
				return t, fmt.Sprintf("%.60s is beyond any timeline, and is read as %s", text, Format(tl, t)), nil
			}
			return t, warn(rows, text, t, ""), nil
		}
		want = "Unix nanoseconds, Unix seconds such as 1767366245s, or an RFC 3339 time such as 2026-01-02T15:04:05Z"
		if bad := new(time.ParseError); errors.As(err, &bad) && strings.HasSuffix(bad.Message, "out of range") {
			why = bad.Message
		}
	}
	return 0, "", fmt.Errorf("timeline %.200q takes %s, not %.60q%s", tl.Name(), want, text, why)
}

var (
	// Minutes and hours are left out: whoever types 5m does not mean 1970.
	unixTime = regexp.MustCompile(`^[-+]?[0-9.]+(s|ms|us|µs|ns)$`)
	endOfDay = regexp.MustCompile(`^(.{10}T)24(:00:00(\.0+)?[Z+-].*)$`)
)

// parseDate reads RFC 3339 with what time.Parse leaves out: lower case, a space
// for the T, and ISO 8601's 24:00:00 for the end of a day.
func parseDate(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	if m := endOfDay.FindStringSubmatch(text); m != nil {
		start, err := time.Parse(time.RFC3339, m[1]+"00"+m[2])
		return start.Add(24 * time.Hour), err
	}
	return time.Parse(time.RFC3339, text)
}

var integerHints = map[rowstore.TimelineKind]string{
	rowstore.Timestamp: "; an integer counts nanoseconds, so write Unix seconds as 1767366245s and a date as 2026-01-02T15:04:05Z",
	rowstore.Duration:  "; an integer counts nanoseconds, so write seconds as 90s",
}

// warn describes a time that is outside the rows' range, and a hundred times larger
// or smaller than both its ends. Zero is the same in every unit, so it is no mistake.
func warn(rows rowstore.TimeRange, text string, t int64, hint string) string {
	const factor = 100
	size, first, last := math.Abs(float64(t)), math.Abs(float64(rows.Min)), math.Abs(float64(rows.Max))
	outside := t < rows.Min || t > rows.Max
	far := size >= factor*max(first, last, 1) || size*factor <= min(first, last)
	if t == 0 || !outside || !far {
		return ""
	}
	tl := rows.Timeline
	read := fmt.Sprintf("%.60s is", text)
	if formatted := Format(tl, t); formatted != text {
		read += " " + formatted + ","
	}
	return fmt.Sprintf("%s far outside timeline %.200q, which runs from %s to %s%s", read, tl.Name(), Format(tl, rows.Min), Format(tl, rows.Max), hint)
}
