package rowstorearrow

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowstore-go/rowstore"
)

// maxBatchBytes leaves room for one more row under Arrow's 32-bit offsets.
const maxBatchBytes = 1 << 30

// An Option configures an export.
type Option func(*config) error

type config struct {
	mem        memory.Allocator
	batchRows  int
	batchBytes int
	fill       bool
}

func newConfig(opts []Option) (config, error) {
	c := config{mem: memory.DefaultAllocator, batchRows: 1 << 16, batchBytes: 16 << 20}
	for _, opt := range opts {
		if opt == nil {
			return c, fmt.Errorf("rowstorearrow: nil option: %w", rowstore.ErrInvalidArgument)
		}
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	return c, nil
}

// WithAllocator sets where Arrow's buffers come from. The default is
// [memory.DefaultAllocator].
func WithAllocator(mem memory.Allocator) Option {
	return func(c *config) error {
		if mem == nil {
			return fmt.Errorf("rowstorearrow: nil allocator: %w", rowstore.ErrInvalidArgument)
		}
		c.mem = mem
		return nil
	}
}

// WithBatchLimit ends a batch with the row that brings it to this many rows, or
// to about this many bytes of Arrow data, nulls included. Both must be positive,
// and bytes at most 1 GiB. The defaults are 65,536 rows and 16 MiB.
func WithBatchLimit(rows, bytes int) Option {
	return func(c *config) error {
		if rows < 1 || bytes < 1 || bytes > maxBatchBytes {
			return fmt.Errorf("rowstorearrow: batch limit of %d rows and %d bytes: both must be positive, and bytes at most 1 GiB: %w",
				rows, bytes, rowstore.ErrInvalidArgument)
		}
		c.batchRows, c.batchBytes = rows, bytes
		return nil
	}
}

// WithLatestValues makes each record its entity's whole state. Each component that the
// row lacks is filled with what [rowstore.Store.LatestAt] gives at the row's time: a
// static value, or the last one set, even before the query's range. A row's own cells stay.
//
// The query must have a time range, which names the timeline. No record is added, so an
// entity with no row in the range is left out. Each filled cell costs O(log n).
func WithLatestValues() Option {
	return func(c *config) error {
		c.fill = true
		return nil
	}
}
