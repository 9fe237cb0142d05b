package servertest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	patience = 2 * time.Minute // reached only by a test that fails
	name     = "test"

	streamName  = "ROWSTORE_" + name
	bucketName  = "rowstore_" + name
	objectsName = "OBJ_" + bucketName // the stream behind the bucket
)

var (
	frame = rowstore.SequenceTimeline("frame")
	value = rowstore.NewComponent[float64]("value")
	text  = rowstore.NewComponent[string]("text")
)

func deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	require.Eventually(t, ok, patience, 10*time.Millisecond, what)
}

func serverOptions(t testing.TB) *server.Options {
	return &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}
}

func startServer(t testing.TB, opts *server.Options) *server.Server {
	s, err := server.NewServer(opts)
	require.NoError(t, err)
	s.Start()
	t.Cleanup(func() { stopServer(s) })
	require.True(t, s.ReadyForConnections(patience))
	return s
}

func stopServer(s *server.Server) {
	s.Shutdown()
	s.WaitForShutdown()
}

// startCluster starts three servers. JetStream insists on a configured route, so
// each is given one to a fourth server, without JetStream, that only
// introduces the others. That way every port is the kernel's choice.
func startCluster(t testing.TB) []*server.Server {
	cluster := server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT, PoolSize: -1}
	seed := startServer(t, &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, Cluster: cluster})
	var servers []*server.Server
	for i := range 3 {
		opts := serverOptions(t)
		opts.ServerName, opts.Cluster = fmt.Sprint("n", i), cluster
		opts.Routes = server.RoutesFromStr("nats://" + seed.ClusterAddr().String())
		servers = append(servers, startServer(t, opts))
	}
	eventually(t, "the cluster forms", func() bool {
		return slices.ContainsFunc(servers, func(s *server.Server) bool {
			return s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) == 3
		})
	})
	return servers
}

func connect(t testing.TB, servers ...*server.Server) jetstream.JetStream {
	var urls []string
	for _, s := range servers {
		urls = append(urls, s.ClientURL())
	}
	conn, err := nats.Connect(strings.Join(urls, ","), nats.DontRandomize(), nats.Timeout(patience),
		nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	return js
}

func single(t testing.TB) jetstream.JetStream { return connect(t, startServer(t, serverOptions(t))) }

// small returns a server on which a few hundred rows need several messages.
func small(t testing.TB) jetstream.JetStream {
	opts := serverOptions(t)
	opts.MaxPayload = 4096
	return connect(t, startServer(t, opts))
}

func lead(t testing.TB, js jetstream.JetStream, opts ...rowstorenats.Option) *rowstorenats.Leader {
	t.Helper()
	l, err := rowstorenats.OpenLeader(deadline(t), js, name, append([]rowstorenats.Option{rowstorenats.WithTimeout(patience)}, opts...)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, l.Close()) })
	return l
}

// A witness is a replica with a view that records its live events.
type witness struct {
	*rowstorenats.Replica
	mu      sync.Mutex
	events  []rowstore.StoreEvent
	commits []int
}

func follow(t testing.TB, js jetstream.JetStream, opts ...rowstorenats.Option) *witness {
	t.Helper()
	r, err := rowstorenats.OpenReplica(deadline(t), js, name, append([]rowstorenats.Option{rowstorenats.WithTimeout(patience)}, opts...)...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	w := &witness{Replica: r}
	_, err = r.Store().RegisterView(w)
	require.NoError(t, err)
	return w
}

func (w *witness) OnEvents(events []rowstore.StoreEvent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !events[0].IsReplay() {
		w.events, w.commits = append(w.events, events...), append(w.commits, len(events))
	}
}

// agrees waits for the leader's last event, and requires no gap, no repeat and
// equal stores.
func (w *witness) agrees(t testing.TB, l *rowstorenats.Leader) {
	t.Helper()
	require.NoError(t, w.WaitFor(deadline(t), l.Store().LastEventID()))
	requireEqual(t, l.Store(), w.Store())
	require.Equal(t, position(l.Store()), position(w.Store()))
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, e := range w.events {
		require.Equal(t, l.Store().LastEventID()-rowstore.EventID(len(w.events)-1-i), e.EventID)
	}
}

// stall holds up the replica in its next commit. It returns a function that waits
// for that, and one that ends it.
func (w *witness) stall(t testing.TB) (stalled, release func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	enter, release := sync.OnceFunc(func() { close(entered) }), sync.OnceFunc(func() { close(gate) })
	t.Cleanup(release)
	_, err := w.Store().RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		if !events[0].IsReplay() {
			enter()
			<-gate
		}
	}))
	require.NoError(t, err)
	return func() { <-entered }, release
}

func (w *witness) stopsWith(t testing.TB, want error) {
	t.Helper()
	select {
	case <-w.Done():
	case <-deadline(t).Done():
	}
	require.ErrorIs(t, w.Err(), want)
}

func requireEqual(t testing.TB, want, got *rowstore.Store) {
	t.Helper()
	require.Equal(t, want.ID(), got.ID())
	require.Equal(t, want.LastEventID(), got.LastEventID())
	require.Equal(t, want.Generation(), got.Generation())
	require.True(t, slices.EqualFunc(slices.Collect(want.Rows(rowstore.Query{})), slices.Collect(got.Rows(rowstore.Query{})), rowstore.Row.Equal))
}

func rows(n int) []rowstore.Row {
	rows := make([]rowstore.Row, n)
	for i := range rows {
		id := rowstore.NewRowID()
		rows[i] = rowstore.NewRowWithID(id, rowstore.EntityPath(fmt.Sprint("robot/", i%10)),
			rowstore.TimePoint{frame.At(id.Time().UnixNano())}, value.Cell(float64(i)))
	}
	return rows
}

func tryWrite(l *rowstorenats.Leader, n int) error {
	_, err := l.Store().InsertBatch(rows(n))
	return err
}

func write(t testing.TB, l *rowstorenats.Leader, n int) {
	t.Helper()
	require.NoError(t, tryWrite(l, n))
}

// writeText makes a commit of a little over so many bytes.
func writeText(t testing.TB, l *rowstorenats.Leader, bytes int) {
	t.Helper()
	_, err := l.Store().Insert(rowstore.NewRow("big", nil, text.Cell(strings.Repeat("x", bytes))))
	require.NoError(t, err)
}

func checkpoint(t testing.TB, l *rowstorenats.Leader) {
	t.Helper()
	require.NoError(t, l.Checkpoint(deadline(t)))
}

func position(s *rowstore.Store) rowstore.Position { return s.Snapshot().Position() }

func (w *witness) lags(t testing.TB, want uint64) {
	t.Helper()
	lag, err := w.Lag(deadline(t))
	require.NoError(t, err)
	require.Equal(t, want, lag)
}

// listen returns an error handler, and a function that waits for its next error.
func listen(t testing.TB) (rowstorenats.Option, func() error) {
	heard := make(chan error, 100)
	return rowstorenats.WithErrorHandler(func(err error) { heard <- err }), func() error {
		select {
		case err := <-heard:
			return err
		case <-deadline(t).Done():
			return nil
		}
	}
}

func stream(t testing.TB, js jetstream.JetStream) jetstream.Stream {
	return streamNamed(t, js, streamName)
}

func streamNamed(t testing.TB, js jetstream.JetStream, name string) jetstream.Stream {
	s, err := js.Stream(deadline(t), name)
	require.NoError(t, err)
	return s
}

// A change is to a stream's settings.
type change = func(*jetstream.StreamConfig)

func reconfigure(t testing.TB, js jetstream.JetStream, change change) {
	reconfigureNamed(t, js, streamName, change)
}

func reconfigureNamed(t testing.TB, js jetstream.JetStream, name string, change change) {
	c := streamNamed(t, js, name).CachedInfo().Config
	change(&c)
	_, err := js.UpdateStream(deadline(t), c)
	require.NoError(t, err)
}

// create makes the store's stream, or the one behind its bucket, as an operator would.
func create(t testing.TB, js jetstream.JetStream, name string, changes ...change) jetstream.Stream {
	c := jetstream.StreamConfig{Name: name, Subjects: []string{"rowstore.test.*"}, Discard: jetstream.DiscardNew}
	if name == objectsName {
		c.Subjects = []string{"$O." + bucketName + ".C.>", "$O." + bucketName + ".M.>"}
		c.AllowDirect, c.AllowRollup = true, true
	}
	for _, change := range changes {
		change(&c)
	}
	s, err := js.CreateStream(deadline(t), c)
	require.NoError(t, err)
	return s
}

type send = func() (*jetstream.PubAck, error)

// A faulty handle lets a test stand between a leader and its real server.
type faulty struct {
	jetstream.JetStream
	publish func(*nats.Msg, send) (*jetstream.PubAck, error)
}

func (f *faulty) PublishMsg(ctx context.Context, m *nats.Msg, opts ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	send := func() (*jetstream.PubAck, error) {
		return f.JetStream.PublishMsg(context.WithoutCancel(ctx), m, opts...)
	}
	if f.publish == nil {
		return send()
	}
	return f.publish(m, send)
}
