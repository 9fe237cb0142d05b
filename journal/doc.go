// Package journal keeps a [rowstore.Store] in a directory, so that it survives a
// restart or a crash with the same rows, store id, event ids and generation.
//
// The store still lives in memory, and reads never touch the disk. Each commit
// is synced to a log, a bbolt file, before it is visible or its write returns.
// That costs two fsyncs whatever its size, so write in batches, or see
// [WithGroupCommit]. In the background, checkpoints replace old logs, which keeps
// disk use and the time to reopen in proportion to the live rows.
//
// # Failures
//
// A write that the disk refuses fails, and nothing of it is visible. If its
// error wraps [rowstore.ErrOutcomeUnknown], as after a failed sync, it may have
// been stored all the same, and the store takes no more writes: close it, open
// it again, and look for the rows. After any other error, such as a full disk,
// it was not stored and may be tried again.
//
// A checkpoint that fails loses nothing. It is logged with [log/slog] and tried
// again, and the logs grow meanwhile.
//
// # Traps
//
// Views, triggers and options are not stored: give them again after each [Open].
// A copy of an open directory is not a backup; use [rowstore.Snapshot.WriteTo].
// The directory must be on a local file system that honours fsync and file locks.
package journal
