package rowstorenats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const prefetch = 64 // messages

// A feed keeps a consumer going for a tail, for as long as the server lets it.
type feed struct {
	remote   *remote
	consumer *consumer // nil without one

	failures int   // in a row
	failure  error // the last
	reported bool
	retryAt  time.Time
}

// receive returns the consumer's next message if that comes within a wait, and otherwise
// nil. If there is no consumer, it starts one at a sequence. A message is the first
// if nothing else has come from the same consumer.
func (f *feed) receive(ctx context.Context, seq uint64, wait time.Duration) (raw *jetstream.RawStreamMsg, first bool) {
	if f.consumer == nil {
		f.start(ctx, seq)
	}
	if f.consumer == nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	raw, err := f.consumer.next(ctx)
	if err != nil && ctx.Err() == nil && !errors.Is(err, errEmptyPull) {
		f.stop()
		f.fail(err, 0)
		return nil, false
	}
	f.failures, f.reported = 0, false
	return raw, f.consumer.received == 1
}

func (f *feed) start(ctx context.Context, seq uint64) {
	began := time.Now()
	if began.Before(f.retryAt) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, firstAttempt)
	defer cancel()
	c, err := f.remote.consume(ctx, f.remote.log, query{from: seq}, prefetch)
	if err != nil {
		f.fail(err, time.Since(began))
	}
	f.consumer = c
}

// fail spaces out the attempts, so that they take a tenth of the time at most: a request
// that permissions forbid is never answered. One failure is usual, after a restart or
// a slow view.
func (f *feed) fail(err error, took time.Duration) {
	f.failures++
	f.failure = err
	if f.failures > 1 {
		f.retryAt = time.Now().Add(max(time.Second, 10*took))
	}
}

// report tells the error handler, once, that consumers keep failing. The caller has
// just heard from the stream, so this is no outage.
func (f *feed) report() {
	if f.failures > 1 && !f.reported {
		f.reported = true
		f.remote.onError(named(f.remote.name, fmt.Errorf("falling behind for want of a consumer: %w", f.failure)))
	}
}

// stop drops the consumer. The next receive makes another.
func (f *feed) stop() {
	if f.consumer != nil {
		f.consumer.close()
		f.consumer = nil
	}
}
