package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/rowstore-go/rowstore/inspect"
	"github.com/rowstore-go/rowstore/internal/tooling"
)

func serve(flags *flag.FlagSet) action {
	addr := flags.String("http", "127.0.0.1:0", "the `address` to listen on; port 0 picks a free one")

	return func(ctx context.Context, path string, stdout, stderr io.Writer) error {
		// Listen would take "" to mean every interface.
		if _, _, err := net.SplitHostPort(*addr); err != nil {
			return usagef("-http takes a host and port such as 127.0.0.1:8080, not %q", *addr)
		}
		store, err := loadStore(path, stderr)
		if err != nil {
			return err
		}
		inspector, err := inspect.New(store)
		if err != nil {
			return err
		}
		defer inspector.Close()
		listener, err := net.Listen("tcp", *addr)
		if err != nil {
			return err
		}
		defer listener.Close()

		warnIfPublic(listener.Addr(), stderr)
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()

		if err := write(stdout, fmt.Sprintf("Serving %s at http://%s/\n", printable(path), listener.Addr())); err != nil {
			return err
		}
		return inspector.Serve(tooling.WithSaved(ctx), listener)
	}
}

func warnIfPublic(addr net.Addr, stderr io.Writer) {
	if tcp, ok := addr.(*net.TCPAddr); !ok || !tcp.IP.IsLoopback() {
		fmt.Fprintf(stderr, "rowstore: warning: anyone who can reach %s can read the whole store\n", addr)
	}
}
