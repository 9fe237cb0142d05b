package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// A Commit is one or more changes, and where they left their store.
type Commit struct {
	Counters
	// The terms of its events and of the event before them; see package history.
	Term, PreviousTerm uint64
	Changes            []Change
}

// Encode returns the commit's binary form.
func (c *Commit) Encode() ([]byte, error) {
	var buf bytes.Buffer
	buf.Grow(192 + 18*len(c.Changes)) // enough for removals, which come in the largest commits
	header := binary.LittleEndian.AppendUint64(c.append(make([]byte, 0, 80)), c.Term)
	header = binary.AppendUvarint(header, c.Term^c.PreviousTerm) // one byte, but for a term's first commit
	w := commit.newWriter(&buf, header)
	for _, change := range c.Changes {
		if w.write(change) != nil {
			break
		}
	}
	_, err := w.close()
	return buf.Bytes(), err
}

// DecodeCommit is the inverse of [Commit.Encode]. It does not keep data.
func DecodeCommit(data []byte) (c Commit, err error) {
	header := func(d *decoder, version uint32) {
		c.Counters = d.counters(version)
		if version > 1 {
			c.Term = d.uint64("term")
			c.PreviousTerm = c.Term ^ d.number("previous term")
		}
		if c.Term == 0 && c.PreviousTerm != 0 {
			d.fail("it has no term, but follows one")
		}
	}
	c.Changes = make([]Change, 0, min(len(data)/48, 1024)) // small rows take about 48 bytes
	err = commit.read(bytes.NewReader(data), header, func(change Change) error {
		c.Changes = append(c.Changes, change)
		return nil
	})
	if n := uint64(len(c.Changes)); err == nil && (n == 0 || n > c.LastEvent) {
		err = commit.malformed(fmt.Errorf("%d events cannot end at id %d", n, c.LastEvent))
	}
	return c, err
}
