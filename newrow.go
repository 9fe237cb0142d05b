package rowstore

import "github.com/rowstore-go/rowstore/internal/record"

// NewRow returns a row under a [NewRowID]. An empty time point makes it static.
// The row copies what it needs, so the arguments may be reused.
//
// A row is malformed if it has an empty path or name, no cell, a component or
// timeline twice, or is past a limit: 64 MiB of values, 4,096 components, 256
// timelines, 4,096 bytes in a path or name. It then carries an error, which
// [Row.Err] and any write return.
func NewRow(entity EntityPath, at TimePoint, cells ...Cell) Row {
	return NewRowWithID(NewRowID(), entity, at, cells...)
}

// NewRowWithID is [NewRow] for an id made elsewhere, which must not be zero.
func NewRowWithID(id RowID, entity EntityPath, at TimePoint, cells ...Cell) Row {
	r, err := record.New(id.id, string(entity), innerStamps(at), innerCells(cells))
	if err != nil {
		path := record.CleanPath(string(entity))
		r = record.Malformed(id.id, path, rowError(ErrInvalidRow, id.id, path, err))
	}
	return Row{rec: r}
}
