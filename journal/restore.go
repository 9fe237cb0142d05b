package journal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// restored is a store read back from its files, and what they were like.
type restored struct {
	replica    *rowstore.Replica
	checkpoint checkpointSize
	logs       []logExtent
	logBytes   int64
}

// A loader is [rowstore.LoadReplica], with its options.
type loader func(io.Reader) (*rowstore.Replica, error)

// restore reads the store that a manifest names. It changes nothing.
func restore(root *os.Root, m manifest, load loader) (*restored, error) {
	// All are opened before any is read, since an open file outlasts its removal by
	// another process's checkpoint.
	checkpoint, err := openExisting(root, checkpointName(m.first), os.O_RDONLY)
	if err != nil {
		return nil, inFile(checkpointName(m.first), err)
	}
	defer checkpoint.Close()
	var logs []*os.File
	for n := m.first; n <= m.last; n++ {
		f, err := openExisting(root, logName(n), os.O_RDONLY)
		if err != nil {
			return nil, inFile(logName(n), err)
		}
		defer f.Close()
		logs = append(logs, f)
	}
	if err := checkUnnamedLog(root, m); err != nil {
		return nil, err
	}

	r := new(restored)
	if err := r.load(checkpoint, load); err != nil {
		return nil, inFile(checkpointName(m.first), err)
	}
	for i, f := range logs {
		n := m.first + uint64(i)
		extent, err := readLog(f, n, r.apply)
		if err != nil {
			return nil, inFile(logName(n), err)
		}
		r.logs = append(r.logs, extent)
	}
	if last := r.replica.Store().LastEventID(); last < m.event {
		return nil, corruptf("the files end at event %d, but had reached event %d", last, m.event)
	}
	return r, nil
}

// checkUnnamedLog notices a manifest older than the files around it. A crash can
// leave the next log unnamed, but only empty.
func checkUnnamedLog(root *os.Root, m manifest) error {
	name := logName(m.last + 1)
	f, err := openExisting(root, name, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return inFile(name, err)
	}
	defer f.Close()
	_, err = readLog(f, m.last+1, func([]byte) error {
		return corruptf("it has commits, but the manifest does not name it")
	})
	return inFile(name, err)
}

// isOutdated reports whether any log is of version 1.
func (r *restored) isOutdated() bool {
	return slices.ContainsFunc(r.logs, func(e logExtent) bool { return e.bolt })
}

func (r *restored) load(f *os.File, load loader) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	r.replica, err = load(f)
	if err != nil {
		return err
	}
	r.checkpoint = checkpointSize{file: info.Size(), live: r.replica.Store().Stats().Bytes}
	return nil
}

func (r *restored) apply(data []byte) error {
	r.logBytes += loggedBytes(data)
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
