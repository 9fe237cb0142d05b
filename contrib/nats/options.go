package rowstorenats

import (
	"log/slog"
	"time"

	"github.com/rowstore-go/rowstore"
)

// An Option configures [OpenLeader] or [OpenReplica]. A replica ignores those
// that concern a leader, so one list can serve both.
type Option func(*config) error

type config struct {
	store           []rowstore.Option
	copies          int // 0: as they are, or 1
	checkpointBytes int64
	timeout         time.Duration
	onError         func(error)
}

func newConfig(opts []Option) (config, error) {
	c := config{
		checkpointBytes: 64 << 20,
		timeout:         30 * time.Second,
		onError:         func(err error) { slog.Error("rowstorenats: trouble in the background", "error", err) },
	}
	for i, opt := range opts {
		if opt == nil {
			return c, invalid("option %d is nil", i)
		}
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	return c, nil
}

// WithStoreOptions passes options to the store. Retention runs only on a leader,
// and its removals reach replicas as commits. [rowstore.WithID] names a new
// store, and must agree with one that exists. With [rowstore.WithBacklog], a leader
// or replica opens with the commits since the last checkpoint in its backlog.
func WithStoreOptions(opts ...rowstore.Option) Option {
	return func(c *config) error {
		c.store = append(c.store, opts...)
		return nil
	}
}

// WithStreamReplicas sets how many servers, from 1 to 5, hold the stream and the
// checkpoints that a leader creates. The default is 1, or as many as hold a stream
// that is already there. If they exist with another number, [OpenLeader] fails rather
// than change them.
func WithStreamReplicas(n int) Option {
	return func(c *config) error {
		if n < 1 || n > 5 {
			return invalid("a stream has 1 to 5 replicas, not %d", n)
		}
		c.copies = n
		return nil
	}
}

// WithCheckpointBytes makes a leader take a checkpoint in the background once the
// commits since the last come to n bytes, or to that checkpoint's size if it is
// larger. So n is also about how far a replica may safely fall behind. The default
// is 64 MiB; 0 leaves checkpoints to [Leader.Checkpoint].
func WithCheckpointBytes(n int64) Option {
	return func(c *config) error {
		if n < 0 {
			return invalid("the checkpoint interval is %d bytes, which is negative", n)
		}
		c.checkpointBytes = n
		return nil
	}
}

// WithTimeout sets how long one message or request is retried while JetStream
// does not answer. The default of 30 seconds outlasts an election. An open replica
// waits out an outage of any length.
func WithTimeout(d time.Duration) Option {
	return func(c *config) error {
		if d <= 0 {
			return invalid("the timeout is %v, which is not positive", d)
		}
		c.timeout = d
		return nil
	}
}

// WithErrorHandler sets who hears of trouble that no call returns, and that stops
// nothing. The default logs with [log/slog]. The handler hears that:
//
//   - A leader's background checkpoint failed. It tries again an interval later.
//   - The stream or the bucket was given a setting that [OpenLeader] would refuse.
//     Writes go on, so undo it at once.
//   - The server keeps refusing a consumer to a replica, or to a leader that is
//     opening. It reads more slowly until it gets one.
//
// The handler must not call [Leader.Close] or [Replica.Close], which wait for it.
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) error {
		if handle == nil {
			return invalid("the error handler is nil")
		}
		c.onError = handle
		return nil
	}
}
