package idset

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
)

const (
	chunkLen    = 256
	minIndexLen = 64
)

type chunk [chunkLen]ID

// A ring holds the last Window ids pushed, numbered from 0. An id is never
// overwritten, nor the list of chunks changed in place, so a copy of the list
// stays good.
type ring struct {
	chunks []*chunk
	first  uint64 // the number of the first chunk
	pushed uint64

	// The index chains each hash bucket from its newest id to its oldest. A
	// search stops where a chain leaves the window, so nothing is ever unlinked
	// and push need not touch the index. A head stale for 2³² pushes may lead
	// into another bucket's chain, which wastes comparisons but hides no id.
	seed    maphash.Seed
	heads   []uint32 // by bucket: 1 + the number of its newest id, truncated
	links   []uint16 // by number % Window: how far back the bucket's previous id is, or 0
	indexed uint64   // the value of pushed that the index reflects
}

func (r *ring) slot(n uint64) *ID { return &r.chunks[n/chunkLen-r.first][n%chunkLen] }

// push appends id, and returns the id that it displaced, if any.
func (r *ring) push(id ID) (old ID, displaced bool) {
	n := r.pushed
	if n%chunkLen == 0 {
		if len(r.chunks) > Window/chunkLen {
			r.chunks = r.chunks[1:]
			r.first++
		}
		r.chunks = slices.Concat(r.chunks, []*chunk{new(chunk)})
	}
	r.pushed++
	*r.slot(n) = id
	if n < Window {
		return ID{}, false
	}
	return *r.slot(n - Window), true
}

func (r *ring) contains(id ID) bool {
	held := min(r.pushed, Window)
	if held == 0 {
		return false
	}
	r.updateIndex(held)
	for age := uint64(uint32(r.pushed) - *r.head(id)); age < held; {
		n := r.pushed - 1 - age
		if *r.slot(n) == id {
			return true
		}
		back := r.links[n%Window]
		if back == 0 {
			break
		}
		age += uint64(back)
	}
	return false
}

func (r *ring) head(id ID) *uint32 {
	return &r.heads[maphash.Comparable(r.seed, id)&uint64(len(r.heads)-1)]
}

// updateIndex links those of the held ids that the index has not seen.
func (r *ring) updateIndex(held uint64) {
	if uint64(len(r.links)) < held {
		size := max(1<<bits.Len64(held-1), minIndexLen)
		r.seed = maphash.MakeSeed()
		r.heads = make([]uint32, size/2)
		r.links = make([]uint16, size)
		r.indexed = 0
	}
	for n := max(r.indexed, r.pushed-held); n < r.pushed; n++ {
		head := r.head(*r.slot(n))
		back := uint32(n+1) - *head
		if back > math.MaxUint16 {
			back = 0
		}
		r.links[n%Window] = uint16(back)
		*head = uint32(n + 1)
	}
	r.indexed = r.pushed
}
