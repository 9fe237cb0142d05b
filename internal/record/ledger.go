package record

import (
	"math/bits"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// word is the size of a pointer.
const word = bits.UintSize / 8

// A Ledger counts uses of shapes, and estimates the heap that they keep alive.
// Each shape, component and timeline counts once, however often it is used. The
// zero Ledger is empty.
type Ledger struct {
	shapes     shrinkmap.Counts[*Shape]
	components shrinkmap.Counts[*Component]
	timelines  shrinkmap.Counts[Timeline]
	bytes      int64
}

// Add counts one more use of a shape, and reports whether it is the first.
func (l *Ledger) Add(sh *Shape) (first bool) { return l.Count(sh, +1) }

// Remove is the inverse of Add, and reports whether that was the last use.
func (l *Ledger) Remove(sh *Shape) (last bool) { return l.Count(sh, -1) }

// Count changes the number of uses of a shape, and reports whether that was or is now zero.
func (l *Ledger) Count(sh *Shape, delta int) (cameOrWent bool) {
	if !l.shapes.Add(sh, delta) {
		return false
	}
	delta = max(-1, min(delta, +1))
	bytes := sh.bytes()
	for _, tl := range sh.Timelines {
		if l.timelines.Add(tl, delta) {
			bytes += tl.bytes()
		}
	}
	for _, s := range sh.Slots {
		if l.components.Add(s.Component, delta) {
			bytes += s.bytes()
		}
	}
	l.bytes += int64(delta) * bytes
	return true
}

// Bytes returns the estimate.
func (l *Ledger) Bytes() int64 { return l.bytes }

// HasShape reports whether a shape is in use.
func (l *Ledger) HasShape(sh *Shape) bool { return l.shapes.Has(sh) }

// HasComponent reports whether a shape in use has a component.
func (l *Ledger) HasComponent(c *Component) bool { return l.components.Has(c) }

// HasTimeline reports whether a shape in use has a timeline.
func (l *Ledger) HasTimeline(tl Timeline) bool { return l.timelines.Has(tl) }

// SoleBytes returns the estimate of a Ledger that has just this shape.
func (sh *Shape) SoleBytes() int64 { return sh.soleBytes }

// SoleBytes returns the estimate of a Names that has just one row, with this layout.
func (l *Layout) SoleBytes() int64 { return l.Shape.soleBytes + pathBytes(l.Entity) }

const (
	// sharedBytes is what it takes to be one pointer throughout the process, and to
	// be in a Ledger.
	sharedBytes = 32 + 12*word
	// nameBytes is a place in a store's schema too.
	nameBytes = sharedBytes + 8*word
)

func (sh *Shape) bytes() int64 {
	return int64(sharedBytes + 32 + 10*word + (word+8)*len(sh.Slots) + word*len(sh.Timelines))
}

func (tl Timeline) bytes() int64 { return int64(nameBytes + 16 + 4*word + len(tl.Name())) }

func (c *Component) bytes() int64 {
	bytes := nameBytes + 8 + 6*word + len(c.Name)
	if c.Type != nil && c.Type.Kind() > codec.Time { // the simple types are constants
		bytes += 16*word + 3*word*len(c.Descriptor())/2
	}
	return int64(bytes)
}

// Names estimates the heap that some rows keep alive besides their records:
// their paths and shapes, each counted once. The zero Names is empty.
type Names struct {
	shapes    Ledger
	paths     shrinkmap.Counts[string]
	pathBytes int64
}

// Count adds a row, if delta is +1, or takes one away, if it is -1.
func (n *Names) Count(r *Record, delta int) {
	l := r.Layout()
	n.shapes.Count(l.Shape, delta)
	if n.paths.Add(l.Entity, delta) {
		n.pathBytes += int64(delta) * pathBytes(l.Entity)
	}
}

// Bytes returns the estimate.
func (n *Names) Bytes() int64 { return n.shapes.bytes + n.pathBytes }

// pathBytes covers a path, a layout and their place in a Names.
func pathBytes(path string) int64 { return int64(len(path) + 8*word) }
