package journal

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A savedBacklog is the file that holds the store's backlog as of the checkpoint. The
// logs cannot stand in for it, because they have only the ids of removed rows. The store
// is whole without it, so the manifest does not name it and the reserve holds no room for it.
type savedBacklog struct {
	dir    *directory
	report func(error)
	source wire.Backlog // nil if the store has none

	mu    sync.Mutex
	start uint64 // the event after which the file begins
}

// restore reads the file, if there is one, into the store's backlog.
func (b *savedBacklog) restore(source wire.Backlog) {
	b.source = source
	name := backlogName(b.dir.current().first)
	f, err := openExisting(b.dir.root, name, os.O_RDONLY)
	if err == nil {
		defer f.Close()
		b.start, err = source.Restore(bufio.NewReader(f))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.giveUp(fmt.Errorf("%s: %w", name, err))
	}
}

// size returns that of the file, or 0 if there is none.
func (b *savedBacklog) size() int64 {
	info, err := b.dir.root.Stat(backlogName(b.dir.current().first))
	if err != nil {
		return 0
	}
	return info.Size()
}

// isStale reports whether the file has commits that the store's backlog no longer does.
func (b *savedBacklog) isStale() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size() > 0 && (b.source == nil || b.start < b.source.Start())
}

// save writes the file for checkpoint n, which ends at an event. It does without if the
// disk is full, or is known to be.
func (b *savedBacklog) save(n uint64, through rowstore.EventID, budget *budget) (start uint64, err error) {
	name := backlogName(n)
	if b.source != nil && !budget.isShortOfSpace() {
		err = b.dir.install(name, func(f *os.File) (err error) {
			start, err = b.source.Save(&checkpointFile{file: f, budget: budget}, uint64(through))
			return err
		})
		if !isFull(err) {
			return start, err
		}
	}
	if b.source != nil {
		b.lost(cmp.Or(err, errDiskIsFull))
	}
	if err := b.dir.root.Remove(name); !errors.Is(err, fs.ErrNotExist) { // an earlier attempt's
		return 0, err
	}
	return 0, nil
}

// saved follows save, once the manifest names the checkpoint.
func (b *savedBacklog) saved(start uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.start = start
}

var errDiskIsFull = errors.New("the disk is full")

// giveUp removes the file, and reports whether there was one.
func (b *savedBacklog) giveUp(cause error) bool {
	name := backlogName(b.dir.current().first)
	if _, err := b.dir.root.Stat(name); err != nil || b.dir.remove(name) != nil {
		return false
	}
	b.lost(cause)
	return true
}

func (b *savedBacklog) lost(cause error) {
	b.report(fmt.Errorf("the saved backlog was given up (%w), so after a restart positions before the last checkpoint will have %w", cause, rowstore.ErrLagged))
}
