// Package callstack lets a goroutine label a stretch of its own stack, and find out
// later which labels it is running under.
//
// Go has no goroutine identity that is cheap to record. So a label is spelled out
// in stack frames, one for each digit, which takes a few nanoseconds. Reading the
// labels back takes far longer, but is needed only when a lock turns out to be busy.
package callstack

import (
	"runtime"
	"slices"
	"sync"
)

// A Label is a mark that can be put on a stack. Make one with [NewLabel].
type Label uint64

var labels struct {
	sync.Mutex
	last Label
	free []Label
}

// NewLabel returns a label that differs from all others in use.
func NewLabel() (l Label) {
	labels.Lock()
	defer labels.Unlock()
	if n := len(labels.free) - 1; n >= 0 {
		l, labels.free = labels.free[n], labels.free[:n]
		return l
	}
	labels.last++
	return labels.last
}

// Free lets a label be used again, which keeps labels short. No goroutine may be under it.
func (l Label) Free() {
	labels.Lock()
	defer labels.Unlock()
	labels.free = append(labels.free, l)
}

// Run calls f under the label.
func (l Label) Run(f func()) {
	returned := false
	defer func() {
		if returned {
			return
		}
		// Deferred calls run on top of the frames that a panic or a Goexit is
		// leaving. So carry on from a frame that says that the label has ended.
		if v := recover(); v != nil {
			end(func() { panic(v) })
		}
		end(runtime.Goexit)
	}()
	spell(l, f)
	returned = true
}

const base = 8

// spell calls itself once for each digit, from a call site that stands for the digit.
//
//go:noinline
func spell(l Label, f func()) {
	if l == 0 {
		f()
		return
	}
	switch rest := l / base; l % base {
	case 0:
		spell(rest, f)
	case 1:
		spell(rest, f)
	case 2:
		spell(rest, f)
	case 3:
		spell(rest, f)
	case 4:
		spell(rest, f)
	case 5:
		spell(rest, f)
	case 6:
		spell(rest, f)
	default:
		spell(rest, f)
	}
}

//go:noinline
func end(f func()) { f() }

// These are the return addresses of the calls that spell and end make.
var (
	digitSites         [base]uintptr
	startSite, endSite uintptr
)

func init() {
	var pcs [3]uintptr
	capture := func() { runtime.Callers(2, pcs[:]) }
	for digit := range digitSites {
		spell(Label(base+digit), capture)
		startSite, digitSites[digit] = pcs[0], pcs[2]
	}
	end(capture)
	endSite = pcs[0]
}

// Labels returns the labels that the calling goroutine is under, innermost first.
func Labels() (found []Label) {
	pcs := make([]uintptr, 64)
	n := runtime.Callers(2, pcs)
	for n == len(pcs) {
		pcs = make([]uintptr, 4*len(pcs))
		n = runtime.Callers(2, pcs)
	}
	ended := 0
	for i, pc := range pcs[:n] {
		switch {
		case pc == endSite:
			ended++
		case pc == startSite && ended > 0:
			ended--
		case pc == startSite:
			found = append(found, read(pcs[i+1:n]))
		}
	}
	return found
}

// read returns the label that the first of some frames spell.
func read(pcs []uintptr) (l Label) {
	for _, pc := range pcs {
		digit := slices.Index(digitSites[:], pc)
		if digit < 0 {
			break
		}
		l = l*base + Label(digit)
	}
	return l
}
