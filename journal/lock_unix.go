//go:build unix && !aix && !solaris

package journal

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// lockFile uses flock, which, unlike fcntl's locks, also keeps out this process.
func lockFile(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &os.PathError{Op: "flock", Path: path, Err: err}
	}
	return flocked{f}, nil
}

type flocked struct{ file *os.File }

func (l flocked) Close() error { return closeLocked(l.file) }

// closeLocked unlocks first, since a mapping, or a child between fork and exec,
// would keep the lock alive.
func closeLocked(f *os.File) error {
	return errors.Join(syscall.Flock(int(f.Fd()), syscall.LOCK_UN), f.Close())
}
