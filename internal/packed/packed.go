// Package packed puts a header and its data in one allocation.
//
// Its invariant: a header comes from [New], its size is a multiple of 8, and
// callers ask only for data within the size that they gave New, rounded up to a
// multiple of 8. The data holds
// no pointers, so the garbage collector scans the header alone.
package packed

import (
	"math/bits"
	"reflect"
	"sync"
	"unsafe"
)

type block[H, D any] struct {
	Header H
	Data   D
}

// New returns a zero header followed by at least size zero bytes. The small
// cases fill Go's size classes exactly when the header takes 24 bytes.
func New[H any](size int) *H {
	switch (size + 7) / 16 {
	case 0:
		return &new(block[H, [8]byte]).Header
	case 1:
		return &new(block[H, [24]byte]).Header
	case 2:
		return &new(block[H, [40]byte]).Header
	case 3:
		return &new(block[H, [56]byte]).Header
	case 4:
		return &new(block[H, [72]byte]).Header
	case 5:
		return &new(block[H, [88]byte]).Header
	case 6:
		return &new(block[H, [104]byte]).Header
	case 7:
		return &new(block[H, [120]byte]).Header
	case 8:
		return &new(block[H, [136]byte]).Header
	}
	return newLarge[H](size)
}

// Footprint returns the heap bytes that New takes for size.
func Footprint[H any](size int) int {
	var h H
	total := int(unsafe.Sizeof(h)) + max(size, 1)
	if total <= 256 {
		return (total + 15) &^ 15
	}
	step := 1 << (bits.Len(uint(total)) - 4) // eight sizes for each doubling
	return (total + mallocHeader + step - 1) &^ (step - 1)
}

// mallocHeader is what the runtime adds to larger objects that hold pointers.
const mallocHeader = 8

type blockKey struct {
	header    reflect.Type
	footprint int
}

var blockTypes sync.Map // blockKey to reflect.Type

func newLarge[H any](size int) *H {
	key := blockKey{reflect.TypeFor[H](), Footprint[H](size)}
	t, ok := blockTypes.Load(key)
	if !ok {
		room := key.footprint - int(key.header.Size())
		if key.footprint > 256 {
			room -= mallocHeader
		}
		t, _ = blockTypes.LoadOrStore(key, reflect.StructOf([]reflect.StructField{
			{Name: "Header", Type: key.header},
			{Name: "Data", Type: reflect.ArrayOf(room, reflect.TypeFor[byte]())},
		}))
	}
	return (*H)(reflect.New(t.(reflect.Type)).UnsafePointer())
}

// Bytes returns n bytes of h's data, from offset.
func Bytes[H any](h *H, offset, n int) []byte {
	if n == 0 {
		return nil // a pointer past the end would keep the next object alive
	}
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(h), int(unsafe.Sizeof(*h))+offset)), n)
}

// Words returns the start of h's data as n integers.
func Words[H any](h *H, n int) []int64 {
	return unsafe.Slice((*int64)(unsafe.Add(unsafe.Pointer(h), unsafe.Sizeof(*h))), n)
}

// SetWord sets the i-th of [Words].
func SetWord[H any](h *H, i int, v int64) {
	*(*int64)(unsafe.Add(unsafe.Pointer(h), int(unsafe.Sizeof(*h))+8*i)) = v
}

// SetSmall copies the first n bytes of src, from 8 to 16, to an offset in h's
// data. Two overlapping moves cost a tenth of a call to copy.
func SetSmall[H any](h *H, offset int, src *[24]byte, n int) {
	dst := unsafe.Add(unsafe.Pointer(h), int(unsafe.Sizeof(*h))+offset)
	*(*[8]byte)(dst) = *(*[8]byte)(unsafe.Pointer(src))
	*(*[8]byte)(unsafe.Add(dst, n-8)) = *(*[8]byte)(unsafe.Add(unsafe.Pointer(src), n-8))
}
