package main

import (
	"context"
	"flag"
	"fmt"
	"net"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/inspect"
	"github.com/rowstore-go/rowstore/live"
)

var addr = flag.String("http", "", "play until interrupted, and serve the inspector, unauthenticated, at this `address`")

// serve shows the store and its tables in a browser, until the program ends.
func serve(store *rowstore.Store, g *live.Graph) {
	ins, err := inspect.New(store)
	check(err)
	check(ins.AddGraph("scheduler", g))
	listener, err := net.Listen("tcp", *addr)
	check(err)
	fmt.Printf("Playing until interrupted. Inspect at http://%s/\n", listener.Addr())
	go func() { check(ins.Serve(context.Background(), listener)) }()
}
