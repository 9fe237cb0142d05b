package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/timetext"
)

const maxListedEntities = 50

func info(*flag.FlagSet) action {
	return func(_ context.Context, path string, stdout, stderr io.Writer) error {
		store, err := load(path, stderr)
		if err != nil {
			return err
		}
		var text strings.Builder
		w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		printTotals(w, store)
		printTimelines(w, store)
		printEntities(w, store)
		if err := w.Flush(); err != nil {
			return err
		}
		return write(stdout, text.String())
	}
}

func printTotals(w io.Writer, store *rowstore.Snapshot) {
	stats, added := store.Stats(), store.Generation().Inserts
	fmt.Fprintf(w, "store\t%s\n", printable(string(store.ID())))
	fmt.Fprintf(w, "rows\t%d (%d added, %d removed)\n", stats.Rows, added, uint64(store.LastEventID())-added)
	fmt.Fprintf(w, "entities\t%d\n", stats.Entities)
	fmt.Fprintf(w, "memory\t%d bytes\n", stats.Bytes)
}

func printTimelines(w io.Writer, store *rowstore.Snapshot) {
	for i, tl := range store.Timelines() {
		if i == 0 {
			fmt.Fprint(w, "\nTIMELINE\tKIND\tROWS\tFROM\tTO\n")
		}
		rows := extent(store, tl)
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\n", printable(tl.Name()), tl.Kind(), store.Count(rowstore.Query{During: rows}),
			timetext.Format(tl, rows.Min), timetext.Format(tl, rows.Max))
	}
}

func printEntities(w io.Writer, store *rowstore.Snapshot) {
	entities := store.Entities()
	for i, entity := range entities {
		switch i {
		case 0:
			fmt.Fprint(w, "\nENTITY\tROWS\tCOMPONENTS\n")
		case maxListedEntities:
			fmt.Fprintf(w, "and %d more\n", len(entities)-i)
			return
		}
		var names []string
		for _, name := range store.Components(entity) {
			names = append(names, printable(string(name)))
		}
		fmt.Fprintf(w, "%s\t%d\t%s\n", printable(string(entity)), store.Count(rowstore.Query{Entity: entity}), strings.Join(names, ", "))
	}
}
