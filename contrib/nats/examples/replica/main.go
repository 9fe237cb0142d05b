// Command replica runs a leader and two replicas on NATS JetStream, and shows that
// a view on each replica agrees with the same view on the leader. It exits non-zero
// if one does not.
//
// It starts a server of its own, unless -url names one. There it makes a stream and
// a bucket under a random name, and deletes them when it is done.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

var (
	frame       = rowstore.SequenceTimeline("frame")
	temperature = rowstore.NewComponent[float64]("temperature")
)

func main() {
	url := flag.String("url", "", "a NATS server with JetStream (default: start one)")
	flag.Parse()
	if err := run(os.Stdout, *url); err != nil {
		fmt.Fprintln(os.Stderr, "replica:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, url string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	if url == "" {
		s, stop, err := startServer()
		if err != nil {
			return err
		}
		defer stop()
		url = s.ClientURL()
	}
	conn, err := nats.Connect(url, nats.Timeout(30*time.Second))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	name := "example-" + rand.Text()
	defer func() {
		_ = js.DeleteStream(ctx, "ROWSTORE_"+name)
		_ = js.DeleteObjectStore(ctx, "rowstore_"+name)
	}()
	return replicate(ctx, out, js, name)
}

func replicate(ctx context.Context, out io.Writer, js jetstream.JetStream, name string) error {
	leader, err := rowstorenats.OpenLeader(ctx, js, name, rowstorenats.WithStoreOptions(
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(500)})))
	if err != nil {
		return err
	}
	defer leader.Close()
	want := counts{}
	if _, err := leader.Store().RegisterView(want); err != nil {
		return err
	}

	// The first replica hears every commit. The second starts from a checkpoint.
	var replicas []*rowstorenats.Replica
	var views []*rowstore.Guarded[counts]
	for round := range 2 {
		r, err := rowstorenats.OpenReplica(ctx, js, name)
		if err != nil {
			return err
		}
		defer r.Close()
		view := rowstore.Guard(counts{})
		if _, err := r.Store().RegisterView(view); err != nil {
			return err
		}
		replicas, views = append(replicas, r), append(views, view)
		fmt.Fprintf(out, "replica %d joins at event %d\n", round+1, r.Store().LastEventID())
		if _, err := leader.Store().InsertBatch(readings(round*300, 300)); err != nil {
			return err
		}
		if round == 0 {
			if err := leader.Checkpoint(ctx); err != nil {
				return err
			}
		}
	}

	last := leader.Store().LastEventID()
	fmt.Fprintf(out, "leader     event %d  %v\n", last, want)
	for i, r := range replicas {
		if err := r.WaitFor(ctx, last); err != nil {
			return err
		}
		var got counts
		views[i].Read(func(c counts) { got = maps.Clone(c) })
		fmt.Fprintf(out, "replica %d  event %d  %v\n", i+1, r.Store().LastEventID(), got)
		if !maps.Equal(got, want) {
			return fmt.Errorf("replica %d disagrees with the leader", i+1)
		}
	}
	fmt.Fprintln(out, "both replicas agree with the leader")
	return nil
}

// counts is a view: the live rows of each entity.
type counts map[rowstore.EntityPath]int

func (c counts) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		c[e.Row.Entity()] += e.Delta()
	}
}

func readings(first, n int) (rows []rowstore.Row) {
	entities := []rowstore.EntityPath{"robot/arm", "robot/base", "robot/motor"}
	for i := first; i < first+n; i++ {
		rows = append(rows, rowstore.NewRow(entities[i%3], rowstore.TimePoint{frame.At(int64(i))}, temperature.Cell(20+float64(i%50))))
	}
	return rows
}

func startServer() (s *server.Server, stop func(), err error) {
	dir, err := os.MkdirTemp("", "rowstore-replica-")
	if err != nil {
		return nil, nil, err
	}
	s, err = server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	stop = func() {
		s.Shutdown()
		s.WaitForShutdown()
		_ = os.RemoveAll(dir)
	}
	if s.Start(); !s.ReadyForConnections(time.Minute) {
		stop()
		return nil, nil, errors.New("the embedded server did not start")
	}
	return s, stop, nil
}
