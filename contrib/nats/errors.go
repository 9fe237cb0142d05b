package rowstorenats

import (
	"errors"
	"fmt"
)

// ErrFenced is returned for a write to, or a checkpoint of, a [Leader] that a
// later one has replaced. The write was not stored, unless the error also wraps
// rowstore.ErrOutcomeUnknown.
var ErrFenced = errors.New("fenced by a later leader")

// named returns nil for nil, and otherwise says where err comes from.
func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rowstorenats: %q: %w", name, err)
}
