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

	// Only tests change these.
	maxPending int           // bytes of commits that may wait for a group commit
	slack      int64         // bytes of history that are not worth a checkpoint
	retry      time.Duration // the first pause after a failed checkpoint
	fault      faults
}

func newConfig(opts []Option) (config, error) {
	c := config{maxPending: 4 << 20, slack: 4 << 20, retry: time.Second}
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
// then used again. It never loses part of a commit, or one that was synced.
// [DB.Close] syncs them all.
//
// If a group cannot be written, its commits and those after it may be lost in
// the same way. Later writes and Close then get [rowstore.ErrOutcomeUnknown].
func WithGroupCommit(interval time.Duration) Option {
	return func(c *config) error {
		if interval <= 0 {
			return fmt.Errorf("the group commit interval %v is not positive: %w", interval, rowstore.ErrInvalidArgument)
		}
		c.interval = interval
		return nil
	}
}
