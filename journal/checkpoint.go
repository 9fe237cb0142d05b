package journal

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/rowstore-go/rowstore"
)

// maxLogs bounds the files left by many short runs, each of which starts a log.
const maxLogs = 16

type checkpointSize struct {
	file int64
	live int64 // the store's Stats().Bytes
}

// A checkpointer replaces the checkpoint and the logs with a new checkpoint. One
// goroutine uses it at a time.
type checkpointer struct {
	store  *rowstore.Store
	dir    *directory
	writer *writer
	slack  int64
	retry  time.Duration

	saved   checkpointSize
	covered int64 // the writer's position, in bytes, when the first log began

	// A log that was started for a checkpoint not yet written, or 0, and where it
	// began. Retries share it, so that a full disk does not gather empty logs.
	next  uint64
	start position
}

func (c *checkpointer) run(stop <-chan struct{}) {
	for pause := c.retry; ; {
		wake, retry := c.writer.flushed, (<-chan time.Time)(nil)
		if err := c.catchUp(); err != nil {
			slog.Error("journal: a checkpoint failed, and will be tried again", "dir", c.dir.path, "error", err)
			wake, retry, pause = nil, time.After(pause), min(2*pause, time.Minute)
		} else {
			pause = c.retry
		}
		select {
		case <-stop:
			return
		case <-wake:
		case <-retry:
		}
	}
}

// catchUp writes checkpoints until none is due.
func (c *checkpointer) catchUp() error {
	for c.due() {
		if err := c.checkpoint(); err != nil {
			return fmt.Errorf("writing a checkpoint: %w", err)
		}
	}
	return nil
}

// due holds once the logs outweigh the checkpoint, or the store has shrunk to half
// of it. Either way the commits since the last checkpoint pay for the next.
func (c *checkpointer) due() bool {
	at, m := c.writer.position(), c.dir.current()
	if c.next != 0 || at.bytes-c.covered > max(c.slack, c.saved.file) || m.last >= m.first+maxLogs {
		return true
	}
	if c.saved.file <= c.slack {
		return false
	}
	c.await(at.event)
	return c.store.Stats().Bytes < c.saved.live/2
}

func (c *checkpointer) checkpoint() error {
	if c.next == 0 {
		next, start, err := c.writer.rotate()
		if err != nil {
			return err
		}
		c.next, c.start = next, start
	}
	c.await(c.start.event)
	size, err := c.dir.addCheckpoint(c.next, c.store.Snapshot())
	if err == nil {
		c.saved, c.covered, c.next = size, c.start.bytes, 0
	}
	return err
}

// await returns once the store shows an event that is already in the log. The
// store publishes it straight after Append, with no callback or I/O between.
func (c *checkpointer) await(event rowstore.EventID) {
	for c.store.LastEventID() < event {
		time.Sleep(100 * time.Microsecond)
	}
}
