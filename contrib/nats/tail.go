package rowstorenats

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

const (
	idleCheck    = time.Second            // how long a consumer's silence is trusted
	pollInterval = 100 * time.Millisecond // between looks at the stream, without a consumer
	doubtLimit   = 3 * time.Second        // a server that is starting may briefly deny what it holds
)

// A tail yields one history's messages in order, with none missing. A consumer is
// only its fast path: one skips purged messages without a word, and dies with its
// server. So on a gap or a silence the tail asks the stream itself.
//
// Meanwhile the stream may have been restored from a backup and written on. A commit
// or a checkpoint shows that, by naming another leader. A claim does not, nor does
// silence, so there the tail checks that its last message is still in its place.
type tail struct {
	*remote
	feed feed

	// The last message yielded. A tail that starts from a checkpoint has only seq.
	seq    uint64
	id     string
	stored time.Time
}

func newTail(r *remote) tail { return tail{remote: r, feed: feed{remote: r}} }

// next waits for message seq+1. After a transient error it may be called again.
func (t *tail) next(ctx context.Context) (message, error) {
	raw, err := t.await(ctx)
	if err != nil {
		return message{}, err
	}
	t.seq, t.id, t.stored = raw.Sequence, raw.Header.Get(jetstream.MsgIDHeader), raw.Time
	return decode(raw)
}

func (t *tail) await(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	for ctx.Err() == nil {
		if raw := t.receive(ctx, idleCheck); raw != nil {
			return raw, nil
		}
		state, err := t.survey(ctx)
		if err != nil {
			return nil, err
		}
		t.feed.report()
		if state.LastSeq > t.seq {
			return t.fetch(ctx)
		}
		if !state.LastTime.Equal(t.stored) {
			if err := t.verify(ctx); err != nil {
				return nil, err
			}
			t.stored = state.LastTime
		}
		if t.feed.consumer == nil {
			_ = pause(ctx, pollInterval) // the loop checks ctx
		}
	}
	return nil, ctx.Err()
}

// receive returns message seq+1 if the consumer soon delivers it, and it needs no check.
func (t *tail) receive(ctx context.Context, wait time.Duration) *jetstream.RawStreamMsg {
	raw, first := t.feed.receive(ctx, t.seq+1, wait)
	if raw != nil && (raw.Sequence != t.seq+1 || first && t.needsCheck(raw)) {
		t.stop()
		return nil
	}
	return raw
}

func (t *tail) needsCheck(next *jetstream.RawStreamMsg) bool {
	return t.id != "" && next.Subject == t.prefix()+kindClaim
}

// survey returns the state of a stream that reaches message seq.
func (t *tail) survey(ctx context.Context) (jetstream.StreamState, error) {
	var doubted time.Time
	for {
		state, err := t.state(ctx)
		if err == nil && state.LastSeq < t.seq {
			err = diverged("the stream ends at message %d, so it has lost message %d", state.LastSeq, t.seq)
		} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return state, err
		}
		if doubted.IsZero() {
			doubted = time.Now()
		}
		if time.Since(doubted) > doubtLimit {
			return state, err
		}
		if err := pause(ctx, pollInterval); err != nil {
			return state, err
		}
	}
}

// fetch returns message seq+1, which is known to have been stored.
func (t *tail) fetch(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	if t.feed.consumer != nil {
		// It may have been on its way while the stream was asked.
		if raw := t.receive(ctx, pollInterval); raw != nil {
			return raw, nil
		}
	}
	t.stop()
	raw, err := t.read(ctx, t.seq+1, false)
	if err == nil && t.needsCheck(raw) {
		err = t.verify(ctx)
	}
	return raw, err
}

// verify fails if the stream has another message in the place of the last one yielded.
func (t *tail) verify(ctx context.Context) error {
	if t.id == "" {
		return nil
	}
	t.stop() // reading may need the only consumer that is allowed
	raw, err := t.read(ctx, t.seq, true)
	switch {
	case errors.Is(err, rowstore.ErrLagged):
		return nil // the next commit will tell
	case err == nil && raw.Header.Get(jetstream.MsgIDHeader) != t.id:
		return diverged("message %d is not the one that was read, so the stream's history has changed", t.seq)
	}
	return err
}

// stop drops the consumer. The next read makes another.
func (t *tail) stop() { t.feed.stop() }
