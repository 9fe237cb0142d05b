package servertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

// BenchmarkCommit compares, on file storage, a commit with a bare publish of its
// bytes. They take turns, so that both meet the same load. "ratio" is the commit's
// rate over the bare one. "memory-ns" is the same batch into a plain store.
func BenchmarkCommit(b *testing.B) {
	eachSetup(b, func(b *testing.B, plain jetstream.JetStream, copies, batch int) {
		js := &tapped{JetStream: plain}
		l := lead(b, js, rowstorenats.WithStreamReplicas(copies), rowstorenats.WithCheckpointBytes(0))
		bareStream(b, plain, copies)
		memory, err := rowstore.New()
		require.NoError(b, err)
		var commit, bare, index time.Duration
		for b.Loop() {
			rows := rows(batch)
			t0 := time.Now()
			_, err1 := l.Store().InsertBatch(rows)
			t1 := time.Now()
			_, err2 := plain.Publish(b.Context(), "bare", js.last)
			t2 := time.Now()
			_, err3 := memory.InsertBatch(rows)
			commit, bare, index = commit+t1.Sub(t0), bare+t2.Sub(t1), index+time.Since(t2)
			require.NoError(b, errors.Join(err1, err2, err3))
		}
		n := float64(b.N)
		b.ReportMetric(float64(commit)/n, "ns/op")
		b.ReportMetric(float64(index)/n, "memory-ns")
		b.ReportMetric(float64(len(js.last)), "B/commit")
		b.ReportMetric(n*float64(batch)/commit.Seconds(), "rows/s")
		b.ReportMetric(n*float64(batch)/bare.Seconds(), "bare-rows/s")
		b.ReportMetric(float64(bare)/float64(commit), "ratio")
	})
}

// BenchmarkReplicaLag writes flat out. Lag runs from the start of a write to the
// moment that a replica's view sees it.
func BenchmarkReplicaLag(b *testing.B) {
	eachSetup(b, func(b *testing.B, js jetstream.JetStream, copies, batch int) {
		l := lead(b, js, rowstorenats.WithStreamReplicas(copies))
		r, err := rowstorenats.OpenReplica(deadline(b), js, name)
		require.NoError(b, err)
		defer r.Close()
		var began, seen []time.Time
		_, err = r.Store().RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { seen = append(seen, time.Now()) }))
		require.NoError(b, err)
		for b.Loop() {
			rows := rows(batch)
			began = append(began, time.Now())
			_, err := l.Store().InsertBatch(rows)
			require.NoError(b, err)
		}
		require.NoError(b, r.WaitFor(deadline(b), l.Store().LastEventID()))
		lags := make([]time.Duration, b.N)
		for i := range lags {
			lags[i] = seen[i].Sub(began[i])
		}
		slices.Sort(lags)
		b.ReportMetric(float64(b.N*batch)/seen[b.N-1].Sub(began[0]).Seconds(), "rows/s")
		b.ReportMetric(lags[b.N/2].Seconds()*1000, "p50-lag-ms")
		b.ReportMetric(lags[b.N*99/100].Seconds()*1000, "p99-lag-ms")
	})
}

func eachSetup(b *testing.B, run func(b *testing.B, js jetstream.JetStream, copies, batch int)) {
	for _, setup := range []string{"one", "one-synced", "three"} {
		for _, batch := range []int{1, 100, 1000} {
			b.Run(fmt.Sprintf("servers=%s/batch=%d", setup, batch), func(b *testing.B) {
				var servers []*server.Server
				if setup == "three" {
					servers = startCluster(b)
				} else {
					opts := serverOptions(b)
					opts.SyncAlways = setup == "one-synced"
					servers = append(servers, startServer(b, opts))
				}
				run(b, connect(b, servers...), len(servers), batch)
			})
		}
	}
}

// A tapped handle remembers the last body that it published.
type tapped struct {
	jetstream.JetStream
	last []byte
}

func (t *tapped) PublishMsg(ctx context.Context, m *nats.Msg, opts ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	t.last = m.Data
	return t.JetStream.PublishMsg(ctx, m, opts...)
}
