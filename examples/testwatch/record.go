package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// testEvent is the part of a line of "go test -json" that a row keeps.
type testEvent struct {
	Action, Package, Test, Output string
	Elapsed                       float64 // seconds
	Continues                     bool    `json:"-"` // the output is not a message's first line
}

var (
	// Cached results have no wall-clock time, so line numbers order the rows.
	inputLine = rowstore.SequenceTimeline("line")
	event     = rowstore.NewComponent[testEvent]("event")

	// Why a test last failed, and what it printed if it never finished.
	failure   = rowstore.NewComponent[[]string]("failure")
	lastWords = rowstore.NewComponent[[]string]("last words")
)

// A recording is all that is known of the input so far.
type recording struct {
	store  *rowstore.Store
	view   transcripts
	tally  results
	events int
}

// newRecording returns a recording whose store drops its oldest events to fit. Reasons
// are static, so later output cannot push them out; they may take half the room.
func newRecording(maxBytes int64) (*recording, error) {
	store, err := rowstore.New(
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(maxBytes / 2), Scope: under(reasonsRoot), IncludeStatic: true}),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(maxBytes)}),
		rowstore.WithErrorHandler(func(err error) {
			if !errors.Is(err, rowstore.ErrOverTarget) { // a tiny cap has no room for some rows
				log.Print(err)
			}
		}),
	)
	if err != nil {
		return nil, err
	}
	rec := &recording{store: store, view: transcripts{}, tally: results{}}
	_, err = store.RegisterView(rec.view, rowstore.Matching(under(eventsRoot)))
	return rec, err
}

func under(root rowstore.EntityPath) rowstore.Query {
	return rowstore.Query{Entity: root, Subtree: true}
}

// add tallies an event, and stores it.
func (rec *recording) add(line int64, e testEvent) error {
	rec.events++
	id := testID{shorten(e.Package), shorten(e.Test)}
	r := rec.tally.of(id)
	r.add(e)

	var rows []rowstore.Row
	worthStoring := true
	switch e.Action {
	case "output":
		worthStoring, e.Continues = r.printing.add(e.Output)
	case "fail":
		rows = append(rows, rec.reason(id, failure))
		if id.test == "" {
			rows = append(rows, rec.lastWordsIn(id.pkg)...)
		}
	}
	if worthStoring {
		e.Package, e.Test, e.Output = id.pkg, id.test, clip(e.Output)
		rows = append(rows, rowstore.NewRow(id.entity(), rowstore.TimePoint{inputLine.At(line)}, event.Cell(e)))
	}
	_, err := rec.store.InsertBatch(rows)
	return err
}

// lastWordsIn is for a package that has ended.
func (rec *recording) lastWordsIn(pkg string) (rows []rowstore.Row) {
	for id := range rec.view {
		if id.pkg == pkg && rec.tally[id].running > 0 {
			rows = append(rows, rec.reason(id, lastWords))
		}
	}
	return rows
}

func (rec *recording) reason(id testID, as rowstore.Component[[]string]) rowstore.Row {
	return rowstore.NewRow(id.reasons(), nil, as.Cell(reasonFor(rec.view.latestRun(id))))
}

// maxText is such that two names fit an entity path's 4,096 bytes even if every byte
// is escaped.
const maxText = 600

func clip(s string) string {
	if len(s) <= maxText {
		return s
	}
	return strings.ToValidUTF8(s[:maxText], "") + "…"
}

// shorten is clip with a hash, which keeps long names with one prefix apart.
func shorten(name string) string {
	if len(name) <= maxText {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%x", clip(name), sum[:8])
}
