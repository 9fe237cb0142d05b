// Flightrecorder samples its own runtime metrics into a store while it works. The
// store keeps the samples briefly, and rollups of them for longer.
// At the end it charts both. With -http it records until interrupted, and serves the
// web inspector meanwhile.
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
	"syscall"
	"time"

	"github.com/rowstore-go/rowstore"
)

const (
	sampleSpan = 500 * time.Millisecond
	rollupSpan = 5 * time.Second
	interval   = 5 * time.Millisecond
	heap       = "/memory/classes/heap/objects:bytes"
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
	store, err := rowstore.New(thinning(sampleSpan, rollupSpan)...)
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
	text, err := report(store, view, length)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, text)
	return err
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
