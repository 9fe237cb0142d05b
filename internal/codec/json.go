package codec

import (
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
func AppendJSON(dst []byte, t *Type, n int, data []byte) []byte {
	return t.jsonMany(dst, &buffer{data: data}, n)
}

func (t *Type) jsonMany(dst []byte, r *buffer, n int) []byte {
	dst = append(dst, '[')
	for i := range n {
		dst = t.jsonOne(comma(dst, i), r)
	}
	return append(dst, ']')
}

func (t *Type) jsonOne(dst []byte, r *buffer) []byte {
	switch t.kind {
	case Float32:
		return appendJSONFloat(dst, float64(readFloat32(r.next(4))), 32)
	case Float64:
		return appendJSONFloat(dst, readFloat64(r.next(8)), 64)
	case Complex64:
		return leaves[Float32].jsonMany(dst, r, 2)
	case Complex128:
		return leaves[Float64].jsonMany(dst, r, 2)
	case String:
		return appendJSONString(dst, string(r.next(r.count())))
	case Bytes, Opaque:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), r.next(r.count())), '"')
	case Time:
		return append(appendTimeText(append(dst, '"'), readTime(r.next(timeSize))), '"')
	case Array, Slice:
		return t.elem.jsonMany(dst, r, r.length(t))
	case Map:
		return t.jsonMap(dst, r)
	case Pointer:
		if r.count() == 0 {
			return append(dst, "null"...)
		}
		return t.elem.jsonOne(dst, r)
	case Struct:
		if t.isEmpty() {
			r.next(1)
		}
		dst = append(dst, '{')
		for i, f := range t.fields {
			dst = appendJSONString(comma(dst, i), f.Name)
			dst = f.Type.jsonOne(append(dst, ':'), r)
		}
		return append(dst, '}')
	}
	return fmt.Append(dst, scalar(t.kind, r.next(t.minSize)))
}

func (t *Type) jsonMap(dst []byte, r *buffer) []byte {
	if t.key.kind == String {
		dst = append(dst, '{')
		for i := range r.count() {
			dst = appendJSONString(comma(dst, i), EscapeInvalid(string(r.next(r.count()))))
			dst = t.elem.jsonOne(append(dst, ':'), r)
		}
		return append(dst, '}')
	}
	dst = append(dst, '[')
	for i := range r.count() {
		dst = t.key.jsonOne(append(comma(dst, i), '['), r)
		dst = t.elem.jsonOne(append(dst, ','), r)
		dst = append(dst, ']')
	}
	return append(dst, ']')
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

func appendTimeText(dst []byte, t time.Time) []byte {
	if _, offset := t.Zone(); offset%60 != 0 {
		return t.AppendFormat(dst, time.RFC3339Nano+":00")
	}
	return t.AppendFormat(dst, time.RFC3339Nano)
}
