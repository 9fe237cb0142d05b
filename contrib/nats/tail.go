package rowstorenats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

const (
	prefetch      = 64          // messages, so at most 64 MiB
	idleCheck     = time.Second // how long a consumer's silence is trusted
	consumerIdle  = time.Minute // after which the server drops an abandoned consumer
	doubtsAllowed = 3           // a server that is starting may briefly deny what it holds
)

// A tail yields a stream's messages in order, with none missing. A consumer is
// only its fast path: one skips purged messages without a word, and dies with its
// server. So on a gap or a silence the tail asks the stream itself.
type tail struct {
	*remote
	seq      uint64 // of the last message yielded
	consumer string
	messages jetstream.MessagesContext // nil without a consumer
}

// next waits for message seq+1. After a transient error it may be called again.
func (t *tail) next(ctx context.Context) (message, error) {
	for doubts := 0; ctx.Err() == nil; {
		if m := t.receive(ctx); m != nil {
			t.seq++
			return decode(t.seq, m.Subject(), m.Headers(), m.Data())
		}
		state, err := t.state(ctx)
		if err == nil && state.LastSeq < t.seq {
			err = corrupt("the stream ends at message %d, so it has lost message %d", state.LastSeq, t.seq)
		}
		switch {
		case errors.Is(err, rowstore.ErrCorrupt), errors.Is(err, jetstream.ErrStreamNotFound):
			if doubts++; doubts > doubtsAllowed {
				return message{}, err
			}
			if t.messages == nil {
				_ = pause(ctx, idleCheck) // the loop checks ctx
			}
		case err != nil:
			return message{}, err
		case state.LastSeq > t.seq:
			t.stop()
			return t.get(ctx)
		default:
			if doubts = 0; t.messages == nil {
				_ = pause(ctx, idleCheck) // the loop checks ctx
			}
		}
	}
	return message{}, ctx.Err()
}

// get fetches message seq+1, which is known to have been stored.
func (t *tail) get(ctx context.Context) (message, error) {
	raw, err := retry(ctx, t.timeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return t.log.GetMsg(ctx, t.seq+1)
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return message{}, fmt.Errorf("message %d was trimmed before it was read: %w", t.seq+1, rowstore.ErrLagged)
	}
	if err != nil {
		return message{}, err
	}
	t.seq++
	return decode(t.seq, raw.Subject, raw.Header, raw.Data)
}

// receive returns message seq+1 if the consumer soon delivers it, and otherwise nil.
func (t *tail) receive(ctx context.Context) jetstream.Msg {
	if t.messages == nil && t.start(ctx) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, idleCheck)
	defer cancel()
	m, err := t.messages.Next(jetstream.NextContext(ctx))
	if err == nil {
		if meta, err := m.Metadata(); err == nil && meta.Sequence.Stream == t.seq+1 {
			return m
		}
	} else if ctx.Err() != nil {
		return nil
	}
	t.stop()
	return nil
}

func (t *tail) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, firstAttempt)
	defer cancel()
	c, err := t.log.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: t.seq + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: consumerIdle,
	})
	if err != nil {
		return err
	}
	t.consumer = c.CachedInfo().Name
	t.messages, err = c.Messages(jetstream.PullMaxMessages(prefetch))
	return err
}

// stop drops the consumer. The next read makes another.
func (t *tail) stop() {
	if t.messages == nil {
		return
	}
	t.messages.Stop()
	t.messages = nil
	if t.js.Conn().Status() == nats.CONNECTED {
		ctx, cancel := context.WithTimeout(context.Background(), idleCheck)
		defer cancel()
		_ = t.log.DeleteConsumer(ctx, t.consumer) // or else it expires
	}
}
