package journal

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// fdatasync is f.Sync, but for metadata that reading does not need, such as times.
func fdatasync(f *os.File) error {
	return retryInterrupted("fdatasync", f, syscall.Fdatasync)
}

// plainlyInPlace reports whether a name in a directory leads to a file, and that has at
// least a size. Unlike Stat it does not ask for times: since Linux 6.13 that has the next
// write record a new one, which on some file systems adds half to the cost of its sync.
func plainlyInPlace(dir *os.File, name string, file fs.FileInfo, size int64) bool {
	const mask = unix.STATX_INO | unix.STATX_SIZE
	var now unix.Statx_t
	err := retryInterrupted("statx", dir, func(fd int) error { return unix.Statx(fd, name, 0, mask, &now) })
	was, ok := file.Sys().(*syscall.Stat_t)
	return err == nil && ok && now.Mask&mask == mask && now.Size >= uint64(size) &&
		now.Ino == was.Ino && unix.Mkdev(now.Dev_major, now.Dev_minor) == uint64(was.Dev) //nolint:unconvert // its type depends on the architecture
}

// allocate gives a file blocks between two offsets, where it holds only zeros or
// has yet to reach. If it fails, it may have given it some.
func allocate(f *os.File, from, to int64) error {
	err := retryInterrupted("fallocate", f, func(fd int) error {
		if plainlyLacks(fd, to-from) {
			return syscall.ENOSPC
		}
		return syscall.Fallocate(fd, 0, from, to-from)
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return writeZeros(f, from, to)
	}
	return err
}

// plainlyLacks spares other programs a disk that fills up for a moment with each
// hopeless request. Small ones are just tried, since root may use more than is reported.
func plainlyLacks(fd int, bytes int64) bool {
	var disk syscall.Statfs_t
	return bytes > 16<<20 && syscall.Fstatfs(fd, &disk) == nil && disk.Blocks > 0 &&
		disk.Bavail*uint64(disk.Bsize) < uint64(bytes)
}

func retryInterrupted(op string, f *os.File, call func(fd int) error) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var result error = syscall.EINTR
	err = raw.Control(func(fd uintptr) {
		for errors.Is(result, syscall.EINTR) {
			result = call(int(fd))
		}
	})
	if err == nil && result != nil {
		err = &os.PathError{Op: op, Path: f.Name(), Err: result}
	}
	return err
}
