// Scheduler places pods on nodes as both come and go. Its state is a few live
// tables, its work queue is a feed, and it decides inside Update, so the two copies
// of it that race here never overcommit a node.
//
//	go run ./examples/scheduler
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore/live"
)

func main() {
	c, err := newCluster()
	check(err)
	defer c.graph.Close()
	play(c, os.Stdout)
}

// play changes the cluster a few times, and shows what the schedulers make of each.
func play(c *cluster, out io.Writer) {
	defer runSchedulers(c, 2)()
	for _, scene := range []struct {
		title  string
		change func() error
	}{
		{"Three nodes of 16 CPUs join", func() error { return c.set("nodes/east", 3, capacity.Cell(16)) }},
		{"Nine web pods of 2 CPUs come", func() error { return c.set("pods/web", 9, podSpec.Cell(Pod{CPU: 2})) }},
		{"Twelve jobs of 3 CPUs come, and not all fit", func() error { return c.set("pods/job", 12, podSpec.Cell(Pod{CPU: 3})) }},
		{"A node fails", func() error { return c.remove("nodes/east/2") }},
		{"A node of 24 CPUs joins", func() error { return c.set("nodes/west", 1, capacity.Cell(24)) }},
		{"The jobs finish", func() error { return c.remove("pods/job") }},
	} {
		check(scene.change())
		time.Sleep(300 * time.Millisecond)
		var report string
		check(c.graph.Read(func(tx live.Tx) { report = c.describe(tx) }))
		fmt.Fprintf(out, "%s\n%s\n", scene.title, report) // outside Read, so that no write waits for the terminal
	}
}

func runSchedulers(c *cluster, n int) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var schedulers sync.WaitGroup
	for range n {
		schedulers.Go(func() { check(c.schedule(ctx)) })
	}
	return func() {
		cancel()
		schedulers.Wait()
	}
}

// describe reads four tables, which agree because they are of one commit.
func (c *cluster) describe(tx live.Tx) string {
	var b strings.Builder
	for _, node := range slices.Sorted(maps.Keys(maps.Collect(c.nodes.All(tx)))) {
		u, _ := c.nodes.Get(tx, node)
		bar := strings.Repeat("#", u.load) + strings.Repeat(".", max(u.free(), 0))
		fmt.Fprintf(&b, "  %-12s %-24s %2d/%d CPUs, %d pods\n", node, bar, u.load, u.capacity, c.byNode.Count(tx, node))
	}
	fmt.Fprintf(&b, "  %d of %d pods waiting\n", c.homeless.Len(tx), c.pods.Len(tx))
	return b.String()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
