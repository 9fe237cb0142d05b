package rowstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A schema knows the shapes of the live rows, and from them each component's
// types and each timeline's kind. It hears only of an entity's first and last
// row of a shape, so a write of a familiar shape never comes here.
type schema struct {
	shapes shrinkmap.Map[string, counted[*shape]] // by key; counts entities
	// A component has several types while a struct's fields are changing.
	types     shrinkmap.Map[ComponentName, []counted[*codec.Type]] // counts shapes
	timelines shrinkmap.Map[string, counted[Timeline]]             // counts shapes
	sorted    []Timeline                                           // replaced, never modified
	static    int                                                  // shapes with no timeline
	bytes     int64
}

type counted[T any] struct {
	value T
	uses  int
}

// acquire counts one more entity with a shape, and returns the store's own
// copy of it, or how it clashes with a live row.
func (s *schema) acquire(sh *shape) (*shape, error) {
	known := s.shapes.Get(sh.key)
	if known.uses == 0 {
		if err := s.check(sh); err != nil {
			return nil, err
		}
		known.value = sh
		s.count(sh, +1)
	}
	known.uses++
	s.shapes.Set(known.value.key, known)
	return known.value, nil
}

func (s *schema) has(sh *shape) bool { return s.shapes.Get(sh.key).uses > 0 }

func (s *schema) release(sh *shape) {
	known := s.shapes.Get(sh.key)
	if known.uses--; known.uses > 0 {
		s.shapes.Set(known.value.key, known)
		return
	}
	s.shapes.Delete(sh.key)
	s.count(sh, -1)
}

func (s *schema) check(sh *shape) error {
	for _, tl := range sh.timelines {
		if live := s.timelines.Get(tl.Name()); live.uses > 0 && live.value != tl {
			return fmt.Errorf("timeline %q is a %v timeline in this store, not a %v one", tl.Name(), live.value.Kind(), tl.Kind())
		}
	}
	for _, slot := range sh.slots {
		for _, live := range s.types.Get(slot.name) {
			if !slot.cleared() && !codec.Compatible(live.value, slot.typ) {
				return fmt.Errorf("component %q is %v in this store, not %v", string(slot.name), live.value, slot.typ)
			}
		}
	}
	return nil
}

func (s *schema) count(sh *shape, delta int) {
	s.bytes += int64(delta) * shapeBytes(sh)
	if sh.isStatic() {
		s.static += delta
	}
	for _, tl := range sh.timelines {
		s.countTimeline(tl, delta)
	}
	for _, slot := range sh.slots {
		if !slot.cleared() {
			s.countType(slot.column, delta)
		}
	}
}

func (s *schema) countTimeline(tl Timeline, delta int) {
	before := s.timelines.Get(tl.Name()).uses
	i, _ := slices.BinarySearchFunc(s.sorted, tl.Name(), func(t Timeline, name string) int { return strings.Compare(t.Name(), name) })
	switch {
	case before == 0:
		s.sorted = slices.Concat(s.sorted[:i], []Timeline{tl}, s.sorted[i:])
	case before+delta == 0:
		s.sorted = slices.Concat(s.sorted[:i], s.sorted[i+1:])
		s.timelines.Delete(tl.Name())
		return
	}
	s.timelines.Set(tl.Name(), counted[Timeline]{tl, before + delta})
}

func (s *schema) countType(col *column, delta int) {
	types := s.types.Get(col.name)
	i := slices.IndexFunc(types, func(t counted[*codec.Type]) bool { return t.value.Descriptor() == col.typ.Descriptor() })
	if i < 0 {
		i, types = len(types), append(types, counted[*codec.Type]{value: col.typ})
	}
	if types[i].uses += delta; types[i].uses == 0 {
		types = slices.Delete(types, i, i+1)
	}
	if len(types) == 0 {
		s.types.Delete(col.name)
	} else {
		s.types.Set(col.name, types)
	}
}
