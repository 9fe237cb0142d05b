package packed

import (
	"sync/atomic"
	"unsafe"
)

// A Pointer is like [atomic.Pointer], but can be given its first value without
// the cost of an atomic store, and has two flags that take no space.
//
// The flags are the low bits of the address. So T must be aligned to 4 bytes and
// not empty, and the pointer not nil: it then still points into its T, which is
// all that the garbage collector asks.
type Pointer[T any] struct{ p unsafe.Pointer }

// Flags are a set of the bits 1 and 2.
type Flags uintptr

const allFlags = 3

// Init sets the pointer and its flags before it is shared.
func (p *Pointer[T]) Init(v *T, f Flags) { p.p = unsafe.Add(unsafe.Pointer(v), f) }

// Load reads the pointer atomically.
func (p *Pointer[T]) Load() *T {
	return (*T)(unsafe.Pointer(uintptr(atomic.LoadPointer(&p.p)) &^ allFlags))
}

// Flags reads the flags atomically.
func (p *Pointer[T]) Flags() Flags { return flagsOf(atomic.LoadPointer(&p.p)) }

func flagsOf(p unsafe.Pointer) Flags { return Flags(uintptr(p) & allFlags) }

// Store sets the pointer atomically, and keeps its flags.
func (p *Pointer[T]) Store(v *T) {
	for {
		old := atomic.LoadPointer(&p.p)
		if atomic.CompareAndSwapPointer(&p.p, old, unsafe.Add(unsafe.Pointer(v), flagsOf(old))) {
			return
		}
	}
}

// Set adds flags atomically, and keeps the pointer.
func (p *Pointer[T]) Set(f Flags) {
	for {
		old := atomic.LoadPointer(&p.p)
		if atomic.CompareAndSwapPointer(&p.p, old, unsafe.Add(old, f&^flagsOf(old))) {
			return
		}
	}
}
