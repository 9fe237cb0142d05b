package journal

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A DB is an open directory and its store. It is safe for concurrent use.
type DB struct {
	store       *rowstore.Store
	dir         *directory
	writer      *writer
	checkpoints *checkpointer

	stop    chan struct{}
	workers sync.WaitGroup

	closing  sync.Once
	closeErr error
	closed   atomic.Bool // closeErr is final
}

// Open returns the store kept in dir, as of its last durable commit. If dir does
// not exist, or has none of a journal's files, Open starts an empty store there,
// readable by its owner alone. The caller must call [DB.Close].
//
// A directory of format version 1 is upgraded, at the cost of a checkpoint, after
// which older releases refuse it. To look without changing it, use [ReadSnapshot].
//
// A directory that is already open gets [ErrLocked] at once. Damaged or missing
// files get [rowstore.ErrCorrupt], and a newer format [errors.ErrUnsupported];
// the files are left as they were. One kind of damage goes unreported, because a
// crash looks the same: after a run that did not end in Close, damage with no
// record after it drops just the commits that it hit.
func Open(dir string, opts ...Option) (*DB, error) {
	db, err := open(dir, opts)
	if err != nil {
		return nil, fmt.Errorf("journal: opening %q: %w", dir, err)
	}
	return db, nil
}

func open(path string, opts []Option) (*DB, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	// This judges the store's options before anything is made on disk.
	empty, err := rowstore.New(c.store...)
	if err != nil {
		return nil, err
	}
	dir, err := lockDirectory(path, c.fault)
	if err != nil {
		return nil, err
	}
	r, err := takeOver(dir, empty.Snapshot(), c.store)
	if err != nil {
		return nil, errors.Join(err, dir.close())
	}

	db := newDB(dir, c, r)
	err = r.replica.Promote(&appender{
		dir: dir, budget: db.checkpoints.budget, writer: db.writer, checkpoints: db.checkpoints, backlog: db.checkpoints.backlog,
		openedAt: db.store.LastEventID(),
	})
	if err != nil {
		return nil, errors.Join(err, dir.close())
	}
	db.checkpoints.budget.backlogIs(db.checkpoints.backlog.size())
	if db.checkpoints.backlog.source == nil {
		_ = dir.root.Remove(backlogName(dir.current().first)) // failing that, a checkpoint does
	}
	db.checkpoints.refitReserve()
	if r.isOutdated() {
		// Old and new logs can be read together, so the store is usable even if this
		// fails. The background then tries again, and reports.
		_ = db.checkpoints.catchUp()
	}
	db.workers.Go(db.checkpoints.run)
	if c.interval > 0 {
		db.workers.Go(func() { db.writer.flushEvery(c.interval, db.stop) })
	}
	return db, nil
}

func newDB(dir *directory, c config, r *restored) *DB {
	db := &DB{store: r.replica.Store(), dir: dir, stop: make(chan struct{})}
	db.writer = newWriter(dir, c, position{event: db.store.LastEventID(), bytes: r.logBytes})
	db.checkpoints = &checkpointer{
		store: db.store, dir: dir, writer: db.writer, budget: newBudget(db.store, c, r.checkpoint),
		rest: c.rest, retry: c.retry, onError: c.onError,
		stop: db.stop, waiters: make(chan chan struct{}), requests: make(chan chan error), outdated: r.isOutdated(),
	}
	db.checkpoints.backlog = &savedBacklog{dir: dir, report: db.checkpoints.report}
	if !r.removes {
		db.checkpoints.removals = db.store.Generation().Removals
	}
	return db
}

// Store returns the store, which is always the same one.
func (db *DB) Store() *rowstore.Store { return db.store }

// Sync returns once all commits so far are on disk. Under [WithGroupCommit] that
// costs one sync, if any are waiting; otherwise they are there already. Call it
// before telling anything outside the process of a commit that must not be lost.
// It is safe in the store's callbacks.
//
// An error wraps [rowstore.ErrOutcomeUnknown], and the store takes no more writes.
// After [DB.Close], Sync returns what that did.
func (db *DB) Sync() error {
	if db.closed.Load() {
		return db.closeErr
	}
	if err := db.writer.flush(); err != nil {
		return fmt.Errorf("journal: syncing %q: %w", db.dir.path, err)
	}
	return nil
}

// Checkpoint saves the store and removes the older files. When it returns, no file holds
// a row that was removed before the call, unless the store's backlog still has that row.
// The files are unlinked, not overwritten.
//
// It takes as long as saving the store, and writes go on meanwhile. It is safe in the
// store's callbacks. Checkpoints are also written without being asked for, and within an hour
// of any removal. If one fails, no commit is lost. After [DB.Close] it gets [rowstore.ErrClosed].
func (db *DB) Checkpoint() error {
	if err := db.checkpoints.request(); err != nil {
		return fmt.Errorf("journal: in %q: %w", db.dir.path, err)
	}
	return nil
}

// Close waits for a write under way, with the commits of its triggers and
// retention. It then syncs any commits that are waiting, finishes a checkpoint that
// is due, and releases the directory, even if it fails. The store can still be
// read, but writes that would change it get [rowstore.ErrClosed].
//
// One of the store's own callbacks may call Close, which then refuses the rest of that
// write's commits. Any other caller waits for the write's callbacks however long they
// take, so unblock them first: a view that sends on a channel that nobody reads holds
// Close up for good. Where a write would get [rowstore.ErrReentrantWrite] for another
// reason, as inside the Read of a guard or a live graph, so does Close, and the DB stays open.
//
// An error that wraps [rowstore.ErrOutcomeUnknown] means that a commit may not
// have been stored; after any other, all were. Later calls return the same.
func (db *DB) Close() error {
	if db.closed.Load() {
		return db.closeErr
	}
	// This stays outside closing, which a callback that is being waited for may need.
	// If the store has stopped, it fails once there is no commit left to wait for.
	_, err := db.store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
		db.writer.refuse()
		return nil, nil
	})
	if errors.Is(err, rowstore.ErrReentrantWrite) && !errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("journal: closing %q: %w", db.dir.path, err)
	}
	db.closing.Do(func() {
		err := db.shutDown()
		if err != nil {
			db.closeErr = fmt.Errorf("journal: closing %q: %w", db.dir.path, err)
		}
		db.closed.Store(true)
	})
	return db.closeErr
}

func (db *DB) shutDown() error {
	err := db.writer.finish()
	close(db.stop)
	db.workers.Wait()
	if err == nil {
		err = errors.Join(db.checkpoints.catchUp(), db.dir.seal(db.writer.position().event))
	}
	// The reserve judges how full the disk is before the log's tail is freed.
	db.dir.reserve.release(db.checkpoints.needs().whileClosed())
	return errors.Join(err, db.writer.closeLog(), db.dir.close())
}
