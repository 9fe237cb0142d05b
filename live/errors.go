package live

import (
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/rowstore-go/rowstore"
)

var (
	errNotStarted  = errorf(rowstore.ErrInvalidArgument, "the graph has not been started")
	errGraphClosed = errorf(rowstore.ErrClosed, "graph")
	errFeedClosed  = errorf(rowstore.ErrClosed, "feed")
)

func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("live: %w: %w", fmt.Errorf(format, args...), sentinel)
}

// misuse returns what to panic with when a call can only be a mistake in the program.
func misuse(format string, args ...any) error {
	return errorf(rowstore.ErrInvalidArgument, format, args...)
}

// checkKey refuses a key that a map would take and never find again.
func checkKey[K comparable](key K) error {
	if key != key { // this is how to find a NaN in any type
		return fmt.Errorf("the key %v does not equal itself, since it holds a NaN: %w", key, rowstore.ErrInvalidArgument)
	}
	return nil
}

// nameAtCaller names a table in errors: "Fold at main.go:42". It must be called
// by the exported function that declares the table.
func nameAtCaller(kind string) string {
	_, file, line, _ := runtime.Caller(2)
	return fmt.Sprintf("%s at %s:%d", kind, filepath.Base(file), line)
}

// functionFailed describes a panic with a value or, if that is nil, the exit of a
// goroutine. It must be called from a deferred function, while the stack still
// shows where that happened.
func functionFailed(table string, panicked any) error {
	var cause error
	switch v := panicked.(type) {
	case nil:
		cause = fmt.Errorf("%s exited its goroutine", table)
	case error:
		cause = fmt.Errorf("%s panicked: %w", table, v)
	default:
		cause = fmt.Errorf("%s panicked: %v", table, v)
	}
	return fmt.Errorf("%w\n%s", errorf(rowstore.ErrViewPanic, "%w", cause), debug.Stack())
}
