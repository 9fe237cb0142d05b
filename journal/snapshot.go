package journal

import (
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/peek"
)

// ReadSnapshot returns the store kept in dir, with every commit that was synced before
// the call, and perhaps some later ones. The directory may be closed, or open in any
// process, whose writers do not wait. It may be read-only, and of either format
// version: ReadSnapshot takes no lock, and changes and creates nothing. Nor does it
// move [rowstore.NewRowID].
//
// It costs as much time and memory as [Open]. Saving the result with
// [rowstore.Snapshot.WriteTo] makes a backup.
//
// If there is no store in dir, the error wraps [fs.ErrNotExist]. Damage and newer
// formats get the errors that Open gives.
func ReadSnapshot(dir string) (*rowstore.Snapshot, error) {
	s, err := readSnapshot(dir, func(r io.Reader) (*rowstore.Replica, error) {
		return rowstore.LoadReplica(peek.Reader{Reader: r})
	})
	if err != nil {
		return nil, fmt.Errorf("journal: reading %q: %w", dir, err)
	}
	return s, nil
}

func readSnapshot(dir string, load loader) (*rowstore.Snapshot, error) {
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
		m, r, err := peekAt(root, load)
		if err == nil {
			return r.replica.Store().Snapshot(), nil
		}
		this := failure{m, err.Error()}
		if this == last {
			return nil, err
		}
		last = this
	}
}

func peekAt(root *os.Root, load loader) (manifest, *restored, error) {
	m, err := readManifest(root)
	if err != nil {
		return m, nil, err
	}
	if m.first != 0 {
		r, err := restore(root, m, load)
		return m, r, err
	}
	if err := checkUnnamedLog(root, m); err != nil {
		return m, nil, err
	}
	return m, nil, fmt.Errorf("it holds no store: %w", fs.ErrNotExist)
}
