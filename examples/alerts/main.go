// Alerts declares four alerts as live tables: a mean, a percentile, a counter's rate
// and a host that has gone silent. It plays half an hour of telemetry through them,
// and prints each alert as it is raised and cleared.
//
//	go run ./examples/alerts
//	go run ./examples/alerts -http 127.0.0.1:8080   # keeps going, and shows the tables in a browser
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

var start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// The store keeps the longest window, and each host's last sample: without that, a
// silent host would be forgotten and its alert cleared.
var retention = rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepLast(wall, int64(10*time.Minute)), ProtectLatest: 1})

func main() {
	flag.Parse()
	store := must(rowstore.New(retention))
	g := live.New(store)
	now := live.NewClock(g, wall.AtTime(start))
	feed := declareAlerts(g, now).Feed()
	check(g.Start())
	defer g.Close()
	serving := *addr != ""
	if serving {
		serve(store, g)
	}

	// A real agent would call now.Run on one goroutine, and wait in feed.Next on
	// another. This one sets the clock itself, and polls with a context that has ended.
	poll, cancel := context.WithCancel(context.Background())
	cancel()
	for elapsed := time.Duration(0); serving || elapsed <= 30*time.Minute; elapsed += 10 * time.Second {
		if serving {
			time.Sleep(time.Second / 4)
		}
		at := start.Add(elapsed)
		must(store.InsertBatch(scrape(at)))
		check(now.Set(at.UnixNano()))
		changes, err := feed.Next(poll)
		if !errors.Is(err, context.Canceled) {
			check(err)
		}
		for _, line := range describe(changes) {
			fmt.Println(at.Format(time.TimeOnly), line)
		}
	}
}

// describe leaves out the alerts that were firing and only changed their value.
func describe(changes []live.Change[alert, float64]) (lines []string) {
	for _, c := range changes {
		switch {
		case !c.Had:
			lines = append(lines, fmt.Sprintf("raised  %s: %s (%.1f)", c.Key.Left, c.Key.Right, c.New))
		case !c.Has:
			lines = append(lines, fmt.Sprintf("cleared %s: %s", c.Key.Left, c.Key.Right))
		}
	}
	slices.Sort(lines)
	return lines
}

// scrape makes up the samples of two hosts, which repeat every half hour.
func scrape(at time.Time) []rowstore.Row {
	minute := math.Mod(at.Sub(start).Minutes(), 30)
	load, delay := 40.0, 20.0
	if minute >= 3 && minute < 10 {
		load = 95
	}
	if minute == 6 {
		delay = 900
	}
	failed := 300 * min(max(minute-12, 0), 2) // five a second, for two minutes
	when := rowstore.TimePoint{wall.AtTime(at)}
	rows := []rowstore.Row{rowstore.NewRow("hosts/web", when, cpu.Cell(load), latency.Cell(delay), failures.Cell(failed))}
	if minute < 8 || minute >= 25 {
		rows = append(rows, rowstore.NewRow("hosts/db", when, cpu.Cell(30)))
	}
	return rows
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
