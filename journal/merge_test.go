package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/wire"
)

func savedBytes(t *testing.T, s *rowstore.Snapshot) []byte {
	t.Helper()
	var b bytes.Buffer
	_, err := s.WriteTo(&b)
	require.NoError(t, err)
	return b.Bytes()
}

// The saved form holds the counters, the id mark, the terms and the removed ids, as well as the rows.
func TestReadSnapshotSavesTheSameBytesAsOpen(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		requireSameBytes := func() {
			require.Equal(t, savedBytes(t, afterCrash(t, dir).Snapshot()), savedBytes(t, mustRead(t, dir)))
		}
		for run := range 4 {
			db := mustOpen(t, dir)
			kept, brief := filler(run, 1), filler(run, 2)
			insert(t, db.Store(), brief, kept)
			for n := range 3 { // these go before and between the checkpoint's rows
				insert(t, db.Store(), rowstore.NewRowWithID(rowstore.RowIDFrom(uint64(n+1), uint64(run)), "between", nil, text.Cell("x")))
			}
			_, err := db.Store().Apply(rowstore.Remove(brief))
			require.NoError(t, err)
			if run == 2 {
				_, err = db.Store().DeleteWhere(rowstore.Query{Entity: "filler"})
				require.NoError(t, err)
			}
			require.NoError(t, db.Close())
			requireSameBytes()
			if run == 1 {
				require.NoError(t, mustOpen(t, dir, tuned(func(c *config) { c.slack = 1 })).Close())
				requireSameBytes()
			}
		}
	})
	inEachSample(t, func(t *testing.T, crashed, _ contents) {
		dir := crashed.write(t)
		require.Equal(t, savedBytes(t, afterCrash(t, dir).Snapshot()), savedBytes(t, mustRead(t, dir)))
	})
}

func TestACommitThatDoesNotFollowIsReportedDespiteItsChecksums(t *testing.T) {
	_, closed := sample(t)
	var commits []wire.Commit
	f, err := os.Open(filepath.Join(closed.write(t), logName(4)))
	require.NoError(t, err)
	defer f.Close()
	_, err = readLog(f, 4, func(data []byte) error {
		c, err := wire.DecodeCommit(data)
		commits = append(commits, c)
		return err
	})
	require.NoError(t, err)
	last := commits[len(commits)-1] // which alternates additions and removals

	// withCommit adds a log whose one commit removes a live row, unless it is spoilt.
	withCommit := func(spoil func(*wire.Commit)) contents {
		c := last
		c.Changes = []wire.Change{{ID: last.Changes[0].ID}}
		c.LastEvent++
		c.Removals++
		spoil(&c)
		data, err := c.Encode()
		require.NoError(t, err)
		s, m := newSalt(), manifestOf(t, closed)
		m.last++
		log := slices.Concat(encodeLogHeader(m.last, s), s.encodeRecord(logHeaderBytes, [][]byte{data}).head, make([]byte, finishedTail))
		return closed.with(logName(m.last), log).with(manifestName, m.encode())
	}
	require.EqualValues(t, last.LastEvent+1, mustRead(t, withCommit(func(*wire.Commit) {}).write(t)).LastEventID())

	for name, spoil := range map[string]func(*wire.Commit){
		"another store":         func(c *wire.Commit) { c.Store = "other" },
		"a gap":                 func(c *wire.Commit) { c.LastEvent++ },
		"other inserts":         func(c *wire.Commit) { c.Inserts++ },
		"other removals":        func(c *wire.Commit) { c.Removals++ },
		"another term":          func(c *wire.Commit) { c.PreviousTerm++ },
		"removes a row twice":   func(c *wire.Commit) { c.Changes[0] = last.Changes[1] },
		"removes a missing row": func(c *wire.Commit) { c.Changes[0].ID.Hi++ },
		"adds a row twice": func(c *wire.Commit) {
			c.Changes[0], c.Inserts, c.Removals = last.Changes[0], last.Inserts+1, last.Removals
		},
	} {
		requireCorrupt(t, withCommit(spoil), name)
	}
}
