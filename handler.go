package rowstore

import (
	"log/slog"

	"github.com/rowstore-go/rowstore/internal/callstack"
)

// WithErrorHandler sets where the store reports what goes wrong after a write
// has succeeded: [ErrViewPanic], [ErrCascade], [ErrOverTarget], and the failure
// of a trigger's or a retention's commit. The default logs with [log/slog].
//
// The handler runs on the writer's goroutine, before the write returns and with
// no lock held. So it may write to the store, and may be called by several
// goroutines at once. What goes wrong in its own writes comes back to it, until
// four calls are nested; then it is logged instead.
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) error {
		if handle == nil {
			return errorf(ErrInvalidArgument, "the error handler is nil")
		}
		c.onError = handle
		return nil
	}
}

const maxHandlerDepth = 4

//go:noinline
func inHandler(f func()) { f() }

var handlerCalls = callstack.NewMarker(inHandler)

// report must be called with no lock held.
func (s *Store) report(errs []error) {
	handle := s.onError
	if handle == nil || handlerCalls.Depth() >= maxHandlerDepth {
		handle = func(err error) { slog.Error("rowstore: error after a write", "store", string(s.ID()), "err", err) }
	}
	for _, err := range errs {
		inHandler(func() { handle(err) })
	}
}
