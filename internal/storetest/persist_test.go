package storetest_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// rememberedIDs is how many removed ids a store keeps exactly.
const rememberedIDs = 1 << 16

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// manyBlocks returns rows of several shapes and entities that fill several blocks.
func manyBlocks() (rows []rowstore.Row) {
	for n := range uint64(6000) {
		entity := rowstore.EntityPath(fmt.Sprint("car/", n%37))
		rows = append(rows,
			frameRow(3*n+1, entity, int64(n%101)),
			frameRow(3*n+2, entity, -int64(n), label.Cell(strings.Repeat("x", int(n%100))), rowstore.Clear("speed")),
			staticRow(3*n+3, entity, speed.Cell(1, 2)))
	}
	return rows
}

func TestSavedStoresAndCommitsRoundTrip(t *testing.T) {
	type before struct{ A, B int }
	type after struct{ B, C int }
	for name, rows := range map[string][]rowstore.Row{
		"empty":              nil,
		"every kind of cell": formatRows(),
		"many blocks":        manyBlocks(),
		"a row larger than a block": {
			frameRow(1, "a", 1), frameRow(2, "a", 2, label.Cell(strings.Repeat("x", 1<<20))), frameRow(3, "a", 3),
		},
		"a struct whose fields changed": {
			staticRow(1, "a", rowstore.NewComponent[before]("s").Cell(before{1, 2})),
			staticRow(2, "a", rowstore.NewComponent[after]("s").Cell(after{3, 4})),
		},
		"ids out of order": {frameRow(9, "a", 1), frameRow(3, "a", 2), rowstore.NewRow("a", nil, speed.Cell(1)), frameRow(5, "b", 0)},
	} {
		t.Run(name, func(t *testing.T) {
			var log commitLog
			store := leaderWith(t, &log)
			insertRows(t, store, rows...)
			deleteRows(t, store, 3)

			data := savedBytes(t, store.Snapshot())
			loaded := loadStore(t, data)
			requireSameContents(t, store, loaded)
			require.NoError(t, checkInvariants(loaded))

			replica := emptyReplica(t)
			applyCommits(t, replica, log.commits...)
			requireSameContents(t, store, replica.Store())
		})
	}
}

func TestLoadGivesAWritableCopyUnderANewID(t *testing.T) {
	store := storeOf(t, frameRows("car", 1, 3)...)
	data := savedBytes(t, store.Snapshot())
	require.EqualValues(t, "copy", loadStore(t, data, rowstore.WithID("copy")).ID())
	_, err := rowstore.Load(bytes.NewReader(data), nil)
	requireCause(t, err, rowstore.ErrInvalidArgument)

	loaded := loadStore(t, data)
	require.NotEqual(t, store.ID(), loaded.ID())
	_, err = loaded.Insert(frameRow(2, "car", 2))
	requireCause(t, err, rowstore.ErrRowIDReused)
	_, err = loaded.Insert(frameRow(4, "car", 4, speedAsText.Cell("fast")))
	requireCause(t, err, rowstore.ErrTypeMismatch)
	event := insertRows(t, loaded, frameRow(4, "car", 4))[0]
	require.Equal(t, loaded.ID(), event.StoreID)
	require.EqualValues(t, 4, event.EventID)
	require.Equal(t, 3, store.Len())
}

func TestLoadReturnsItsReadersError(t *testing.T) {
	data, broken := savedBytes(t, storeOf(t, frameRows("car", 1, 3)...).Snapshot()), errors.New("bad sector")
	for n := range len(data) + 1 {
		store, err := rowstore.Load(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(broken)))
		requireCause(t, err, broken)
		require.NotErrorIs(t, err, rowstore.ErrCorrupt)
		require.Nil(t, store)
	}
}

func TestWriteToStopsAtItsWritersFirstError(t *testing.T) {
	snapshot, full := storeOf(t, manyBlocks()...).Snapshot(), errors.New("disk full")
	for failAt := 1; ; failAt++ {
		calls, taken := 0, 0
		n, err := snapshot.WriteTo(writerFunc(func(p []byte) (int, error) {
			if calls++; calls == failAt {
				taken += 3
				return 3, full
			}
			taken += len(p)
			return len(p), nil
		}))
		require.EqualValues(t, taken, n)
		if calls < failAt {
			require.NoError(t, err)
			require.Greater(t, calls, 4, "a header, several blocks and the end")
			return
		}
		requireCause(t, err, full)
		require.Equal(t, failAt, calls)
	}
}

func TestWriteToNeverBlocksWritersAndSavesTheSnapshot(t *testing.T) {
	store := storeOf(t, manyBlocks()...)
	deleteRows(t, store, 1)
	snapshot := store.Snapshot()
	const later = 1_000_000
	next := uint64(later)
	churn := func() {
		insertRows(t, store, frameRow(next, "car/1", 0))
		deleteRows(t, store, next, next-later+2)
		next++
	}

	churn()
	var buf bytes.Buffer
	_, err := snapshot.WriteTo(writerFunc(func(p []byte) (int, error) {
		churn()
		return buf.Write(p)
	}))
	require.NoError(t, err)

	loaded := loadStore(t, buf.Bytes())
	requireSameContents(t, snapshot, loaded)
	insertRows(t, loaded, frameRows("car/1", later, next)...)
	_, err = loaded.Insert(frameRow(1, "car/1", 0))
	requireCause(t, err, rowstore.ErrRowIDReused)
}

// churnedStore returns a store that has removed, in order: two of this process's
// ids, foreign ids on either side of the present, and then more than it keeps
// exactly, the last of them local.
func churnedStore(t *testing.T) (store *rowstore.Store, old, recent rowstore.RowID) {
	store = storeOf(t)
	churn := func(ids ...rowstore.RowID) {
		rows := make([]rowstore.Row, len(ids))
		for i, id := range ids {
			rows[i] = rowstore.NewRowWithID(id, "car", nil, speed.Cell(1))
		}
		insertRows(t, store, rows...)
		_, err := store.Delete(ids...)
		require.NoError(t, err)
	}
	old = rowstore.NewRowID()
	churn(old, rowstore.NewRowID())

	// The gap around the present is the narrowest of these, so it closes.
	const step = 1 << 53
	now, _ := old.Parts()
	ids := []rowstore.RowID{rowstore.RowIDFrom(now-step/4, 0)}
	for n := range uint64(1500) {
		ids = append(ids, rowstore.RowIDFrom(now+step/2+n*step, 0))
	}
	for n := range uint64(rememberedIDs + 1000) {
		ids = append(ids, counterID(n+1))
	}
	recent = rowstore.NewRowID()
	churn(append(ids, recent)...)
	return store, old, recent
}

func requireRemovedIDsRefused(t *testing.T, store *rowstore.Store, old, recent rowstore.RowID) {
	t.Helper()
	now, _ := rowstore.NewRowID().Parts()
	for id, want := range map[rowstore.RowID]error{
		old:                        rowstore.ErrRowIDExpired,
		counterID(1):               rowstore.ErrRowIDExpired,
		counterID(1001):            rowstore.ErrRowIDExpired,
		rowstore.RowIDFrom(now, 0): rowstore.ErrRowIDExpired,
		counterID(1002):            rowstore.ErrRowIDReused,
		recent:                     rowstore.ErrRowIDReused,
	} {
		_, err := store.Insert(rowstore.NewRowWithID(id, "car", nil, speed.Cell(1)))
		require.ErrorIs(t, err, want, "%v", id)
	}
	insertRows(t, store, rowstore.NewRow("car", nil, speed.Cell(1)))
}

func TestRemovedIDsStayRefusedAfterLoading(t *testing.T) {
	skipIfShort(t)
	store, old, recent := churnedStore(t)
	for range 3 {
		requireRemovedIDsRefused(t, store, old, recent)
		store = loadStore(t, savedBytes(t, store.Snapshot()))
	}
	insertRows(t, store, staticRow(rememberedIDs+1001, "car"))
}

// The store goes to a child process, to which this one's ids are foreign, and back.
func TestRemovedIDsStayRefusedInAnotherProcess(t *testing.T) {
	skipIfShort(t)
	const variable = "ROWSTORE_TEST_SAVED"
	if args := strings.SplitN(os.Getenv(variable), " ", 3); len(args) == 3 {
		var old, recent rowstore.RowID
		require.NoError(t, errors.Join(old.UnmarshalText([]byte(args[0])), recent.UnmarshalText([]byte(args[1]))))
		data, err := os.ReadFile(args[2])
		require.NoError(t, err)
		store := loadStore(t, data)
		requireRemovedIDsRefused(t, store, old, recent)
		require.NoError(t, os.WriteFile(args[2], savedBytes(t, store.Snapshot()), 0o600))
		return
	}

	store, old, recent := churnedStore(t)
	path := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, savedBytes(t, store.Snapshot()), 0o600))
	self, err := os.Executable()
	require.NoError(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), fmt.Sprintf("%s=%v %v %s", variable, old, recent, path))
	out, err := child.CombinedOutput()
	require.NoError(t, err, string(out))

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	back := loadStore(t, data)
	require.Equal(t, 1, back.Len(), "the child's row")
	requireRemovedIDsRefused(t, back, old, recent)
}
