package journal

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowstore-go/rowstore"
)

// ErrLocked is returned by [Open] for a directory that is already open, in this
// process or another.
var ErrLocked = errors.New("the directory is already open, in this process or another")

var errEmptyPath = fmt.Errorf("the path is empty: %w", rowstore.ErrInvalidArgument)

// corruptf reports damage. Causes are only quoted, since their own sentinels
// would mislead: a missing log must not look like a missing directory.
func corruptf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), rowstore.ErrCorrupt)
}

// inFile names the file that err is about, which the manifest says must exist.
func inFile(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return corruptf("%s is missing", name)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func outcomeUnknown(err error) error {
	if errors.Is(err, rowstore.ErrOutcomeUnknown) {
		return err
	}
	return fmt.Errorf("%w: %w", err, rowstore.ErrOutcomeUnknown)
}
