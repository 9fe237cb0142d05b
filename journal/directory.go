package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/rowstore-go/rowstore"
)

const (
	lockName     = "lock"
	manifestName = "manifest"
	reserveName  = "journal-reserve"
	tempSuffix   = ".tmp"
)

func logName(n uint64) string        { return fmt.Sprintf("log-%08d", n) }
func checkpointName(n uint64) string { return fmt.Sprintf("checkpoint-%08d", n) }
func backlogName(n uint64) string    { return fmt.Sprintf("backlog-%08d", n) }

// numberOf returns the number of a log, checkpoint or backlog, and false for other names.
func numberOf(name string) (uint64, bool) {
	_, digits, _ := strings.Cut(name, "-")
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, err == nil && (name == logName(n) || name == checkpointName(n) || name == backlogName(n))
}

// A directory owns the files. Each is durable before the manifest names it, and
// is removed only once a durable manifest no longer does. So a crash, or a
// failure that leaves either the old manifest or the new one, loses nothing.
type directory struct {
	path    string   // for messages
	root    *os.Root // stays with the directory, should it or the process move
	self    *os.File // the directory itself
	lock    io.Closer
	reserve *reserve
	fault   faults

	mu       sync.Mutex // held while the manifest is replaced; taken before the reserve's
	manifest manifest
}

func lockDirectory(path string, fault faults) (*directory, error) {
	if path == "" {
		return nil, errEmptyPath
	}
	if err := makeDirectory(path); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	lock, err := lockRoot(root)
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	self, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, lock.Close(), root.Close())
	}
	return &directory{path: path, root: root, self: self, lock: lock, reserve: &reserve{root: root, fault: fault}, fault: fault}, nil
}

func (d *directory) close() error {
	return errors.Join(d.reserve.close(), d.self.Close(), d.root.Close(), d.lock.Close())
}

func (d *directory) current() manifest {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.manifest
}

// update replaces the manifest, with one of the current version.
func (d *directory) update(change func(*manifest)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.manifest
	m.version = formatVersion
	change(&m)
	err := d.installSmall(manifestName, m.encode())
	if err == nil {
		d.manifest = m
	}
	return err
}

// upgrade has older releases refuse the directory. It must come before any file that
// they would take for damage.
func (d *directory) upgrade() error {
	if d.current().version == formatVersion {
		return nil
	}
	return d.update(func(*manifest) {})
}

// create starts a store. A manifest that names nothing goes first, so that a crash
// part of the way through does not look like a store that has lost its manifest.
// One that is there already is written again, since it may be only in the cache.
func (d *directory) create(first *rowstore.Snapshot) error {
	// Whoever made the directory may not have synced its name. A parent that this
	// process cannot read or sync is no reason to refuse it.
	_ = syncDirectory(os.Open, d.path+separator+"..")
	if err := d.update(func(*manifest) {}); err != nil {
		return err
	}
	err := d.install(checkpointName(1), func(f *os.File) error {
		_, err := first.WriteTo(f)
		return err
	})
	if err != nil {
		return err
	}
	return d.startAt(1, first.LastEventID())
}

// addLog starts the next log, given that the files so far reach an event. Calls
// must not overlap.
func (d *directory) addLog(reached rowstore.EventID) (*logFile, error) {
	if err := d.upgrade(); err != nil {
		return nil, err
	}
	l, err := createLog(d, d.current().last+1)
	if err != nil {
		return nil, err
	}
	err = d.update(func(m *manifest) { m.last, m.event = l.number, max(m.event, reached) })
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// startAt replaces the files numbered below n with checkpoint n, which reaches an event.
// With the later logs it must hold all their commits.
func (d *directory) startAt(n uint64, reached rowstore.EventID) error {
	err := d.update(func(m *manifest) { m.first, m.event = n, max(m.event, reached) })
	if err == nil {
		_ = d.sweep()
	}
	return err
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
func (d *directory) sweep() error {
	m := d.current()
	entries, err := fs.ReadDir(d.root.FS(), ".")
	for _, e := range entries {
		name, temp := strings.CutSuffix(e.Name(), tempSuffix)
		n, numbered := numberOf(name)
		named := name == checkpointName(m.first) || name == backlogName(m.first) || name == logName(n) && m.first <= n && n <= m.last
		if numbered && (temp || !named) || temp && name == manifestName {
			err = errors.Join(err, d.remove(e.Name()))
		}
	}
	return err
}

func (d *directory) remove(name string) error {
	return d.fault.do("remove", name, func() error { return d.root.Remove(name) })
}
