package inspect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore"
)

// Serve serves the inspector on l until ctx ends, and then closes l and its
// connections and returns nil. If l fails first, Serve returns its error. A nil
// listener gets [rowstore.ErrInvalidArgument].
//
// On a loopback address, a request whose Host is not localhost or a loopback address
// gets 403. Otherwise any web page could read the store, by pointing its own domain at
// 127.0.0.1. On any other address, whoever reaches l can read every row.
func (in *Inspector) Serve(ctx context.Context, l net.Listener) error {
	if l == nil {
		return fmt.Errorf("inspect: nil listener: %w", rowstore.ErrInvalidArgument)
	}
	server := &http.Server{
		Handler:           in,
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	if isLoopback(l.Addr().String()) {
		server.Handler = http.HandlerFunc(in.serveLoopback)
	}
	// Shutdown would wait for live tails, and no request has anything to save.
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("inspect: %w", err)
	}
	return nil
}

func (in *Inspector) serveLoopback(w http.ResponseWriter, r *http.Request) {
	if !isLoopback(r.Host) {
		sendError(w, r, http.StatusForbidden, "the Host header must be localhost or a loopback address")
		return
	}
	in.ServeHTTP(w, r)
}

// isLoopback takes a host with or without a port, and resolves no name.
func isLoopback(hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
