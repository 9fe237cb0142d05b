package rowstore

import (
	"hash/maphash"
	"math/bits"
	"strings"
	"sync/atomic"
)

// A layout is all of a row but its id, times and values. It is immutable.
type layout struct {
	entity EntityPath
	shape  *shape
	hash   uint64 // its place in a cache
}

// Rows share layouts and shapes through two fixed-size, lossy caches, which
// need no lock and no clean-up. A hit also proves that a row is well formed.
var (
	layouts layoutCache
	shapes  layoutCache // layouts with no entity
	// cachedBytes counts what has entered the caches, short names aside. They
	// are emptied at a limit, which bounds what they can keep alive.
	cachedBytes atomic.Int64
)

const (
	cacheSets      = 4096
	cacheWays      = 4
	maxCachedBytes = 2 << 20
	shortName      = 64
)

type layoutCache [cacheSets][cacheWays]atomic.Pointer[layout]

func (c *layoutCache) find(hash uint64, entity EntityPath, at TimePoint, cells []Cell) *layout {
	set := &c[hash%cacheSets]
	for i := range set {
		l := set[i].Load()
		if l == nil {
			break
		}
		if l.hash == hash && l.entity == entity && l.shape.describes(at, cells) {
			return l
		}
	}
	return nil
}

func (c *layoutCache) add(l *layout) {
	set := &c[l.hash%cacheSets]
	way := l.hash >> 32 % cacheWays
	for i := range set {
		if set[i].Load() == nil {
			way = uint64(i)
			break
		}
	}
	set[way].Store(l)
}

func (c *layoutCache) clear() {
	for i := range c {
		for j := range c[i] {
			if c[i][j].Load() != nil {
				c[i][j].Store(nil)
			}
		}
	}
}

func chargeCaches(bytes int64) {
	if cachedBytes.Add(bytes) > maxCachedBytes {
		cachedBytes.Store(0)
		layouts.clear()
		shapes.clear()
	}
}

// layoutOf returns the layout of a row whose stamps and cells are sorted, or
// why the row is malformed.
func layoutOf(entity EntityPath, at TimePoint, cells []Cell) (*layout, error) {
	shapeHash := hashShape(at, cells)
	hash := shapeHash ^ maphash.String(hashSeed, string(entity))
	if l := layouts.find(hash, entity, at, cells); l != nil {
		return l, nil
	}
	if clean := entity.Clean(); clean != entity {
		return layoutOf(clean, at, cells)
	}
	if err := checkName("entity path", string(entity)); err != nil {
		return nil, err
	}
	bare := shapes.find(shapeHash, "", at, cells)
	if bare == nil {
		if err := checkShape(at, cells); err != nil {
			return nil, err
		}
		bare = &layout{shape: newShape(at, cells), hash: shapeHash}
		chargeCaches(shapeBytes(bare.shape))
		shapes.add(bare)
	}
	if len(entity) > shortName {
		chargeCaches(int64(len(entity)))
	}
	// The path may be a small part of a large string.
	l := &layout{EntityPath(strings.Clone(string(entity))), bare.shape, hash}
	layouts.add(l)
	return l, nil
}

func hashShape(at TimePoint, cells []Cell) (h uint64) {
	for i := range at {
		h = bits.RotateLeft64(h, 5) + at[i].Timeline.hash()
	}
	for i := range cells {
		h = bits.RotateLeft64(h, 5) + cells[i].col.hash + uint64(min(cells[i].n, 2))
	}
	return h
}
