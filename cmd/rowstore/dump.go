package main

import (
	"bufio"
	"context"
	"flag"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore"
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
			if q.During, err = timeRange(store.Timelines(), *timeline, *from, *to); err != nil {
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
func timeRange(known []rowstore.Timeline, name, from, to string) (r rowstore.TimeRange, err error) {
	i := slices.IndexFunc(known, func(tl rowstore.Timeline) bool { return tl.Name() == name })
	if i < 0 {
		return r, usagef("unknown timeline %q; the store has %s", name, listTimelines(known))
	}
	r = known[i].All()
	if from != "" {
		if r.Min, err = parseTime(r.Timeline, from); err != nil {
			return r, usagef("-from: %w", err)
		}
	}
	if to != "" {
		if r.Max, err = parseTime(r.Timeline, to); err != nil {
			return r, usagef("-to: %w", err)
		}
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
