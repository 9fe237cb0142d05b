package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The tail is written ahead, so that a commit's sync has no size or new block to record.
const (
	newLogBytes = blockBytes
	tailStep    = 256 << 10 // the most that the tail grows by, beyond what is needed

	// Room is kept for the next record, taking it to be as large as the last,
	// within these limits. One that finds none takes a second sync.
	minNextRecord, maxNextRecord = 16 << 10, 1 << 20
)

// A logFile is a log that this DB created, open for appending.
type logFile struct {
	dir    *directory
	file   *os.File
	info   fs.FileInfo // tells the file from another of its name
	number uint64
	salt   salt

	end    int64 // of the last record
	size   int64 // the file is at least so long,
	synced int64 // and would be so long after a crash
	broken bool  // what follows end is unknown
}

// createLog makes an empty log, durably, and opens it.
func createLog(d *directory, number uint64) (*logFile, error) {
	l := &logFile{dir: d, number: number, salt: newSalt(), end: logHeaderBytes, size: newLogBytes, synced: newLogBytes}
	content := make([]byte, newLogBytes)
	copy(content, encodeLogHeader(number, l.salt))
	err := d.installSmall(logName(number), content)
	if err != nil {
		return nil, err
	}
	l.file, err = d.root.OpenFile(logName(number), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	l.info, err = l.file.Stat()
	if err != nil {
		return nil, errors.Join(err, l.file.Close())
	}
	return l, nil
}

// append stores commits as one record, as a rule with one write and one sync. Unless
// its error wraps ErrOutcomeUnknown, they were not stored and the log is still usable.
func (l *logFile) append(commits [][]byte) error {
	if err := l.checkInPlace(); err != nil {
		return l.giveUp(err)
	}
	name, record := logName(l.number), l.salt.encodeRecord(l.end, commits)
	end := l.end + record.len()
	if err := l.growPast(end); err != nil {
		return err
	}
	if l.synced < end+leastTail {
		if err := l.sync(); err != nil {
			return l.giveUp(err)
		}
	}

	err := l.dir.fault.do("append", name, func() error {
		return l.dir.reserve.draw(func() error { return l.write(record) })
	})
	switch {
	case err != nil && l.mayHold(record):
		return l.giveUp(err)
	case err != nil:
		return err // the next record overwrites whatever part of this one is there
	}

	err = l.dir.fault.do("appended", name, l.sync)
	if err != nil {
		return l.giveUp(err) // after a failed sync the system's cache cannot be trusted
	}
	if err := l.checkInPlace(); err != nil { // a sync takes long enough for that to change
		return l.giveUp(err)
	}
	l.end = end
	return nil
}

func (l *logFile) write(r encodedRecord) error {
	err := writeAt(l.file, r.head, l.end)
	if err == nil && r.rest != nil {
		err = writeAt(l.file, r.rest, l.end+int64(len(r.head)))
	}
	return err
}

func (l *logFile) giveUp(err error) error {
	l.broken = true
	return outcomeUnknown(err)
}

func (l *logFile) sync() error {
	err := syncData(l.file)
	if err == nil {
		l.synced = l.size
	}
	return err
}

// checkInPlace keeps commits from being acknowledged into a file that no Open will read.
func (l *logFile) checkInPlace() error {
	name := logName(l.number)
	if plainlyInPlace(l.dir.self, name, l.info, l.size) {
		return nil
	}
	now, err := l.dir.root.Stat(name)
	if err != nil {
		return fmt.Errorf("the open log cannot be found: %w", err)
	}
	if !os.SameFile(now, l.info) || now.Size() < l.size {
		return fmt.Errorf("%s was replaced or cut short while it was open", name)
	}
	return nil
}

// growPast makes sure of a tail after a record that is to end at an offset.
func (l *logFile) growPast(end int64) error {
	next := max(end-l.end, minNextRecord)
	if next > maxNextRecord {
		next = minNextRecord
	}
	if l.size >= end+next {
		return nil
	}
	if l.growTo(end, end+next+min(max(end, minNextRecord), tailStep)) == nil {
		return nil
	}
	// The reserve is only for what cannot be done without.
	return l.dir.reserve.draw(func() error { return l.growTo(end, end+leastTail) })
}

// growTo leaves a hole before from, for a record to fill.
func (l *logFile) growTo(from, size int64) error {
	err := writeZeros(l.file, max(from, l.size), size)
	if err == nil {
		l.size = max(l.size, size)
	}
	return err
}

// mayHold reports whether a record whose write failed may be whole all the same: the
// part that was not written may happen to match what was there.
func (l *logFile) mayHold(r encodedRecord) bool {
	found := make([]byte, r.len())
	_, err := l.file.ReadAt(found, l.end)
	return err != nil && !errors.Is(err, io.EOF) || bytes.HasPrefix(found, r.head) && bytes.HasSuffix(found, r.rest)
}

func (l *logFile) close() error {
	if l.broken {
		return l.file.Close()
	}
	if err := l.checkInPlace(); err != nil {
		return errors.Join(outcomeUnknown(err), l.file.Close())
	}
	_ = finishLog(l.file, l.end) // every record is synced, so this only saves space
	return l.file.Close()
}

// finishLog cuts off the tail, and any torn record in it.
func finishLog(f *os.File, end int64) error {
	// The header goes first, and durably, or the file would end within its record.
	if err := writeZeros(f, end, end+finishedTail); err != nil {
		return err
	}
	if err := syncData(f); err != nil {
		return err
	}
	return f.Truncate(end + finishedTail)
}
