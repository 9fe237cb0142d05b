package journal

import (
	"errors"
	"io/fs"
	"os"

	"github.com/rowstore-go/rowstore"
)

// restored is a store read back from its files, and how large they were.
type restored struct {
	replica    *rowstore.Replica
	checkpoint checkpointSize
	logBytes   int64
}

// restore reads the directory's store, having saved empty there if it has none.
// It alters an existing store's files only once all of them have proved sound.
func restore(d *directory, empty *rowstore.Snapshot, opts []rowstore.Option) (*restored, error) {
	if err := d.readManifest(); err != nil {
		return nil, err
	}
	if err := checkUnnamedLog(d); err != nil {
		return nil, err
	}
	if d.current().first == 0 {
		if err := d.create(empty); err != nil {
			return nil, err
		}
	}
	m, r := d.current(), new(restored)
	if err := r.load(d.file(checkpointName(m.first)), opts); err != nil {
		return nil, inFile(checkpointName(m.first), err)
	}
	for n := m.first; n <= m.last; n++ {
		if err := readLog(d.file(logName(n)), n, r.apply); err != nil {
			return nil, inFile(logName(n), err)
		}
	}
	last := r.replica.Store().LastEventID()
	if last < m.event {
		return nil, corruptf("the files end at event %d, but had reached event %d", last, m.event)
	}

	// A new log is named a moment before writing moves to it, so either of the
	// last two may hold the last commit.
	for n := max(m.first+1, m.last) - 1; n <= m.last && last > m.event; n++ {
		if err := settleLog(d.file(logName(n))); err != nil {
			return nil, err
		}
	}
	if err := syncDirectory(d.path); err != nil { // the manifest, too, may be only in the cache
		return nil, err
	}
	d.sweep()
	return r, nil
}

// checkUnnamedLog notices a manifest older than the files around it. A crash can
// leave the next log unnamed, but only empty.
func checkUnnamedLog(d *directory) error {
	n := d.current().last + 1
	err := readLog(d.file(logName(n)), n, func([]byte) error {
		return corruptf("it has commits, but the manifest does not name it")
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return inFile(logName(n), err)
}

func (r *restored) load(path string, opts []rowstore.Option) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if r.replica, err = rowstore.LoadReplica(f, opts...); err != nil {
		return err
	}
	r.checkpoint = checkpointSize{file: info.Size(), live: r.replica.Store().Stats().Bytes}
	return nil
}

func (r *restored) apply(data []byte) error {
	r.logBytes += int64(len(data))
	var c rowstore.Commit
	if err := c.UnmarshalBinary(data); err != nil {
		return err
	}
	// A checkpoint is taken after its log has begun, so the two may overlap.
	if s := r.replica.Store(); c.StoreID() == s.ID() && c.LastEventID() <= s.LastEventID() {
		return nil
	}
	if err := r.replica.Apply(c); err != nil {
		return corruptf("%v", err)
	}
	return nil
}
