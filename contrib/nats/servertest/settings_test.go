package servertest

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func TestSettingsThatLoseDataAreRefusedInTheStreamAndTheBucket(t *testing.T) {
	js := single(t)
	for why, change := range map[string]change{
		"in memory":    func(c *jetstream.StreamConfig) { c.Storage = jetstream.MemoryStorage },
		"persist mode": func(c *jetstream.StreamConfig) { c.PersistMode = jetstream.AsyncPersistMode },
		"by itself":    func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"subjects":     func(c *jetstream.StreamConfig) { c.Subjects = []string{"other"} },
		"sources":      func(c *jetstream.StreamConfig) { c.Sources = []*jetstream.StreamSource{{Name: "other"}} },
		"transform": func(c *jetstream.StreamConfig) {
			c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: ">", Destination: "other.>"}
		},
		"counters": func(c *jetstream.StreamConfig) { c.AllowMsgCounter, c.Discard = true, jetstream.DiscardOld },
	} {
		for _, s := range []string{streamName, objectsName} {
			t.Run(why+" "+s, func(t *testing.T) {
				t.Cleanup(func() {
					_ = js.DeleteStream(deadline(t), streamName) // either may not have been made
					_ = js.DeleteStream(deadline(t), objectsName)
				})
				create(t, js, s, change)
				_, err := rowstorenats.OpenLeader(deadline(t), js, name)
				require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
				require.ErrorContains(t, err, "stream "+s)
				require.ErrorContains(t, err, why)
			})
		}
	}
}

func TestANewStreamMustStartAtSequenceOne(t *testing.T) {
	js := single(t)
	create(t, js, streamName, func(c *jetstream.StreamConfig) { c.FirstSeq = 10 })
	_, err := rowstorenats.OpenLeader(deadline(t), js, name)
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	require.ErrorContains(t, err, "starts at sequence 10")
}

func TestHarmlessSettingsAreAccepted(t *testing.T) {
	js := single(t)
	for _, s := range []string{streamName, objectsName} {
		create(t, js, s, func(c *jetstream.StreamConfig) {
			c.Compression, c.MaxBytes, c.DenyDelete, c.AllowMsgTTL, c.AllowRollup = jetstream.S2Compression, 1<<20, true, true, true
			c.RePublish = &jetstream.RePublish{Source: ">", Destination: "copy.>"}
		})
	}
	l := lead(t, js)
	for range 3 {
		write(t, l, 1)
		checkpoint(t, l)
	}
	follow(t, js).agrees(t, l)
}

func TestNoStoreIsFoundedOverCheckpoints(t *testing.T) {
	js := single(t)
	l := lead(t, js)
	write(t, l, 5)
	checkpoint(t, l)
	require.NoError(t, l.Close())
	require.NoError(t, js.DeleteStream(deadline(t), streamName))
	refused := func(err error) {
		t.Helper()
		require.ErrorIs(t, err, rowstore.ErrCorrupt)
		require.ErrorContains(t, err, "bucket "+bucketName)
	}

	_, err := rowstorenats.OpenLeader(deadline(t), js, name)
	refused(err)
	_, err = js.Stream(deadline(t), streamName)
	require.ErrorIs(t, err, jetstream.ErrStreamNotFound, "nothing is in the way of a restore")

	create(t, js, streamName)
	_, err = rowstorenats.OpenLeader(deadline(t), js, name)
	refused(err)
	_, err = rowstorenats.OpenReplica(deadline(t), js, name)
	refused(err)
	require.Zero(t, stream(t, js).CachedInfo().State.LastSeq)
	_, objects := bucket(t, js)
	require.Len(t, objects, 1)

	require.NoError(t, js.DeleteObjectStore(deadline(t), bucketName))
	require.Zero(t, lead(t, js).Store().Len())
}

func TestNothingIsTrimmedOnceTheBucketIsUnsafe(t *testing.T) {
	js := single(t)
	l := lead(t, js, rowstorenats.WithErrorHandler(func(error) {}))
	write(t, l, 1)
	checkpoint(t, l)
	reconfigureNamed(t, js, objectsName, func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour })
	write(t, l, 1)
	require.ErrorIs(t, l.Checkpoint(deadline(t)), rowstore.ErrInvalidArgument)
	require.EqualValues(t, 1, stream(t, js).CachedInfo().State.FirstSeq)

	reconfigureNamed(t, js, objectsName, func(c *jetstream.StreamConfig) { c.MaxAge = 0 })
	checkpoint(t, l)
	follow(t, js).agrees(t, l)
}

func TestAnIdleLeaderReportsASettingThatTurnsUnsafe(t *testing.T) {
	t.Parallel()
	js := single(t)
	handler, heard := listen(t)
	lead(t, js, handler)
	reconfigure(t, js, func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour })
	err := heard()
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	require.ErrorContains(t, err, "drop messages")
}

func TestASealedStreamPlainlyRefusesAWrite(t *testing.T) {
	js := single(t)
	l := lead(t, js)
	reconfigure(t, js, func(c *jetstream.StreamConfig) { c.Sealed = true })
	err := tryWrite(l, 1)
	require.ErrorContains(t, err, "sealed")
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
}

func TestACheckpointWithAChunkStoredTwiceIsNotAnnounced(t *testing.T) {
	js := &faulty{JetStream: small(t)}
	create(t, js, objectsName, func(c *jetstream.StreamConfig) { c.Duplicates = 100 * time.Millisecond })
	l := lead(t, js)
	write(t, l, 500)
	js.publish = func(_ *nats.Msg, send send) (ack *jetstream.PubAck, err error) {
		js.publish = nil
		_, err = send()
		require.NoError(t, err)
		eventually(t, "a retry outlasts the duplicate window", func() bool {
			ack, err = send()
			return err != nil || !ack.Duplicate
		})
		return ack, err
	}
	err := l.Checkpoint(deadline(t))
	follow(t, js).agrees(t, l)
	require.ErrorContains(t, err, "chunks")
	checkpoint(t, l)
	follow(t, js).agrees(t, l)
}
