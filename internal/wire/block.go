package wire

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/rowstore-go/rowstore/internal/frames"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A block is some of a stream's changes. It spells out each shape, component and
// path once, and then refers to it by number, so it needs nothing from another block.

const (
	// blockBytes ends a block, with the change that takes it past this.
	blockBytes = 256 << 10

	// Definitions longer than shortDefinition would bloat a stream that repeated them
	// so often. Their block goes on until it has payback times as much else; or, if no
	// one of them needs that, to longBlockBytes.
	shortDefinition = 64
	payback         = 8
	longBlockBytes  = 8 << 20
)

// How a shape says that a component's cells are written.
const (
	formCleared = iota
	formFixed
	formVarying
)

// A cellForm is a component, and how its cells are written.
type cellForm struct {
	component *record.Component
	form      byte
}

func formOf(s *record.Slot) cellForm {
	switch {
	case s.IsCleared():
		return cellForm{s.Component, formCleared}
	case s.Varies():
		return cellForm{s.Component, formVarying}
	}
	return cellForm{s.Component, formFixed}
}

// A Change is a row to add or, with no Row, the id of one to remove.
type Change struct {
	ID  record.ID
	Row *record.Record
}

// A streamWriter writes one stream. After an error it writes nothing more.
type streamWriter struct {
	out    frames.Writer
	block  []byte
	shapes numbering[*record.Shape]
	forms  numbering[cellForm]
	paths  numbering[string]

	// Of the block's long definitions.
	defined, longest int
}

// Growing its buffers and maps would cost a commit more than encoding it does.
var streamWriters = sync.Pool{New: func() any { return new(streamWriter) }}

func (k streamKind) newWriter(to io.Writer, header []byte) *streamWriter {
	w := streamWriters.Get().(*streamWriter)
	w.out.Start(to, k.magic, streamVersion)
	_ = w.out.Frame(header) // the next frame returns its error
	return w
}

func (w *streamWriter) write(c Change) error {
	w.block = c.ID.Append(w.block)
	if c.Row == nil {
		w.block = append(w.block, 0)
	} else {
		w.block = w.appendRow(w.block, c.Row)
	}
	if !w.isFull() {
		return nil
	}
	return w.flush()
}

func (w *streamWriter) isFull() bool {
	rest := len(w.block) - w.defined
	return len(w.block) >= blockBytes && (rest/payback >= w.defined || len(w.block) >= longBlockBytes && rest/payback >= w.longest)
}

func (w *streamWriter) noteDefinition(bytes int) {
	if bytes > shortDefinition {
		w.defined, w.longest = w.defined+bytes, max(w.longest, bytes)
	}
}

func (w *streamWriter) appendRow(b []byte, r *record.Record) []byte {
	l := r.Layout()
	sh := l.Shape
	b, isNew := w.shapes.appendNumber(b, sh)
	if isNew {
		start := len(b)
		b = w.appendShape(b, sh)
		w.noteDefinition(len(b) - start)
	}
	b, isNew = w.paths.appendNumber(b, l.Entity)
	if isNew {
		b = appendString(b, l.Entity)
		w.noteDefinition(len(l.Entity))
	}
	for _, t := range r.Times(sh) {
		b = binary.LittleEndian.AppendUint64(b, uint64(t))
	}
	for i := range sh.Slots {
		n, values := r.Values(sh, &sh.Slots[i])
		if sh.Slots[i].Varies() {
			b = appendString(binary.AppendUvarint(b, uint64(n)), values)
		} else {
			b = append(b, values...)
		}
	}
	return b
}

func (w *streamWriter) appendShape(b []byte, sh *record.Shape) []byte {
	b = binary.AppendUvarint(b, uint64(len(sh.Timelines)))
	for _, tl := range sh.Timelines {
		b = appendTimeline(b, tl)
	}
	b = binary.AppendUvarint(b, uint64(len(sh.Slots)))
	for i := range sh.Slots {
		f := formOf(&sh.Slots[i])
		var isNew bool
		b, isNew = w.forms.appendNumber(b, f)
		if isNew {
			b = append(appendString(b, f.component.Name), f.form)
		}
		if isNew && f.form != formCleared {
			b = appendString(b, f.component.Descriptor())
		}
	}
	return b
}

func (w *streamWriter) flush() error {
	if len(w.block) == 0 {
		return nil
	}
	block := w.block
	w.block = w.block[:0]
	w.shapes.reset()
	w.forms.reset()
	w.paths.reset()
	w.defined, w.longest = 0, 0
	return w.out.Frame(block)
}

// close returns the bytes written and the first error, and gives w up.
func (w *streamWriter) close() (int64, error) {
	_ = w.flush() // Close returns its error too
	n, err := w.out.Close()
	if cap(w.block) <= 2*blockBytes {
		streamWriters.Put(w)
	}
	return n, err
}

// A numbering numbers keys, which are not zero, from 1 in order of first use.
type numbering[K comparable] struct {
	numbers map[K]uint64
	last    K // keys often come in runs
	number  uint64
}

// appendNumber appends a key's number, and reports whether the key is new.
func (n *numbering[K]) appendNumber(dst []byte, key K) (_ []byte, isNew bool) {
	if key != n.last {
		n.last, n.number = key, n.numbers[key]
	}
	isNew = n.number == 0
	if isNew {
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
