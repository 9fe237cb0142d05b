package record

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/packed"
)

// The limits of a row.
const (
	MaxValueBytes = 64 << 20
	MaxComponents = 4096
	MaxTimelines  = 256
	MaxNameBytes  = 4096
)

// New builds a record, or says why there can be none. It keeps no argument.
func New(id ID, entity string, at []Stamp, cells []Cell) (*Record, error) {
	// What is in the caches has been checked already.
	if rc := cachedRecipe(at, cells); rc != nil && id != (ID{}) {
		if l := layoutFor(entity, rc.shape); l != nil {
			if r := rc.build(l, id, at, cells); r != nil {
				return r, nil
			}
		}
	}
	return newUnfamiliar(id, CleanPath(entity), at, cells)
}

func newUnfamiliar(id ID, entity string, at []Stamp, cells []Cell) (*Record, error) {
	if err := checkRow(id, entity, at, cells); err != nil {
		return nil, err
	}
	hash, _ := hashArguments(at, cells)
	takes := func(rc *recipe) bool { return rc.takes(at, cells) }
	rc := refusedRecipes.Find(hash, takes)
	isNew := rc == nil
	if isNew {
		var err error
		if rc, err = newRecipe(hash, at, cells); err != nil {
			return nil, err
		}
	}
	if cacheRecipe(rc) {
		return rc.build(layoutFor(entity, rc.shape), id, at, cells), nil
	}
	if isNew {
		refusedRecipes.Add(hash, takes, rc)
	}
	return rc.build(newLayout(entity, rc.shape, hashPath(entity)), id, at, cells), nil
}

// ReadFixed builds a record of a layout with no varying cell. The data starts with
// its little-endian times and then its values, both in the shape's order. ReadFixed
// returns the bytes that follow, or a nil record if the layout is nil or anything is wrong.
func ReadFixed(id ID, l *Layout, data []byte) (r *Record, rest []byte) {
	if l == nil || id == (ID{}) || len(data) < int(l.Shape.size) {
		return nil, nil
	}
	sh := l.Shape
	r = allocate(l, id, int(sh.size))
	for i := range sh.Timelines {
		packed.SetWord(r, i, int64(binary.LittleEndian.Uint64(data)))
		data = data[8:]
	}
	for i := range sh.Slots {
		if s := &sh.Slots[i]; !s.IsCleared() {
			if !s.Type.TakesAnyBits() && codec.Validate(s.Type, 1, data[:s.size]) != nil {
				return nil, nil
			}
			data = data[copy(r.fixed(s), data[:s.size]):]
		}
	}
	return r, data
}

// Malformed returns a record that has an id, an entity and an error, and nothing else.
func Malformed(id ID, entity string, err error) *Record {
	return allocate(newLayout(entity, &Shape{Err: err}, 0), id, 0)
}

// checkRow checks all but the names of a row's stamps and cells.
func checkRow(id ID, entity string, at []Stamp, cells []Cell) error {
	switch {
	case id == ID{}:
		return errors.New("the id is zero")
	case len(cells) == 0:
		return errors.New("it has no cell")
	case len(cells) > MaxComponents:
		return fmt.Errorf("%d components are over the limit of %d", len(cells), MaxComponents)
	case len(at) > MaxTimelines:
		return fmt.Errorf("%d timelines are over the limit of %d", len(at), MaxTimelines)
	}
	size := 0
	for i := range cells {
		c := cells[i].component
		switch {
		case c == nil:
			return fmt.Errorf("cell %d is the zero Cell, with an empty component name", i)
		case c.Err != nil:
			return fmt.Errorf("component %.200q: %w", c.Name, c.Err)
		}
		size += len(cells[i].Bytes())
		if size > MaxValueBytes {
			return fmt.Errorf("component %.200q takes its values over the limit of 64 MiB", c.Name)
		}
	}
	return CheckName("entity path", entity)
}

// checkNames checks sorted timelines and slots.
func checkNames(timelines []Timeline, slots []Slot) error {
	for i, tl := range timelines {
		if err := CheckName("timeline name", tl.Name()); err != nil {
			return err
		}
		if i > 0 && timelines[i-1].Name() == tl.Name() {
			return fmt.Errorf("timeline %.200q appears twice", tl.Name())
		}
	}
	for i, s := range slots {
		if err := CheckName("component name", s.Name); err != nil {
			return err
		}
		if i > 0 && slots[i-1].Name == s.Name {
			return fmt.Errorf("component %.200q appears twice", s.Name)
		}
	}
	return nil
}

// CheckName refuses a name that is empty or too long.
func CheckName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("empty %s", what)
	case len(name) > MaxNameBytes:
		return fmt.Errorf("%s %.40q… has %d bytes, over the limit of %d", what, name, len(name), MaxNameBytes)
	}
	return nil
}
