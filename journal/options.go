package journal

import (
	"fmt"
	"time"

	"github.com/rowstore-go/rowstore"
)

// An Option configures [Open].
type Option func(*config) error

type config struct {
	store    []rowstore.Option
	interval time.Duration // between group commits; 0 syncs every commit
	onError  func(error)   // nil logs

	// Only tests change these.
	maxPending int           // bytes of commits that may wait for a group commit
	slack      int64         // bytes of history that are not worth a checkpoint
	rest       time.Duration // between looks at whether a checkpoint is due
	retry      time.Duration // the first pause after a failed checkpoint
	fault      faults
}

func newConfig(opts []Option) (config, error) {
	c := config{maxPending: 4 << 20, slack: 4 << 20, rest: 10 * time.Millisecond, retry: time.Second}
	for i, opt := range opts {
		if opt == nil {
			return c, fmt.Errorf("option %d is nil: %w", i, rowstore.ErrInvalidArgument)
		}
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	return c, nil
}

// WithStoreOptions passes options to the store, and may be repeated. They are
// not saved. [rowstore.WithID] names the store of a new directory; for an
// existing one, any id but its own gets [rowstore.ErrInvalidArgument].
func WithStoreOptions(opts ...rowstore.Option) Option {
	return func(c *config) error {
		c.store = append(c.store, opts...)
		return nil
	}
}

// WithGroupCommit trades durability for speed: a write returns before it is on
// disk, and the commits of each interval, which must be positive, are synced
// together. Once 4 MiB of them are waiting, the write that got there syncs them.
//
// A crash loses the latest commits, although they were acknowledged and seen by
// views: those of one interval, and of the sync under way. Their event ids are
// then used again, so bookmark a [rowstore.Position] instead. It never loses part
// of a commit, or one that was synced. [DB.Sync] and [DB.Close] sync them all.
//
// A commit's room on the disk is set aside before its write returns, so a full disk
// refuses the write, not the group. If a group still cannot be written, its commits
// and those after it may be lost as in a crash. Later writes, Sync and Close then
// get [rowstore.ErrOutcomeUnknown].
func WithGroupCommit(interval time.Duration) Option {
	return func(c *config) error {
		if interval <= 0 {
			return fmt.Errorf("the group commit interval %v is not positive: %w", interval, rowstore.ErrInvalidArgument)
		}
		c.interval = interval
		return nil
	}
}

// WithErrorHandler sets where a failed checkpoint is reported. No commit is lost by
// one, and it is tried again, but the logs grow meanwhile. The handler is also told, with
// [rowstore.ErrLagged], when the saved backlog is given up. The default logs with
// [log/slog]. The store's own errors go to [rowstore.WithErrorHandler] instead.
//
// The handler runs on a goroutine of its own, so it may write to the store or close
// the DB. It does not hear of failures while it runs, and [DB.Close] does not wait
// for it. A nil handler gets [rowstore.ErrInvalidArgument].
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) error {
		if handle == nil {
			return fmt.Errorf("the error handler is nil: %w", rowstore.ErrInvalidArgument)
		}
		c.onError = handle
		return nil
	}
}
