package rowstore

import "crypto/rand"

// An Option configures a store; see [New].
type Option func(*config) error

type config struct {
	id         StoreID
	retentions []GCOptions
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
		if err := checkName("store id", string(id)); err != nil {
			return errorf(ErrInvalidArgument, "%w", err)
		}
		c.id = id
		return nil
	}
}

// WithErrorHandler sets where the store reports what goes wrong after a write
// has succeeded: [ErrViewPanic], [ErrCascade], [ErrOverTarget], and the failure
// of a trigger's or a retention's commit. The default logs with [log/slog].
//
// The handler runs on the writer's goroutine, before the write returns and with
// no lock held. So it may write to the store, and may be called by several
// goroutines at once.
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) error {
		if handle == nil {
			return errorf(ErrInvalidArgument, "the error handler is nil")
		}
		c.onError = handle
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
