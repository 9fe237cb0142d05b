package journal

import (
	"os"
	"sync"
)

const (
	// smallFilesBytes is ample for a new log and a manifest.
	smallFilesBytes = 32 << 10

	// elbowRoom is for file systems such as XFS, which want far more free than they use
	// before they will create or rename a file.
	elbowRoom = 256 << 10

	// The reserve grows by an eighth more than it must, within these limits.
	minReserveStep, maxReserveStep = 16 << 10, 1 << 20
)

// A reserve is a file that only takes up space, which it gives back when the journal
// finds the disk full. budget.go says how much it should hold. Its content means
// nothing, so it is never synced.
type reserve struct {
	root  *os.Root
	fault faults

	// mu is held from giving space up until it has been used, so that no other part of
	// the journal takes it.
	mu   sync.Mutex
	file *os.File // nil until needed
	size int64
	owed int64 // to commits that are on their way to the log
	lent int64 // to the checkpoint under way
}

// promise sets n bytes aside for a commit, provided that keep bytes are left besides.
// It fails only for want of space: the store does not stop for a reserve that is
// unusable in some other way.
//
// It asks for keep under the lock, or it might take back room that it has just lent.
func (r *reserve) promise(n int64, keep func() int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.cover(r.owed + n + keep())
	if isFull(err) {
		return err
	}
	r.owed += n
	return nil
}

// discharge ends promises, once their commits have been written or have failed.
func (r *reserve) discharge(n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owed -= n
}

// draw calls write, and again each time that it finds the disk full, having given up
// more of the reserve.
func (r *reserve) draw(write func() error) error {
	err := write()
	if !isFull(err) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.open() // without it there is nothing to give up
	before := r.size
	err = r.retry(write, 0)
	r.scrape(before)
	return err
}

// lend is draw for n bytes of a checkpoint. The reserve shrinks by them even if the
// disk is not full, so that they are not held twice. It keeps what commits are owed,
// and room for the manifest that will name the checkpoint.
func (r *reserve) lend(n int64, write func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, keep := r.size, r.owed+smallFilesBytes
	r.shrink(max(r.size-n, keep))
	err := r.retry(write, keep)
	r.lent += before - r.size
	return err
}

// retry shrinks the reserve, to no less than keep, until write has room.
func (r *reserve) retry(write func() error, keep int64) error {
	for step := int64(blockBytes); ; step *= 2 {
		err := write()
		if !isFull(err) {
			return err
		}
		before := r.size
		r.shrink(max(r.size-step, keep))
		if r.size == before {
			return err
		}
	}
}

// refit brings the reserve to about want bytes beyond what it owes, between
// checkpoints. Failing that it takes what it can get of what it had lent, or of least.
func (r *reserve) refit(want, least int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.open() // cover returns its error too
	want += r.owed
	had := r.size + r.lent
	r.lent = 0
	r.shrink(withStep(want))
	if r.cover(want) != nil {
		r.scrape(min(max(had, least), want))
	}
}

// release brings the reserve down to keep bytes, unless the disk is nearly full.
func (r *reserve) release(keep int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !isFull(r.grow(max(r.size, keep) + maxReserveStep)) {
		r.shrink(keep)
	}
}

func (r *reserve) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

func withStep(size int64) int64 { return size + min(max(size/8, minReserveStep), maxReserveStep) }

// cover makes the reserve at least so large.
func (r *reserve) cover(size int64) error {
	if r.size >= size || r.grow(withStep(size)) == nil {
		return nil
	}
	return r.grow(size)
}

// scrape gets as near to a size as the disk allows.
func (r *reserve) scrape(size int64) {
	for step := size - r.size; step > 0; step = min(step/2, size-r.size) {
		_ = r.grow(r.size + step)
	}
}

// grow takes all that it asks for, or nothing.
func (r *reserve) grow(size int64) error {
	err := r.open()
	if err != nil || size <= r.size {
		return err
	}
	err = r.fault.do("reserve", reserveName, func() error { return allocate(r.file, r.size, size) })
	if err != nil {
		_ = r.file.Truncate(r.size) // failing that, it holds more than it counts
		return err
	}
	r.size = size
	return nil
}

func (r *reserve) shrink(size int64) {
	if size < r.size && r.file.Truncate(size) == nil {
		r.size = size
	}
}

func (r *reserve) open() error {
	if r.file != nil {
		return nil
	}
	f, err := r.root.OpenFile(reserveName, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return err
	}
	r.file, r.size = f, info.Size()
	if r.size > 0 {
		_ = allocate(f, 0, r.size) // a copy of the file may be all holes
	}
	return nil
}
