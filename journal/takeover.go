package journal

import (
	"errors"
	"os"

	"github.com/rowstore-go/rowstore"
)

// takeOver reads a locked directory's store, having saved empty there if it has none,
// and clears up after the last run. It alters an existing store's files only once all
// of them have proved sound.
func takeOver(d *directory, empty *rowstore.Snapshot, opts []rowstore.Option) (_ *restored, err error) {
	d.manifest, err = readManifest(d.root)
	if err == nil && d.manifest.first == 0 {
		err = createStore(d, empty)
	}
	if err == nil && d.manifest.version < formatVersion {
		err = checkNoOldWriter(d)
	}
	if err != nil {
		return nil, err
	}
	m := d.manifest
	r, err := restore(d.root, m, opts)
	if err != nil {
		return nil, err
	}

	sealed := r.replica.Store().LastEventID() == m.event
	for i, extent := range r.logs {
		// A version 1 log does not say whether it was finished, but the manifest does.
		if extent.finished || extent.bolt && sealed {
			continue
		}
		if err := recoverLog(d, m.first+uint64(i), extent); err != nil {
			return nil, err
		}
	}
	if err := d.sync(); err != nil { // the manifest, too, may be only in the cache
		return nil, err
	}
	_ = d.sweep()

	// A store on a full disk can still be read. Its first write upgrades it.
	if err := d.upgrade(); err != nil && !isFull(err) {
		return nil, err
	}
	return r, nil
}

func createStore(d *directory, first *rowstore.Snapshot) error {
	if err := checkUnnamedLog(d.root, d.manifest); err != nil {
		return err
	}
	return d.create(first)
}

// checkNoOldWriter notices an older release that is writing, though its lock file has gone.
func checkNoOldWriter(d *directory) error {
	for n := d.manifest.first; n <= d.manifest.last; n++ {
		if err := checkUnlocked(d.root, logName(n)); err != nil {
			return inFile(logName(n), err)
		}
	}
	return nil
}

// recoverLog makes durable what readLog saw, and cuts off the rest. A process that died,
// or whose sync failed, may have left its last write in the cache alone, and after a
// failure the cache calls it clean. So that is written again, unchanged.
func recoverLog(d *directory, number uint64, extent logExtent) (err error) {
	f, err := openExisting(d.root, logName(number), os.O_RDWR)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	last := make([]byte, extent.lastTo-extent.lastFrom)
	if err := readAt(f, last, extent.lastFrom); err != nil {
		return err
	}
	return d.withRoom("recover", logName(number), func() error {
		if err := writeAt(f, last, extent.lastFrom); err != nil {
			return err
		}
		if extent.bolt {
			return syncData(f)
		}
		return finishLog(f, extent.lastTo)
	})
}
