package rowstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/rowstore-go/rowstore/internal/idset"
)

const savedStoreMagic = "rowstore.store\n\x00"

// WriteTo saves the snapshot for [Load]: its rows, their types, its counters and
// the ids that its store had removed. The form is versioned, checksummed and
// portable. It is written a block at a time, and never holds up the store.
func (s *Snapshot) WriteTo(w io.Writer) (int64, error) {
	out := newBlockWriter(w, savedStoreMagic)
	header := appendCounters(nil, s.state.id, s.state.generation, s.state.lastEvent)
	err := out.out.Frame(s.removed.AppendBinary(header))
	for r := range s.selection(Query{}, nil).each {
		if err != nil {
			break
		}
		err = out.write(change{r.id, r})
	}
	n, err := out.close()
	if err != nil {
		return n, fmt.Errorf("rowstore: saving store %q: %w", string(s.ID()), err)
	}
	return n, nil
}

func appendCounters(b []byte, id StoreID, g Generation, last EventID) []byte {
	b = appendCounted(b, id)
	for _, n := range []uint64{g.Inserts, g.Removals, uint64(last)} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return b
}

func (d *rowDecoder) counters() (id StoreID, g Generation, last EventID) {
	if id = StoreID(d.counted(maxNameBytes, "store id")); id == "" {
		d.fail("the store id is empty")
	}
	return id, Generation{d.uint64("inserts"), d.uint64("removals")}, EventID(d.uint64("last event id"))
}

// Load reads what [Snapshot.WriteTo] wrote, to the end of r, and returns a
// writable copy: the same rows and counters, and the same ids refused. It has a
// new [StoreID] unless [WithID] is given. Retention first runs at its first write.
//
// Input that is cut short or damaged anywhere gets [ErrCorrupt], and a newer
// format [errors.ErrUnsupported]; there is never a partial store.
func Load(r io.Reader, opts ...Option) (*Store, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	s, err := load(r, c)
	if err != nil {
		return nil, err
	}
	s.index.id = c.idOrRandom()
	s.startRetentions(c)
	return s, nil
}

// load returns a store, under the id that it was saved with, whose retentions
// have not started.
func load(r io.Reader, c config) (*Store, error) {
	in, err := newBlockReader(r, savedStoreMagic, "saved store")
	if err != nil {
		return nil, err
	}
	s := newStore("", c)
	ix, tx := &s.index, &s.txn
	err = in.header(func(d *rowDecoder) {
		ix.id, ix.generation, ix.lastEvent = d.counters()
		if err := tx.removed.Restore(d.take(len(d.rest), "removed ids"), idset.ID{Hi: lastRowIDTime.Load() + 1}); err != nil {
			d.fail("removed ids: %w", err)
		}
	})
	if err != nil {
		return nil, err
	}
	err = in.changes(func(c change) error {
		if c.rec == nil || !tx.highest.less(c.id) {
			return errors.New("its rows are not in order of id")
		}
		tx.highest = c.id
		return ix.add(c.rec, ix.rows.Len())
	})
	if err != nil {
		return nil, err
	}
	// Each row that was ever added has one event if it is live, and two if not.
	if rows := uint64(ix.rows.Len()); rows > ix.generation.Inserts || uint64(ix.lastEvent) != 2*ix.generation.Inserts-rows {
		return nil, in.corrupt(fmt.Errorf("its %d rows do not agree with its counters", rows))
	}
	top := tx.removed.Max()
	tx.raise(RowID{top.Hi, top.Lo})
	return s, nil
}
