package servertest

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

// A network is a hub with JetStream and a leaf node without, and a client of each.
type network struct{ hub, leaf jetstream.JetStream }

// newNetwork fails the test if the link between the two is ever closed. A payload of
// 0 is the default.
func newNetwork(t *testing.T, leafPayload int32) network {
	opts := serverOptions(t)
	opts.JetStreamDomain, opts.LeafNode = "hub", server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT}
	hub := startServer(t, opts)
	vars, err := hub.Varz(nil)
	require.NoError(t, err)
	remote := &server.RemoteLeafOpts{URLs: []*url.URL{{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", vars.LeafNode.Port)}}}
	leaf := startServer(t, &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, MaxPayload: leafPayload,
		LeafNode: server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{remote}},
	})
	js, err := jetstream.NewWithDomain(connect(t, leaf).Conn(), "hub")
	require.NoError(t, err)
	eventually(t, "the leaf reaches the hub", func() bool {
		_, err := js.AccountInfo(t.Context())
		return err == nil
	})
	links := func() (ports []int) {
		report, err := hub.Leafz(nil)
		require.NoError(t, err)
		for _, link := range report.Leafs {
			ports = append(ports, link.Port)
		}
		return ports
	}
	before := links()
	t.Cleanup(func() { require.Equal(t, before, links(), "the link was closed") })
	return network{connect(t, hub), js}
}

func TestLagThroughALeafKeepsTheLink(t *testing.T) {
	n := newNetwork(t, 0)
	l, r := lead(t, n.hub), follow(t, n.leaf)
	stalled, release := r.stall(t)
	write(t, l, 1)
	stalled()
	writeText(t, l, 900_000)
	r.lags(t, 1)
	l = lead(t, n.hub)
	r.lags(t, 1)
	release()
	r.agrees(t, l)
	r.lags(t, 0)
}

func TestALostAcknowledgementIsSettledThroughALeaf(t *testing.T) {
	n := newNetwork(t, 0)
	js := &faulty{JetStream: n.leaf}
	l := lead(t, js)
	js.publish = func(_ *nats.Msg, send send) (*jetstream.PubAck, error) {
		_, err := send()
		require.NoError(t, err)
		return nil, &jetstream.APIError{Code: 400, ErrorCode: jetstream.JSErrCodeStreamWrongLastSequence}
	}
	writeText(t, l, 900_000)
	js.publish = nil
	requireEqual(t, l.Store(), lead(t, n.hub).Store())
	require.ErrorIs(t, tryWrite(l, 1), rowstorenats.ErrFenced)
}

func TestAReplicaThatLosesItsConsumerGoesOnThroughALeaf(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, 0)
	l, r := lead(t, n.hub), follow(t, n.leaf)
	stalled, release := r.stall(t)
	write(t, l, 1)
	stalled()
	deleteConsumers(t, n.hub)
	writeText(t, l, 3<<20)
	release()
	r.agrees(t, l)
}

func TestALeafWithoutAConsumerWaitsForOne(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, 0)
	handler, heard := listen(t)
	l, r := lead(t, n.hub), follow(t, n.leaf, handler)
	stalled, release := r.stall(t)
	write(t, l, 1)
	stalled()
	free := takeTheLastConsumer(t, n.hub)
	writeText(t, l, 900_000)

	_, err := rowstorenats.OpenReplica(deadline(t), n.leaf, name, rowstorenats.WithErrorHandler(func(error) {}))
	require.ErrorIs(t, err, jetstream.ErrMaximumConsumersLimit)
	release()
	require.ErrorIs(t, heard(), jetstream.ErrMaximumConsumersLimit)
	free()
	r.agrees(t, l)
}

func TestCheckpointsPassThroughALeafWithASmallPayload(t *testing.T) {
	t.Parallel()
	for _, direct := range []bool{true, false} {
		t.Run(fmt.Sprint("direct gets ", direct), func(t *testing.T) {
			n := newNetwork(t, 8192)
			create(t, n.hub, objectsName, func(c *jetstream.StreamConfig) { c.AllowDirect = direct })
			l := lead(t, n.leaf)
			for i := range 10 { // more than one reply can list
				_, err := n.hub.Publish(deadline(t), fmt.Sprintf("$O.%s.C.%01000d", bucketName, i), []byte("a dead leader's upload"))
				require.NoError(t, err)
			}
			for range 3 {
				writeText(t, l, 20_000)
				checkpoint(t, l)
			}
			require.EqualValues(t, 4, streamNamed(t, n.hub, objectsName).CachedInfo().State.NumSubjects)
			follow(t, n.leaf).agrees(t, l)
		})
	}
}

func TestAMessageTooLargeForALeafIsAnError(t *testing.T) {
	n := newNetwork(t, 8192)
	l, r := lead(t, n.hub), follow(t, n.leaf)
	write(t, l, 1)
	r.agrees(t, l)
	writeText(t, l, 20_000)
	r.stopsWith(t, nats.ErrMaxPayload)
	require.NotErrorIs(t, r.Err(), rowstore.ErrLagged)
	checkpoint(t, l)
	_, err := rowstorenats.OpenReplica(deadline(t), n.leaf, name)
	require.ErrorIs(t, err, nats.ErrMaxPayload)

	for _, s := range []string{streamName, objectsName} {
		reconfigureNamed(t, n.hub, s, func(c *jetstream.StreamConfig) { c.MaxMsgSize = 8192 })
	}
	writeText(t, l, 20_000)
	checkpoint(t, l)
	writeText(t, l, 20_000)
	follow(t, n.leaf).agrees(t, l)
}
