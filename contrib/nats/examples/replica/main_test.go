package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const want = `replica 1 joins at event 0
replica 2 joins at event 300
leader     event 700  map[robot/arm:166 robot/base:167 robot/motor:167]
replica 1  event 700  map[robot/arm:166 robot/base:167 robot/motor:167]
replica 2  event 700  map[robot/arm:166 robot/base:167 robot/motor:167]
both replicas agree with the leader
`

func TestOutput(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, ""))
	require.Equal(t, want, out.String())
}

func TestAGivenServerIsLeftAsItWasFound(t *testing.T) {
	s, stop, err := startServer()
	require.NoError(t, err)
	defer stop()
	var out strings.Builder
	require.NoError(t, run(&out, s.ClientURL()))
	require.Equal(t, want, out.String())
	info, err := s.Jsz(nil)
	require.NoError(t, err)
	require.Zero(t, info.Streams)
}
