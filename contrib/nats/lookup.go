package rowstorenats

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// A leaf node closes its link, for all its clients, at any message over max_payload.
// The reply to a get can be one: it carries the whole message, in base64, and its size
// cannot be known beforehand. So where a link may lie on the way, and the reply may be
// that large, a message is read through a consumer, whose pull states a limit.

// A query asks for a stream's messages from a sequence on.
type query struct {
	from        uint64
	subject     string // "" for any
	headersOnly bool   // the body is not needed, though it may come
}

// first returns the first message that matches, or ErrMsgNotFound. No message of s has
// more than largest bytes. The answer may come from a server that is behind.
func (r *remote) first(ctx context.Context, s jetstream.Stream, largest int64, q query) (*jetstream.RawStreamMsg, error) {
	conn := r.js.Conn()
	if r.beside(s) || 2*largest <= conn.MaxPayload() {
		return s.GetMsg(ctx, q.from, jetstream.WithGetMsgSubject(cmp.Or(q.subject, ">")))
	}
	if conn.IsReconnecting() {
		return nil, nats.ErrDisconnected // to a server that may well be beside it
	}
	c, err := r.consume(ctx, s, q, 1)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if c.handle.CachedInfo().NumPending == 0 {
		return nil, jetstream.ErrMsgNotFound
	}
	raw, err := c.next(ctx)
	if err == nil {
		return raw, nil
	}
	if errors.Is(err, errEmptyPull) {
		if info, err := c.handle.Info(ctx); err == nil && info.NumPending > 0 && info.Delivered.Consumer == 0 {
			return nil, fmt.Errorf("stream %s has a message, at or after %d, that is over the %d bytes that this client's server takes: %w",
				info.Stream, q.from, r.payloadLimit(), nats.ErrMaxPayload)
		}
	}
	return nil, fmt.Errorf("%w: %w", errNotYet, err)
}

// beside reports whether the client is connected to a stream's own server or cluster,
// within which replies have no limit.
func (r *remote) beside(s jetstream.Stream) bool {
	conn, at := r.js.Conn(), s.CachedInfo().Cluster
	return at != nil && (at.Leader != "" && at.Leader == conn.ConnectedServerName() || at.Name != "" && at.Name == conn.ConnectedClusterName())
}

var errBeyondEnd = errors.New("beyond the end of the stream")

// lookUp makes one attempt to read the message at a sequence. It gives ErrLagged only
// if that is gone for good.
func (r *remote) lookUp(ctx context.Context, seq uint64, headersOnly bool) (*jetstream.RawStreamMsg, error) {
	raw, err := r.first(ctx, r.log, maxMessageBytes, query{from: seq, headersOnly: headersOnly})
	switch {
	case err == nil && raw.Sequence == seq:
		return raw, nil
	case errors.Is(err, jetstream.ErrMsgNotFound):
		state, err := r.state(ctx)
		if err != nil {
			return nil, err
		}
		if seq > state.LastSeq {
			return nil, fmt.Errorf("%w: message %d is %w, message %d", errNotYet, seq, errBeyondEnd, state.LastSeq)
		}
		if seq >= state.FirstSeq && state.NumDeleted == 0 {
			return nil, fmt.Errorf("%w: message %d was not found, in a stream that ends at message %d", errNotYet, seq, state.LastSeq)
		}
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("message %d was trimmed before it was read: %w", seq, rowstore.ErrLagged)
}

// read is lookUp with retries, for a message that is known to have been stored.
func (r *remote) read(ctx context.Context, seq uint64, headersOnly bool) (*jetstream.RawStreamMsg, error) {
	return retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) { return r.lookUp(ctx, seq, headersOnly) })
}

// lastCheckpoint returns the latest announcement, and its sequence: 0 if there is
// none. It is small enough for any link.
func (r *remote) lastCheckpoint(ctx context.Context) (message, uint64, error) {
	raw, err := retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return r.log.GetLastMsgForSubject(ctx, r.prefix()+kindCheckpoint)
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return message{}, 0, nil
	}
	if err != nil {
		return message{}, 0, fmt.Errorf("finding the last checkpoint: %w", err)
	}
	m, err := decode(raw)
	return m, raw.Sequence, err
}

// lastEvent returns the stream's last event, or 0 if no message after a sequence tells.
func (r *remote) lastEvent(ctx context.Context, after uint64) (rowstore.EventID, error) {
	state, err := r.state(ctx)
	if err != nil {
		return 0, err
	}
	for seq := state.LastSeq; seq > after; seq-- {
		raw, err := r.read(ctx, seq, true)
		if errors.Is(err, rowstore.ErrLagged) {
			if now, err := r.state(ctx); err == nil && now.LastSeq > state.LastSeq {
				return r.lastEvent(ctx, after) // later checkpoints have trimmed it
			}
		}
		if err != nil {
			return 0, err
		}
		m, err := decode(raw)
		if err != nil || m.kind != kindClaim {
			return m.event, err
		}
	}
	return 0, nil
}
