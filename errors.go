package rowstore

import (
	"errors"
	"fmt"
)

// The errors of this package wrap these; match them with [errors.Is].
var (
	// ErrInvalidRow is returned for a zero or malformed row, or one past a
	// limit. [Row.Err] gives the same error without a write.
	ErrInvalidRow = errors.New("invalid row")

	// ErrRowIDReused is returned for a row whose id is live, or is among the
	// last 65,536 removed.
	ErrRowIDReused = errors.New("row id reused")

	// ErrRowIDExpired is returned for a row whose id was removed long ago, or
	// lies between two such ids.
	ErrRowIDExpired = errors.New("row id expired")

	// ErrRowNotFound is returned by [Store.Apply] for the removal of a row that
	// is not live.
	ErrRowNotFound = errors.New("row not found")

	// ErrTypeMismatch is returned for a row that disagrees with a live row on a
	// component's type or a timeline's kind, and by [Component.Decode].
	ErrTypeMismatch = errors.New("type mismatch")

	// ErrInvalidArgument is returned for an option, query, id or cursor that
	// makes no sense.
	ErrInvalidArgument = errors.New("invalid argument")

	// ErrReentrantWrite is returned to a callback that writes to, or registers
	// on, a store that is waiting for that callback.
	ErrReentrantWrite = errors.New("re-entrant write")

	// ErrReadOnly is returned for a write to a [Replica]'s store.
	ErrReadOnly = errors.New("read-only")

	// ErrCorrupt is returned for a saved store or commit that is cut short or
	// damaged.
	ErrCorrupt = errors.New("corrupt data")

	// ErrOutcomeUnknown is returned for a write that its [Journal] may or may not
	// have stored, and for every write after it. Reopen the store to find out.
	ErrOutcomeUnknown = errors.New("outcome unknown")

	// ErrLagged is returned by a [Watcher], or a follower of another process's
	// store, that fell too far behind.
	ErrLagged = errors.New("lagged")

	// ErrClosed is returned by a [Watcher] that was closed, and for a write to a
	// store whose journal was.
	ErrClosed = errors.New("closed")

	// ErrViewPanic goes to the error handler and [Registration.Err] when a
	// callback panics or exits its goroutine, and is detached.
	ErrViewPanic = errors.New("callback failed")

	// ErrCascade goes to the error handler when triggers keep answering one
	// another; see [Store.RegisterTrigger].
	ErrCascade = errors.New("trigger cascade")

	// ErrOverTarget goes to the error handler when protected rows alone come to
	// exceed a retention's size target.
	ErrOverTarget = errors.New("over target")
)

// errorf returns an error that reads "rowstore: " and the message, and that
// wraps sentinel.
func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("rowstore: %w: %w", fmt.Errorf(format, args...), sentinel)
}

// during adds to an error what the store was committing when it happened.
func during(err error, format string, args ...any) error {
	return fmt.Errorf("%w (in %s)", err, fmt.Sprintf(format, args...))
}
