package rowstore

import (
	"crypto/rand"

	"github.com/rowstore-go/rowstore/internal/record"
)

// An Option configures a store; see [New].
type Option func(*config) error

type config struct {
	id         StoreID
	retentions []GCOptions
	rules      []Rule
	backlog    int64
	onError    func(error)
}

func newConfig(opts []Option) (c config, err error) {
	err = applyOptions(&c, opts)
	return c, err
}

func (c *config) idOrRandom() StoreID {
	if c.id == "" {
		return StoreID(rand.Text())
	}
	return c.id
}

// WithID sets the id that the store's events carry. The default is random.
// Stores that feed one view should have different ids.
func WithID(id StoreID) Option {
	return func(c *config) error {
		if err := record.CheckName("store id", string(id)); err != nil {
			return errorf(ErrInvalidArgument, "%w", err)
		}
		c.id = id
		return nil
	}
}

func applyOptions[C any, O ~func(*C) error](c *C, opts []O) error {
	for i, opt := range opts {
		if opt == nil {
			return errorf(ErrInvalidArgument, "option %d is nil", i)
		}
		if err := opt(c); err != nil {
			return err
		}
	}
	return nil
}
