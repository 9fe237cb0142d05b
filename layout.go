package rowstore

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// A layout is all of a row but its id, times and values. It is immutable.
type layout struct {
	entity EntityPath
	shape  *shape
	hash   uint64 // of the entity
}

// Rows share layouts and recipes through two fixed-size, lossy caches, which
// need no lock and no clean-up. Only what is well formed enters them.
var (
	layouts cache[layout]
	recipes cache[recipe]
	// cachedBytes counts what has entered the caches, short paths aside. They
	// are emptied at a limit, which bounds what they can keep alive.
	cachedBytes atomic.Int64
)

const (
	cacheSets      = 4096
	cacheWays      = 4
	maxCachedBytes = 4 << 20
	shortPath      = 64
)

type cache[T any] [cacheSets][cacheWays]atomic.Pointer[T]

func (c *cache[T]) add(hash uint64, v *T) {
	set := &c[hash%cacheSets]
	way := hash >> 32 % cacheWays
	for i := range set {
		if set[i].Load() == nil {
			way = uint64(i)
			break
		}
	}
	set[way].Store(v)
}

func (c *cache[T]) clear() {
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
		recipes.clear()
	}
}

func cachedRecipe(at TimePoint, cells []Cell) *recipe {
	if len(cells) > 0 && cells[0].col != nil {
		if rc := cells[0].col.usual.Load(); rc != nil && rc.takes(at, cells) {
			return rc
		}
	}
	hash, ok := hashArguments(at, cells)
	if !ok {
		return nil
	}
	set := &recipes[hash%cacheSets]
	for i := range set {
		if rc := set[i].Load(); rc != nil && rc.hash == hash && rc.takes(at, cells) {
			if col := cells[0].col; col == rc.slots[0].column && col.usual.Load() == nil {
				col.usual.Store(rc)
			}
			return rc
		}
	}
	return nil
}

func cacheRecipe(rc *recipe) {
	chargeCaches(2 * shapeBytes(rc.shape))
	recipes.add(rc.hash, rc)
}

// layoutFor returns the layout of an entity's rows of a shape, or nil if the
// path is bad.
func layoutFor(entity EntityPath, sh *shape) *layout {
	hash := maphash.String(hashSeed, string(entity))
	set := &layouts[(hash^sh.digest)%cacheSets]
	for i := range set {
		if l := set[i].Load(); l != nil && l.hash == hash && l.shape == sh && l.entity == entity {
			return l
		}
	}
	if clean := entity.Clean(); clean != entity {
		return layoutFor(clean, sh)
	}
	if entity == "" || len(entity) > maxNameBytes {
		return nil
	}
	if len(entity) > shortPath {
		chargeCaches(int64(len(entity)))
	}
	// The path may be a small part of a large string.
	l := &layout{EntityPath(strings.Clone(string(entity))), sh, hash}
	layouts.add(hash^sh.digest, l)
	return l
}
