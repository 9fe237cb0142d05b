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

// results is a view of each test's latest result and totals. It ignores
// deletions: a result still stands when GC has removed its row. So it grows
// with the number of distinct tests, though not with their runs or output.
type results map[testID]result

func (rs results) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		if e.Kind != rowstore.Addition {
			continue
		}
		te, _ := event.Get(e.Row)
		id := testID{te.Package, te.Test}
		r := rs[id]
		r.testID = id
		switch te.Action {
		case "run":
			// No event marks the end of a benchmark that succeeds.
			if !strings.HasPrefix(te.Test, "Benchmark") {
				r.running++
				rs[id] = r
			}
			continue
		case "pass":
			r.passed++
		case "skip":
			r.skipped++
		case "fail":
			r.failed++
			r.failedAt, _ = e.Row.Time(inputLine)
		default:
			continue
		}
		r.latest = te.Action
		r.running = max(r.running-1, 0)
		r.slowest = max(r.slowest, te.Elapsed)
		rs[id] = r
	}
}
