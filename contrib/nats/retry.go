package rowstorenats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	firstAttempt = 2 * time.Second // doubles, for a slow link's sake
	retryPause   = 50 * time.Millisecond
)

// Server error codes that the client has no names for.
const (
	codeAccountFull       = 10002
	codeNoPeers           = 10005
	codeUnavailable       = 10008
	codeServerFull        = 10023
	codeWrongLastMsgID    = 10070
	codeStoreFailed       = 10077
	codeSealed            = 10109
	codeStreamOffline     = 10118
	codeNoTier            = 10120
	codeDuplicateInFlight = 10158
)

// errNotYet marks an error as worth another attempt.
var errNotYet = errors.New("not settled")

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		for _, code := range codes {
			if api.ErrorCode == code {
				return true
			}
		}
	}
	return false
}

// transient reports whether err is of the kind that an election or a
// reconnection causes.
func transient(err error) bool {
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return false
	}
	for _, e := range []error{
		errNotYet, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected,
		nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, e) {
			return true
		}
	}
	return hasCode(err, codeNoPeers, codeUnavailable, codeStreamOffline, codeDuplicateInFlight)
}

// retry calls try until it succeeds or fails for good, or the time is up.
func retry[T any](ctx context.Context, timeout time.Duration, try func(context.Context) (T, error)) (T, error) {
	end := time.Now().Add(timeout)
	for patience := firstAttempt; ; {
		attempt, cancel := context.WithTimeout(ctx, min(patience, time.Until(end)))
		v, err := try(attempt)
		if attempt.Err() != nil {
			patience *= 2
		}
		cancel()
		if err == nil || !transient(err) {
			return v, err
		}
		if stop := pause(ctx, retryPause); stop != nil {
			return v, fmt.Errorf("%w (after: %w)", stop, err)
		}
		if time.Until(end) < retryPause {
			return v, fmt.Errorf("gave up after %v: %w", timeout, err)
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
