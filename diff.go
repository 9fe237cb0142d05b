package rowstore

import (
	"fmt"
	"strconv"
)

// A DiffKind says whether a row came or went. The zero DiffKind is invalid.
type DiffKind uint8

// The two ways in which a store changes.
const (
	Addition DiffKind = iota + 1
	Deletion
)

// String returns "addition" or "deletion".
func (k DiffKind) String() string {
	switch k {
	case Addition:
		return "addition"
	case Deletion:
		return "deletion"
	}
	return "DiffKind(" + strconv.Itoa(int(k)) + ")"
}

// MarshalText returns the form that [DiffKind.String] does. It never fails.
func (k DiffKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what [DiffKind.MarshalText] writes, for invalid kinds too.
// Any other text is an [ErrInvalidArgument], and leaves k alone.
func (k *DiffKind) UnmarshalText(text []byte) error {
	var invalid DiffKind
	_, _ = fmt.Sscanf(string(text), "DiffKind(%d)", &invalid) // the loop judges the result
	for _, kind := range []DiffKind{Addition, Deletion, invalid} {
		if string(text) == kind.String() {
			*k = kind
			return nil
		}
	}
	return errorf(ErrInvalidArgument, `diff kind %.40q is not "addition" or "deletion"`, text)
}

// A StoreDiff is one change: a whole row added or removed.
type StoreDiff struct {
	Kind DiffKind
	Row  Row
}

// Add returns the diff that adds a row.
func Add(row Row) StoreDiff { return StoreDiff{Addition, row} }

// Remove returns the diff that removes the live row with the same id.
func Remove(row Row) StoreDiff { return StoreDiff{Deletion, row} }

// Delta returns +1 for an addition, -1 for a deletion and 0 for an invalid kind.
func (d StoreDiff) Delta() int {
	switch d.Kind {
	case Addition:
		return +1
	case Deletion:
		return -1
	}
	return 0
}

// check refuses a write's i-th diff if it is malformed.
func (d StoreDiff) check(i int) error {
	if d.Delta() == 0 {
		return errorf(ErrInvalidArgument, "diff %d has kind %d; make diffs with Add and Remove", i, uint8(d.Kind))
	}
	return d.Row.Err()
}
