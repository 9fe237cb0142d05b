//go:build unix

package journal

import (
	"bytes"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sectorBytes = 512

// A cache is what a file system holds of one directory. Each history in it starts with
// what is durable, and ends with what a process sees.
type cache struct {
	linked  bool             // the directory's own name is durable
	entries []map[string]int // the history of the directory: inode numbers by name
	inodes  [][][]byte       // the history of each file
}

// cacheOf returns a cache in which files are durable.
func cacheOf(files contents) cache {
	c := cache{linked: true, entries: []map[string]int{{}}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		c.entries[0][name] = len(c.inodes)
		c.inodes = append(c.inodes, [][]byte{files[name]})
	}
	return c
}

func (c cache) clone() cache {
	c.entries, c.inodes = slices.Clip(c.entries), slices.Clone(c.inodes)
	for i, history := range c.inodes {
		c.inodes[i] = slices.Clip(history)
	}
	return c
}

// image returns what a power cut may leave. Each name, each file's size and each sector
// is from its own point in its history, which pick chooses from n.
func (c cache) image(pick func(n int) int) contents {
	files := contents{}
	if !c.linked && pick(2) == 0 {
		return files
	}
	names := map[string]int{}
	for _, entries := range c.entries {
		maps.Copy(names, entries)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		inode, ok := c.entries[pick(len(c.entries))][name]
		if !ok {
			continue
		}
		history := c.inodes[inode]
		data := make([]byte, len(history[pick(len(history))]))
		for at := 0; at < len(data); at += sectorBytes {
			// A sector that a version did not reach stays as it was before, or blank.
			for _, version := range history[:1+pick(len(history))] {
				if at < len(version) {
					copy(data[at:min(at+sectorBytes, len(data))], version[at:])
				}
			}
		}
		files[name] = data
	}
	return files
}

func oldest(int) int   { return 0 }
func newest(n int) int { return n - 1 }

// images returns the image that has lost all it can, the one that has lost nothing, each
// that has lost only the changes to one name, and some at random. None is there twice.
func (c cache) images(random *rand.Rand, atRandom int) []contents {
	old, whole := c.image(oldest), c.image(newest)
	all := []contents{old, whole}
	for _, name := range slices.Sorted(maps.Keys(whole)) {
		all = append(all, whole.with(name, old[name]))
	}
	for range atRandom {
		all = append(all, c.image(random.IntN))
	}
	var images []contents
	for _, image := range all {
		if !slices.ContainsFunc(images, func(other contents) bool { return maps.EqualFunc(image, other, bytes.Equal) }) {
			images = append(images, image)
		}
	}
	return images
}

// A cachedDisk follows a real directory, and takes over its syncs to keep a cache of it.
// The lock and the reserve hold no data, and are left out.
type cachedDisk struct {
	t     *testing.T
	dir   string
	onCut func(cache) // is given each state in which the power may fail

	mu    sync.Mutex
	cache cache
	files map[int]*os.File // by inode number; held open so that the system reuses none
}

// newCachedDisk makes a directory as a process would see it with a cache.
func newCachedDisk(t *testing.T, from cache, onCut func(cache)) *cachedDisk {
	t.Helper()
	d := &cachedDisk{t: t, dir: from.image(newest).write(t), onCut: onCut, cache: from.clone(), files: map[int]*os.File{}}
	t.Cleanup(func() {
		for _, f := range d.files {
			_ = f.Close()
		}
	})
	for name, inode := range from.entries[len(from.entries)-1] {
		f, err := os.Open(filepath.Join(d.dir, name))
		require.NoError(t, err)
		d.files[inode] = f
	}
	return d
}

// withSyncs calls f with every sync of the package replaced.
func withSyncs(replacement func(*os.File) error, f func()) {
	file, data := syncFile, syncData
	defer func() { syncFile, syncData = file, data }()
	syncFile, syncData = replacement, replacement
	f()
}

// sync cuts the power first, when the most is at risk.
func (d *cachedDisk) sync(f *os.File) error {
	d.cut()
	d.mu.Lock()
	defer d.mu.Unlock()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	is := func(path string) bool {
		other, err := os.Stat(path)
		return err == nil && os.SameFile(info, other)
	}
	if inode, ok := d.inodeOf(info); ok {
		history := d.cache.inodes[inode]
		d.cache.inodes[inode] = history[len(history)-1:]
	} else if is(d.dir) {
		d.cache.entries = d.cache.entries[len(d.cache.entries)-1:]
	} else if is(filepath.Dir(d.dir)) {
		d.cache.linked = true
	}
	return nil
}

func (d *cachedDisk) cut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	assert.NoError(d.t, d.look())
	d.onCut(d.cache.clone())
}

// look adds the directory's present state to the histories.
func (d *cachedDisk) look() error {
	list, err := os.ReadDir(d.dir)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	entries := map[string]int{}
	for _, e := range list {
		if e.Name() == lockName || e.Name() == reserveName {
			continue
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		inode, known := d.inodeOf(info)
		if !known {
			inode, d.cache.inodes = len(d.cache.inodes), append(d.cache.inodes, [][]byte{nil})
			if d.files[inode], err = os.Open(filepath.Join(d.dir, e.Name())); err != nil {
				return err
			}
		}
		entries[e.Name()] = inode
		data := make([]byte, info.Size())
		if _, err := io.ReadFull(io.NewSectionReader(d.files[inode], 0, info.Size()), data); err != nil {
			return err
		}
		if history := d.cache.inodes[inode]; !bytes.Equal(data, history[len(history)-1]) {
			d.cache.inodes[inode] = append(history, data)
		}
	}
	if !maps.Equal(entries, d.cache.entries[len(d.cache.entries)-1]) {
		d.cache.entries = append(d.cache.entries, entries)
	}
	return nil
}

func (d *cachedDisk) inodeOf(info os.FileInfo) (int, bool) {
	for inode, f := range d.files {
		if other, err := f.Stat(); err == nil && os.SameFile(info, other) {
			return inode, true
		}
	}
	return 0, false
}
