package rowstorenats

import (
	"errors"
	"fmt"

	"github.com/rowstore-go/rowstore"
)

// ErrFenced is returned for a write to, or a checkpoint of, a [Leader] that a
// later one has replaced, or whose last message the stream has lost. In the second case
// the error also wraps rowstore.ErrDiverged. The write was not stored, unless the error also wraps
// rowstore.ErrOutcomeUnknown.
var ErrFenced = errors.New("fenced by a later leader")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), rowstore.ErrInvalidArgument)
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), rowstore.ErrCorrupt)
}

// diverged is for a stream that does not continue what a follower has read.
func diverged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", corrupt(format, args...), rowstore.ErrDiverged)
}

// named returns nil for nil, and otherwise says where err comes from.
func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rowstorenats: %q: %w", name, err)
}
