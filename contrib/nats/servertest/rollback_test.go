package servertest

import (
	"net"
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

// requireStopped checks that a leader whose history was lost fails at once, and for good.
func requireStopped(t *testing.T, old *rowstorenats.Leader) {
	t.Helper()
	for range 2 {
		err := tryWrite(old, 1)
		require.ErrorIs(t, err, rowstorenats.ErrFenced)
		require.ErrorIs(t, err, rowstore.ErrDiverged)
	}
	require.ErrorIs(t, old.Checkpoint(deadline(t)), rowstorenats.ErrFenced)
}

func TestALeaderStopsWhenItsServerRestartsOnEarlierFiles(t *testing.T) {
	t.Parallel()
	// The old leader loses two messages. A new one's claim and first write take their sequences.
	for what, writes := range map[string]int{"with no new leader": -1, "behind": 0, "level": 1, "ahead": 2} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			opts, earlier := serverOptions(t), t.TempDir()
			s := startServer(t, opts.Clone())
			opts.Port = s.Addr().(*net.TCPAddr).Port
			js := connect(t, s)
			restart := func(between func()) {
				stopServer(s)
				between()
				reconnects := js.Conn().Stats().Reconnects
				s = startServer(t, opts.Clone())
				eventually(t, "the client reconnects", func() bool { return js.Conn().Stats().Reconnects > reconnects && js.Conn().IsConnected() })
			}
			old := lead(t, js, rowstorenats.WithTimeout(time.Hour))
			write(t, old, 1)
			restart(func() { require.NoError(t, os.CopyFS(earlier, os.DirFS(opts.StoreDir))) })
			write(t, old, 1) // a restart that loses nothing stops no one
			write(t, old, 1)
			restart(func() { opts.StoreDir = earlier })

			if writes < 0 {
				requireStopped(t, old)
				return
			}
			next := lead(t, js)
			for range writes {
				write(t, next, 1)
			}
			requireStopped(t, old)
			write(t, next, 1)
			requireEqual(t, next.Store(), lead(t, js).Store())
		})
	}
}

func TestALeaderStopsWhenItsClusterLosesItsMessages(t *testing.T) {
	t.Parallel()
	servers := startCluster(t)
	js, three := connect(t, servers...), rowstorenats.WithStreamReplicas(3)
	old := lead(t, js, three)
	write(t, old, 1)
	saved := backUp(t, js)
	write(t, old, 1)
	write(t, old, 1)
	last, err := stream(t, js).GetLastMsgForSubject(deadline(t), ">")
	require.NoError(t, err)
	require.Empty(t, last.Header.Get(jetstream.ExpectedLastMsgIDHeader), "a server that has just caught up would drop the message")
	saved.restore(t, js, func(c *jetstream.StreamConfig) { c.Replicas = 3 })

	next := lead(t, js, three)
	write(t, next, 1)
	requireStopped(t, old)
	write(t, next, 1)
	requireEqual(t, next.Store(), lead(t, js, three).Store())
}
