package rowstore

import (
	"errors"
	"fmt"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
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
	// lies between two such ids. This can happen to an id that was never used. If the id was
	// made long before the write, use [Row.With] to get a new one. If your ids are random, use
	// ids that sort by time instead.
	//
	// A row from [NewRow] or Row.With that no store has removed is accepted however
	// long it has waited. The exception is a store that may have removed a copy of it:
	// one that was loaded after the row was made, or that has removed a decoded or
	// [NewRowWithID] row whose id this process made no earlier than the row's.
	ErrRowIDExpired = errors.New("row id expired")

	// ErrRowNotFound is returned by [Store.Apply] for the removal of a row that
	// is not live.
	ErrRowNotFound = errors.New("row not found")

	// ErrTypeMismatch is returned for a row that disagrees with a live row on a
	// component's type or a timeline's kind, and by [Component.Decode] and
	// [Component.CheckType]. [NewComponent] lists the changes of type that are allowed. For any
	// other, use a new name, or first remove every row that has the old type. Such a write
	// runs no retention.
	ErrTypeMismatch = errors.New("type mismatch")

	// ErrInvalidArgument is returned for an option, query, id or cursor that
	// makes no sense.
	ErrInvalidArgument = errors.New("invalid argument")

	// ErrReentrantWrite is returned at once, with nothing changed, by a call that would
	// deadlock if it waited. That is a write to a store, or a registration on it, from
	// one of its own callbacks; a write from inside a [Guarded.Read] or a live graph that
	// the store feeds; or one call in a cycle of stores, guards and graphs that wait for
	// each other. A callback that is merely slow never causes it.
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
	// store, that fell too far behind; and by [Store.WatchFrom] for a position that has.
	ErrLagged = errors.New("lagged")

	// ErrDiverged is returned for a [Position] or a [Commit] from another history
	// than the store's: one that a crash or a restore from a backup has cut off, or
	// another store's.
	ErrDiverged = errors.New("diverged")

	// ErrClosed is returned by a [Watcher] that was closed, and for a write to a
	// store whose journal was.
	ErrClosed = errors.New("closed")

	// ErrViewPanic goes to the error handler and [Registration.Err] when a
	// callback panics or exits its goroutine, and is detached. The handler also receives it when
	// a [Rule] panics while checking a trigger's diffs.
	ErrViewPanic = errors.New("callback failed")

	// ErrCascade goes to the error handler when triggers keep answering one
	// another; see [Store.RegisterTrigger].
	ErrCascade = errors.New("trigger cascade")

	// ErrOverTarget goes to the error handler when protected rows alone come to
	// exceed a retention's size target, and when one row that exceeds it alone is
	// removed in place of older ones.
	ErrOverTarget = errors.New("over target")
)

// turnedDown marks the error of a write that was good in itself, but that a rule, Update's
// function or the journal refused.
type turnedDown struct{ error }

func (e turnedDown) Unwrap() error { return e.error }

// errorf returns an error that reads "rowstore: " and the message, and that
// wraps sentinel.
func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("rowstore: %w: %w", fmt.Errorf(format, args...), sentinel)
}

// during adds to an error what the store was committing when it happened.
func during(err error, format string, args ...any) error {
	return fmt.Errorf("%w (in %s)", err, fmt.Sprintf(format, args...))
}

func rowError(sentinel error, id record.ID, entity string, cause error) error {
	return errorf(sentinel, "row %v at %.200q: %w", RowID{id}, entity, cause)
}

// refuse is rowError for a row that exists.
func refuse(r *record.Record, sentinel, cause error) error {
	return rowError(sentinel, r.ID, r.Layout().Entity, cause)
}

// readError is for the failure to read a saved store or a commit.
func readError(err error) error {
	if damage, ok := errors.AsType[wire.CorruptError](err); ok {
		return errorf(ErrCorrupt, "%s", string(damage))
	}
	return fmt.Errorf("rowstore: %w", err)
}
