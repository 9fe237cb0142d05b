package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/timetext"
)

func dump(flags *flag.FlagSet) action {
	entity := flags.String("entity", "", "print only the rows of the entity at this `path`")
	subtree := flags.Bool("subtree", false, "add the entities below -entity")
	timeline := flags.String("timeline", "", "print only the rows on the timeline of this `name`, in its order")
	from := flags.String("from", "", "the first `time` on -timeline: an integer or, to suit the timeline, an RFC 3339 time or a duration")
	to := flags.String("to", "", "the last `time` on -timeline, written as for -from")

	return func(_ context.Context, path string, stdout, stderr io.Writer) error {
		if *timeline == "" && (*from != "" || *to != "") {
			return usagef("-from and -to need -timeline")
		}
		store, err := load(path, stderr)
		if err != nil {
			return err
		}
		q := rowstore.Query{Entity: rowstore.EntityPath(*entity), Subtree: *subtree}
		if *timeline != "" {
			if q.During, err = timeRange(store, *timeline, *from, *to, stderr); err != nil {
				return err
			}
		}
		out := bufio.NewWriter(stdout)
		for row := range store.Rows(q) {
			line, err := row.MarshalJSON()
			if err != nil {
				return err
			}
			if _, err := out.Write(append(line, '\n')); err != nil {
				return outputError(err)
			}
		}
		return outputError(out.Flush())
	}
}

// timeRange leaves open an end that is "".
func timeRange(store *rowstore.Snapshot, name, from, to string, stderr io.Writer) (r rowstore.TimeRange, err error) {
	known := store.Timelines()
	i := slices.IndexFunc(known, func(tl rowstore.Timeline) bool { return tl.Name() == name })
	if i < 0 {
		return r, usagef("unknown timeline %q; the store has %s", name, listTimelines(known))
	}
	r = known[i].All()
	if from == "" && to == "" {
		return r, nil
	}
	rows := extent(store, r.Timeline)
	bound := func(flag, text string, open int64) (int64, error) {
		if text == "" {
			return open, nil
		}
		t, warning, err := timetext.Parse(rows, text)
		if err != nil {
			return 0, usagef("%s: %w", flag, err)
		}
		if warning != "" {
			fmt.Fprintf(stderr, "rowstore: warning: %s: %s\n", flag, printable(warning))
		}
		return t, nil
	}
	if r.Min, err = bound("-from", from, r.Min); err != nil {
		return r, err
	}
	if r.Max, err = bound("-to", to, r.Max); err != nil {
		return r, err
	}
	if r.Min > r.Max {
		return r, usagef("-from %s is after -to %s", from, to)
	}
	return r, nil
}

func listTimelines(timelines []rowstore.Timeline) string {
	if len(timelines) == 0 {
		return "none"
	}
	var names []string
	for _, tl := range timelines {
		names = append(names, strconv.Quote(tl.Name()))
	}
	return strings.Join(names, ", ")
}
