package servertest

import (
	"slices"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	servers := startCluster(t)
	three := rowstorenats.WithStreamReplicas(3)

	// Two leaders race to found the store, and then to write. The first to be
	// fenced opens again, so they take turns.
	var (
		racers       sync.WaitGroup
		acknowledged [2][]rowstore.Row
		failures     [2][]error
	)
	for i := range 2 {
		js, ctx := connect(t, servers[i]), deadline(t)
		racers.Go(func() {
			for range 4 {
				l, err := rowstorenats.OpenLeader(ctx, js, name, three, rowstorenats.WithTimeout(patience))
				for n := 0; n < 20 && err == nil; n++ {
					batch := rows(2)
					if _, err = l.Store().InsertBatch(batch); err == nil {
						acknowledged[i] = append(acknowledged[i], batch...)
					}
				}
				if l != nil {
					_ = l.Close()
				}
				if err != nil {
					failures[i] = append(failures[i], err)
				}
			}
		})
	}
	racers.Wait()
	for _, err := range slices.Concat(failures[:]...) {
		require.ErrorIs(t, err, rowstorenats.ErrFenced)
		require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	}

	var doomed int
	eventually(t, "the stream has a leader", func() bool {
		doomed = slices.IndexFunc(servers, func(s *server.Server) bool { return s.JetStreamIsStreamLeader("$G", "ROWSTORE_"+name) })
		return doomed >= 0
	})
	doomedFirst := slices.Concat(servers[doomed:], servers[:doomed])
	stale := lead(t, connect(t, doomedFirst[1:]...), three)
	l := lead(t, connect(t, doomedFirst...), three)
	require.ErrorIs(t, tryWrite(stale, 1), rowstorenats.ErrFenced)
	want := slices.Concat(acknowledged[:]...)
	require.Equal(t, len(want), l.Store().Len(), "no refused write was stored")
	for _, row := range want {
		_, ok := l.Store().Get(row.ID())
		require.True(t, ok, "no acknowledged write was lost")
	}

	// The stream's leader node stops amid writes, while one replica restarts.
	js := connect(t, doomedFirst[1:]...)
	near, far, restarted := follow(t, connect(t, doomedFirst...)), follow(t, js), follow(t, js)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for i := range 60 {
		if write(t, l, 5); i == 20 {
			require.NoError(t, restarted.Close())
			stopping.Go(func() { stopServer(servers[doomed]) })
		}
	}
	stopping.Wait()
	write(t, l, 5)
	require.NoError(t, l.Checkpoint(deadline(t)))
	restarted = follow(t, js)
	next := lead(t, js, three)
	requireEqual(t, l.Store(), next.Store())
	write(t, next, 5)
	for _, r := range []*witness{near, far, restarted} {
		r.agrees(t, next)
	}
	require.Len(t, near.events, 62*5)
	require.Len(t, far.events, 62*5)
}

func TestClusterSettings(t *testing.T) {
	t.Parallel()
	servers := startCluster(t)
	js := connect(t, servers...)
	ensure := func(c jetstream.StreamConfig) {
		eventually(t, "the stream is created", func() bool {
			_, err := js.CreateStream(t.Context(), c)
			return err == nil
		})
	}

	t.Run("a bucket with fewer copies than its stream is refused", func(t *testing.T) {
		ensure(jetstream.StreamConfig{Name: "ROWSTORE_thin", Subjects: []string{"rowstore.thin.*"}, Replicas: 3})
		ensure(jetstream.StreamConfig{Name: "OBJ_rowstore_thin", Subjects: []string{"$O.rowstore_thin.C.>", "$O.rowstore_thin.M.>"}})
		_, err := rowstorenats.OpenLeader(deadline(t), js, "thin", rowstorenats.WithTimeout(patience))
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, "has 1 replicas, fewer than the 3")
	})

	for _, s := range servers {
		limitAccount(t, s, "R3", func(*server.JetStreamAccountLimits) {})
	}
	ensure(jetstream.StreamConfig{Name: streamName, Subjects: []string{"rowstore.test.*"}, Replicas: 3})
	l := lead(t, js)
	t.Run("a new bucket has as many", func(t *testing.T) {
		require.Equal(t, 3, streamNamed(t, js, objectsName).CachedInfo().Config.Replicas)
	})

	t.Run("an account without a tier for one copy has consumers", func(t *testing.T) {
		requireConsumerServes(t, js, l)
	})
}
