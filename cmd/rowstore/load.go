package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

// How files start, in every version; see internal/wire/README.md and journal/README.md. The
// library calls any other start damage, which would mislead someone who named the wrong file.
const (
	storeMagic    = "rowstore.store\n\x00"
	commitMagic   = "rowstore.commit\n"
	manifestMagic = "rowstore.journal"
	logMagic      = "rowstore.log\n\x00\x00\x00"
)

var journalFileName = regexp.MustCompile(`^(lock|journal-reserve|(manifest|(log|checkpoint|backlog)-\d{8,})(\.tmp)?)$`)

// load returns the store in a file or a journal's directory.
func load(path string, stderr io.Writer) (*rowstore.Snapshot, error) {
	if isDirectory(path) {
		return loadJournal(path)
	}
	store, err := loadFile(path, stderr)
	if err != nil {
		return nil, err
	}
	return store.Snapshot(), nil
}

// loadStore is load, for what needs a store to register views on. That is read-only, and
// has the id that it was saved with.
func loadStore(path string, stderr io.Writer) (*rowstore.Store, error) {
	if !isDirectory(path) {
		return loadFile(path, stderr)
	}
	snapshot, err := loadJournal(path)
	if err != nil {
		return nil, err
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := snapshot.WriteTo(w)
		w.CloseWithError(err)
	}()
	return read(path, r)
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func loadJournal(dir string) (*rowstore.Snapshot, error) {
	snapshot, err := journal.ReadSnapshot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is a directory with no store in it; if it is a journal that you want, name the directory that was given to journal.Open", dir)
	}
	return snapshot, err
}

func loadFile(file string, stderr io.Writer) (*rowstore.Store, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	in := bufio.NewReader(f)
	peeked, err := in.Peek(len(storeMagic))
	start, dir := string(peeked), journalOf(file)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case dir != "" && start == storeMagic:
		fmt.Fprintln(stderr, "rowstore: warning:", printable(fmt.Sprintf("%s is a journal's checkpoint, and lacks any later commits; for the whole store, name the directory %s", file, dir)))
	case dir != "":
		return nil, fmt.Errorf("%s is only a part of a journal; name the directory %s", file, dir)
	case start == "":
		return nil, fmt.Errorf("%s is empty, not a saved store", file)
	case start == commitMagic:
		return nil, fmt.Errorf("%s is a single commit, not a saved store", file)
	case start == logMagic || start == manifestMagic:
		return nil, fmt.Errorf("%s is only a part of a journal; name the directory that it came from", file)
	case !strings.HasPrefix(storeMagic, start):
		return nil, fmt.Errorf("%s is not a saved store, as Snapshot.WriteTo writes", file)
	}
	return read(file, in)
}

func read(path string, from io.Reader) (*rowstore.Store, error) {
	replica, err := rowstore.LoadReplica(from)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "rowstore: "))
	}
	return replica.Store(), nil
}

// journalOf returns the directory of the journal that a file is part of, or "".
func journalOf(file string) string {
	file, err := filepath.EvalSymlinks(file)
	if err != nil || !journalFileName.MatchString(filepath.Base(file)) {
		return ""
	}
	dir := filepath.Dir(file)
	manifest, _ := os.ReadFile(filepath.Join(dir, "manifest"))
	if !strings.HasPrefix(string(manifest), manifestMagic) {
		return ""
	}
	return dir
}
