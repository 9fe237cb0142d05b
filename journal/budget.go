package journal

import (
	"sync"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/idset"
)

// Sizes that the formats give; see internal/wire/README.md.
const (
	removalBytes   = 17 // in a commit
	removedIDBytes = 16 // in a saved store, which has about idset.Window of the latest
)

type checkpointSize struct {
	file    int64
	backlog int64 // the file that is written with it
	live    int64 // the store's Stats().Bytes
}

// A budget keeps the directory to three shares, each about a checkpoint's size:
//
//   - The checkpoint.
//   - The logs. The next checkpoint is due when they reach half of their share, and
//     writers earn the other half as it is written.
//   - The reserve, which turns into the next checkpoint. Only with that in hand can a
//     store on a full disk get back the space of the rows that it deletes.
//
// Its methods take the bytes of a [position].
type budget struct {
	store    *rowstore.Store
	slack    int64
	headroom int64 // how far writers may run ahead of a checkpoint that is due

	mu      sync.Mutex // never held across I/O
	eased   sync.Cond  // for writers that wait in pace
	saved   checkpointSize
	covered int64 // where the first log began
	written int64 // of the checkpoint under way
	wanted  int64 // a checkpoint is due once the logs reach here, for the disk is full
	unpaced bool  // no checkpoint can be counted on
}

func newBudget(store *rowstore.Store, c config, saved checkpointSize) *budget {
	// With less headroom, a writer could wait for a checkpoint that is not due until
	// the commits that are waiting for their group have been written.
	b := &budget{store: store, slack: c.slack, headroom: 2 * int64(c.maxPending), saved: saved}
	b.eased.L = &b.mu
	return b
}

func (b *budget) dueAt() int64 { return b.covered + max(b.slack, (b.saved.file+b.saved.backlog)/2) }

// due holds once the logs have had their share, the disk is full, or the store has
// shrunk to half of the checkpoint.
func (b *budget) due(at, live int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return at > b.dueAt() || b.covered < b.wanted && b.wanted <= at || b.saved.file > b.slack && live < b.saved.live/2
}

// isShortOfSpace reports whether a checkpoint is wanted because the disk is full.
func (b *budget) isShortOfSpace() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.covered < b.wanted
}

// backlogIs tells the budget the size of the saved backlog.
func (b *budget) backlogIs(size int64) { b.change(func() { b.saved.backlog = size }) }

func (b *budget) wantCheckpointAt(at int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wanted = at
}

// pace waits until the logs have room for a commit at a place.
func (b *budget) pace(at int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.unpaced && at > b.dueAt()+b.headroom+b.written/2 {
		b.eased.Wait()
	}
}

func (b *budget) change(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
	b.eased.Broadcast()
}

// checkpointWrote, checkpointDone and checkpointLost follow a checkpoint's progress.
func (b *budget) checkpointWrote(n int64) { b.change(func() { b.written += n }) }

func (b *budget) checkpointDone(size checkpointSize, covered int64) {
	b.change(func() { b.saved, b.covered, b.written, b.unpaced = size, covered, 0, false })
}

func (b *budget) checkpointLost() { b.change(func() { b.written, b.unpaced = 0, true }) }

// needs are what a store may yet want of the disk, from which the sizes of the
// reserve follow.
type needs struct {
	checkpoint int64 // the rest of the next one
	rows       int64
	ids        int64 // the removed ones that a checkpoint of no rows would list
}

// needsAt returns them as they are now, with the logs at a place.
func (b *budget) needsAt(at int64) needs {
	stats, ids := b.store.Stats(), int64(min(b.store.Generation().Inserts, idset.Window))
	b.mu.Lock()
	defer b.mu.Unlock()
	// A checkpoint grows by no more than has been logged. Nor, but for the removed ids,
	// does it grow by more than the heap has, unless its rows change their kind.
	growth := min(at-b.covered, max(stats.Bytes-b.saved.live, 0)+ids*removedIDBytes)
	return needs{max(b.saved.file+growth-b.written, 0), int64(stats.Rows), ids}
}

// adding returns the needs after a commit that may add so many rows and bytes.
func (n needs) adding(rows, bytes int64) needs {
	return needs{n.checkpoint + bytes, n.rows + rows, min(n.ids+rows, idset.Window)}
}

func (n needs) removing(rows int64) needs { return needs{n.checkpoint, n.rows - rows, n.ids} }

// toSave is enough for the next checkpoint.
func (n needs) toSave() int64 { return n.checkpoint + smallFilesBytes }

// toEmpty is enough to remove nearly every row in one commit, and save the rest.
func (n needs) toEmpty() int64 {
	spare := max(n.checkpoint/32, min(n.checkpoint, elbowRoom))
	return n.rows*removalBytes + spare + n.ids*removedIDBytes + 2*smallFilesBytes
}

// whileOpen is enough to remove any of the rows in one commit, and save the rest.
func (n needs) whileOpen() int64 { return n.checkpoint + n.toEmpty() }

// whileClosed is far less, since a closed directory is copied and kept: toEmpty, and
// room for some small commits first.
func (n needs) whileClosed() int64 { return n.toEmpty() + n.checkpoint/32 + 24<<10 }
