package record

import (
	"hash/maphash"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/intern"
)

// Rows are built through two lossy caches, of recipes and of layouts, which are
// read without a lock. Only what is well formed enters them, and each is bounded
// by the bytes that it keeps alive as well as by its size.

const (
	cacheSets = 4096
	cacheWays = 4

	maxRecipeBytes = 9 << 19
	maxStrayBytes  = 1 << 19
	shortPath      = 64

	// A full cache admits one recipe in so many. Replacing a recipe costs more than
	// making one, and a shape in frequent use still gets in soon.
	admitOneIn = 32
)

type cache[T any] [cacheSets][cacheWays]way[T]

type way[T any] struct {
	atomic.Pointer[T]
	hint atomic.Uint64 // the entry's hash, unless writers raced; it spares a look at other entries
}

// set returns the ways that may hold an entry.
func (c *cache[T]) set(hash uint64) *[cacheWays]way[T] { return &c[hash>>40%cacheSets] }

// get returns the way's entry if that is likely to have a hash, or else nil.
func (w *way[T]) get(hash uint64) *T {
	if w.hint.Load() != hash {
		return nil
	}
	return w.Load()
}

// add returns the entry that v displaces, if any.
func (c *cache[T]) add(hash uint64, v *T) *T {
	set := c.set(hash)
	w := &set[rand.IntN(cacheWays)]
	for i := range set {
		if set[i].Load() == nil {
			w = &set[i]
			break
		}
	}
	w.hint.Store(hash)
	return w.Swap(v)
}

var recipes struct {
	cache[recipe]

	mu     sync.Mutex // held to change the cache
	shapes Ledger     // of the cached recipes
	bytes  int64      // of the recipes themselves
	hand   int        // goes round the entries, evicting
}

// refusedRecipes has those that the full cache did not admit, until Go collects them.
var refusedRecipes intern.Table[recipe]

func cachedRecipe(at []Stamp, cells []Cell) *recipe {
	if len(cells) > 0 && cells[0].component != nil {
		if rc := cells[0].component.usual.Load(); rc != nil && rc.takes(at, cells) {
			return rc
		}
	}
	hash, ok := hashArguments(at, cells)
	if !ok {
		return nil
	}
	set := recipes.set(hash)
	for i := range set {
		if rc := set[i].get(hash); rc != nil && rc.takes(at, cells) {
			return rc
		}
	}
	return nil
}

// cacheRecipe reports whether it admitted the recipe. It evicts no more than it
// must, so a program with a few too many shapes still finds most of them.
func cacheRecipe(rc *recipe) bool {
	if rc.shape.SoleBytes() > maxRecipeBytes/2 { // it would push everything else out
		return false
	}
	recipes.mu.Lock()
	defer recipes.mu.Unlock()
	full := recipes.bytes+recipes.shapes.Bytes()+rc.bytes()+rc.shape.SoleBytes() > maxRecipeBytes
	if full && rand.IntN(admitOneIn) != 0 {
		return false
	}
	recipes.shapes.Add(rc.shape)
	recipes.bytes += rc.bytes()
	forgetRecipe(recipes.add(rc.hash, rc))
	rc.first().usual.CompareAndSwap(nil, rc)
	for recipes.bytes+recipes.shapes.Bytes() > maxRecipeBytes {
		recipes.hand = (recipes.hand + 1) % (cacheSets * cacheWays)
		if entry := &recipes.cache[recipes.hand/cacheWays][recipes.hand%cacheWays]; entry.Load() != nil {
			forgetRecipe(entry.Swap(nil))
		}
	}
	return true
}

// forgetRecipe settles the account of a recipe that has left the cache, if any has.
func forgetRecipe(rc *recipe) {
	if rc == nil {
		return
	}
	rc.first().usual.CompareAndSwap(rc, nil)
	before := recipes.shapes.Bytes()
	recipes.shapes.Remove(rc.shape)
	recipes.bytes -= rc.bytes()
	noteStray(before - recipes.shapes.Bytes())
}

func (rc *recipe) first() *Component { return rc.slots[0].Component }

func (rc *recipe) bytes() int64 {
	return int64(12*word + 2*word*len(rc.stamps) + (word+8)*len(rc.slots) + 2*len(rc.varying))
}

var (
	layouts cache[Layout]
	// strayBytes bounds what the layouts alone may be keeping alive: long paths,
	// and shapes whose recipes have gone.
	strayBytes atomic.Int64
)

// noteStray empties the cache of layouts at the limit. They are cheap to make again.
func noteStray(bytes int64) {
	if strayBytes.Add(bytes) <= maxStrayBytes {
		return
	}
	strayBytes.Store(0)
	for set := range layouts {
		for way := range cacheWays {
			if entry := &layouts[set][way]; entry.Load() != nil {
				entry.Store(nil)
			}
		}
	}
}

// layoutFor returns the layout of an entity's rows of a shape, or nil if the
// path is bad.
func layoutFor(entity string, sh *Shape) *Layout {
	hash := hashPath(entity)
	if l := cachedLayout(entity, sh, hash); l != nil {
		return l
	}
	if clean := CleanPath(entity); clean != entity {
		return layoutFor(clean, sh)
	}
	if entity == "" || len(entity) > MaxNameBytes {
		return nil
	}
	if len(entity) > shortPath {
		noteStray(int64(len(entity)))
	}
	l := newLayout(entity, sh, hash)
	layouts.add(hash^sh.hash, l)
	return l
}

// CachedLayout returns the layout of an entity's rows of a shape, or nil if it is not at hand.
func CachedLayout(entity string, sh *Shape) *Layout {
	return cachedLayout(entity, sh, hashPath(entity))
}

func cachedLayout(entity string, sh *Shape, pathHash uint64) *Layout {
	set := layouts.set(pathHash ^ sh.hash)
	for i := range set {
		if l := set[i].get(pathHash ^ sh.hash); l != nil && l.Shape == sh && l.Entity == entity {
			return l
		}
	}
	return nil
}

func hashPath(entity string) uint64 { return maphash.String(hashSeed, entity) }
