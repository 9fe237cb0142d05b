// Package codec turns Go values into self-describing bytes and back.
//
// A [Type] describes values without reference to a Go type, and a [Codec]
// connects one Go type to it. Bytes from outside the process must pass
// [ParseType] and [Validate]; every other function trusts its data.
//
// # Values
//
// The format is saved to disk, so it never changes. It is little-endian and
// packed, and canonical: equal values give equal bytes, and nil is the same as
// empty. Lengths and counts are unsigned varints in their shortest form.
//
//	bool           one byte, 0 or 1
//	integers       1, 2, 4 or 8 bytes; int, uint and uintptr always take 8
//	floats         IEEE 754 bits, so NaNs keep their payload
//	complex        the real part, then the imaginary
//	string, bytes  length, bytes
//	opaque         length, the result of MarshalBinary
//	time           int64 Unix seconds, uint32 nanoseconds, int32 seconds east of UTC
//	array          the elements
//	slice          count, the elements
//	map            count, then key and value of each entry; entries are sorted
//	               by their bytes, which is by key and then, for keys that
//	               encode alike (NaNs, pointers), by value
//	pointer        0 for nil, or 1 and the value
//	struct         the fields in order
//
// An array without elements and a struct without fields are one zero byte.
// Every value thus takes at least a byte, and no count can exceed the length
// of the data that follows it.
//
// # Descriptors
//
// A type is one byte, its [Kind], followed by:
//
//	array           length, element type
//	slice, pointer  element type; a slice of uint8 is always written as bytes
//	map             key type, element type
//	struct          count, then name (length, bytes) and type of each field
//	opaque          the Go type's name (length, bytes)
package codec
