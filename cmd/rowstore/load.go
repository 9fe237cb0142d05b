package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// How files start, in every version; see docs/formats.md. The library calls any
// other start damage, which would mislead someone who named the wrong file.
const (
	storeMagic  = "rowstore.store\n\x00"
	commitMagic = "rowstore.commit\n"
)

// load returns a saved store, read-only and under the id it was saved with.
func load(file string) (*rowstore.Store, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if stat, err := f.Stat(); err == nil && stat.IsDir() {
		return nil, fmt.Errorf("%s is a directory, not a saved store; if it is a journal, open it with journal.Open and save it with Snapshot.WriteTo", file)
	}

	in := bufio.NewReader(f)
	start, err := in.Peek(len(storeMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(start) == 0:
		return nil, fmt.Errorf("%s is empty, not a saved store", file)
	case string(start) == commitMagic:
		return nil, fmt.Errorf("%s is a single commit, not a saved store", file)
	case !strings.HasPrefix(storeMagic, string(start)):
		return nil, fmt.Errorf("%s is not a saved store, as Snapshot.WriteTo writes", file)
	}
	replica, err := rowstore.LoadReplica(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", file, strings.TrimPrefix(err.Error(), "rowstore: "))
	}
	return replica.Store(), nil
}
