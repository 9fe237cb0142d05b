package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// serving returns the address of a server of the sample, which must stop cleanly with the test.
func serving(t *testing.T) string {
	t.Helper()
	args, status := []string{"serve", sampleFile(t)}, make(chan int, 1)
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		status <- run(t.Context(), args, w, t.Output())
	}()
	t.Cleanup(func() { require.Zero(t, <-status) })
	line, err := bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, ` at http://127\.0\.0\.1:[1-9]\d*/\n$`, line)
	return strings.TrimSpace(line[strings.LastIndex(line, " "):])
}

func TestServeTellsThePageThatTheStoreCannotChange(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, serving(t)+"api/summary", nil)
	require.NoError(t, err)
	resp, err := client.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Contains(t, string(body), `"saved":true`)
}

func TestServeAnswersOnlyToLoopbackNamesUntilStopped(t *testing.T) {
	address := serving(t)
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
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		require.NoError(t, err)
		req.Host = host
		resp, err := client.Do(req)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		require.Equal(t, want, resp.StatusCode, host)
	}
}

func TestServeReportsAnAddressInUse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	fails(t, 1, taken.Addr().String(), "serve", sampleFile(t), "-http", taken.Addr().String())
}

func TestServeWarnsOffLoopback(t *testing.T) {
	var stderr strings.Builder
	warnIfPublic(&net.TCPAddr{IP: net.IPv4zero, Port: 8080}, &stderr)
	require.Contains(t, stderr.String(), "anyone who can reach 0.0.0.0:8080")
}
