package rowstorenats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// consumerIdle is how long the server keeps an abandoned consumer, which meanwhile
// counts towards its limits. It is also the server's default.
const consumerIdle = 5 * time.Second

// errEmptyPull means that a pull has expired, or that the next message is larger than
// a pull may be. The client does not say which.
var errEmptyPull = errors.New("the pull brought nothing")

// A consumer pulls a stream's messages, one batch at a time. A batch is no larger than
// one message may be, so it fits both a leaf node's max_payload and the server's
// max_pending. The client's own iterator hides a pull that the server refuses.
type consumer struct {
	remote *remote
	stream jetstream.Stream
	handle jetstream.Consumer
	count  int // messages in a batch
	life   context.Context
	cancel context.CancelFunc

	batch    jetstream.MessageBatch // nil between pulls
	received int                    // messages, in all
	before   int                    // how many of them came before this batch
}

// consume starts a consumer of up to count messages at a time. The caller must close it.
func (r *remote) consume(ctx context.Context, s jetstream.Stream, q query, count int) (*consumer, error) {
	stream := s.CachedInfo().Config
	config := jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: q.from, FilterSubject: q.subject, HeadersOnly: q.headersOnly,
		AckPolicy: jetstream.AckNonePolicy, MaxAckPending: -1, MemoryStorage: true, Replicas: 1,
	}
	// Left unset, the threshold is the stream's limit, which it may not pass.
	if stream.ConsumerLimits.InactiveThreshold > consumerIdle {
		config.InactiveThreshold = consumerIdle
	}
	handle, err := s.CreateConsumer(ctx, config)
	if hasCode(err, codeNoTier) {
		config.Replicas = stream.Replicas // the account has limits for no other number
		handle, err = s.CreateConsumer(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("creating a consumer of stream %s: %w", stream.Name, err)
	}
	if limit := handle.CachedInfo().Config.MaxRequestBatch; limit > 0 {
		count = min(count, limit)
	}
	c := &consumer{remote: r, stream: s, handle: handle, count: count}
	c.life, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// next waits for a message. If ctx ends first, the pull stays open for the next call.
func (c *consumer) next(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	m, err := c.receive(ctx)
	if err != nil {
		return nil, fmt.Errorf("pulling from stream %s: %w", c.stream.CachedInfo().Config.Name, err)
	}
	meta, err := m.Metadata()
	if err != nil {
		return nil, err
	}
	return &jetstream.RawStreamMsg{Subject: m.Subject(), Sequence: meta.Sequence.Stream, Header: m.Headers(), Data: m.Data(), Time: meta.Timestamp}, nil
}

func (c *consumer) receive(ctx context.Context) (jetstream.Msg, error) {
	for {
		if c.batch == nil {
			batch, err := c.handle.Fetch(c.count, jetstream.FetchMaxBytes(c.remote.payloadLimit()), jetstream.FetchContext(c.life))
			if err != nil {
				return nil, err
			}
			c.batch, c.before = batch, c.received
		}
		select {
		case m, open := <-c.batch.Messages():
			if open {
				c.received++
				return m, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		err := c.batch.Error()
		c.batch = nil
		if err != nil {
			return nil, err
		}
		if c.received == c.before {
			return nil, errEmptyPull
		}
	}
}

func (c *consumer) close() {
	c.cancel()
	c.remote.tidy(func(ctx context.Context) error { return c.stream.DeleteConsumer(ctx, c.handle.CachedInfo().Name) })
}
