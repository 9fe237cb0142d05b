package codec

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// AppendJSON appends n valid values as a JSON array. The result is always
// valid JSON:
//
//	integers       every digit
//	floats         numbers, or "NaN", "+Inf" and "-Inf"
//	complex        [real, imaginary]
//	string         with U+FFFD for invalid UTF-8
//	bytes, opaque  a base64 string
//	time           an RFC 3339 string, stretched for any year and offset
//	map            an object if the keys are strings (see [EscapeInvalid]), else [[key, value], …]
//	pointer        null, or the value
//	struct         an object
//
// It also reports whether [ParseJSON] can get the same bytes back from that.
func AppendJSON(dst []byte, t *Type, n int, data []byte) (_ []byte, exact bool) {
	w := jsonWriter{buffer: buffer{data: data}}
	dst = w.many(dst, t, n)
	return dst, !w.lossy
}

type jsonWriter struct {
	buffer
	lossy bool
}

// These are the NaNs that "NaN" is read as: those of Go's math.NaN.
const nan32, nan64 = 0x7fc00000, 0x7ff8000000000001

func (w *jsonWriter) many(dst []byte, t *Type, n int) []byte {
	dst = append(dst, '[')
	for i := range n {
		dst = w.one(comma(dst, i), t)
	}
	return append(dst, ']')
}

func (w *jsonWriter) one(dst []byte, t *Type) []byte {
	switch t.kind {
	case Float32:
		data := w.next(4)
		f := float64(readFloat32(data))
		w.lossy = w.lossy || math.IsNaN(f) && le.Uint32(data) != nan32
		return appendJSONFloat(dst, f, 32)
	case Float64:
		f := readFloat64(w.next(8))
		w.lossy = w.lossy || math.IsNaN(f) && math.Float64bits(f) != nan64
		return appendJSONFloat(dst, f, 64)
	case Complex64:
		return w.many(dst, leaves[Float32], 2)
	case Complex128:
		return w.many(dst, leaves[Float64], 2)
	case String:
		s := w.next(w.count())
		w.lossy = w.lossy || !utf8.Valid(s)
		return appendJSONString(dst, string(s))
	case Bytes, Opaque:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), w.next(w.count())), '"')
	case Time:
		data := w.next(timeSize)
		text := appendTimeText(nil, readTime(data))
		back, err := appendParsedTime(nil, string(text))
		w.lossy = w.lossy || err != nil || !bytes.Equal(back, data)
		return appendJSONString(dst, string(text))
	case Array, Slice:
		return w.many(dst, t.elem, w.length(t))
	case Map:
		if t.key.kind == String {
			return w.object(dst, t)
		}
		dst = append(dst, '[')
		for i := range w.count() {
			dst = w.one(append(comma(dst, i), '['), t.key)
			dst = append(w.one(append(dst, ','), t.elem), ']')
		}
		return append(dst, ']')
	case Pointer:
		if w.count() == 0 {
			return append(dst, "null"...)
		}
		w.lossy = w.lossy || t.elem.kind == Pointer && w.data[w.pos] == 0
		return w.one(dst, t.elem)
	case Struct:
		if t.isEmpty() {
			w.next(1)
		}
		dst = append(dst, '{')
		for i, f := range t.fields {
			dst = appendJSONString(comma(dst, i), f.Name)
			dst = w.one(append(dst, ':'), f.Type)
		}
		return append(dst, '}')
	}
	return fmt.Append(dst, scalar(t.kind, w.next(t.minSize)))
}

// object appends a map with string keys. A key that has to be escaped, or that is there
// twice, gets a suffix if it would otherwise look like another.
func (w *jsonWriter) object(dst []byte, t *Type) []byte {
	n := w.count()
	first := w.buffer
	var taken map[string]bool
	var previous []byte
	dst = append(dst, '{')
	for i := range n {
		key := w.next(w.count())
		name := string(key)
		if !utf8.Valid(key) || i > 0 && bytes.Equal(key, previous) {
			if w.lossy = true; taken == nil {
				taken = first.keys(t, n)
			}
			for name = EscapeInvalid(name); taken[name]; {
				name = fmt.Sprintf("%s#%d", name, i)
			}
			taken[name] = true
		}
		previous = key
		dst = w.one(append(appendJSONString(comma(dst, i), name), ':'), t.elem)
	}
	return append(dst, '}')
}

func (c *buffer) keys(t *Type, n int) map[string]bool {
	keys := map[string]bool{}
	for range n {
		keys[string(c.next(c.count()))] = true
		c.skip(t.elem)
	}
	return keys
}

// EscapeInvalid returns s if it is valid UTF-8, and otherwise its form in a Go
// string literal. Unlike a replacement character, that keeps names apart.
func EscapeInvalid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

// comma appends what goes before the i'th item of a list.
func comma(dst []byte, i int) []byte {
	if i == 0 {
		return dst
	}
	return append(dst, ',')
}

func appendJSONFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(strconv.AppendFloat(append(dst, '"'), f, 'g', -1, bits), '"')
	}
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < 1e-6 || abs >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, bits)
}

func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, string(r)...)
		}
	}
	return append(dst, '"')
}

const localTime = "2006-01-02T15:04:05.999999999"

func appendTimeText(dst []byte, t time.Time) []byte {
	_, offset := t.Zone()
	if offset%60 == 0 {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	// Package time puts the sign in the wrong place for an offset of less than a minute.
	sign, seconds := '+', int64(offset)
	if offset < 0 {
		sign, seconds = '-', -seconds
	}
	return fmt.Appendf(t.AppendFormat(dst, localTime), "%c%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
}
