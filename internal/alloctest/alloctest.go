// Package alloctest measures allocation for tests. It counts the whole process,
// so a test that uses it must not run in parallel with others.
package alloctest

import "runtime"

// Bytes returns how many bytes were allocated while f ran.
func Bytes(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Allowance returns the most that a parser may allocate for n bytes of input.
// One byte can describe a whole node of a type, and the fixed part covers error
// messages, growing caches and the fuzzing engine's own goroutines.
func Allowance(n int) int { return 128<<10 + 512*n }

// Heap returns the bytes that are still reachable.
func Heap() int64 {
	runtime.GC()
	runtime.GC() // the second empties pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}
