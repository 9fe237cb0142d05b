package journal

import (
	"errors"
	"io"
	"os"
	"syscall"
)

const errSharingViolation = syscall.Errno(32)

// lockRoot opens the lock file unshared. That also keeps out this process, and keeps
// the file from being removed or replaced.
func lockRoot(root *os.Root) (io.Closer, error) {
	path := root.Name() + separator + lockName
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	h, err := syscall.CreateFile(name, syscall.GENERIC_READ|syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if errors.Is(err, errSharingViolation) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(h), path), nil
}

// checkUnlocked has nothing to add to a lock file that cannot be removed.
func checkUnlocked(*os.Root, string) error { return nil }
