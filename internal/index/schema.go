package index

import (
	"fmt"
	"slices"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/frozenmap"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A schema is what each name means in the live rows. It hears only of a table's
// first and last row of a shape, so a write of a familiar shape never comes here.
type schema struct {
	timelines frozenmap.Map[string, record.Timeline]
	// A component has several types while a struct's fields are changing.
	components frozenmap.Map[string, []*record.Component]
}

// Timelines returns the timelines that have rows, sorted by name.
func (v *View) Timelines() []record.Timeline {
	timelines := make([]record.Timeline, 0, v.schema.timelines.Len())
	for _, tl := range v.schema.timelines.All() {
		timelines = append(timelines, tl)
	}
	slices.SortFunc(timelines, record.Timeline.Compare)
	return timelines
}

// Types returns each type that rows hold under a name. The slice is read-only.
func (v *View) Types(name string) []*record.Component {
	types, _ := v.schema.components.Get(name)
	return types
}

// addShape counts one more table with a shape, unless it clashes.
func (ix *Index) addShape(sh *record.Shape) error {
	if !ix.shapes.HasShape(sh) {
		ix.Tidy() // or a shape that has no rows left could be in the way
		if err := ix.checkShape(sh); err != nil {
			return err
		}
		ix.addNames(sh)
	}
	before := ix.shapes.Bytes()
	ix.shapes.Add(sh)
	ix.bytes += ix.shapes.Bytes() - before
	return nil
}

func (ix *Index) removeShape(sh *record.Shape) {
	before := ix.shapes.Bytes()
	last := ix.shapes.Remove(sh)
	ix.bytes += ix.shapes.Bytes() - before
	if last {
		ix.removeNames(sh)
	}
}

// addNames adds those of a shape's names that no live shape has.
func (ix *Index) addNames(sh *record.Shape) {
	for _, tl := range sh.Timelines {
		if !ix.shapes.HasTimeline(tl) {
			ix.schema.timelines = ix.schema.timelines.With(tl.Name(), tl)
		}
	}
	for _, s := range sh.Slots {
		if !s.IsCleared() && !ix.shapes.HasComponent(s.Component) {
			ix.schema.components = ix.schema.components.With(s.Name, append(slices.Clip(ix.Types(s.Name)), s.Component))
		}
	}
}

// removeNames is the inverse of addNames.
func (ix *Index) removeNames(sh *record.Shape) {
	for _, tl := range sh.Timelines {
		if !ix.shapes.HasTimeline(tl) {
			ix.schema.timelines = ix.schema.timelines.Without(tl.Name())
			ix.inTheWay.Delete(clashKey{timeline: tl})
		}
	}
	for _, s := range sh.Slots {
		if s.IsCleared() || ix.shapes.HasComponent(s.Component) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(ix.Types(s.Name)), func(c *record.Component) bool { return c == s.Component })
		if len(others) == 0 {
			ix.schema.components = ix.schema.components.Without(s.Name)
		} else {
			ix.schema.components = ix.schema.components.With(s.Name, others)
		}
		ix.inTheWay.Delete(clashKey{component: s.Component})
	}
}

// A Clash says that a row disagrees with a live one on a timeline's kind or, if
// Timeline is zero, on a component's type.
type Clash struct {
	Timeline  record.Timeline // as the live row has it
	Component string
	InTheWay  *record.Record
	message   string
}

func (c *Clash) Error() string { return c.message }

// A clashKey is a timeline or a component that live rows have.
type clashKey struct {
	timeline  record.Timeline
	component *record.Component
}

func (ix *Index) checkShape(sh *record.Shape) error {
	for _, tl := range sh.Timelines {
		if live, ok := ix.schema.timelines.Get(tl.Name()); ok && live != tl {
			return &Clash{
				Timeline: live, InTheWay: ix.rowWith(clashKey{timeline: live}),
				message: fmt.Sprintf("timeline %q is a %v timeline in this store, not a %v one", tl.Name(), live.Kind(), tl.Kind()),
			}
		}
	}
	for _, s := range sh.Slots {
		if s.IsCleared() {
			continue
		}
		for _, live := range ix.Types(s.Name) {
			if !codec.Compatible(live.Type, s.Type) {
				return &Clash{
					Component: s.Name, InTheWay: ix.rowWith(clashKey{component: live}),
					message: fmt.Sprintf("component %q is %v in this store, not %v", s.Name, live.Type, s.Type),
				}
			}
		}
	}
	return nil
}

// rowWith returns a row that has a live timeline or component. It remembers the
// answer, since a program that is refused once is likely to be refused again.
func (ix *Index) rowWith(key clashKey) *record.Record {
	has := func(r *record.Record) bool {
		if key.component == nil {
			return r.Shape().Timeline(key.timeline) >= 0
		}
		s := r.Shape().Slot(key.component.Name)
		return s != nil && s.Component == key.component
	}
	if r := ix.Get(ix.inTheWay.Get(key)); r != nil && has(r) {
		return r
	}
	for r := range ix.ByID().All() {
		if has(r) {
			ix.inTheWay.Set(key, r.ID)
			return r
		}
	}
	panic("index: the schema has a name that no row has")
}
