package wire

import (
	"encoding/binary"
	"math"
)

// Counters say where a store stands: as it was saved, or after a commit.
type Counters struct {
	Store             string
	Inserts, Removals uint64
	LastEvent         uint64
	// IDMark is the greatest high half of the ids that the store's writers have made
	// for it themselves. Version 1 has none.
	IDMark uint64
}

func (c *Counters) append(b []byte) []byte {
	b = appendString(b, c.Store)
	for _, n := range []uint64{c.Inserts, c.Removals, c.LastEvent, c.IDMark} {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func (d *decoder) counters(version uint32) (c Counters) {
	c.Store = d.name("store id")
	if c.Store == "" {
		d.fail("the store id is empty")
	}
	if version == 1 {
		c.Inserts, c.Removals, c.LastEvent = d.uint64("inserts"), d.uint64("removals"), d.uint64("last event id")
		return c
	}
	c.Inserts, c.Removals, c.LastEvent, c.IDMark = d.number("inserts"), d.number("removals"), d.number("last event id"), d.number("id mark")
	if c.IDMark > math.MaxInt64 {
		d.fail("the mark of its ids is past the year 2262")
	}
	return c
}
