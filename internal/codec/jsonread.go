package codec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseJSON is the inverse of [AppendJSON]. It returns the number of values, and their encoding.
func ParseJSON(t *Type, text []byte) (n int, data []byte, err error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	var values []any
	if err := d.Decode(&values); err != nil {
		return 0, nil, errors.New("they are not a list")
	}
	data, err = t.appendAll(nil, values)
	return len(values), data, err
}

func (t *Type) appendAll(dst []byte, values []any) (_ []byte, err error) {
	for i, v := range values {
		if dst, err = t.appendParsed(dst, v); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return dst, nil
}

// appendParsed appends the encoding of a value that encoding/json has decoded.
func (t *Type) appendParsed(dst []byte, v any) (_ []byte, err error) {
	if t.kind == Pointer {
		if v == nil {
			return append(dst, 0), nil
		}
		return t.elem.appendParsed(append(dst, 1), v)
	}
	switch v := v.(type) {
	case bool:
		if t.kind == Bool && v {
			return append(dst, 1), nil
		} else if t.kind == Bool {
			return append(dst, 0), nil
		}
	case json.Number:
		if t.kind != Bool && t.kind.IsNumber() {
			return t.appendNumber(dst, string(v))
		}
	case string:
		switch t.kind {
		case String:
			return append(appendCount(dst, len(v)), v...), nil
		case Bytes, Opaque:
			blob, err := base64.StdEncoding.DecodeString(v)
			return append(appendCount(dst, len(blob)), blob...), err
		case Time:
			return appendParsedTime(dst, v)
		case Float32, Float64:
			if v == "NaN" || v == "+Inf" || v == "-Inf" {
				return t.appendNumber(dst, v)
			}
		}
	case []any:
		switch {
		case t.kind == Complex64 && len(v) == 2:
			return leaves[Float32].appendAll(dst, v)
		case t.kind == Complex128 && len(v) == 2:
			return leaves[Float64].appendAll(dst, v)
		case t.kind == Slice, t.kind == Array && len(v) == 0 && t.length == 0:
			return t.elem.appendAll(appendCount(dst, len(v)), v)
		case t.kind == Array && len(v) == t.length:
			return t.elem.appendAll(dst, v)
		case t.kind == Map && t.key.kind != String:
			return t.appendEntries(dst, v)
		}
		return nil, fmt.Errorf("a list of %d is not a %.100v", len(v), t)
	case map[string]any:
		return t.appendObject(dst, v)
	}
	return nil, fmt.Errorf("%.40s is not a %.100v", fmt.Sprintf("%#v", v), t)
}

func (t *Type) appendNumber(dst []byte, text string) ([]byte, error) {
	var word uint64
	var err error
	bits := 8 * t.minSize
	f, floatErr := strconv.ParseFloat(text, max(bits, 32))
	switch {
	case t.kind == Float32 && text == "NaN":
		word = nan32
	case t.kind == Float32:
		word, err = uint64(math.Float32bits(float32(f))), floatErr
	case t.kind == Float64:
		word, err = math.Float64bits(f), floatErr
	case t.kind <= Int64:
		var n int64
		n, err = strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, bits)
		word = uint64(n)
	default:
		word, err = strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, bits)
	}
	if err != nil {
		return nil, fmt.Errorf("%.40s is not a %v", text, t)
	}
	return le.AppendUint64(dst, word)[:len(dst)+t.minSize], nil
}

func (t *Type) appendObject(dst []byte, object map[string]any) (_ []byte, err error) {
	switch {
	case t.kind == Map && t.key.kind == String:
		var entries []any
		for key, value := range object {
			entries = append(entries, []any{key, value})
		}
		return t.appendEntries(dst, entries)
	case t.kind != Struct:
		return nil, fmt.Errorf("an object is not a %.100v", t)
	case t.isEmpty():
		dst = append(dst, 0)
	}
	for name := range object {
		if _, ok := t.byName[name]; !ok {
			return nil, fmt.Errorf("the type has no field %.100q", name)
		}
	}
	for _, f := range t.fields {
		v, ok := object[f.Name]
		if !ok {
			return nil, fmt.Errorf("field %s is missing", f.Name)
		}
		if dst, err = f.Type.appendParsed(dst, v); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return dst, nil
}

// appendEntries appends a map, given as pairs of a key and a value.
func (t *Type) appendEntries(dst []byte, pairs []any) (_ []byte, err error) {
	entries := make([][]byte, len(pairs))
	for i, p := range pairs {
		pair, _ := p.([]any)
		if len(pair) != 2 {
			return nil, fmt.Errorf("entry %d is not a list of a key and a value", i)
		}
		if entries[i], err = t.key.appendParsed(nil, pair[0]); err == nil {
			entries[i], err = t.elem.appendParsed(entries[i], pair[1])
		}
		if err != nil {
			return nil, fmt.Errorf("key %.40s: %w", fmt.Sprint(pair[0]), err)
		}
	}
	slices.SortFunc(entries, bytes.Compare)
	return append(appendCount(dst, len(entries)), slices.Concat(entries...)...), nil
}

var timeText = regexp.MustCompile(`^(.*)(?:Z|([+-])(\d\d):([0-5]\d)(?::([0-5]\d))?)$`)

func appendParsedTime(dst []byte, text string) ([]byte, error) {
	m := timeText.FindStringSubmatch(text)
	if m == nil {
		return nil, fmt.Errorf("%.60q is not an RFC 3339 time", text)
	}
	offset := 0
	for _, part := range m[3:] {
		n, _ := strconv.Atoi(part) // it is two digits, or absent
		offset = 60*offset + n
	}
	if m[2] == "-" {
		offset = -offset
	}
	t, err := time.ParseInLocation(localTime, m[1], time.FixedZone("", offset))
	if err != nil {
		return nil, fmt.Errorf("%.60q is not an RFC 3339 time", text)
	}
	dst = append(dst, make([]byte, timeSize)...)
	return dst, putTime(dst[len(dst)-timeSize:], t)
}

// DescriptorOf is the inverse of [Type.String], but for types whose names hold that
// notation's punctuation. Its result has yet to pass [ParseType].
func DescriptorOf(text string) ([]byte, error) {
	p := textParser{rest: text}
	if !p.parse(0) || p.rest != "" {
		return nil, fmt.Errorf("%.200q is not a type", text)
	}
	return p.descriptor, nil
}

type textParser struct {
	describer
	rest string
}

func (p *textParser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *textParser) takeKind(prefix string, kind Kind) bool {
	ok := p.take(prefix)
	if ok {
		p.descriptor = append(p.descriptor, byte(kind))
	}
	return ok
}

func (p *textParser) until(end string) (text string, ok bool) {
	text, p.rest, ok = strings.Cut(p.rest, end)
	return text, ok
}

func (p *textParser) parse(depth int) bool {
	switch {
	case depth > maxDepth:
		return false
	case p.takeKind("[]byte", Bytes):
		return true
	case p.takeKind("[]", Slice), p.takeKind("*", Pointer):
		return p.parse(depth + 1)
	case p.takeKind("[", Array):
		digits, _ := p.until("]")
		n, err := strconv.ParseUint(digits, 10, 31)
		p.descriptor = appendCount(p.descriptor, int(n))
		return err == nil && p.parse(depth+1)
	case p.takeKind("map[", Map):
		return p.parse(depth+1) && p.take("]") && p.parse(depth+1)
	case p.takeKind("opaque(", Opaque):
		name, ok := p.until(")")
		p.name(name)
		return ok
	case p.takeKind("struct{", Struct):
		start, n := len(p.descriptor), 0
		for ; !p.take("}"); n++ {
			separated := n == 0 || p.take("; ")
			name, ok := p.until(" ")
			if p.name(name); !separated || !ok || !p.parse(depth+1) {
				return false
			}
		}
		p.descriptor = slices.Insert(p.descriptor, start, appendCount(nil, n)...)
		return true
	}
	for kind := Bool; kind <= Time; kind++ {
		if kind != Bytes && p.takeKind(kind.String(), kind) {
			return true
		}
	}
	return false
}
