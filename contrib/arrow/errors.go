package rowstorearrow

import (
	"errors"
	"fmt"
)

// ErrUnrepresentable is returned, with the column's name and before anything is
// written, for a string, path or name that is not valid UTF-8; for a column
// nested more than 60 deep; and by [WriteParquet] for a struct with no fields.
var ErrUnrepresentable = errors.New("cannot be represented")

var (
	errInvalidUTF8 = fmt.Errorf("text that is not valid UTF-8 %w", ErrUnrepresentable)
	errEmptyStruct = fmt.Errorf("a struct with no fields %w in Parquet", ErrUnrepresentable)
	errTooDeep     = fmt.Errorf("a type nested more than %d deep %w", maxDepth, ErrUnrepresentable)
)

func columnError(name string, err error) error {
	return fmt.Errorf("rowstorearrow: column %q: %w", name, err)
}
