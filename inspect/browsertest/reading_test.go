package browsertest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func timeBoxReadsWhatTheCommandReads(browser context.Context, t *testing.T) {
	store := robot(t)
	uptime := rowstore.DurationTimeline("uptime")
	insert(t, store, rowstore.NewRow("robot", rowstore.TimePoint{uptime.At(240e9)}, counter.Cell(1)))
	p := visit(browser, t, serve(t, store)+motor)
	p.shows(motorDegrees, "1100")
	p.enter("#time", "1.5s")
	p.mentions("#time-notice", "takes a 64-bit integer")
	p.press("#histogram", kb.Home)
	p.holds("#time", "0")
	p.hides("#time-notice")

	p.follow("timeline=uptime")
	p.shows("#histogram-max", "240s")
	for _, c := range [][2]string{{"1250ms", "1.250s"}, {"3m44.75s", "224.750s"}} {
		p.enter("#time", c[0])
		p.holds("#time", c[1])
	}

	p.follow("timeline=log_time")
	p.mentions("#histogram-max", "2023")
	p.enter("#time", "2026-02-30T00:00:00Z")
	p.mentions("#time-notice", "day out of range")
	p.enter("#time", "2023-11-14t22:13:27z")
	p.holds("#time", "2023-11-14T22:13:27Z")
	p.enter("#time", "1700000007")
	p.mentions("#time-notice", "far outside")
}

func refreshKeepsTheReadersPlace(browser context.Context, t *testing.T) {
	store := robot(t)
	long := func(n int64) {
		insert(t, store, rowAt("robot/motor", n, label.Cell(fmt.Sprint(n, strings.Repeat(" and on", 40)))))
	}
	long(101)
	p := visit(browser, t, serve(t, store)+motor)
	p.press("#values summary", kb.Enter)
	p.press("#rows summary", kb.Enter)
	p.counts("details[open]", 2)
	long(102)
	p.refresh()
	p.shows(firstRowTime, "102")
	p.mentions("#values details[open] > .value", "102 and on")
	p.mentions("#rows details[open] > summary:focus + .value", "101 and on")

	// More than a page of new rows would push the expanded one out.
	for n := range int64(30) {
		insert(t, store, rowAt("robot/motor", 103+n, counter.Cell(n)))
	}
	p.refresh()
	p.mentions("#rows-held", "held")
	p.counts("#rows summary:focus", 1)
	p.press("#rows-newest", kb.Enter)
	p.shows(firstRowTime, "132")
	p.shows("#rows-position", "1–25")

	p.press("#rows-older", kb.Enter)
	p.shows("#rows-position", "26–50")
	p.press(firstRowTime+" a", kb.Enter)
	p.shows("#values-at", "at 107")
	insert(t, store, rowAt("robot/motor", 200, counter.Cell(0)))
	p.refresh()
	p.shows("#rows-position", "27–51")
	p.shows(firstRowTime+" a:focus", "107")
}

func treeRevealsALinkAndAddsUp(browser context.Context, t *testing.T) {
	var rows []rowstore.Row
	for n := range int64(150) {
		rows = append(rows, rowAt(rowstore.EntityPath(fmt.Sprintf("fleet/e%03d/arm", n)), n, counter.Cell(n)))
	}
	store := newStore(t, rows...)
	// The child grows past its parents between their listings and its own.
	grow := sync.OnceFunc(func() {
		for n := range int64(200) {
			insert(t, store, rowAt("fleet/e149/arm", n, counter.Cell(n)))
		}
	})
	p := visit(browser, t, serve(t, store, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if q := r.URL.Query(); q.Get("entity") == "fleet/e149" && q.Get("limit") != "1" {
				grow()
			}
			next.ServeHTTP(w, r)
		})
	})+"#frozen=1")
	p.press("#rows .path a", kb.Enter)
	const selected = `#tree [aria-selected="true"]`
	p.shows(selected+" .name", "arm")
	p.shows(selected+" .count", "201")
	p.shows(`#tree [title="fleet"] .count`, "350")
	require.True(t, eval[bool](p, fmt.Sprintf("%s.getBoundingClientRect().bottom <= %s.getBoundingClientRect().bottom", node(selected), node("#tree"))))
}

func whatIsMissingIsExplained(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, newStore(t,
		rowAt("a", 1, counter.Cell(1)), rowAt("a", 2, rowstore.Clear("counter")), rowAt("a", 3, temperature.Cell(1)),
		rowstore.NewRow("a", rowstore.TimePoint{clock.At(1)}, label.Cell("elsewhere")),
	))+"#entity=a&timeline=frame&time=2&order=time")
	p.shows(`#values [data-key="counter"] .absent`, "cleared")
	p.shows(`#values [data-key="counter"] .time`, "2")
	p.shows(`#values [data-key="temperature"] .absent`, "no value")
	p.shows(`#values [data-key="label"] .absent`, "not on frame")
	p.shows("#rows-notice", "Left out: 1 row that is not on frame.")
	p.mentions("#histogram-total", "Left out: 1 row")

	p.follow("entity=nobody")
	p.mentions("#entity-notice", "does not exist")
	p.mentions("#plot-note", "does not exist")
}
