package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/rowstore-go/rowstore"
)

const (
	lockName     = "lock"
	manifestName = "manifest"
	tempSuffix   = ".tmp"
)

func logName(n uint64) string        { return fmt.Sprintf("log-%08d", n) }
func checkpointName(n uint64) string { return fmt.Sprintf("checkpoint-%08d", n) }

// numberOf returns the number of a log or checkpoint, and false for other names.
func numberOf(name string) (uint64, bool) {
	_, digits, _ := strings.Cut(name, "-")
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, err == nil && (name == logName(n) || name == checkpointName(n))
}

// A directory owns the files. Each is durable before the manifest names it, and
// is removed only once a durable manifest no longer does. So a crash, or a
// failure that leaves either the old manifest or the new one, loses nothing.
type directory struct {
	path  string
	lock  io.Closer
	fault faults

	mu       sync.Mutex // held while the manifest is replaced
	manifest manifest
}

func lockDirectory(path string, fault faults) (*directory, error) {
	if path == "" {
		return nil, fmt.Errorf("the path is empty: %w", rowstore.ErrInvalidArgument)
	}
	path, err := filepath.Abs(path) // the process may change directory later
	if err != nil {
		return nil, err
	}
	if err := makeDirectory(path); err != nil {
		return nil, err
	}
	lock, err := lockFile(filepath.Join(path, lockName))
	if err != nil {
		return nil, err
	}
	return &directory{path: path, lock: lock, fault: fault}, nil
}

func (d *directory) unlock() error { return d.lock.Close() }

func (d *directory) file(name string) string { return filepath.Join(d.path, name) }

// readManifest leaves the zero manifest if no store was ever completed here.
func (d *directory) readManifest() error {
	b, err := os.ReadFile(d.file(manifestName))
	if err == nil {
		d.manifest, err = decodeManifest(b)
		return inFile(manifestName, err)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, err := os.ReadDir(d.path)
	for _, e := range entries {
		if _, ours := numberOf(e.Name()); ours {
			return corruptf("%s is missing, though %s is there", manifestName, e.Name())
		}
	}
	return err
}

func (d *directory) current() manifest {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.manifest
}

func (d *directory) update(change func(*manifest)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.manifest
	change(&m)
	err := d.writeFile(manifestName, func(w io.Writer) error {
		_, err := w.Write(m.encode())
		return err
	})
	if err == nil {
		d.manifest = m
	}
	return err
}

// create starts a store. The zero manifest goes first, so that a crash part of
// the way through does not look like a store that has lost its manifest.
func (d *directory) create(empty *rowstore.Snapshot) error {
	if err := d.update(func(*manifest) {}); err != nil {
		return err
	}
	_, err := d.addCheckpoint(1, empty)
	return err
}

// addLog starts the next log, given that the files so far reach an event. Calls
// must not overlap.
func (d *directory) addLog(reached rowstore.EventID) (*logFile, error) {
	n := d.current().last + 1
	if err := d.install(logName(n), createLog); err != nil {
		return nil, err
	}
	l, err := openLog(d.file(logName(n)), n, d.fault)
	if err != nil {
		return nil, err
	}
	if err := d.update(func(m *manifest) { m.last, m.event = n, max(m.event, reached) }); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// addCheckpoint replaces the files numbered below n with a snapshot, which must
// hold all their commits.
func (d *directory) addCheckpoint(n uint64, s *rowstore.Snapshot) (checkpointSize, error) {
	size := checkpointSize{live: s.Stats().Bytes}
	err := d.writeFile(checkpointName(n), func(w io.Writer) (err error) {
		size.file, err = s.WriteTo(w)
		return err
	})
	if err == nil {
		err = d.update(func(m *manifest) { m.first, m.event = n, max(m.event, s.LastEventID()) })
	}
	if err == nil {
		d.sweep()
	}
	return size, err
}

// seal records the last event, after which even the last commit cannot go
// missing unnoticed.
func (d *directory) seal(last rowstore.EventID) error {
	if d.current().event >= last {
		return nil
	}
	return d.update(func(m *manifest) { m.event = last })
}

// sweep removes the journal's files that the manifest does not name. No file may
// be in the making. What it cannot remove is harmless, and waits for the next.
func (d *directory) sweep() {
	m := d.current()
	entries, _ := os.ReadDir(d.path)
	for _, e := range entries {
		name, temp := strings.CutSuffix(e.Name(), tempSuffix)
		n, numbered := numberOf(name)
		named := name == checkpointName(m.first) || name == logName(n) && m.first <= n && n <= m.last
		if numbered && (temp || !named) || temp && name == manifestName {
			_ = d.fault.do("remove", e.Name(), func() error { return os.Remove(d.file(e.Name())) })
		}
	}
}
