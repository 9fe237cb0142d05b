package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A Backlog is a store's latest commits, as the store lends them to a journal that can
// keep them across a restart. It is safe for concurrent use, and needs no writer lock.
type Backlog interface {
	// Start returns the event after which the backlog begins.
	Start() uint64
	// Save writes the commits up to an event that the store has published, and returns
	// the event after which they begin.
	Save(w io.Writer, through uint64) (start uint64, err error)
	// Restore puts saved commits in front of the backlog's, as far as they fit, and
	// returns the event after which they began. It must come before the store's first write.
	Restore(r io.Reader) (start uint64, err error)
}

// A BacklogKeeper is a journal that is lent its store's backlog, if that has one.
type BacklogKeeper interface{ KeepBacklog(Backlog) }

// An Event is a change with its whole row, even if that was removed.
type Event struct {
	Row                 *record.Record
	Removed, EndsCommit bool
}

// A BacklogHeader says where a saved backlog's last commit left its store.
type BacklogHeader struct {
	Counters
	History uint64 // of the position there
}

var savedBacklog = streamKind{"rowstore.backlog", "saved backlog"}

// The low bits of the number that describes a run of events.
const (
	runRemoves = 1 << iota
	runEndsCommit
	runUnit
)

// WriteBacklog saves whole commits. It goes through the events twice.
func WriteBacklog(to io.Writer, h BacklogHeader, events iter.Seq[Event]) error {
	header := binary.LittleEndian.AppendUint64(h.append(nil), h.History)
	var run uint64
	endRun := func(flags uint64) { header, run = binary.AppendUvarint(header, run|flags), 0 }
	for e := range events {
		if run != 0 && e.Removed != (run&runRemoves != 0) {
			endRun(0)
		}
		if run += runUnit; e.Removed {
			run |= runRemoves
		}
		if e.EndsCommit {
			endRun(runEndsCommit)
		}
	}
	w := savedBacklog.newWriter(to, header)
	for e := range events {
		if w.write(Change{e.Row.ID, e.Row}) != nil {
			break
		}
	}
	_, err := w.close()
	return err
}

// ReadBacklog is the inverse of [WriteBacklog].
func ReadBacklog(from io.Reader) (h BacklogHeader, events []Event, err error) {
	var runs []uint64
	errUneven := errors.New("its rows do not agree with its header")
	err = savedBacklog.read(from, func(d *decoder, version uint32) {
		h = BacklogHeader{d.counters(version), d.uint64("history")}
		for len(d.rest) > 0 {
			runs = append(runs, d.number("run of events"))
		}
	}, func(c Change) error {
		if len(runs) == 0 || runs[0] < runUnit || c.Row == nil {
			return errUneven
		}
		runs[0] -= runUnit
		run := runs[0]
		events = append(events, Event{c.Row, run&runRemoves != 0, run < runUnit && run&runEndsCommit != 0})
		if run < runUnit {
			runs = runs[1:]
		}
		return nil
	})
	if n := len(events); err == nil && (len(runs) > 0 || uint64(n) > h.LastEvent || n > 0 && !events[n-1].EndsCommit) {
		err = savedBacklog.malformed(errUneven)
	}
	return h, events, err
}
