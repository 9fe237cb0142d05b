package codec

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// How much AppendText shows before it writes an ellipsis.
const (
	textBudget = 200 // bytes in all, after which no further item is begun
	textItems  = 8   // of a list or map
	textString = 64  // bytes of a string
	textBlob   = 16  // bytes of a bytes or opaque value
)

// AppendText appends n valid values in a short form for people: one value as
// it is, any other number in brackets. Whatever is long is cut off with "…".
func AppendText(dst []byte, t *Type, n int, data []byte) []byte {
	p := printer{dst, len(dst) + textBudget}
	if n == 1 {
		p.value(t, buffer{data: data})
	} else {
		p.list(t, n, buffer{data: data})
	}
	return p.out
}

type printer struct {
	out   []byte
	limit int
}

func (p *printer) write(s string) { p.out = append(p.out, s...) }

// item begins the i'th item of something, and reports whether to print it.
func (p *printer) item(i, most int) bool {
	if i > 0 {
		p.write(", ")
	}
	if i == most || len(p.out) > p.limit {
		p.write("…")
		return false
	}
	return true
}

func (p *printer) list(elem *Type, n int, r buffer) {
	p.write("[")
	for i := 0; i < n && p.item(i, textItems); i++ {
		p.value(elem, r)
		r.skip(elem)
	}
	p.write("]")
}

// value may stop in the middle of a value, so it takes a copy of the buffer.
func (p *printer) value(t *Type, r buffer) {
	switch t.kind {
	case String:
		blob := r.next(r.count())
		n := min(len(blob), textString)
		for n < len(blob) && n > textString-utf8.UTFMax && !utf8.RuneStart(blob[n]) {
			n--
		}
		p.out = strconv.AppendQuote(p.out, string(blob[:n]))
		if n < len(blob) {
			p.write("…")
		}
	case Bytes, Opaque:
		blob := r.next(r.count())
		p.write("0x")
		p.out = hex.AppendEncode(p.out, blob[:min(len(blob), textBlob)])
		if len(blob) > textBlob {
			p.write("…")
		}
	case Array, Slice:
		n := r.length(t)
		p.list(t.elem, n, r)
	case Map:
		n := r.count()
		p.write("{")
		for i := 0; i < n && p.item(i, textItems); i++ {
			p.value(t.key, r)
			r.skip(t.key)
			p.write(": ")
			p.value(t.elem, r)
			r.skip(t.elem)
		}
		p.write("}")
	case Struct:
		p.write("{")
		for i := 0; i < len(t.fields) && p.item(i, len(t.fields)); i++ {
			f := t.fields[i]
			p.write(f.Name + ": ")
			p.value(f.Type, r)
			r.skip(f.Type)
		}
		p.write("}")
	case Pointer:
		if r.count() == 0 {
			p.write("nil")
		} else {
			p.value(t.elem, r)
		}
	case Time:
		p.out = appendTimeText(p.out, readTime(r.next(timeSize)))
	default:
		p.out = fmt.Append(p.out, scalar(t.kind, r.next(t.minSize)))
	}
}
