package rowstore

import (
	"encoding/hex"
	"iter"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A Row is an immutable set of cells about one entity, at one time on each of
// its timelines. It is a one-word handle, cheap to copy and safe to keep and
// share. Compare rows with [Row.Equal], or by id.
//
// The zero Row is malformed, and has no id, entity, stamps or cells.
type Row struct {
	_   [0]func()
	rec *record.Record
}

var zeroRecord = record.Malformed(record.ID{}, "", errorf(ErrInvalidRow, "the zero Row; make rows with NewRow"))

func (r Row) record() *record.Record {
	if r.rec == nil {
		return zeroRecord
	}
	return r.rec
}

// ID returns the row's id.
func (r Row) ID() RowID { return RowID{r.record().ID} }

// Entity returns the row's path, cleaned.
func (r Row) Entity() EntityPath { return EntityPath(r.record().Layout().Entity) }

// Err returns why the row is malformed, wrapping [ErrInvalidRow], or nil. A
// malformed row keeps its id and entity, but has no stamps or cells.
func (r Row) Err() error { return r.record().Shape().Err }

// IsStatic reports whether the row is on no timeline.
func (r Row) IsStatic() bool { return r.record().Shape().IsStatic() }

// Time returns the row's time on a timeline, and whether it is on it.
func (r Row) Time(tl Timeline) (int64, bool) { return r.record().Time(tl.tl) }

// Stamps yields the row's times, sorted by timeline name.
func (r Row) Stamps() iter.Seq[Stamp] {
	return func(yield func(Stamp) bool) {
		rec := r.record()
		sh := rec.Shape()
		for i, t := range rec.Times(sh) {
			if !yield(Stamp{Timeline{sh.Timelines[i]}, t}) {
				return
			}
		}
	}
}

// Cell returns the row's cell for a component, and whether it has one. A
// cleared cell counts.
func (r Row) Cell(name ComponentName) (Cell, bool) {
	rec := r.record()
	sh := rec.Shape()
	if s := sh.Slot(string(name)); s != nil {
		return Cell{cell: rec.Cell(sh, s)}, true
	}
	return Cell{}, false
}

// Cells yields the row's cells, sorted by component name.
func (r Row) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		rec := r.record()
		sh := rec.Shape()
		for i := range sh.Slots {
			if !yield(Cell{cell: rec.Cell(sh, &sh.Slots[i])}) {
				return
			}
		}
	}
}

// With returns a copy of the row under a [NewRowID], with the given cells added
// or put in place of those of the same name. A malformed row stays as it is.
//
// The copy has the old row's times and its other cells. Under the new id those
// cells override any that were written at the same times since.
func (r Row) With(cells ...Cell) Row {
	if r.Err() != nil {
		return r
	}
	replaced := make(map[ComponentName]bool, len(cells))
	for _, c := range cells {
		replaced[c.Component()] = true
	}
	all := slices.Clone(cells)
	for c := range r.Cells() {
		if !replaced[c.Component()] {
			all = append(all, c)
		}
	}
	return NewRow(r.Entity(), slices.Collect(r.Stamps()), all...)
}

// SizeBytes returns the heap that the row itself takes: its id, times and
// values, but not the names that it shares with other rows. It is 0 for the
// zero Row.
func (r Row) SizeBytes() int64 {
	if r.rec == nil {
		return 0
	}
	return r.rec.Footprint(r.rec.Shape())
}

// Equal reports whether two rows have the same id, entity, times and cells.
// Values are compared bit for bit, so a NaN equals itself.
func (r Row) Equal(other Row) bool { return r.record().Equal(other.record()) }

// MarshalBinary returns the row in a versioned, portable form that carries its
// id, timelines and types, so that a program without the Go types can read it.
// The form has no checksum. A zero or malformed row returns its [Row.Err].
func (r Row) MarshalBinary() ([]byte, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	return wire.EncodeRow(r.rec), nil
}

// UnmarshalBinary points r at the row that [Row.MarshalBinary] wrote; copies of
// the old r are unaffected. It checks every value, allocates in proportion to
// len(data), and does not keep data. Anything but exactly one well-formed row of
// a known version is an [ErrInvalidRow], and leaves r alone.
func (r *Row) UnmarshalBinary(data []byte) error {
	rec, err := wire.DecodeRow(data)
	if err != nil {
		return errorf(ErrInvalidRow, "binary form: %w", err)
	}
	r.rec = rec
	return nil
}

// NewRow returns a row under a [NewRowID]. An empty time point makes it static.
// The row copies what it needs, so the arguments may be reused.
//
// A row is malformed if it has an empty path or name, no cell, a component or
// timeline twice, or is past a limit: 64 MiB of values, 4,096 components, 256
// timelines, 4,096 bytes in a path or name. It then carries an error, which
// [Row.Err] and any write return.
func NewRow(entity EntityPath, at TimePoint, cells ...Cell) Row {
	row := NewRowWithID(NewRowID(), entity, at, cells...)
	row.rec.MarkOriginal()
	return row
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

// An EntityPath names the thing that a row describes, as parts joined by
// slashes: "robot/arm". The empty path is the root, which contains every entity
// and holds no rows itself.
//
// Leading, trailing and doubled slashes are ignored wherever a path is taken,
// and every path returned is clean. Clean a path before comparing it with ==.
// No other character is special: "." and ".." are ordinary parts.
type EntityPath string

// Clean returns p without leading, trailing or doubled slashes. It allocates
// only to remove a doubled slash between two parts.
func (p EntityPath) Clean() EntityPath { return EntityPath(record.CleanPath(string(p))) }

// Parent returns p without its last part. The parent of a one-part path, and of
// the root, is the root.
func (p EntityPath) Parent() EntityPath {
	p = p.Clean()
	return p[:max(strings.LastIndexByte(string(p), '/'), 0)]
}

// Base returns the last part of p as it is written, with any escapes from
// [EntityPath.Child] in place. The root's is "".
func (p EntityPath) Base() string {
	s := string(p.Clean())
	return s[strings.LastIndexByte(s, '/')+1:]
}

var partEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// Child returns the path exactly one level below p that part names. Different
// parts give different paths, so part may be untrusted: "/" is written as "%2F",
// "%" as "%25", and the empty part, which would otherwise name p itself, as "%".
func (p EntityPath) Child(part string) EntityPath {
	child := EntityPath("%")
	if part != "" {
		child = EntityPath(partEscaper.Replace(part))
	}
	p = p.Clean()
	if p == "" {
		return child
	}
	return p + "/" + child
}

// Contains reports whether other is p or lies below it: "a/b" contains "a/b"
// and "a/b/c", but not "a/bc". The root contains every path.
func (p EntityPath) Contains(other EntityPath) bool {
	return record.InSubtree(string(p.Clean()), string(other.Clean()))
}

// The public types are thin handles on those of internal/record. A Stamp, a Cell
// and a Row have just the layout of theirs, so slices of them cross with no copy.
// These fail to compile if the sizes part.
var (
	_ [unsafe.Sizeof(record.Stamp{})]byte   = [unsafe.Sizeof(Stamp{})]byte{}
	_ [unsafe.Sizeof(record.Cell{})]byte    = [unsafe.Sizeof(Cell{})]byte{}
	_ [unsafe.Sizeof(&record.Record{})]byte = [unsafe.Sizeof(Row{})]byte{}
)

func outerRows(rows []*record.Record) []Row { return *(*[]Row)(unsafe.Pointer(&rows)) }

func innerStamps(at TimePoint) []record.Stamp { return *(*[]record.Stamp)(unsafe.Pointer(&at)) }

func innerCells(cells []Cell) []record.Cell { return *(*[]record.Cell)(unsafe.Pointer(&cells)) }

func (s Stamp) inner() record.Stamp { return record.Stamp{Timeline: s.Timeline.tl, Time: s.Time} }

// A RowID identifies one row permanently. It is a 128-bit number whose high half is the Unix
// time in nanoseconds at which it was made, or 0 for a plain counter.
//
// RowIDs are comparable with ==. Their text and binary forms have a fixed width
// and sort as the ids do. The zero RowID names no row.
type RowID struct{ id record.ID }

const rowIDTextLen = 2 * record.IDBytes

// NewRowID returns an id greater than every id it has returned in this process,
// even if the clock steps back, and distinct from those of other processes. It
// is safe for concurrent use, and takes no lock unless the clock has jumped.
//
// Ids keep rising across a restart, too. Once a store has been loaded, reopened or
// replicated, NewRowID is above every id in it that its writer's own NewRowID made.
// That moves it for the whole process. Ids that came from elsewhere never do.
//
// Ids are not secret: one of them is enough to help guess others.
func NewRowID() RowID { return RowID{record.NewID()} }

// RowIDFrom returns the id with the given halves, for ids made elsewhere. hi is
// read as Unix nanoseconds; pass 0 for a plain counter, which has no age.
func RowIDFrom(hi, lo uint64) RowID { return RowID{record.ID{Hi: hi, Lo: lo}} }

// ParseRowID reads the 32 hexadecimal digits that [RowID.String] writes. Any
// other input is an [ErrInvalidArgument].
func ParseRowID(s string) (RowID, error) {
	if len(s) != rowIDTextLen {
		return RowID{}, errorf(ErrInvalidArgument, "row id %.40q has %d bytes, not %d", s, len(s), rowIDTextLen)
	}
	var b [record.IDBytes]byte
	if _, err := hex.Decode(b[:], []byte(s)); err != nil {
		return RowID{}, errorf(ErrInvalidArgument, "row id %q is not hexadecimal", s)
	}
	return RowID{record.ReadID(b[:])}, nil
}

// Parts returns the halves that [RowIDFrom] takes.
func (id RowID) Parts() (hi, lo uint64) { return id.id.Hi, id.id.Lo }

// IsZero reports whether id is the zero RowID.
func (id RowID) IsZero() bool { return id == RowID{} }

// Compare returns -1, 0 or +1 as id sorts before, with or after other.
func (id RowID) Compare(other RowID) int { return id.id.Compare(other.id) }

// Time returns when id was made, by its maker's clock, or the zero time for a
// counter id. After a clock steps back, ids run ahead of it until it catches up.
func (id RowID) Time() time.Time {
	if id.id.Hi == 0 {
		return time.Time{}
	}
	return time.Unix(int64(id.id.Hi/1e9), int64(id.id.Hi%1e9))
}

// String returns id as 32 lower-case hexadecimal digits.
func (id RowID) String() string {
	var b [rowIDTextLen]byte
	return string(id.appendText(b[:0]))
}

// MarshalText returns the form that [RowID.String] does. It never fails.
func (id RowID) MarshalText() ([]byte, error) {
	return id.appendText(make([]byte, 0, rowIDTextLen)), nil
}

// UnmarshalText sets id as [ParseRowID] reads text. An error leaves id alone.
func (id *RowID) UnmarshalText(text []byte) error {
	parsed, err := ParseRowID(string(text))
	if err != nil {
		return err
	}
	*id = parsed
	return nil
}

// MarshalBinary returns id as 16 big-endian bytes. It never fails.
func (id RowID) MarshalBinary() ([]byte, error) {
	return id.id.Append(make([]byte, 0, record.IDBytes)), nil
}

// UnmarshalBinary reads what [RowID.MarshalBinary] writes. Any other length is
// an [ErrInvalidArgument], and leaves id alone.
func (id *RowID) UnmarshalBinary(data []byte) error {
	if len(data) != record.IDBytes {
		return errorf(ErrInvalidArgument, "binary row id has %d bytes, not %d", len(data), record.IDBytes)
	}
	id.id = record.ReadID(data)
	return nil
}

func (id RowID) appendText(dst []byte) []byte {
	var b [record.IDBytes]byte
	return hex.AppendEncode(dst, id.id.Append(b[:0]))
}
