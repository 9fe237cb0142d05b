package servertest

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func consumers(t *testing.T, js jetstream.JetStream) (names []string) {
	list := stream(t, js).ConsumerNames(deadline(t))
	for name := range list.Name() {
		names = append(names, name)
	}
	require.NoError(t, list.Err())
	return names
}

func deleteConsumers(t *testing.T, js jetstream.JetStream) {
	for _, name := range consumers(t, js) {
		if err := js.DeleteConsumer(deadline(t), streamName, name); !errors.Is(err, jetstream.ErrConsumerNotFound) {
			require.NoError(t, err)
		}
	}
}

// takeTheLastConsumer leaves the stream with one consumer, and allows no more.
func takeTheLastConsumer(t *testing.T, js jetstream.JetStream) (free func()) {
	deleteConsumers(t, js)
	reconfigure(t, js, func(c *jetstream.StreamConfig) { c.MaxConsumers = 1 })
	_, err := js.CreateConsumer(deadline(t), streamName, jetstream.ConsumerConfig{Durable: "other"})
	require.NoError(t, err)
	return func() { require.NoError(t, js.DeleteConsumer(deadline(t), streamName, "other")) }
}

func limitAccount(t *testing.T, s *server.Server, tier string, change func(*server.JetStreamAccountLimits)) {
	limits := server.JetStreamAccountLimits{
		MaxMemory: -1, MaxStore: -1, MaxStreams: -1, MaxConsumers: -1, MaxAckPending: -1, MemoryMaxStreamBytes: -1, StoreMaxStreamBytes: -1,
	}
	change(&limits)
	require.NoError(t, s.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{tier: limits}))
}

// requireConsumerServes requires that a replica catches up through its consumer, and
// not by asking for one message after another.
func requireConsumerServes(t *testing.T, js jetstream.JetStream, l *rowstorenats.Leader) {
	const commits = 20
	for range commits {
		write(t, l, 1)
	}
	var gets atomic.Int32
	traced, err := jetstream.New(js.Conn(), jetstream.WithClientTrace(&jetstream.ClientTrace{RequestSent: func(subject string, _ []byte) {
		if strings.Contains(subject, "MSG.GET") {
			gets.Add(1)
		}
	}}))
	require.NoError(t, err)
	follow(t, traced).agrees(t, l)
	require.Less(t, int(gets.Load()), commits)
}

func TestConsumersKeepWithinLimits(t *testing.T) {
	t.Parallel()
	for what, c := range map[string]struct {
		server  server.JSLimitOpts
		account func(*server.JetStreamAccountLimits)
		stream  jetstream.StreamConsumerLimits
	}{
		"a batch of 63":          {server: server.JSLimitOpts{MaxRequestBatch: 63}},
		"a batch of 1":           {server: server.JSLimitOpts{MaxRequestBatch: 1}},
		"a short idle time":      {stream: jetstream.StreamConsumerLimits{InactiveThreshold: 3 * time.Second}},
		"a long idle time":       {stream: jetstream.StreamConsumerLimits{InactiveThreshold: time.Hour}},
		"few pending, by stream": {stream: jetstream.StreamConsumerLimits{MaxAckPending: 1}},
		"fewer, by the server":   {server: server.JSLimitOpts{MaxAckPending: 1}, stream: jetstream.StreamConsumerLimits{MaxAckPending: 2}},
		"no memory":              {account: func(l *server.JetStreamAccountLimits) { l.MaxMemory = 0 }},
	} {
		t.Run(what, func(t *testing.T) {
			opts := serverOptions(t)
			opts.JetStreamLimits = c.server
			s := startServer(t, opts)
			if c.account != nil {
				limitAccount(t, s, "", c.account)
			}
			js := connect(t, s)
			create(t, js, streamName, func(config *jetstream.StreamConfig) { config.ConsumerLimits = c.stream })
			requireConsumerServes(t, js, lead(t, js))
		})
	}
}

func TestARefusedConsumerIsReportedAndDoneWithout(t *testing.T) {
	t.Parallel()
	js := single(t)
	create(t, js, streamName)
	free := takeTheLastConsumer(t, js)
	handler, heard := listen(t)
	l, r := lead(t, js), follow(t, js, handler)
	err := heard()
	require.ErrorIs(t, err, jetstream.ErrMaximumConsumersLimit)
	require.ErrorContains(t, err, streamName)
	for range 3 {
		write(t, l, 1)
		r.agrees(t, l)
	}
	free()
	eventually(t, "the replica has a consumer again", func() bool { return len(consumers(t, js)) == 1 })
}

func TestCatchingUpStaysUnderMaxPending(t *testing.T) {
	t.Parallel()
	for payload, messages := range map[int]int{64 << 10: 64, 1 << 20: 12} {
		t.Run(fmt.Sprint("a payload of ", payload), func(t *testing.T) {
			opts := serverOptions(t)
			opts.MaxPayload, opts.MaxPending = int32(payload), 4*int64(payload)
			s := startServer(t, opts)
			l := lead(t, connect(t, s))
			writeText(t, l, messages*payload)
			require.Equal(t, position(l.Store()), position(follow(t, connect(t, s)).Store()))
			require.Zero(t, s.NumSlowConsumers())
		})
	}
}

func TestLoweringMaxMsgSizeFailsNoWrite(t *testing.T) {
	js := single(t)
	l, r := lead(t, js), follow(t, js)
	resize := func(size int32) {
		for _, s := range []string{streamName, objectsName} {
			reconfigureNamed(t, js, s, func(c *jetstream.StreamConfig) { c.MaxMsgSize = size })
		}
	}
	resize(8192)
	write(t, l, 500)
	checkpoint(t, l)

	resize(600)
	err := tryWrite(l, 400)
	require.ErrorContains(t, err, "1024 bytes")
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	resize(2048)
	write(t, l, 300)
	r.agrees(t, l)
	require.Equal(t, []int{500, 300}, r.commits)
	follow(t, js).agrees(t, l)
}

func TestLoweringMaxMsgSizeAmidACommitOrACheckpointFailsNeither(t *testing.T) {
	plain := small(t)
	js := &faulty{JetStream: plain}
	l, r := lead(t, js), follow(t, plain)
	sent := map[string]int{}
	js.publish = func(m *nats.Msg, send send) (*jetstream.PubAck, error) {
		s := map[bool]string{true: objectsName, false: streamName}[strings.HasPrefix(m.Subject, "$O.")]
		sent[s]++
		if sent[s] == 3 {
			reconfigureNamed(t, plain, s, func(c *jetstream.StreamConfig) { c.MaxMsgSize = 2048 })
		}
		return send()
	}
	write(t, l, 500)
	checkpoint(t, l)
	r.agrees(t, l)
	require.Equal(t, []int{500}, r.commits)
	follow(t, plain).agrees(t, l)
}

func TestBothOutliveARestartWithALowerMaxPayload(t *testing.T) {
	opts := serverOptions(t)
	again := opts.Clone()
	s := startServer(t, opts)
	again.Port, again.MaxPayload = s.Addr().(*net.TCPAddr).Port, 4096
	js := connect(t, s)
	l := lead(t, js)
	write(t, l, 500)
	stopServer(s)
	startServer(t, again)
	eventually(t, "the client hears of the limit", func() bool { return js.Conn().MaxPayload() == 4096 })
	write(t, l, 500)
	follow(t, js).agrees(t, l)
}

func TestAFailedUploadLeavesRoomForTheNext(t *testing.T) {
	js := small(t)
	create(t, js, objectsName, func(c *jetstream.StreamConfig) { c.MaxBytes = 30_000 })
	l := lead(t, js)
	writeText(t, l, 50_000)
	require.ErrorContains(t, l.Checkpoint(deadline(t)), "maximum bytes")
	_, err := l.Store().DeleteWhere(rowstore.Query{Entity: "big"})
	require.NoError(t, err)
	writeText(t, l, 10_000)
	checkpoint(t, l)
	follow(t, js).agrees(t, l)
}

func TestAFullAccountFailsOnlyThatWrite(t *testing.T) {
	s := startServer(t, serverOptions(t))
	js := connect(t, s)
	l := lead(t, js)
	limitAccount(t, s, "", func(l *server.JetStreamAccountLimits) { l.MaxStore = 10_000 })
	err := tryWrite(l, 500)
	require.ErrorContains(t, err, "resource limits exceeded for account")
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	write(t, l, 1)
	follow(t, js).agrees(t, l)
}

func TestOpeningWithoutJetStreamSaysSo(t *testing.T) {
	t.Parallel()
	opts := serverOptions(t)
	opts.JetStream = false
	without := connect(t, startServer(t, opts))
	elsewhere, err := jetstream.NewWithDomain(single(t).Conn(), "elsewhere")
	require.NoError(t, err)

	// An opening that waited out its timeout would end with the context's error.
	forever, replica := rowstorenats.WithTimeout(time.Hour), make(chan error, 1)
	ctx := deadline(t)
	go func() {
		_, err := rowstorenats.OpenReplica(ctx, elsewhere, name, forever)
		replica <- err
	}()
	_, err = rowstorenats.OpenLeader(ctx, without, name, forever)
	for _, err := range []error{err, <-replica} {
		require.ErrorIs(t, err, jetstream.ErrJetStreamNotEnabled)
		require.ErrorIs(t, err, nats.ErrNoResponders)
	}
	require.NoError(t, ctx.Err())
}
