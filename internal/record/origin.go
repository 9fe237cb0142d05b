package record

import "github.com/rowstore-go/rowstore/internal/packed"

// An original is the record that its id was made for. Any other record with that id
// is a copy: it was decoded, or was given the id. There is at most one original of an
// id, so it can itself remember whether a store has removed it.
const (
	original packed.Flags = 1 << iota
	removed
)

// MarkOriginal says that the record's id was made for it. The record must not be shared yet.
func (r *Record) MarkOriginal() { r.layout.Init(r.Layout(), original) }

// IsOriginal reports whether [Record.MarkOriginal] was called.
func (r *Record) IsOriginal() bool { return r.layout.Flags()&original != 0 }

// MarkRemoved says that a store has removed the record. It is safe while others use the record.
func (r *Record) MarkRemoved() { r.layout.Set(removed) }

// IsFresh reports whether the record is an original that no store has removed.
func (r *Record) IsFresh() bool { return r.layout.Flags() == original }
