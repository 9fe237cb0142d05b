package record

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/intern"
)

// A Component is the name and type of a cell.
type Component struct {
	Name string
	Type *codec.Type // nil in a cleared cell
	// Err, if set, is why a cell could not be made. Such a Component is not
	// shared, and no row has it.
	Err  error
	hash uint64

	// usual is a recipe in the cache whose first cell has this component. Most
	// components are always written the same way, and to skip the look-up saves a
	// twentieth of an insert.
	usual atomic.Pointer[recipe]
}

var components intern.Table[Component]

// Cleared returns the component of a cell that clears a name.
func Cleared(name string) *Component { return componentOf(name, nil) }

func componentOf(name string, typ *codec.Type) *Component {
	descriptor := descriptorOf(typ)
	c, _ := internComponent(name, descriptor, func() (*codec.Type, error) { return typ, nil })
	return c
}

// ParseComponent returns the component of a name and a type's descriptor. It
// parses the type only if the process has no such component yet.
func ParseComponent(name string, descriptor []byte) (*Component, error) {
	parse := func() (*codec.Type, error) { return codec.ParseType(descriptor) }
	if len(descriptor) == 0 { // would find the cleared component
		_, err := parse()
		return nil, err
	}
	return internComponent(name, string(descriptor), parse)
}

func internComponent(name, descriptor string, typeOf func() (*codec.Type, error)) (*Component, error) {
	hash := maphash.String(hashSeed, name) + 31*maphash.String(hashSeed, descriptor)
	equal := func(c *Component) bool { return c.Name == name && c.Descriptor() == descriptor }
	if c := components.Find(hash, equal); c != nil {
		return c, nil
	}
	typ, err := typeOf()
	if err != nil {
		return nil, err
	}
	// The name may be a small part of a large string.
	return components.Add(hash, equal, &Component{Name: strings.Clone(name), Type: typ, hash: hash}), nil
}

// Descriptor returns the binary form of the type, or "" if there is none.
func (c *Component) Descriptor() string { return descriptorOf(c.Type) }

func descriptorOf(typ *codec.Type) string {
	if typ == nil {
		return ""
	}
	return typ.Descriptor()
}
