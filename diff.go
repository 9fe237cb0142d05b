package rowstore

// A DiffKind says whether a row came or went. The zero DiffKind is invalid.
type DiffKind uint8

// The two ways in which a store changes.
const (
	Addition DiffKind = iota + 1
	Deletion
)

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
