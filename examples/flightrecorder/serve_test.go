package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServeRecordsUntilInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- serve(ctx, out, "127.0.0.1:0")
		out.Close()
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	url := regexp.MustCompile(`http://127\.0\.0\.1:[1-9]\d*/`).FindString(line)
	require.NotEmpty(t, url, line)

	resp, err := http.Get(url + "api/tail")
	require.NoError(t, err)
	defer resp.Body.Close()
	for tail := bufio.NewReader(resp.Body); !strings.Contains(line, "sched/goroutines"); {
		line, err = tail.ReadString('\n')
		require.NoError(t, err)
	}
	require.Contains(t, line, `"kind":"addition"`)

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"api/summary", nil)
	require.NoError(t, err)
	req.Host = "other.example"
	refused, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	require.NoError(t, refused.Body.Close())
	require.Equal(t, http.StatusForbidden, refused.StatusCode)

	interrupt()
	require.NoError(t, <-done)
}

func TestServeRefusesABadAddress(t *testing.T) {
	require.ErrorContains(t, serve(t.Context(), io.Discard, "127.0.0.1"), "missing port")
}
