package journal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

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

// install makes a file appear whole and durably, or not at all. build must sync it.
func (d *directory) install(name string, build func(path string) error) error {
	temp := d.file(name + tempSuffix)
	if err := os.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := d.fault.do("create", name, func() error { return build(temp) })
	if err == nil {
		err = d.fault.do("rename", name, func() error { return os.Rename(temp, d.file(name)) })
	}
	if err != nil {
		_ = os.Remove(temp) // the disk may be full; failing that, a sweep gets it
		return err
	}
	return d.fault.do("syncdir", name, func() error { return syncDirectory(d.path) })
}

func (d *directory) writeFile(name string, write func(io.Writer) error) error {
	return d.install(name, func(path string) error {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if err = d.fault.do("write", name, func() error { return write(&pacedFile{file: f}) }); err == nil {
			err = d.fault.do("sync", name, f.Sync)
		}
		return errors.Join(err, f.Close())
	})
}

// A pacedFile syncs as it goes. On many file systems a commit's sync would
// otherwise wait behind a whole checkpoint's.
type pacedFile struct {
	file     *os.File
	unsynced int
}

func (p *pacedFile) Write(b []byte) (int, error) {
	n, err := p.file.Write(b)
	if p.unsynced += n; err == nil && p.unsynced >= 8<<20 {
		p.unsynced, err = 0, p.file.Sync()
	}
	return n, err
}

// makeDirectory is os.MkdirAll, made durable.
func makeDirectory(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeDirectory(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDirectory(parent)
}

func syncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory that os.Open opened
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
