// Package intern makes equal values one pointer, for as long as any is in use.
// Unlike package unique, it takes values that == cannot compare.
package intern

import (
	"runtime"
	"sync"
	"weak"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A Table holds its values weakly. The zero Table is empty, and is safe for
// concurrent use.
type Table[T any] struct {
	mu     sync.Mutex
	chains shrinkmap.Map[uint64, *link[T]] // by hash
}

type link[T any] struct {
	value weak.Pointer[T]
	next  *link[T]
}

// Find returns the value with a hash that equal accepts, or nil.
func (t *Table[T]) Find(hash uint64, equal func(*T) bool) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.find(hash, equal)
}

// Add is Find, but if there is no such value then v becomes it.
func (t *Table[T]) Add(hash uint64, equal func(*T) bool, v *T) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	if found := t.find(hash, equal); found != nil {
		return found
	}
	t.chains.Set(hash, &link[T]{weak.Make(v), t.chains.Get(hash)})
	runtime.AddCleanup(v, t.prune, hash)
	return v
}

func (t *Table[T]) find(hash uint64, equal func(*T) bool) *T {
	for l := t.chains.Get(hash); l != nil; l = l.next {
		if v := l.value.Value(); v != nil && equal(v) {
			return v
		}
	}
	return nil
}

// prune unlinks the values with a hash that have been collected.
func (t *Table[T]) prune(hash uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	first := t.chains.Get(hash)
	for at := &first; *at != nil; {
		if l := *at; l.value.Value() == nil {
			*at = l.next
		} else {
			at = &l.next
		}
	}
	if first == nil {
		t.chains.Delete(hash)
	} else {
		t.chains.Set(hash, first)
	}
}
