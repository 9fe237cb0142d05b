// Package callstack tells a goroutine what it is in the middle of.
//
// Recording which goroutine holds a lock would cost more than a write does. A
// look at the caller's own stack costs more still, but is needed only once
// something is found amiss.
package callstack

import "runtime"

// A Marker recognises one function on a stack.
type Marker struct{ returnAddress uintptr }

// NewMarker returns the marker of the function that calls f when call is run.
// That function must be marked go:noinline, and call f from just one place.
func NewMarker(call func(f func())) Marker {
	var pc [1]uintptr
	call(func() { runtime.Callers(2, pc[:]) })
	return Marker{pc[0]}
}

// Depth returns how many calls of the function are under way on this goroutine.
func (m Marker) Depth() (depth int) {
	pcs := make([]uintptr, 64)
	n := runtime.Callers(2, pcs)
	for n == len(pcs) {
		pcs = make([]uintptr, 4*len(pcs))
		n = runtime.Callers(2, pcs)
	}
	for _, pc := range pcs[:n] {
		if pc == m.returnAddress {
			depth++
		}
	}
	return depth
}
