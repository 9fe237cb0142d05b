package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// blockBytes is the unit in which most file systems hand out space.
const blockBytes = 4096

// faults lets a test fail, pause or crash an operation on a file. It is nil otherwise.
type faults func(op, name string) error

func (f faults) do(op, name string, action func() error) error {
	if f != nil {
		if err := f(op, name); err != nil {
			return err
		}
	}
	return action()
}

// Every sync goes through one of these, so that a test can tell what a power cut would leave.
var syncFile, syncData = (*os.File).Sync, fdatasync

// install makes a file appear whole and durably, or not at all.
func (d *directory) install(name string, write func(*os.File) error) error {
	temp := name + tempSuffix
	if err := d.root.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := d.writeTemp(name, write)
	if err == nil {
		err = d.withRoom("rename", name, func() error { return d.root.Rename(temp, name) })
	}
	if err != nil {
		_ = d.root.Remove(temp) // the disk may be full; failing that, a sweep gets it
		return err
	}
	return d.fault.do("syncdir", name, d.sync)
}

func (d *directory) writeTemp(name string, write func(*os.File) error) error {
	var f *os.File
	err := d.withRoom("create", name, func() (err error) {
		f, err = d.root.OpenFile(name+tempSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	err = d.fault.do("write", name, func() error { return write(f) })
	if err == nil {
		err = d.fault.do("sync", name, func() error { return syncFile(f) })
	}
	return errors.Join(err, f.Close())
}

// installSmall is install for a manifest or a new log.
func (d *directory) installSmall(name string, content []byte) error {
	return d.install(name, func(f *os.File) error {
		return d.reserve.draw(func() error { return writeAt(f, content, 0) })
	})
}

// withRoom is for an operation that may need free space, if only for a moment.
func (d *directory) withRoom(op, name string, action func() error) error {
	return d.reserve.draw(func() error { return d.fault.do(op, name, action) })
}

func (d *directory) sync() error { return syncDirectory(d.root.Open, ".") }

func syncDirectory(open func(string) (*os.File, error), path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory that is open for reading
	}
	f, err := open(path)
	if err != nil {
		return err
	}
	return errors.Join(syncFile(f), f.Close())
}

// Paths are never cleaned, as filepath.Join, Dir and Abs would: after a symbolic link,
// only the system knows where ".." leads.
const separator = string(filepath.Separator)

// makeDirectory is os.MkdirAll, made durable.
func makeDirectory(path string) error {
	_, err := os.Stat(path)
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), separator))
	if !errors.Is(err, fs.ErrNotExist) || name == "" || path == "." {
		return err
	}
	if parent == "" {
		parent = "."
	}
	if err := makeDirectory(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDirectory(os.Open, parent)
}

// openExisting opens a file even if it has been moved elsewhere and linked to, which
// an os.Root refuses.
func openExisting(root *os.Root, name string, flag int) (*os.File, error) {
	if info, err := root.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return os.OpenFile(root.Name()+separator+name, flag, 0)
	}
	return root.OpenFile(name, flag, 0)
}

func writeAt(f *os.File, b []byte, offset int64) error {
	_, err := f.WriteAt(b, offset)
	return err
}

var zeros [blockBytes]byte

// writeZeros goes a block at a time. A larger write is cached as one unit, all of which
// counts as dirty whenever a record goes into it.
func writeZeros(f *os.File, from, to int64) error {
	for from < to {
		n := min(to-from, blockBytes-from%blockBytes)
		if err := writeAt(f, zeros[:n], from); err != nil {
			return err
		}
		from += n
	}
	return nil
}

// isFull reports whether freeing space might cure an error.
func isFull(err error) bool {
	const handleDiskFull, diskFull, quotaExceeded = 39, 112, 1295 // on Windows
	errno, _ := errors.AsType[syscall.Errno](err)
	if runtime.GOOS == "windows" && (errno == handleDiskFull || errno == diskFull || errno == quotaExceeded) {
		return true
	}
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT
}
