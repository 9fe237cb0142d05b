package main

import (
	"strings"

	"github.com/rowstore-go/rowstore"
)

// testID names a test, or with no test name a package.
type testID struct{ pkg, test string }

// The store has a test's events in one subtree, and the reasons for its failures in another.
const eventsRoot, reasonsRoot rowstore.EntityPath = "tests", "reasons"

func (id testID) entity() rowstore.EntityPath { return eventsRoot.Child(id.pkg).Child(id.test) }

func (id testID) reasons() rowstore.EntityPath { return reasonsRoot.Child(id.pkg).Child(id.test) }

func (id testID) String() string { return strings.TrimSpace(id.pkg + " " + id.test) }

// result is what is known of one test, over all its runs.
type result struct {
	testID
	latest                  string // "pass", "fail" or "skip"
	passed, failed, skipped int
	running                 int     // runs that have no result yet
	slowest                 float64 // seconds
	printing                printing
}

// results tallies each test over the whole input. It is not a view, because a
// result still stands when GC has removed its row. So it grows with the number
// of distinct tests, though not with their runs or output.
type results map[testID]*result

func (rs results) of(id testID) *result {
	if rs[id] == nil {
		rs[id] = &result{testID: id}
	}
	return rs[id]
}

func (r *result) add(e testEvent) {
	// No event marks the end of a benchmark that succeeds. One is known to be
	// unfinished only if the process ends in it.
	isBenchmark := strings.HasPrefix(r.test, "Benchmark")
	switch e.Action {
	case "start", "run":
		r.printing = printing{}
		if r.test != "" && !isBenchmark {
			r.running++
		}
		return
	case "output":
		if isBenchmark && (crashLine.MatchString(e.Output) || exitLine.MatchString(e.Output)) {
			r.running = 1
		}
		return
	case "pass":
		r.passed++
	case "skip":
		r.skipped++
	case "fail":
		r.failed++
	default:
		return
	}
	r.latest = e.Action
	r.running = max(r.running-1, 0)
	r.slowest = max(r.slowest, e.Elapsed)
}
