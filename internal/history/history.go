// Package history tells one run of events from another that has the same numbers.
//
// Each time that a store becomes writable it starts a term, with a random id. Only
// that one store ever writes in that term, so two stores that agree on an event's
// term agree on every event up to it.
package history

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sort"
)

// MaxTerms is how many terms are remembered.
const MaxTerms = 1024

// A Term is the events from First up to the next term's first. Those of format
// version 1 have the ID 0.
type Term struct{ ID, First uint64 }

// Terms are the latest terms, oldest first. The slice is never modified.
type Terms []Term

// NewID returns a random id, which is not 0.
func NewID() uint64 {
	var b [8]byte
	rand.Read(b[:])
	return max(binary.BigEndian.Uint64(b[:]), 1)
}

// Last returns the id of the latest term, or 0.
func (ts Terms) Last() uint64 {
	if len(ts) == 0 {
		return 0
	}
	return ts[len(ts)-1].ID
}

// With returns the terms once the next event, which is in a term, has happened.
func (ts Terms) With(id, event uint64) Terms {
	if len(ts) > 0 && ts.Last() == id {
		return ts
	}
	return slices.Concat(ts[max(len(ts)+1-MaxTerms, 0):], Terms{{id, event}})
}

// At returns the id of the term of an event that has happened, which for event 0 is
// 0. It is false if that has been forgotten.
func (ts Terms) At(event uint64) (id uint64, known bool) {
	n := sort.Search(len(ts), func(i int) bool { return ts[i].First > event })
	if n == 0 {
		return 0, event == 0
	}
	return ts[n-1].ID, true
}

// IsValid reports whether a store could have these terms at an event.
func (ts Terms) IsValid(lastEvent uint64) bool {
	if len(ts) == 0 {
		return lastEvent == 0
	}
	for i := 1; i < len(ts); i++ {
		if ts[i].ID == 0 || ts[i].First <= ts[i-1].First {
			return false
		}
	}
	return (ts[0].First == 1 || ts[0].First > 1 && len(ts) == MaxTerms) && ts[len(ts)-1].First <= lastEvent
}

// Name returns what stands for a term in a position, which is never 0. Where there
// is no term, that is the store's id.
func Name(term uint64, store string) uint64 {
	if term != 0 {
		return term
	}
	sum := sha256.Sum256([]byte(store))
	return max(binary.BigEndian.Uint64(sum[:]), 1)
}
