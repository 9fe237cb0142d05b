package inspect

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// A publicListener listens on loopback, but says that it is on every interface.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestServeChecksTheHostOnlyOnLoopback(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for _, c := range []struct {
		public bool
		host   string
		want   int
	}{{false, "localhost", 200}, {false, "other.example", 403}, {true, "other.example", 200}} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+l.Addr().String()+"/api/tail", nil)
		require.NoError(t, err)
		if req.Host = c.host; c.public {
			l = publicListener{l}
		}
		ctx, cancel := context.WithCancel(t.Context())
		in, served := inspectorOf(t), make(chan error)
		go func() { served <- in.Serve(ctx, l) }()
		resp, err := client.Do(req)
		require.NoError(t, err)
		require.Equal(t, c.want, resp.StatusCode)

		cancel() // while the tail is open
		require.NoError(t, <-served)
		_, _ = io.Copy(io.Discard, resp.Body)
		require.NoError(t, resp.Body.Close())
	}
}

func TestServeReturnsItsListenersError(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, l.Close())
	require.ErrorIs(t, inspectorOf(t).Serve(t.Context(), l), net.ErrClosed)
}
