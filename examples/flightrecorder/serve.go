package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/inspect"
)

// A served store keeps enough of the past to look around in.
const (
	servedSampleSpan = 5 * time.Minute
	servedRollupSpan = 30 * time.Minute
)

// serve records, and serves the inspector at addr, until ctx ends.
func serve(ctx context.Context, out io.Writer, addr string) error {
	store, err := rowstore.New(thinning(servedSampleSpan, servedRollupSpan)...)
	if err != nil {
		return err
	}
	ins, err := inspect.New(store)
	if err != nil {
		return err
	}
	defer ins.Close()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Recording until interrupted. Inspect at http://%s/\n", listener.Addr())

	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() {
		err := ins.Serve(ctx, listener)
		stop()
		served <- err
	}()
	err = record(ctx, store, math.MaxInt64)
	stop()
	return errors.Join(err, <-served)
}
