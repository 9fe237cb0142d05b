package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// report takes its lists and totals from the tally, which covers the whole
// input, and only the reasons from the store.
func (rec *recording) report() string {
	all := slices.SortedFunc(maps.Values(rec.tally), func(a, b *result) int {
		return cmp.Or(cmp.Compare(a.pkg, b.pkg), cmp.Compare(a.test, b.test))
	})
	var total result
	var slowest, failed, unfinished, packages []string
	for _, r := range all {
		if r.test == "" {
			if r.failed > 0 {
				packages = append(append(packages, r.String()), rec.explain(r, failure)...)
			}
			continue
		}
		total.passed += r.passed
		total.failed += r.failed
		total.skipped += r.skipped
		if r.running > 0 {
			unfinished = append(append(unfinished, r.String()), rec.explain(r, lastWords)...)
		}
		if r.failed > 0 {
			title := r.String()
			if runs := r.passed + r.failed + r.skipped; runs > 1 {
				title += fmt.Sprintf(" (%d of %d runs, latest: %s)", r.failed, runs, r.latest)
			}
			failed = append(append(failed, title), rec.explain(r, failure)...)
		}
	}
	slices.SortStableFunc(all, func(a, b *result) int { return cmp.Compare(b.slowest, a.slowest) })
	for _, r := range all {
		if r.test != "" && r.slowest > 0 && len(slowest) < 5 {
			slowest = append(slowest, fmt.Sprintf("%6.2fs  %s", r.slowest, r))
		}
	}

	return section("Slowest", slowest) + section("Failed", failed) +
		section("Never finished", unfinished) + section("Failed packages", packages) +
		fmt.Sprintf("The store holds %d of %d events.\npassed=%d failed=%d skipped=%d\n",
			rec.store.Count(under(eventsRoot)), rec.events, total.passed, total.failed, total.skipped)
}

// explain returns a test's reason, indented.
func (rec *recording) explain(r *result, reason rowstore.Component[[]string]) []string {
	lines, stored := reason.LatestAt(rec.store, r.reasons(), rowstore.Stamp{})
	if !stored && reason.Name() == lastWords.Name() { // the input ended before its package did
		lines = reasonFor(rec.view.latestRun(r.testID))
	}
	for i := range lines {
		lines[i] = "    " + lines[i]
	}
	return lines
}

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return title + "\n  " + strings.Join(lines, "\n  ") + "\n\n"
}
