package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/rowstore-go/rowstore"
)

// Restore makes a new directory from a backup: the bytes that [rowstore.Snapshot.WriteTo]
// wrote. [Open] then gives the store as it was, with the same id, event ids, generation,
// removed ids and position. Positions later than the backup get [rowstore.ErrDiverged].
//
// It is all or nothing. A directory that already holds a store, even a damaged one, gets
// [fs.ErrExist] and is left alone. Damaged input gets [rowstore.ErrCorrupt], and a newer
// format [errors.ErrUnsupported]. Restore needs the memory to load the store.
func Restore(dir string, saved io.Reader) error {
	if err := restoreBackup(dir, saved); err != nil {
		return fmt.Errorf("journal: restoring %q: %w", dir, err)
	}
	return nil
}

func restoreBackup(path string, saved io.Reader) (err error) {
	if saved == nil {
		return fmt.Errorf("the reader is nil: %w", rowstore.ErrInvalidArgument)
	}
	snapshot, err := rowstore.LoadSnapshot(saved)
	if err != nil {
		return err
	}
	d, err := lockDirectory(path, nil)
	if errors.Is(err, ErrLocked) {
		return fmt.Errorf("%w: %w", err, fs.ErrExist)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	return restoreInto(d, snapshot)
}

func restoreInto(d *directory, snapshot *rowstore.Snapshot) (err error) {
	if d.manifest, err = readManifest(d.root); err == nil && d.manifest.first == 0 {
		err = checkUnnamedLog(d.root, d.manifest)
	}
	switch {
	case d.manifest.first != 0, errors.Is(err, rowstore.ErrCorrupt), errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("it holds a store; move that away first: %w", fs.ErrExist)
	case err != nil:
		return err
	}
	return d.create(snapshot)
}
