package rowstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/frames"
)

// Saved stores and commits hold their changes in blocks, one to a frame. A block
// spells out each shape and path once, and then refers to it by number, so it
// needs nothing from another block. docs/formats.md gives the bytes.
const (
	formatVersion = 1
	blockBytes    = 256 << 10 // a block ends with the change that takes it past this
)

// A change is a row to add or, with no record, the id of one to remove.
type change struct {
	id  RowID
	rec *record
}

type blockWriter struct {
	out    frames.Writer
	buf    []byte
	shapes numbering[*shape]
	paths  numbering[EntityPath]
}

// Growing its buffers and maps would cost a commit more than encoding it does.
var blockWriters = sync.Pool{New: func() any { return new(blockWriter) }}

func newBlockWriter(w io.Writer, magic string) *blockWriter {
	bw := blockWriters.Get().(*blockWriter)
	bw.out.Start(w, magic, formatVersion)
	return bw
}

func (w *blockWriter) write(c change) error {
	w.buf = c.id.appendBinary(w.buf)
	if c.rec == nil {
		w.buf = append(w.buf, 0)
	} else {
		w.appendRow(c.rec)
	}
	if len(w.buf) < blockBytes {
		return nil
	}
	return w.flush()
}

// A numbering numbers keys, which are not zero, from 1 in order of first use.
type numbering[K comparable] struct {
	numbers map[K]uint64
	last    K // keys often come in runs
	number  uint64
}

// appendRef appends a key's number, and reports whether the key is new.
func (n *numbering[K]) appendRef(dst []byte, key K) (_ []byte, isNew bool) {
	if key != n.last {
		n.last, n.number = key, n.numbers[key]
	}
	if isNew = n.number == 0; isNew {
		if n.numbers == nil {
			n.numbers = map[K]uint64{}
		}
		n.number = uint64(len(n.numbers) + 1)
		n.numbers[key] = n.number
	}
	return binary.AppendUvarint(dst, n.number), isNew
}

func (n *numbering[K]) reset() {
	clear(n.numbers)
	*n = numbering[K]{numbers: n.numbers}
}

func (w *blockWriter) appendRow(r *record) {
	l := r.layout()
	sh := l.shape
	b, isNew := w.shapes.appendRef(w.buf, sh)
	if isNew {
		b = appendShape(b, sh)
	}
	if b, isNew = w.paths.appendRef(b, l.entity); isNew {
		b = appendCounted(b, l.entity)
	}
	for _, t := range r.times(sh) {
		b = binary.LittleEndian.AppendUint64(b, uint64(t))
	}
	for i := range sh.slots {
		if n, data := r.values(sh, &sh.slots[i]); sh.slots[i].size == varying {
			b = appendCounted(binary.AppendUvarint(b, uint64(n)), data)
		} else {
			b = append(b, data...)
		}
	}
	w.buf = b
}

// How a shape says that a component's cells are written.
const (
	formCleared = iota
	formFixed
	formVarying
)

func appendShape(b []byte, sh *shape) []byte {
	b = binary.AppendUvarint(b, uint64(len(sh.timelines)))
	for _, tl := range sh.timelines {
		b = append(appendCounted(b, tl.Name()), byte(tl.Kind()))
	}
	b = binary.AppendUvarint(b, uint64(len(sh.slots)))
	for _, s := range sh.slots {
		switch b = appendCounted(b, s.name); {
		case s.cleared():
			b = append(b, formCleared)
		case s.size == varying:
			b = appendCounted(append(b, formVarying), s.descriptor())
		default:
			b = appendCounted(append(b, formFixed), s.descriptor())
		}
	}
	return b
}

func (w *blockWriter) flush() error {
	if len(w.buf) == 0 {
		return nil
	}
	block := w.buf
	w.buf = w.buf[:0]
	w.shapes.reset()
	w.paths.reset()
	return w.out.Frame(block)
}

// close returns the bytes written and the first error, and gives w up.
func (w *blockWriter) close() (int64, error) {
	_ = w.flush() // Close returns its error too
	n, err := w.out.Close()
	if cap(w.buf) <= 2*blockBytes {
		blockWriters.Put(w)
	}
	return n, err
}

// A blockReader reads what a blockWriter wrote: a header, and then changes.
type blockReader struct {
	in   *frames.Reader
	what string
}

func newBlockReader(r io.Reader, magic, what string) (*blockReader, error) {
	br := &blockReader{what: what}
	in, version, err := frames.NewReader(r, magic)
	switch br.in = in; {
	case err != nil:
		return nil, br.explain(err)
	case version > formatVersion:
		return nil, errorf(errors.ErrUnsupported, "the %s is in format version %d, from a newer rowstore; this one reads up to %d", what, version, formatVersion)
	case version == 0:
		return nil, br.corrupt(errors.New("there is no format version 0"))
	}
	return br, nil
}

// explain tells damage from a failure to read.
func (r *blockReader) explain(err error) error {
	if errors.Is(err, frames.ErrDamaged) {
		return errorf(ErrCorrupt, "the %s is %w", r.what, err)
	}
	return fmt.Errorf("rowstore: reading the %s: %w", r.what, err)
}

// corrupt reports contents that no store could have written. The cause is only
// quoted, since its own sentinel would mislead.
func (r *blockReader) corrupt(cause error) error {
	return errorf(ErrCorrupt, "the %s is malformed: %s", r.what, cause.Error())
}

// header hands the first frame to parse, which must use all of it.
func (r *blockReader) header(parse func(*rowDecoder)) error {
	payload, err := r.in.Next()
	if err != nil {
		return r.explain(err)
	}
	d := rowDecoder{rest: payload}
	if parse(&d); len(d.rest) > 0 {
		d.fail("%d bytes follow the header", len(d.rest))
	}
	if d.err != nil {
		return r.corrupt(d.err)
	}
	return nil
}

// changes hands each change to take, up to the end of the input.
func (r *blockReader) changes(take func(change) error) error {
	for {
		payload, err := r.in.Next()
		if err != nil {
			return r.explain(err)
		}
		if payload == nil {
			return nil
		}
		for d := (blockDecoder{rowDecoder: rowDecoder{rest: payload}}); len(d.rest) > 0; {
			c := d.change()
			if err = d.err; err == nil {
				err = take(c)
			}
			if err != nil {
				return r.corrupt(err)
			}
		}
	}
}

type blockDecoder struct {
	rowDecoder
	shapes []template
	paths  []EntityPath
}

// A template is the arguments for rows of one shape, refilled for each.
type template struct {
	at    TimePoint
	cells []Cell
	forms []byte
}

func (d *blockDecoder) change() change {
	c := change{id: d.id()}
	n := d.count(uint64(len(d.shapes)+1), 0, "shape number")
	if n == 0 {
		return c
	}
	if n > len(d.shapes) {
		d.shapes = append(d.shapes, d.template())
	}
	p := d.count(uint64(len(d.paths)+1), 0, "path number")
	if p == 0 {
		d.fail("path number 0")
		return c
	}
	if p > len(d.paths) {
		d.paths = append(d.paths, EntityPath(d.counted(maxNameBytes, "entity path")))
	}
	t := &d.shapes[n-1]
	if d.fill(t); d.err == nil {
		row := NewRowWithID(c.id, d.paths[p-1], t.at, t.cells...)
		c.rec, d.err = row.rec, row.Err()
	}
	return c
}

func (d *blockDecoder) template() (t template) {
	t.at = make(TimePoint, d.count(maxTimelines, 3, "number of timelines"))
	for i := range t.at {
		t.at[i].Timeline = d.timeline()
	}
	t.cells = make([]Cell, d.count(maxComponents, 3, "number of components"))
	t.forms = make([]byte, len(t.cells))
	for i := range t.cells {
		name := ComponentName(d.counted(maxNameBytes, "component name"))
		var typ *codec.Type
		if t.forms[i] = d.byte("form"); t.forms[i] != formCleared {
			typ = d.dataType(name, d.counted(maxValueBytes, "component type"))
		}
		if d.err == nil && (t.forms[i] > formVarying || t.forms[i] == formFixed && typ.FixedSize() < 0) {
			d.fail("component %q cannot have form %d", name, t.forms[i])
		}
		t.cells[i].col = newColumn(name, typ)
	}
	return t
}

func (d *blockDecoder) fill(t *template) {
	for i := range t.at {
		t.at[i].Time = int64(d.uint64("time"))
	}
	for i := 0; i < len(t.cells) && d.err == nil; i++ {
		switch c := &t.cells[i]; t.forms[i] {
		case formFixed:
			d.values(c, 1, d.take(c.col.typ.FixedSize(), "value"))
		case formVarying:
			n := d.count(maxValueBytes, 0, "number of values")
			d.values(c, n, d.counted(maxValueBytes, "size of values"))
		}
	}
}
