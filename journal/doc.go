// Package journal keeps a [rowstore.Store] in a directory, so that it survives a
// restart or a crash with the same rows, store id, event ids, generation and
// positions.
//
//	db, err := journal.Open("data")
//	if err != nil {
//		return err
//	}
//	_, err = db.Store().Insert(row) // the row is on disk when this returns
//	return errors.Join(err, db.Close())
//
// The store still lives in memory, and reads never touch the disk. Each commit is
// appended to a log and synced before it is visible or its write returns. That costs
// one sync, however few its rows, so write in batches, or see [WithGroupCommit]. In the
// background, checkpoints replace old logs, which keeps disk use and the time to
// reopen in proportion to the live rows. A writer that outruns them is slowed.
//
// [ReadSnapshot] reads a directory without opening it, even while another process writes.
//
// # Failures
//
// A write that the disk refuses fails, and nothing of it is visible. If its
// error wraps [rowstore.ErrOutcomeUnknown], as after a failed sync, it may have
// been stored all the same, and the store takes no more writes: close it, open
// it again, and look for the rows. After any other error, such as a full disk,
// it was not stored and may be tried again.
//
// An open directory holds room for its next checkpoint in reserve, and takes up to
// three times the store's Stats().Bytes in all. So on a full disk additions fail, but
// the store can still remove rows, and then gets their space back.
//
// A checkpoint that fails loses nothing. It is tried again, and the logs grow
// meanwhile; see [WithErrorHandler].
//
// # Caveats
//
// Views, triggers and options are not stored: give them again after each [Open].
// A copy of an open directory is not a backup; use [rowstore.Snapshot.WriteTo] and
// [Restore]. A removed row's bytes stay on disk until the next checkpoint, which an open
// directory writes within an hour; see [DB.Checkpoint]. The directory must be on a local
// file system that honours fsync and file locks.
package journal
