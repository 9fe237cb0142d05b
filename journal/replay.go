package journal

import (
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
	removes    bool // some logged commit removes a row
}

// restore reads the store that a manifest names. It changes no file.
func restore(root *os.Root, m manifest, opts []rowstore.Option) (*restored, error) {
	files, err := openFileSet(root, m)
	if err != nil {
		return nil, err
	}
	defer files.close()
	r := new(restored)
	if err := r.load(files.checkpoint, opts); err != nil {
		return nil, files.inCheckpoint(err)
	}
	r.logs, err = files.replay(r.apply, r.replica.Store().LastEventID)
	return r, err
}

// isOutdated reports whether any log is of version 1.
func (r *restored) isOutdated() bool {
	return slices.ContainsFunc(r.logs, func(e logExtent) bool { return e.bolt })
}

func (r *restored) load(f *os.File, opts []rowstore.Option) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	r.replica, err = rowstore.LoadReplica(f, opts...)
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
	_, removed := c.Counts()
	r.removes = r.removes || removed > 0
	// A checkpoint is taken after its log has begun, so the two may overlap.
	if s := r.replica.Store(); c.StoreID() == s.ID() && c.LastEventID() <= s.LastEventID() {
		return nil
	}
	if err := r.replica.Apply(c); err != nil {
		return corruptf("%v", err)
	}
	return nil
}
