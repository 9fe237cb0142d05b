package servertest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func TestLeaderResumesAndFencesTheOldOne(t *testing.T) {
	js := single(t)
	old := lead(t, js, rowstorenats.WithStoreOptions(rowstore.WithID("fleet")))
	r := follow(t, js)
	write(t, old, 10)
	removed, err := old.Store().GC(rowstore.GCOptions{Target: rowstore.KeepRows(5)})
	require.NoError(t, err)
	require.NoError(t, old.Checkpoint(deadline(t)))
	write(t, old, 3)

	_, err = rowstorenats.OpenLeader(deadline(t), js, name, rowstorenats.WithStoreOptions(rowstore.WithID("other")))
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	write(t, old, 1) // a failed opening fences nobody

	l := lead(t, js)
	require.Equal(t, rowstore.StoreID("fleet"), l.Store().ID())
	for range 2 {
		err = tryWrite(old, 1)
		require.ErrorIs(t, err, rowstorenats.ErrFenced)
		require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	}
	requireEqual(t, old.Store(), l.Store())
	_, err = l.Store().Insert(removed[0].Row)
	require.ErrorIs(t, err, rowstore.ErrRowIDReused)
	write(t, l, 2)
	r.agrees(t, l)
}

func TestLostAcknowledgementIsSettled(t *testing.T) {
	for _, code := range []jetstream.ErrorCode{0, 10071, 10164} {
		t.Run(fmt.Sprint("the retry gets code ", code), func(t *testing.T) {
			js := &faulty{JetStream: single(t)}
			l, r, attempts := lead(t, js), follow(t, js), 0
			js.publish = func(_ *nats.Msg, send send) (*jetstream.PubAck, error) {
				if attempts++; attempts == 1 {
					_, err := send()
					require.NoError(t, err)
					return nil, nats.ErrTimeout
				}
				if attempts == 2 && code != 0 {
					return nil, &jetstream.APIError{Code: 400, ErrorCode: code}
				}
				return send()
			}
			write(t, l, 3)
			write(t, l, 2)
			r.agrees(t, l)
			require.Equal(t, []int{3, 2}, r.commits)
		})
	}
}

var errCut = errors.New("the line is cut")

func TestUnknownOutcomeStopsWritesUntilReopened(t *testing.T) {
	for stored, want := range map[bool]int{false: 1, true: 4} {
		t.Run(fmt.Sprint("stored ", stored), func(t *testing.T) {
			js := &faulty{JetStream: single(t)}
			l, r := lead(t, js), follow(t, js)
			write(t, l, 1)
			js.publish = func(_ *nats.Msg, send send) (*jetstream.PubAck, error) {
				if stored {
					_, err := send()
					require.NoError(t, err)
				}
				return nil, errCut
			}
			require.ErrorIs(t, tryWrite(l, 3), rowstore.ErrOutcomeUnknown)
			js.publish = nil
			require.ErrorIs(t, tryWrite(l, 1), rowstore.ErrOutcomeUnknown)
			require.ErrorIs(t, l.Checkpoint(deadline(t)), rowstore.ErrOutcomeUnknown)
			require.Equal(t, 1, l.Store().Len())

			l = lead(t, js)
			require.Equal(t, want, l.Store().Len())
			write(t, l, 1)
			r.agrees(t, l)
		})
	}
}

func TestSilentServerGivesAnUnknownOutcome(t *testing.T) {
	js := &faulty{JetStream: single(t)}
	var l *rowstorenats.Leader
	eventually(t, "a leader opens within a short timeout", func() bool {
		l, _ = rowstorenats.OpenLeader(deadline(t), js, name, rowstorenats.WithTimeout(500*time.Millisecond))
		return l != nil
	})
	defer l.Close()
	js.publish = func(*nats.Msg, send) (*jetstream.PubAck, error) { return nil, jetstream.ErrNoStreamResponse }
	err := tryWrite(l, 1)
	require.ErrorIs(t, err, jetstream.ErrNoStreamResponse)
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown, "nobody heard it")
	js.publish = func(*nats.Msg, send) (*jetstream.PubAck, error) { return nil, context.DeadlineExceeded }
	require.ErrorIs(t, tryWrite(l, 1), rowstore.ErrOutcomeUnknown)
}

func TestCommitTrimmedBeforeItIsReadBackIsUnknown(t *testing.T) {
	plain := single(t)
	js := &faulty{JetStream: plain}
	l := lead(t, js)
	js.publish = func(_ *nats.Msg, send send) (*jetstream.PubAck, error) {
		_, err := send()
		require.NoError(t, err)
		for next, i := lead(t, plain), 0; i < 2; i++ {
			write(t, next, 1)
			require.NoError(t, next.Checkpoint(deadline(t)))
		}
		js.publish = func(*nats.Msg, func() (*jetstream.PubAck, error)) (*jetstream.PubAck, error) {
			return nil, &jetstream.APIError{Code: 400, ErrorCode: 10071}
		}
		return nil, nats.ErrTimeout
	}
	err := tryWrite(l, 1)
	require.ErrorIs(t, err, rowstorenats.ErrFenced)
	require.ErrorIs(t, err, rowstore.ErrOutcomeUnknown)
}

func TestCommitsPastThePayloadLimitArriveWhole(t *testing.T) {
	t.Parallel()
	js := single(t)
	l, r := lead(t, js), follow(t, js)
	_, err := l.Store().Insert(rowstore.NewRow("big", nil, text.Cell(strings.Repeat("x", 3<<20))))
	require.NoError(t, err)
	write(t, l, 63_000)
	before := stream(t, js).CachedInfo().State
	_, err = l.Store().GC(rowstore.GCOptions{Target: rowstore.Everything()})
	require.NoError(t, err)
	after := stream(t, js).CachedInfo().State
	require.Greater(t, after.Bytes-before.Bytes, uint64(1<<20), "one large GC passes the limit")
	require.Equal(t, before.Msgs+2, after.Msgs)
	r.agrees(t, l)
	require.Equal(t, []int{1, 63_000, 63_000}, r.commits)
}

func TestCommitCutHalfwayNeverAppears(t *testing.T) {
	for _, dies := range []bool{true, false} {
		t.Run(fmt.Sprint("its leader dies ", dies), func(t *testing.T) {
			plain := small(t)
			js := &faulty{JetStream: plain}
			old, r := lead(t, js), follow(t, plain)
			write(t, old, 1)
			var l *rowstorenats.Leader
			js.publish = func(m *nats.Msg, send send) (*jetstream.PubAck, error) {
				if strings.HasPrefix(m.Header.Get("Rowstore-Part"), "3/") {
					lag, err := follow(t, plain).Lag(deadline(t))
					require.NoError(t, err)
					require.Zero(t, lag)
					if l = lead(t, plain); dies {
						return nil, errCut
					}
				}
				return send()
			}
			require.ErrorIs(t, tryWrite(old, 500), map[bool]error{true: errCut, false: rowstorenats.ErrFenced}[dies])
			write(t, l, 400)
			r.agrees(t, l)
			require.Equal(t, []int{1, 400}, r.commits)
			follow(t, plain).agrees(t, l)
		})
	}
}

func TestFullStreamFailsOnlyThatWrite(t *testing.T) {
	js := small(t)
	l, r := lead(t, js), follow(t, js)
	reconfigure(t, js, func(c *jetstream.StreamConfig) { c.MaxBytes = 10_000 })
	err := tryWrite(l, 500)
	require.ErrorContains(t, err, "maximum bytes")
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	reconfigure(t, js, func(c *jetstream.StreamConfig) { c.MaxBytes = -1 })
	write(t, l, 300)
	r.agrees(t, l)
	require.Equal(t, []int{300}, r.commits)
}

func TestBadArgumentsAreRefused(t *testing.T) {
	js := single(t)
	refused := func(js jetstream.JetStream, name, why string, opts ...rowstorenats.Option) {
		_, leader := rowstorenats.OpenLeader(deadline(t), js, name, opts...)
		_, replica := rowstorenats.OpenReplica(deadline(t), js, name, opts...)
		for _, err := range []error{leader, replica} {
			require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
			require.ErrorContains(t, err, why)
		}
	}
	refused(nil, name, "handle is nil")
	for _, bad := range []string{"", "a.b", "a b", "*", ">", "a/b", "é", "a\n", strings.Repeat("a", 65)} {
		refused(js, bad, "1 to 64")
	}
	refused(js, name, "option 0 is nil", nil)
	refused(js, name, "not 0", rowstorenats.WithStreamReplicas(0))
	refused(js, name, "not 6", rowstorenats.WithStreamReplicas(6))
	refused(js, name, "negative", rowstorenats.WithCheckpointBytes(-1))
	refused(js, name, "not positive", rowstorenats.WithTimeout(0))
	refused(js, name, "handler is nil", rowstorenats.WithErrorHandler(nil))
	refused(js, name, "store id", rowstorenats.WithStoreOptions(rowstore.WithID("")))
	_, err := rowstorenats.OpenReplica(deadline(t), js, name)
	require.ErrorIs(t, err, jetstream.ErrStreamNotFound, "nothing was created")
}

func TestUnsafeStreamsAreRefused(t *testing.T) {
	js := single(t)
	lead(t, js)
	_, err := rowstorenats.OpenLeader(deadline(t), js, name, rowstorenats.WithStreamReplicas(3))
	require.ErrorContains(t, err, "has 1 replicas, not 3")
	good := stream(t, js).CachedInfo().Config
	for why, change := range map[string]func(*jetstream.StreamConfig){
		"drop messages": func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"by itself":     func(c *jetstream.StreamConfig) { c.MaxMsgs, c.Discard = 100, jetstream.DiscardOld },
		"subjects":      func(c *jetstream.StreamConfig) { c.Subjects = []string{"other"} },
		"direct gets":   func(c *jetstream.StreamConfig) { c.AllowDirect = true },
		"acknowledge":   func(c *jetstream.StreamConfig) { c.NoAck = true },
		"1024 bytes":    func(c *jetstream.StreamConfig) { c.MaxMsgSize = 600 },
	} {
		reconfigure(t, js, func(c *jetstream.StreamConfig) { *c = good; change(c) })
		_, err := rowstorenats.OpenLeader(deadline(t), js, name)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, why)
	}
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	js := single(t)
	l, r := lead(t, js, rowstorenats.WithCheckpointBytes(1)), follow(t, js)
	write(t, l, 10)
	r.agrees(t, l)
	for range 2 {
		require.NoError(t, r.Close())
		require.NoError(t, l.Close())
	}
	require.ErrorIs(t, tryWrite(l, 1), rowstore.ErrClosed)
	require.ErrorIs(t, l.Checkpoint(deadline(t)), rowstore.ErrClosed)
	require.ErrorIs(t, r.WaitFor(deadline(t), 11), rowstore.ErrClosed)
	require.NoError(t, r.WaitFor(deadline(t), 10))
	eventually(t, "only the server and the connection still run", func() bool {
		err := goleak.Find()
		return !strings.Contains(err.Error(), "nats.go/jetstream.") && !strings.Contains(err.Error(), "contrib/nats.")
	})
}
