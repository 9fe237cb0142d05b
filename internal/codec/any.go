package codec

// Any decodes n valid values without their Go type. Arrays and slices become
// []any, maps [][2]any, structs map[string]any, opaque values []byte, and
// pointers nil or what they point to. The other kinds become the Go type of
// their name. It returns nil if n is 0.
func Any(t *Type, n int, data []byte) []any {
	if n == 0 {
		return nil
	}
	values, _ := t.anyMany(n, data)
	return values
}

func (t *Type) anyMany(n int, data []byte) (values []any, rest []byte) {
	values = make([]any, n)
	for i := range values {
		values[i], data = t.anyOne(data)
	}
	return values, data
}

func (t *Type) anyOne(data []byte) (value any, rest []byte) {
	switch t.kind {
	case String:
		blob, rest := readBlob(data)
		return string(blob), rest
	case Bytes, Opaque:
		blob, rest := readBlob(data)
		return append([]byte{}, blob...), rest
	case Array, Slice:
		return t.elem.anyMany(t.readLen(data))
	case Map:
		n, data := readCount(data)
		entries := make([][2]any, n)
		for i := range entries {
			entries[i][0], data = t.key.anyOne(data)
			entries[i][1], data = t.elem.anyOne(data)
		}
		return entries, data
	case Pointer:
		if data[0] == 0 {
			return nil, data[1:]
		}
		return t.elem.anyOne(data[1:])
	case Struct:
		fields := make(map[string]any, len(t.fields))
		if t.isEmpty() {
			return fields, data[1:]
		}
		for _, f := range t.fields {
			fields[f.Name], data = f.Type.anyOne(data)
		}
		return fields, data
	}
	return scalar(t.kind, data), data[t.minSize:]
}

// scalar decodes a bool, number or time.
func scalar(kind Kind, data []byte) any {
	switch kind {
	case Bool:
		return data[0] == 1
	case Int8:
		return int8(data[0])
	case Int16:
		return int16(le.Uint16(data))
	case Int32:
		return int32(le.Uint32(data))
	case Int64:
		return int64(le.Uint64(data))
	case Uint8:
		return data[0]
	case Uint16:
		return le.Uint16(data)
	case Uint32:
		return le.Uint32(data)
	case Uint64:
		return le.Uint64(data)
	case Float32:
		return readFloat32(data)
	case Float64:
		return readFloat64(data)
	case Complex64:
		return complex(readFloat32(data), readFloat32(data[4:]))
	case Complex128:
		return complex(readFloat64(data), readFloat64(data[8:]))
	}
	return readTime(data)
}
