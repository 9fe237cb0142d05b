package storetest_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
)

var torque = rowstore.NewComponent[float64]("torque")

func TestNamesDoNotPinTheStringsThatTheyWereCutFrom(t *testing.T) {
	store := storeOf(t)
	before := reachableBytes()

	for n := range uint64(50) {
		name := fmt.Sprint(1000+n, strings.Repeat("x", 1<<20))[:10]
		at := rowstore.TimePoint{rowstore.SequenceTimeline(name).At(1)}
		value, cleared := rowstore.NewComponent[int](rowstore.ComponentName(name)).Cell(1), rowstore.Clear(rowstore.ComponentName(name[:9]))
		insertRows(t, store, rowOn(n+1, rowstore.EntityPath(name), at, value, cleared))
	}

	require.Less(t, reachableBytes()-before, int64(4<<20))
	require.Equal(t, 50, store.Len())
}

func TestARowLargerThanTheCapGoesAndTheOthersStay(t *testing.T) {
	const limit = 64 << 10
	huge := func(n uint64) rowstore.Row { return frameRow(n, "camera", 0, label.Cell(strings.Repeat("x", limit))) }

	t.Run("among others", func(t *testing.T) {
		store, reports := reportingStore(t, retaining(rowstore.KeepBytes(limit)))
		insertRows(t, store, frameRows("car", 1, 3)...)
		insertRows(t, store, huge(4), frameRow(5, "car", 5), huge(6))
		require.Equal(t, []uint64{1, 2, 3, 5}, liveNumbers(store))
		require.Len(t, *reports, 1)
		requireCause(t, (*reports)[0], rowstore.ErrOverTarget, "KeepBytes", "camera", counterID(6).String())
		require.False(t, store.Stats().OverTarget)
	})
	t.Run("just under the cap by its own size", func(t *testing.T) {
		store, _ := reportingStore(t, retaining(rowstore.KeepBytes(huge(4).SizeBytes()+1)))
		insertRows(t, store, append(frameRows("car", 1, 3), huge(4))...)
		require.Equal(t, []uint64{1, 2, 3}, liveNumbers(store))
	})
	t.Run("with no older row to spare", func(t *testing.T) {
		store, reports := reportingStore(t, retaining(rowstore.KeepBytes(limit)))
		insertRows(t, store, staticRow(1, "car"), huge(2), frameRow(3, "car", 3))
		require.Equal(t, []uint64{1, 3}, liveNumbers(store))
		require.Empty(t, *reports)
	})
	t.Run("already in a loaded store", func(t *testing.T) {
		data := savedBytes(t, storeOf(t, frameRow(1, "car", 1), huge(2)).Snapshot())
		store := loadStore(t, data, retaining(rowstore.KeepBytes(limit)), rowstore.WithErrorHandler(func(error) {}))
		insertRows(t, store, frameRow(3, "car", 3))
		require.Equal(t, []uint64{1, 3}, liveNumbers(store))
	})
	t.Run("no longer protected", func(t *testing.T) {
		store, _ := reportingStore(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(limit), ProtectLatest: 1}))
		insertRows(t, store, frameRow(1, "car", 1), frameRow(2, "car", 2), huge(3))
		insertRows(t, store, frameRow(4, "car", 4), frameRow(5, "camera", 1, label.Cell("")))
		require.Equal(t, []uint64{1, 2, 4, 5}, liveNumbers(store))
	})
	t.Run("protected", func(t *testing.T) {
		store, _ := reportingStore(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(limit), ProtectLatest: 1}))
		insertRows(t, store, frameRow(1, "car", 1), huge(2))
		require.True(t, store.Stats().OverTarget)
		insertRows(t, store, frameRow(3, "camera", 1, label.Cell("")), frameRow(4, "car", 4))
		require.Equal(t, []uint64{1, 3, 4}, liveNumbers(store))
	})
}

// inOwnProcess runs a test that moves NewRowID for good in a process of its own.
// It reports whether this is that process.
func inOwnProcess(t *testing.T) bool {
	const variable = "ROWSTORE_TEST_CHILD"
	if os.Getenv(variable) != "" {
		return true
	}
	self, err := os.Executable()
	require.NoError(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1")
	out, err := child.CombinedOutput()
	require.NoError(t, err, string(out))
	return false
}

func TestMaxAgeStillExpiresRowsAfterTheClockHasJumpedAhead(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	// Each bubble's clock starts in the year 2000.
	synctest.Test(t, func(*testing.T) {
		synctestPass(100 * 365 * 24 * time.Hour)
		rowstore.NewRowID()
	})
	synctest.Test(t, func(t *testing.T) {
		retained, _ := reportingStore(t, retaining(rowstore.MaxAge(10*time.Minute)))
		collected := storeOf(t)
		for minute := range 30 {
			row := rowstore.NewRow("car", rowstore.TimePoint{frameLine.At(0)}, speed.Cell(1))
			insertRows(t, retained, row)
			insertRows(t, collected, row)
			runGC(t, collected, rowstore.GCOptions{Target: rowstore.MaxAge(10 * time.Minute)})
			require.Equal(t, min(minute+1, 11), retained.Len())
			require.Equal(t, retained.Len(), collected.Len())
			synctestPass(time.Minute)
		}
	})
}

func TestARetentionOnABudgetDoesNotPrepareForItsWholeBacklog(t *testing.T) {
	const rows = 100_000
	data := savedBytes(t, storeOf(t, frameRows("car", 1, rows)...).Snapshot())
	store := loadStore(t, data, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1000), Budget: 100 * time.Microsecond}))

	allocated := alloctest.Bytes(func() { insertRows(t, store, frameRow(rows+1, "car", rows)) })

	require.Less(t, allocated, 64<<10+1000*(rows-store.Len()), "a few hundred bytes for each row that went")
}

func TestAWriteAfterASnapshotCopiesLittleOfAWideEntity(t *testing.T) {
	const size = 10_000
	for name, next := range map[string]func(n uint64) rowstore.Row{
		"components": func(n uint64) rowstore.Row { return frameRow(n, "car", int64(n), numberedValue(int(n%size))) },
		"timelines": func(n uint64) rowstore.Row {
			return rowOn(n, "car", rowstore.TimePoint{rowstore.SequenceTimeline(fmt.Sprint("take", n)).At(1)})
		},
	} {
		store := storeOf(t)
		for n := uint64(1); n <= size; n++ {
			insertRows(t, store, next(n))
		}
		const writes = 100
		allocated := alloctest.Bytes(func() {
			for n := uint64(size + 1); n <= size+writes; n++ {
				store.Snapshot()
				insertRows(t, store, next(n))
			}
		})
		require.Less(t, allocated/writes, 16<<10, name)
	}
}
