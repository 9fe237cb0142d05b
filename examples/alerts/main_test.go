package main

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

func Example() {
	main()
	// Output:
	// 12:06:00 raised  hosts/web: p99 latency over 10 minutes (900.0)
	// 12:06:40 raised  hosts/web: mean CPU over 5 minutes (80.8)
	// 12:09:50 raised  hosts/db: silent for 2 minutes (30.0)
	// 12:11:20 cleared hosts/web: mean CPU over 5 minutes
	// 12:12:20 raised  hosts/web: failures a second (1.7)
	// 12:14:50 cleared hosts/web: failures a second
	// 12:16:10 cleared hosts/web: p99 latency over 10 minutes
	// 12:25:00 cleared hosts/db: silent for 2 minutes
}

func TestAlertsDoNotDependOnHowSamplesArrive(t *testing.T) {
	var rows []rowstore.Row
	add := func(h path, second int, cell rowstore.Cell) {
		rows = append(rows, rowstore.NewRow(h, rowstore.TimePoint{wall.AtTime(start.Add(time.Duration(second) * time.Second))}, cell))
	}
	add("hosts/busy", -301, cpu.Cell(0)) // just outside the window
	add("hosts/busy", -300, cpu.Cell(80))
	add("hosts/busy", -119, cpu.Cell(90))
	add("hosts/quiet", -120, cpu.Cell(1))
	add("hosts/gone", -3600, cpu.Cell(2)) // older than the retention keeps
	for i := range 200 {
		add("hosts/slow", -3*i, latency.Cell(float64(401+i)))
	}
	for i, count := range []float64{1000, 1060, 30, 120} { // with a restart
		add("hosts/failing", 20*i-60, failures.Cell(count))
	}
	add("hosts/new", 0, failures.Cell(1000)) // One sample has no rate.

	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	for _, batch := range []int{1, 7, len(rows)} {
		store := must(rowstore.New(retention))
		g := live.New(store)
		now := live.NewClock(g, wall.AtTime(start.Add(-time.Minute)))
		firing := declareAlerts(g, now)
		require.NoError(t, g.Start())
		r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for commit := range slices.Chunk(rows, batch) {
			must(store.InsertBatch(commit))
		}
		require.NoError(t, now.Set(start.UnixNano()))
		require.NoError(t, g.Read(func(tx live.Tx) {
			require.Equal(t, map[alert]float64{
				{Left: "hosts/busy", Right: "mean CPU over 5 minutes"}:     85,
				{Left: "hosts/slow", Right: "p99 latency over 10 minutes"}: 598,
				{Left: "hosts/failing", Right: "failures a second"}:        3,
				{Left: "hosts/quiet", Right: "silent for 2 minutes"}:       1,
				{Left: "hosts/gone", Right: "silent for 2 minutes"}:        2,
			}, maps.Collect(firing.All(tx)), "in batches of %d", batch)
		}))
	}
}
