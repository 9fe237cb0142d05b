package wire

import "encoding/binary"

// Counters say where a store stands: as it was saved, or after a commit.
type Counters struct {
	Store             string
	Inserts, Removals uint64
	LastEvent         uint64
}

func (c *Counters) append(b []byte) []byte {
	b = appendString(b, c.Store)
	for _, n := range []uint64{c.Inserts, c.Removals, c.LastEvent} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return b
}

func (d *decoder) counters() Counters {
	c := Counters{d.name("store id"), d.uint64("inserts"), d.uint64("removals"), d.uint64("last event id")}
	if c.Store == "" {
		d.fail("the store id is empty")
	}
	return c
}
