package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServeAnswersOnlyToLoopbackNamesUntilStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	args, status := []string{"serve", sampleFile(t)}, make(chan int, 1)
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		status <- run(ctx, args, w, t.Output())
	}()
	line, err := bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, ` at http://127\.0\.0\.1:[1-9]\d*/\n$`, line)
	address := strings.TrimSpace(line[strings.LastIndex(line, " "):])

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for host, want := range map[string]int{
		"":                       http.StatusOK, // the printed address
		"localhost":              http.StatusOK,
		"LOCALHOST:9000":         http.StatusOK,
		"[::1]:9000":             http.StatusOK,
		"other.example":          http.StatusForbidden,
		"localhost.example:9000": http.StatusForbidden,
		"127.0.0.1.example":      http.StatusForbidden,
	} {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		require.NoError(t, err)
		req.Host = host
		resp, err := client.Do(req)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		require.Equal(t, want, resp.StatusCode, host)
	}
	stop()
	require.Zero(t, <-status)
}

func TestServeReportsAnAddressInUse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	fails(t, 1, taken.Addr().String(), "serve", sampleFile(t), "-http", taken.Addr().String())
}

func TestOffLoopbackAnyHostIsServedWithAWarning(t *testing.T) {
	var stderr strings.Builder
	next := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	got := httptest.NewRecorder()
	guard(next, &net.TCPAddr{IP: net.IPv4zero, Port: 8080}, &stderr).ServeHTTP(got, httptest.NewRequest(http.MethodGet, "http://other.example/", nil))
	require.Equal(t, http.StatusNoContent, got.Code)
	require.Contains(t, stderr.String(), "anyone who can reach 0.0.0.0:8080")
}
