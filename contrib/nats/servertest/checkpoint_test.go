package servertest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func bucket(t *testing.T, js jetstream.JetStream) (jetstream.ObjectStore, []*jetstream.ObjectInfo) {
	b, err := js.ObjectStore(deadline(t), "rowstore_"+name)
	require.NoError(t, err)
	list, err := b.List(deadline(t))
	require.NoError(t, err)
	return b, list
}

func TestCheckpointsKeepTwoObjectsAndAShortStream(t *testing.T) {
	js := &faulty{JetStream: small(t)}
	l := lead(t, js)
	write(t, l, 300)
	js.publish = func(m *nats.Msg, send send) (*jetstream.PubAck, error) {
		if strings.Contains(m.Subject, ".M.") {
			return nil, errCut
		}
		return send()
	}
	require.ErrorIs(t, l.Checkpoint(deadline(t)), errCut)
	js.publish = nil
	for i := range 4 {
		if i == 3 {
			l = lead(t, js)
		}
		write(t, l, 1)
		require.NoError(t, l.Checkpoint(deadline(t)))
		require.NoError(t, l.Checkpoint(deadline(t)))
	}
	require.EqualValues(t, 4, stream(t, js).CachedInfo().State.Msgs, "a checkpoint, a claim, a commit and a checkpoint")
	objects, err := js.Stream(deadline(t), "OBJ_rowstore_"+name)
	require.NoError(t, err)
	require.EqualValues(t, 4, objects.CachedInfo().State.NumSubjects, "nothing is left of the failed upload")
	follow(t, js).agrees(t, l)

	b, list := bucket(t, js)
	require.Len(t, list, 2)
	data, err := b.GetBytes(deadline(t), list[1].Name)
	require.NoError(t, err)
	saved, err := rowstore.LoadReplica(strings.NewReader(string(data)))
	require.NoError(t, err)
	requireEqual(t, l.Store(), saved.Store())
}

func TestReplicasOpenAmidAutomaticCheckpoints(t *testing.T) {
	js := small(t)
	l := lead(t, js, rowstorenats.WithCheckpointBytes(20_000),
		rowstorenats.WithErrorHandler(func(err error) { t.Error(err) }),
		rowstorenats.WithStoreOptions(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(200)})))
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 200 && err == nil; i++ {
			err = tryWrite(l, 20)
		}
		done <- err
	}()
	for len(done) == 0 {
		acknowledged := l.Store().LastEventID()
		r := follow(t, js)
		require.GreaterOrEqual(t, r.Store().LastEventID(), acknowledged)
		if err := r.Close(); err != nil {
			require.ErrorIs(t, err, rowstore.ErrLagged)
		}
	}
	require.NoError(t, <-done)
	for stream(t, js).CachedInfo().State.FirstSeq == 1 {
		write(t, l, 20)
	}
	follow(t, js).agrees(t, l)
}

func TestFencedLeaderTrimsNothing(t *testing.T) {
	js := single(t)
	old := lead(t, js)
	write(t, old, 1)
	require.NoError(t, old.Checkpoint(deadline(t)))
	write(t, old, 1)
	l := lead(t, js)
	write(t, l, 1)
	require.NoError(t, l.Checkpoint(deadline(t)))
	before := stream(t, js).CachedInfo().State
	require.ErrorIs(t, old.Checkpoint(deadline(t)), rowstorenats.ErrFenced)
	require.Equal(t, before.Msgs, stream(t, js).CachedInfo().State.Msgs)
	follow(t, js).agrees(t, l)
}

func TestCheckpointInDoubtIsReportedAndWritesGoOn(t *testing.T) {
	js, heard := &faulty{JetStream: single(t)}, make(chan error, 1)
	l := lead(t, js, rowstorenats.WithCheckpointBytes(1000), rowstorenats.WithErrorHandler(func(err error) { heard <- err }))
	cut := false
	js.publish = func(m *nats.Msg, send send) (*jetstream.PubAck, error) {
		ack, err := send()
		if strings.HasSuffix(m.Subject, ".checkpoint") && !cut {
			cut = true
			return nil, errCut
		}
		return ack, err
	}
	write(t, l, 100)
	require.ErrorIs(t, <-heard, errCut)
	write(t, l, 1)
	follow(t, js).agrees(t, l)
}

func TestMissingCheckpointIsAnError(t *testing.T) {
	js := single(t)
	l := lead(t, js)
	write(t, l, 1)
	require.NoError(t, l.Checkpoint(deadline(t)))
	b, list := bucket(t, js)
	require.NoError(t, b.Delete(deadline(t), list[0].Name))
	eventually(t, "the loss is reported", func() bool {
		_, err := rowstorenats.OpenReplica(context.Background(), js, name, rowstorenats.WithTimeout(300*time.Millisecond))
		return err != nil && strings.Contains(err.Error(), "lacks 1 chunks: corrupt data")
	})
}
