package codec

import "unsafe"

// The invariant: an address always travels with the plan that was compiled from
// the Go type of the value there, and offsets, sizes and the types given to at
// come from that plan alone. Encoded data only ever supplies counts, and memory
// for that many values is allocated first. Go pointers are read and written as
// pointers; only memory that holds none is viewed as bytes. Encoded data is
// never viewed as a Go value, so its alignment does not matter.

type address = unsafe.Pointer

// sliceHeader has the layout of every slice.
type sliceHeader struct {
	data     address
	len, cap int
}

func addressOf[T any](v *T) address { return unsafe.Pointer(v) }

func at[T any](a address) *T { return (*T)(a) }

func advance(a address, bytes int) address { return unsafe.Add(a, bytes) }

// memory views n pointer-free bytes at a.
func memory(a address, n int) []byte { return unsafe.Slice((*byte)(a), n) }

// memoryOf views a pointer-free value. Its length is a constant to the
// compiler, which turns a copy into a few moves.
func memoryOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

// putSmall copies a pointer-free value to dst, if it fits, and returns its size
// or 0. Going through a local spares the call that a copy between pointers needs.
func putSmall[T any](dst *[24]byte, v *T) int {
	var words [3]uint64
	if unsafe.Sizeof(*v) > unsafe.Sizeof(words) {
		return 0
	}
	*(*T)(unsafe.Pointer(&words)) = *v
	*dst = *(*[24]byte)(unsafe.Pointer(&words))
	return int(unsafe.Sizeof(*v))
}

// allocate returns n > 0 zero bytes, aligned for any pointer-free type.
func allocate(n int) address { return unsafe.Pointer(&make([]uint64, (n+7)/8)[0]) }

// FromWord returns the value at the start of a word's memory. T must be a bool or
// a number of at most 8 bytes, for which [Codec.View] is not nil.
func FromWord[T any](word *int64) T { return *(*T)(unsafe.Pointer(word)) }
