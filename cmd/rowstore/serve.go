package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/rowstore-go/rowstore/inspect"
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

		server := &http.Server{
			Handler:           guard(markSaved(inspector), listener.Addr(), stderr),
			ReadHeaderTimeout: 10 * time.Second,
		}
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		// Shutdown would wait for live tails, and no request has anything to save.
		context.AfterFunc(ctx, func() { _ = server.Close() })

		if err := write(stdout, fmt.Sprintf("Serving %s at http://%s/\n", printable(path), listener.Addr())); err != nil {
			return err
		}
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
}

// markSaved tells the inspector that its store came from a file and cannot change. The
// store cannot say so itself, since a loaded replica looks like one that is still being fed.
func markSaved(inspector http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.Header.Set("Rowstore-Saved", "true")
		inspector.ServeHTTP(w, r)
	})
}

// guard keeps a server on loopback private. Without it, any web page could read
// the store by pointing its own domain at 127.0.0.1. On any other address the
// server's rightful names are unknown, so guard only warns.
func guard(next http.Handler, addr net.Addr, stderr io.Writer) http.Handler {
	if !isLoopback(addr.String()) {
		fmt.Fprintf(stderr, "rowstore: warning: anyone who can reach %s can read the whole store\n", addr)
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback(r.Host) {
			http.Error(w, "rowstore: the Host header must be localhost or a loopback address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isLoopback takes a host with or without a port, and resolves no name.
func isLoopback(hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
