package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"

	"github.com/rowstore-go/rowstore"
)

var errUnavailable = errors.New("the sink is unavailable")

// A batch is some rows, and the position that they bring the sink to.
type batch struct {
	Position rowstore.Position
	Rows     []shipped
}

type shipped struct {
	ID     rowstore.RowID
	Number int
}

// A sink stands for a remote database, where a batch would be one transaction. Here it
// is one line of a file. It remembers only its position, so it cannot weed out rows that come twice.
type sink struct {
	file     *os.File
	position rowstore.Position
}

func openSink(path string) (*sink, error) {
	batches, size, err := readBatches(path)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	s := &sink{file: f}
	if err := os.Truncate(path, size); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	for _, b := range batches {
		s.position = b.Position
	}
	return s, nil
}

// readBatches also returns their size, which leaves out a last line that was cut short.
func readBatches(path string) (batches []batch, size int64, err error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var b batch
		if err := json.Unmarshal(line, &b); err != nil {
			return nil, 0, fmt.Errorf("%s: line %d: %w", path, len(batches)+1, err)
		}
		batches = append(batches, b)
	}
	return batches, int64(len(data)), nil
}

// deliver fails about one time in four: before the batch is stored, or after.
func (s *sink) deliver(b batch) error {
	luck := rand.N(8)
	if luck == 0 {
		return fmt.Errorf("the request was lost: %w", errUnavailable)
	}
	if err := json.NewEncoder(s.file).Encode(b); err != nil {
		return err
	}
	if err := s.file.Sync(); err != nil {
		return err
	}
	s.position = b.Position
	if luck == 1 {
		return fmt.Errorf("the reply was lost: %w", errUnavailable)
	}
	return nil
}

func (s *sink) close() { _ = s.file.Close() } // every batch has been synced
