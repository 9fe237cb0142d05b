package wire

import (
	"bytes"
	"fmt"
)

// A Commit is one or more changes, and where they left their store.
type Commit struct {
	Counters
	Changes []Change
}

// Encode returns the commit's binary form.
func (c *Commit) Encode() ([]byte, error) {
	var buf bytes.Buffer
	w := commit.newWriter(&buf, c.append(nil))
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
	header := func(d *decoder) { c.Counters = d.counters() }
	err = commit.read(bytes.NewReader(data), header, func(change Change) error {
		c.Changes = append(c.Changes, change)
		return nil
	})
	if n := uint64(len(c.Changes)); err == nil && (n == 0 || n > c.LastEvent) {
		err = commit.malformed(fmt.Errorf("%d events cannot end at id %d", n, c.LastEvent))
	}
	return c, err
}
