package codec

// Any decodes n valid values without their Go type. Arrays and slices become
// []any, maps [][2]any, structs map[string]any, opaque values []byte, and
// pointers nil or what they point to. The other kinds become the Go type of
// their name. It returns nil if n is 0.
func Any(t *Type, n int, data []byte) []any {
	if n == 0 {
		return nil
	}
	return t.anyMany(&buffer{data: data}, n)
}

func (t *Type) anyMany(r *buffer, n int) []any {
	values := make([]any, n)
	for i := range values {
		values[i] = t.anyOne(r)
	}
	return values
}

func (t *Type) anyOne(r *buffer) any {
	switch t.kind {
	case String:
		return string(r.next(r.count()))
	case Bytes, Opaque:
		return r.blob()
	case Array, Slice:
		return t.elem.anyMany(r, r.length(t))
	case Map:
		entries := make([][2]any, r.count())
		for i := range entries {
			entries[i] = [2]any{t.key.anyOne(r), t.elem.anyOne(r)}
		}
		return entries
	case Pointer:
		if r.count() == 0 {
			return nil
		}
		return t.elem.anyOne(r)
	case Struct:
		if t.isEmpty() {
			r.next(1)
		}
		fields := make(map[string]any, len(t.fields))
		for _, f := range t.fields {
			fields[f.Name] = f.Type.anyOne(r)
		}
		return fields
	}
	return scalar(t.kind, r.next(t.minSize))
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
