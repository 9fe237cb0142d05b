// Testwatch summarises a stream of test events in a store of bounded size.
//
//	go test -json ./... | go run ./examples/testwatch
//
// Its last line counts the results of tests and subtests over the whole input:
// every run under -count=N, and benchmarks only if they fail or skip. A test
// that never finished is listed but not counted. Build output, and lines that
// are not test events, go to stderr. The exit status says whether the input
// could be read, not whether the tests passed.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// testEvent is the part of a line of "go test -json" that a row keeps.
type testEvent struct {
	Action, Package, Test, Output string
	Elapsed                       float64 // seconds
}

var (
	// Cached results have no wall-clock time, so line numbers order the rows.
	inputLine = rowstore.SequenceTimeline("line")
	event     = rowstore.NewComponent[testEvent]("event")
)

func main() {
	log.SetFlags(0)
	maxBytes := flag.Int64("cap", 1<<20, "hold the store to this many `bytes`")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatal("usage: go test -json ./... | testwatch [-cap bytes]")
	}
	if err := run(os.Stdin, os.Stdout, os.Stderr, *maxBytes); err != nil {
		log.Fatal("testwatch: ", err)
	}
}

func run(in io.Reader, out, errOut io.Writer, maxBytes int64) error {
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(maxBytes)}))
	if err != nil {
		return err
	}
	tally, view := results{}, transcripts{}
	if _, err := store.RegisterView(view); err != nil {
		return err
	}

	var sawEvent, sawText bool
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, math.MaxInt)
	for n := int64(1); lines.Scan(); n++ {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var e testEvent
		if json.Unmarshal(line, &e) != nil {
			e.Action = ""
		}
		switch e.Action {
		case "start", "run", "pause", "cont", "output", "attr", "artifacts", "bench", "pass", "fail", "skip":
			sawEvent = true
			err = record(store, tally, n, e)
		case "build-output", "build-fail":
			sawEvent = true
			_, err = io.WriteString(errOut, e.Output)
		default:
			sawText = true
			_, err = fmt.Fprintf(errOut, "%s\n", line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if _, err := io.WriteString(out, report(store, tally, view)); err != nil {
		return err
	}
	if sawText && !sawEvent {
		return errors.New(`no test events in the input: want the output of "go test -json", in UTF-8`)
	}
	return nil
}

// record tallies an event and adds its row; retention then drops the oldest
// rows until the store fits.
func record(store *rowstore.Store, tally results, line int64, e testEvent) error {
	e.Package, e.Test, e.Output = shorten(e.Package), shorten(e.Test), shorten(e.Output)
	tally.add(line, e)
	entity := testID{e.Package, e.Test}.entity()
	_, err := store.Insert(rowstore.NewRow(entity, rowstore.TimePoint{inputLine.At(line)}, event.Cell(e)))
	return err
}

// shorten bounds s, so that two names fit an entity path's 4,096 bytes even if
// every byte is escaped. The hash keeps long names with one prefix apart.
func shorten(s string) string {
	const limit = 600
	if len(s) <= limit {
		return s
	}
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%s…%x", strings.ToValidUTF8(s[:limit], ""), sum[:8])
}
