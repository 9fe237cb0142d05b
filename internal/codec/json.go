package codec

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"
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
//	map            an object if the keys are strings, else [[key, value], …]
//	pointer        null, or the value
//	struct         an object
func AppendJSON(dst []byte, t *Type, n int, data []byte) []byte {
	dst, _ = t.jsonMany(dst, n, data)
	return dst
}

func (t *Type) jsonMany(dst []byte, n int, data []byte) (out, rest []byte) {
	dst = append(dst, '[')
	for i := range n {
		dst, data = t.jsonOne(comma(dst, i), data)
	}
	return append(dst, ']'), data
}

func (t *Type) jsonOne(dst, data []byte) (out, rest []byte) {
	switch t.kind {
	case String:
		blob, rest := readBlob(data)
		return appendJSONString(dst, string(blob)), rest
	case Bytes, Opaque:
		blob, rest := readBlob(data)
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), blob), '"'), rest
	case Array, Slice:
		n, data := t.readLen(data)
		return t.elem.jsonMany(dst, n, data)
	case Map:
		return t.jsonMap(dst, data)
	case Pointer:
		if data[0] == 0 {
			return append(dst, "null"...), data[1:]
		}
		return t.elem.jsonOne(dst, data[1:])
	case Struct:
		if t.isEmpty() {
			return append(dst, "{}"...), data[1:]
		}
		dst = append(dst, '{')
		for i, f := range t.fields {
			dst = append(appendJSONString(comma(dst, i), f.Name), ':')
			dst, data = f.Type.jsonOne(dst, data)
		}
		return append(dst, '}'), data
	case Float32:
		dst = appendJSONFloat(dst, float64(readFloat32(data)), 32)
	case Float64:
		dst = appendJSONFloat(dst, readFloat64(data), 64)
	case Complex64:
		return leaves[Float32].jsonMany(dst, 2, data)
	case Complex128:
		return leaves[Float64].jsonMany(dst, 2, data)
	case Time:
		dst = append(appendTimeText(append(dst, '"'), readTime(data)), '"')
	default:
		dst = fmt.Append(dst, scalar(t.kind, data))
	}
	return dst, data[t.minSize:]
}

func (t *Type) jsonMap(dst, data []byte) (out, rest []byte) {
	n, data := readCount(data)
	if t.key.kind == String {
		dst = append(dst, '{')
		for i := range n {
			dst, data = t.key.jsonOne(comma(dst, i), data)
			dst, data = t.elem.jsonOne(append(dst, ':'), data)
		}
		return append(dst, '}'), data
	}
	dst = append(dst, '[')
	for i := range n {
		dst, data = t.key.jsonOne(append(comma(dst, i), '['), data)
		dst, data = t.elem.jsonOne(append(dst, ','), data)
		dst = append(dst, ']')
	}
	return append(dst, ']'), data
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
