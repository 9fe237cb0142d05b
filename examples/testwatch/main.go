// Testwatch summarises a stream of test events in a store of bounded size.
//
//	go test -json ./... | go run ./examples/testwatch
//
// Each failure comes with an excerpt of its output: the start of each of its first and
// last messages, or a panic's message and where it came from.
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
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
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
	rec, err := newRecording(maxBytes)
	if err != nil {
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
			err = rec.add(n, e)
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
	if _, err := io.WriteString(out, rec.report()); err != nil {
		return err
	}
	if sawText && !sawEvent {
		return errors.New(`no test events in the input: want the output of "go test -json", in UTF-8`)
	}
	return nil
}
