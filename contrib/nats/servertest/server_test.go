package servertest

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

// These tests pin the behaviour of NATS that the design answers.

func bareStream(t testing.TB, js jetstream.JetStream, copies int) (s jetstream.Stream) {
	eventually(t, "the stream is created", func() bool {
		var err error
		s, err = js.CreateStream(context.Background(), jetstream.StreamConfig{Name: "bare", Replicas: copies})
		return err == nil
	})
	return s
}

func TestNATSPayloadLimitIncludesHeaders(t *testing.T) {
	js := single(t)
	bareStream(t, js, 1)
	_, err := js.Publish(deadline(t), "bare", make([]byte, 1<<20))
	require.NoError(t, err)
	_, err = js.Publish(deadline(t), "bare", make([]byte, 1<<20), jetstream.WithMsgID("a"))
	require.ErrorIs(t, err, nats.ErrMaxPayload)
}

func TestNATSTakesAnotherWritersEqualIDForADuplicate(t *testing.T) {
	js := single(t)
	s := bareStream(t, js, 1)
	for i, body := range []string{"first leader", "second leader"} {
		ack, err := js.Publish(deadline(t), "bare", []byte(body), jetstream.WithMsgID("1"))
		require.NoError(t, err)
		require.Equal(t, i == 1, ack.Duplicate)
	}
	m, err := s.GetLastMsgForSubject(deadline(t), "bare")
	require.NoError(t, err)
	require.Equal(t, "first leader", string(m.Data))
}

func TestNATSMayAnswerOurOwnRetryWithAMismatch(t *testing.T) {
	js := single(t)
	_, err := js.CreateStream(deadline(t), jetstream.StreamConfig{Name: "bare", Duplicates: 100 * time.Millisecond})
	require.NoError(t, err)
	ctx := deadline(t)
	eventually(t, "the server forgets the id", func() bool {
		_, err = js.Publish(ctx, "bare", nil, jetstream.WithMsgID("a"), jetstream.WithExpectLastSequence(0))
		return err != nil
	})
	require.ErrorIs(t, err, &jetstream.APIError{ErrorCode: 10071})
}

func TestNATSOrderedConsumerSkipsPurgedMessages(t *testing.T) {
	js := single(t)
	s := bareStream(t, js, 1)
	for _, body := range []string{"1", "2", "3"} {
		_, err := js.Publish(deadline(t), "bare", []byte(body))
		require.NoError(t, err)
	}
	c, err := s.OrderedConsumer(deadline(t), jetstream.OrderedConsumerConfig{})
	require.NoError(t, err)
	for _, want := range []string{"1", "3"} {
		m, err := c.Next(jetstream.FetchMaxWait(patience))
		require.NoError(t, err)
		require.Equal(t, want, string(m.Data()))
		require.NoError(t, s.Purge(deadline(t), jetstream.WithPurgeSequence(3)))
	}
}

func TestNATSReplacingAnObjectBreaksItsReader(t *testing.T) {
	t.Parallel()
	b, err := single(t).CreateObjectStore(deadline(t), jetstream.ObjectStoreConfig{Bucket: "bare"})
	require.NoError(t, err)
	_, err = b.PutBytes(deadline(t), "same", make([]byte, 16<<20)) // more than flow control lets through
	require.NoError(t, err)
	var reader jetstream.ObjectResult
	eventually(t, "the object opens", func() bool {
		// Only its deadline ends a read that waits for chunks that are gone.
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		t.Cleanup(cancel)
		reader, err = b.Get(ctx, "same")
		return err == nil
	})
	defer reader.Close()
	_, err = b.PutBytes(deadline(t), "same", []byte("new"))
	require.NoError(t, err)
	n, err := io.Copy(io.Discard, reader)
	require.Error(t, err)
	require.Less(t, n, int64(16<<20))
	status, err := b.Status(deadline(t))
	require.NoError(t, err)
	require.Less(t, status.Size(), uint64(1<<10), "the old chunks were purged")
}

func TestNATSSyncsEveryTwoMinutesByDefault(t *testing.T) {
	c := startServer(t, serverOptions(t)).JetStreamConfig()
	require.Equal(t, 2*time.Minute, c.SyncInterval)
	require.False(t, c.SyncAlways)
}
