package main

import (
	"strings"

	"github.com/rowstore-go/rowstore"
)

// testID names a test, or with no test name a package.
type testID struct{ pkg, test string }

func (id testID) entity() rowstore.EntityPath {
	return rowstore.EntityPath("tests").Child(id.pkg).Child(id.test)
}

func (id testID) String() string { return strings.TrimSpace(id.pkg + " " + id.test) }

// result is what is known of one test, over all its runs.
type result struct {
	testID
	latest                  string // "pass", "fail" or "skip"
	passed, failed, skipped int
	running                 int     // runs that have no result yet
	slowest                 float64 // seconds
	failedAt                int64   // the input line of the latest failure
}

// results tallies each test over the whole input. It is not a view, because a
// result still stands when GC has removed its row. So it grows with the number
// of distinct tests, though not with their runs or output.
type results map[testID]result

func (rs results) add(line int64, e testEvent) {
	id := testID{e.Package, e.Test}
	r := rs[id]
	r.testID = id
	switch e.Action {
	case "run":
		// No event marks the end of a benchmark that succeeds.
		if !strings.HasPrefix(e.Test, "Benchmark") {
			r.running++
			rs[id] = r
		}
		return
	case "pass":
		r.passed++
	case "skip":
		r.skipped++
	case "fail":
		r.failed++
		r.failedAt = line
	default:
		return
	}
	r.latest = e.Action
	r.running = max(r.running-1, 0)
	r.slowest = max(r.slowest, e.Elapsed)
	rs[id] = r
}
