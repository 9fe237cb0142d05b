package journal

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/rowstore-go/rowstore"
)

// ReadSnapshot returns the store kept in dir, with every commit that was synced before
// the call, and perhaps some later ones. The directory may be closed, or open in any
// process, whose writers do not wait. It may be read-only, and of either format
// version: ReadSnapshot takes no lock, and changes and creates nothing. Nor does it
// move [rowstore.NewRowID].
//
// It takes a few times as long as [Open], because it merges the logs into the checkpoint
// before loading that. It needs memory for the store and for the logs' changes. Saving
// the result with [rowstore.Snapshot.WriteTo] makes a backup.
//
// If there is no store in dir, the error wraps [fs.ErrNotExist]. Damage and newer
// formats get the errors that Open gives.
func ReadSnapshot(dir string) (*rowstore.Snapshot, error) {
	s, err := readSnapshot(dir, mergeFiles)
	if err != nil {
		return nil, fmt.Errorf("journal: reading %q: %w", dir, err)
	}
	return s, nil
}

func readSnapshot(dir string, merge func(*fileSet) (*rowstore.Snapshot, error)) (*rowstore.Snapshot, error) {
	if dir == "" {
		return nil, errEmptyPath
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	// Files that a writer changes between two looks can seem missing or out of step.
	// But the writer moves on, so only a real fault is found twice in the same place.
	type failure struct {
		manifest manifest
		text     string
	}
	var last failure
	for {
		m, s, err := readSnapshotOnce(root, merge)
		if err == nil {
			return s, nil
		}
		this := failure{m, err.Error()}
		if this == last {
			return nil, err
		}
		last = this
	}
}

func readSnapshotOnce(root *os.Root, merge func(*fileSet) (*rowstore.Snapshot, error)) (manifest, *rowstore.Snapshot, error) {
	m, err := readManifest(root)
	if err != nil {
		return m, nil, err
	}
	if m.first == 0 {
		if err := checkUnnamedLog(root, m); err != nil {
			return m, nil, err
		}
		return m, nil, fmt.Errorf("it holds no store: %w", fs.ErrNotExist)
	}
	files, err := openFileSet(root, m)
	if err != nil {
		return m, nil, err
	}
	defer files.close()
	s, err := merge(files)
	return m, s, err
}
