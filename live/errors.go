package live

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/rowstore-go/rowstore"
)

var (
	errNotStarted  = errorf(rowstore.ErrInvalidArgument, "the graph has not been started")
	errNilStore    = errorf(rowstore.ErrInvalidArgument, "the store is nil")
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

// A failure is what a step panics with to stop the graph with an error of its own.
type failure struct{ err error }

func failuref(format string, args ...any) failure { return failure{fmt.Errorf(format, args...)} }

// checkKey stops the graph at a key that a map would take and never find again.
func checkKey[K comparable](key K) {
	if hasNaN(key) {
		panic(failuref("the key %v does not equal itself, since it holds a NaN: %w", key, rowstore.ErrInvalidArgument))
	}
}

func hasNaN[K comparable](key K) bool { return key != key }

// describe returns the error for a panic with a value or, if that is nil, for the exit
// of a goroutine. It must be called from a deferred function, while the stack still
// shows where that happened.
func (p *pass) describe(panicked any) error {
	table, where := p.node.name, ""
	if d := (declaration{p.node.kind, p.node.source}).String(); !strings.HasPrefix(table, d) {
		table = fmt.Sprintf("%s (%s)", table, d)
	}
	if entity := p.row.Entity(); entity != "" {
		where = fmt.Sprintf(", in row %v at %.200q", p.row.ID(), string(entity))
	} else if p.at != nil {
		where = fmt.Sprintf(", at key %.200s", fmt.Sprint(p.at.key()))
	}
	var cause error
	switch v := panicked.(type) {
	case failure:
		return fmt.Errorf("live: %s%s: %w", table, where, v.err)
	case nil:
		cause = fmt.Errorf("%s exited its goroutine", table)
	case error:
		cause = fmt.Errorf("%s panicked: %w", table, v)
	default:
		cause = fmt.Errorf("%s panicked: %v", table, v)
	}
	return fmt.Errorf("%w\n%s", errorf(rowstore.ErrViewPanic, "%w%s", cause, where), debug.Stack())
}
