package servertest

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func TestReplicaSeesTheLeadersEvents(t *testing.T) {
	js := single(t)
	l := lead(t, js, rowstorenats.WithStoreOptions(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(20)})))
	r, want := follow(t, js), &witness{}
	_, err := l.Store().RegisterView(want)
	require.NoError(t, err)
	for range 100 {
		write(t, l, 3)
	}
	r.agrees(t, l)
	require.Equal(t, want.commits, r.commits)
	for i, e := range want.events {
		require.Equal(t, e.String(), r.events[i].String())
		require.Equal(t, e.Generation, r.events[i].Generation)
	}
	_, err = r.Store().InsertBatch(rows(1))
	require.ErrorIs(t, err, rowstore.ErrReadOnly)
	requireEqual(t, l.Store(), follow(t, js).Store())
}

func TestLagAndWaitFor(t *testing.T) {
	js := single(t)
	l, r := lead(t, js), follow(t, js)
	requireLag := func(want uint64) {
		lag, err := r.Lag(deadline(t))
		require.NoError(t, err)
		require.Equal(t, want, lag)
	}
	requireLag(0)
	stalled, release := r.stall(t)
	write(t, l, 1)
	stalled()
	write(t, l, 7)
	requireLag(7)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, r.WaitFor(cancelled, 1), context.Canceled, "a view has yet to finish with it")
	release()
	r.agrees(t, l)
	requireLag(0)
}

func TestOvertakenReplicaStopsWithErrLagged(t *testing.T) {
	t.Parallel()
	for how, trim := range map[string]func(*testing.T, *rowstorenats.Leader, jetstream.Stream){
		"two checkpoints": func(t *testing.T, l *rowstorenats.Leader, _ jetstream.Stream) {
			for range 2 {
				write(t, l, 1)
				require.NoError(t, l.Checkpoint(deadline(t)))
			}
		},
		"a purge that leaves nothing": func(t *testing.T, _ *rowstorenats.Leader, s jetstream.Stream) {
			require.NoError(t, s.Purge(deadline(t)))
		},
		"one deleted message": func(t *testing.T, _ *rowstorenats.Leader, s jetstream.Stream) {
			require.NoError(t, s.DeleteMsg(deadline(t), 150))
		},
	} {
		t.Run(how, func(t *testing.T) {
			js := single(t)
			l, r := lead(t, js), follow(t, js)
			stalled, release := r.stall(t)
			for range 200 { // more than a replica fetches ahead
				write(t, l, 1)
			}
			stalled()
			trim(t, l, stream(t, js))
			release()
			r.stopsWith(t, rowstore.ErrLagged)
			require.ErrorIs(t, r.WaitFor(deadline(t), 200), rowstore.ErrLagged)
			require.ErrorIs(t, r.Close(), rowstore.ErrLagged)
			for i, e := range r.events {
				require.EqualValues(t, i+1, e.EventID)
			}
			if how == "two checkpoints" {
				follow(t, js).agrees(t, l)
				return
			}
			_, err := rowstorenats.OpenLeader(deadline(t), js, name)
			require.ErrorIs(t, err, rowstore.ErrLagged, "never a shorter store")
		})
	}
}

func TestBothOutliveAServerRestart(t *testing.T) {
	opts := serverOptions(t)
	again := opts.Clone()
	s := startServer(t, opts)
	again.Port = s.Addr().(*net.TCPAddr).Port
	js := connect(t, s)
	l, r := lead(t, js), follow(t, js)
	write(t, l, 5)
	stopServer(s)
	startServer(t, again)
	write(t, l, 5)
	r.agrees(t, l)
	js.Conn().Close()
	r.stopsWith(t, nats.ErrConnectionClosed)
	require.NotErrorIs(t, tryWrite(l, 1), rowstore.ErrOutcomeUnknown)
	require.Equal(t, 10, l.Store().Len())
}

func TestReplicaStopsWhenItsStreamIsGone(t *testing.T) {
	for how, want := range map[string]error{"deleted": jetstream.ErrStreamNotFound, "made anew": rowstore.ErrCorrupt} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			js := single(t)
			l, r := lead(t, js), follow(t, js)
			stalled, release := r.stall(t)
			write(t, l, 1)
			stalled()
			require.NoError(t, js.DeleteStream(deadline(t), "ROWSTORE_"+name))
			if how == "made anew" {
				lead(t, js)
			}
			release()
			r.stopsWith(t, want)
		})
	}
}

func TestBadMessageStopsAReplica(t *testing.T) {
	for why, c := range map[string]struct {
		kind, header, value string
		want                error
	}{
		"newer rowstore":    {"commit", "Rowstore-Version", "2", errors.ErrUnsupported},
		"not from a leader": {"other", "Rowstore-Version", "1", rowstore.ErrCorrupt},
		"has changed":       {"commit", "Rowstore-Leader", "unknown", rowstore.ErrCorrupt},
		"event id":          {"commit", "Rowstore-Event", "x", rowstore.ErrCorrupt},
		`part "0/1"`:        {"commit", "Rowstore-Part", "0/1", rowstore.ErrCorrupt},
		"part 2 of 2":       {"commit", "Rowstore-Part", "2/2", rowstore.ErrCorrupt},
		"does not follow":   {"commit", "Rowstore-Part", "1/1", rowstore.ErrCorrupt},
		"claims store":      {"claim", "Rowstore-Version", "1", rowstore.ErrCorrupt},
		"a checkpoint":      {"checkpoint", "Rowstore-Version", "1", rowstore.ErrCorrupt},
	} {
		t.Run(why, func(t *testing.T) {
			js := single(t)
			l, r := lead(t, js), follow(t, js)
			write(t, l, 1)
			m, err := stream(t, js).GetMsg(deadline(t), 2)
			require.NoError(t, err)
			m.Header.Del(jetstream.MsgIDHeader)
			m.Header.Del(jetstream.ExpectedLastSeqHeader)
			m.Header.Del(jetstream.ExpectedLastMsgIDHeader)
			m.Header.Set(c.header, c.value)
			_, err = js.PublishMsg(deadline(t), &nats.Msg{Subject: "rowstore.test." + c.kind, Header: m.Header, Data: m.Data})
			require.NoError(t, err)
			r.stopsWith(t, c.want)
			require.ErrorContains(t, r.Err(), why)
			requireEqual(t, l.Store(), r.Store())
		})
	}
}
