//go:build unix && !aix && !solaris

package journal

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// lockRoot locks the directory itself, which cannot be removed or replaced without
// the store. It also locks the lock file, which is all that releases of version 1 heed.
func lockRoot(root *os.Root) (io.Closer, error) {
	dir, err := hold(root.Open("."))
	if err != nil {
		return nil, err
	}
	file, err := hold(os.OpenFile(root.Name()+separator+lockName, os.O_RDWR|os.O_CREATE, 0o600))
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return append(file, dir...), nil
}

// checkUnlocked gets ErrLocked for a log that a release of version 1 has open.
func checkUnlocked(root *os.Root, name string) error {
	log, err := hold(openExisting(root, name, os.O_RDONLY))
	return errors.Join(err, log.Close())
}

// hold locks a file that was just opened. It uses flock, which, unlike fcntl's locks,
// also keeps out this process.
func hold(f *os.File, err error) (flocked, error) {
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return flocked{f}, nil
	}
	_ = f.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return nil, &os.PathError{Op: "flock", Path: f.Name(), Err: err}
}

type flocked []*os.File

// Close unlocks first, since a child between fork and exec would keep a lock alive.
func (files flocked) Close() (err error) {
	for _, f := range files {
		err = errors.Join(err, syscall.Flock(int(f.Fd()), syscall.LOCK_UN), f.Close())
	}
	return err
}
