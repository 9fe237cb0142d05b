// Scheduler is a small control plane made of live tables. It places pods on nodes,
// drains a node whose heartbeats stop, matches services to pods by label, and enforces
// quotas. Two copies of its loop race, and never overcommit a node.
//
//	go run ./examples/scheduler
//	go run ./examples/scheduler -http 127.0.0.1:8080   # keeps going, and shows the tables in a browser
//
// Start with the tables in cluster.go. To keep the cluster on disk, pass its options to
// journal.Open instead of rowstore.New, as the test of a restart does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func main() {
	flag.Parse()
	c := new(cluster)
	store, err := rowstore.New(c.options()...)
	check(err)
	check(c.start(store))
	defer c.graph.Close()
	if *addr != "" {
		serve(store, c.graph)
	}
	play(c, os.Stdout, *addr != "")
}

// play changes the cluster a few times, and shows what the schedulers make of each change.
func play(c *cluster, out io.Writer, forever bool) {
	ctx, cancel := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	defer loops.Wait()
	defer cancel()
	loops.Go(func() { check(c.now.Run(ctx, beatEvery)) })
	loops.Go(func() { check(c.schedule(ctx)) })
	loops.Go(func() { check(c.schedule(ctx)) })

	var running sync.Map // how many pods each node has been told to run
	join := func(ctx context.Context, node path, cpus int) error {
		loops.Go(func() { check(c.beat(ctx, node)) })
		loops.Go(func() { check(c.watch(ctx, node, func(pods map[path]Pod) { running.Store(node, len(pods)) })) })
		return c.set(capacity.Cell(cpus), node)
	}
	scene := func(title string, errs ...error) {
		check(errors.Join(errs...))
		time.Sleep(staleAfter + 2*beatEvery)
		var nodes []live.Entry[path, int]
		var waiting, pods, endpoints int
		check(c.graph.Read(func(tx live.Tx) { // These agree, because they are of one commit.
			nodes = c.roomiest.Page(tx, 0, c.roomiest.Len(tx))
			waiting, pods = c.homeless.Len(tx), c.pods.Len(tx)
			endpoints, _ = c.endpoints.Get(tx, "services/web")
		}))
		fmt.Fprintln(out, title) // outside Read, so that no write waits for the terminal
		for _, node := range nodes {
			n, _ := running.Load(node.Key)
			fmt.Fprintf(out, "  %s runs %v pods, with %d CPUs free\n", node.Key, n, node.Value)
		}
		fmt.Fprintf(out, "  %d of %d pods waiting, %d serving the web\n\n", waiting, pods, endpoints)
	}

	doomed, fail := context.WithCancel(ctx)
	defer fail()
	web := map[string]string{"app": "web"}
	scene("Three nodes of 16 CPUs join", join(ctx, "nodes/a", 16), join(doomed, "nodes/b", 16), join(ctx, "nodes/c", 16))
	scene("Nine web pods of 2 CPUs come, and their service",
		c.create("pods/web", 9, Pod{CPU: 2, Labels: web}), c.set(serviceSpec.Cell(Service{web}), "services/web"))
	check(c.set(quota.Cell(40), "pods/job"))
	fmt.Fprintf(out, "Twenty jobs of 3 CPUs are refused\n  %v\n\n", c.create("pods/job", 20, Pod{CPU: 3}))
	scene("Twelve jobs come, and not all fit", c.create("pods/job", 12, Pod{CPU: 3}))
	fail()
	scene("A node stops sending heartbeats")
	scene("A node of 24 CPUs joins", join(ctx, "nodes/d", 24))
	scene("The jobs finish", c.remove("pods/job"))
	for forever {
		scene("Twelve jobs come", c.create("pods/job", 12, Pod{CPU: 3}))
		scene("The jobs finish", c.remove("pods/job"))
	}
}

func check(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}
