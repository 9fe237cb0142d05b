package journal

import (
	"errors"
	"io/fs"
	"os"

	"github.com/rowstore-go/rowstore"
)

// A fileSet is the checkpoint and the logs that a manifest names, open for reading.
type fileSet struct {
	manifest   manifest
	checkpoint *os.File
	logs       []*os.File
}

// openFileSet opens all the files before any is read, since an open file outlasts its
// removal by another process's checkpoint.
func openFileSet(root *os.Root, m manifest) (*fileSet, error) {
	checkpoint, err := openExisting(root, checkpointName(m.first), os.O_RDONLY)
	if err != nil {
		return nil, inFile(checkpointName(m.first), err)
	}
	files := &fileSet{manifest: m, checkpoint: checkpoint}
	for n := m.first; n <= m.last; n++ {
		f, err := openExisting(root, logName(n), os.O_RDONLY)
		if err != nil {
			files.close()
			return nil, inFile(logName(n), err)
		}
		files.logs = append(files.logs, f)
	}
	if err := checkUnnamedLog(root, m); err != nil {
		files.close()
		return nil, err
	}
	return files, nil
}

func (s *fileSet) close() {
	_ = s.checkpoint.Close()
	for _, f := range s.logs {
		_ = f.Close()
	}
}

// inCheckpoint names the checkpoint as the file that err is about.
func (s *fileSet) inCheckpoint(err error) error { return inFile(checkpointName(s.manifest.first), err) }

// replay lends the logs' commits to apply, in order. It then checks that they have
// brought lastEvent as far as the manifest says.
func (s *fileSet) replay(apply func(commit []byte) error, lastEvent func() rowstore.EventID) ([]logExtent, error) {
	var extents []logExtent
	for i, f := range s.logs {
		n := s.manifest.first + uint64(i)
		extent, err := readLog(f, n, apply)
		if err != nil {
			return nil, inFile(logName(n), err)
		}
		extents = append(extents, extent)
	}
	if last := lastEvent(); last < s.manifest.event {
		return nil, corruptf("the files end at event %d, but had reached event %d", last, s.manifest.event)
	}
	return extents, nil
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
