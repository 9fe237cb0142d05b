// Flightrecorder samples its own runtime metrics into a store while it works,
// holds the store under a byte cap, and prints what is left at the end. With
// -http it records until interrupted, and serves the web inspector meanwhile.
//
//	go run ./examples/flightrecorder [-for 2s | -http 127.0.0.1:8080]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rowstore-go/rowstore"
)

const (
	maxBytes = 64 << 10
	interval = 5 * time.Millisecond
	heap     = "/memory/classes/heap/objects:bytes"
)

var (
	uptime = rowstore.DurationTimeline("uptime")
	value  = rowstore.NewComponent[uint64]("value")
)

func main() {
	log.SetFlags(0)
	length := flag.Duration("for", 2*time.Second, "how long to record")
	addr := flag.String("http", "", "record until interrupted, and serve the inspector, unauthenticated, at this `address`")
	flag.Parse()
	var err error
	if *addr == "" {
		err = run(os.Stdout, *length)
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = serve(ctx, os.Stdout, *addr)
		stop()
	}
	if err != nil {
		log.Fatal("flightrecorder: ", err)
	}
}

func run(out io.Writer, length time.Duration) error {
	if length <= 0 {
		return fmt.Errorf("-for must be positive, not %v", length)
	}
	store, err := newStore(maxBytes)
	if err != nil {
		return err
	}
	view := &summary{series: map[rowstore.EntityPath]series{}}
	if _, err := store.RegisterView(view); err != nil {
		return err
	}
	if err := record(context.Background(), store, length); err != nil {
		return err
	}
	_, err = io.WriteString(out, report(store, view, length))
	return err
}

// newStore returns a store that drops its oldest rows to stay under the cap.
func newStore(capBytes int64) (*rowstore.Store, error) {
	return rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(capBytes)}))
}

// record writes one row for each metric at every interval. A metric's name is
// already a path, so it serves as the entity.
func record(ctx context.Context, store *rowstore.Store, length time.Duration) error {
	samples := []metrics.Sample{
		{Name: heap},
		{Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/sched/goroutines:goroutines"},
	}
	start := time.Now()
	for now := time.Duration(0); now < length && ctx.Err() == nil; now = time.Since(start) {
		runtime.KeepAlive(make([]byte, 96<<10)) // the work: garbage too large for the stack

		metrics.Read(samples)
		at := rowstore.TimePoint{uptime.At(int64(now))}
		var rows []rowstore.Row
		for _, s := range samples {
			rows = append(rows, rowstore.NewRow(rowstore.EntityPath(s.Name), at, value.Cell(s.Value.Uint64())))
		}
		if _, err := store.InsertBatch(rows); err != nil {
			return err
		}
		time.Sleep(interval)
	}
	return nil
}

func report(store *rowstore.Store, view *summary, length time.Duration) string {
	var b strings.Builder
	stats := store.Stats()
	fmt.Fprintf(&b, "Recorded for %v: %d rows added, %d collected, %d kept in %d of %d bytes.\n",
		length, view.added, view.collected, stats.Rows, stats.Bytes, maxBytes)

	fmt.Fprintf(&b, "\n%-37s %5s %12s\n", "The view, from events alone", "rows", "mean")
	for _, entity := range store.Entities() {
		s := view.series[entity]
		fmt.Fprintf(&b, "  %-35s %5d %12d\n", entity, s.rows, s.sum/int64(s.rows))
	}

	b.WriteString("\nLatest values, from the store\n")
	for _, entity := range store.Entities() {
		if v, ok := value.LatestAt(store, entity, uptime.At(int64(length))); ok {
			fmt.Fprintf(&b, "  %-35s %18d\n", entity, v)
		}
	}

	var sizes []uint64
	for _, v := range value.Range(store, heap, uptime.All()) {
		sizes = append(sizes, v)
	}
	fmt.Fprintf(&b, "\nHeap in use over the rows kept, %d to %d KiB\n  %s\n",
		slices.Min(sizes)>>10, slices.Max(sizes)>>10, sparkline(sizes, 54))
	return b.String()
}

// sparkline draws at most width evenly spaced values.
func sparkline(values []uint64, width int) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	lo, hi := slices.Min(values), slices.Max(values)
	line := make([]rune, min(width, len(values)))
	for i := range line {
		v := values[i*len(values)/len(line)]
		line[i] = bars[(v-lo)*uint64(len(bars)-1)/max(hi-lo, 1)]
	}
	return string(line)
}
