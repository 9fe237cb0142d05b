package journal

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/seeds"
)

// The layout of testdata/v1/log-00000004, as bbolt reports it.
const (
	pageBytes      = 4096
	topPage        = 14 // lists the buckets
	branchPage     = 8  // the root of the bucket of commits
	latestMetaPage = 1  // completes the seventh and last commit
)

// The start of a page is what steers a reader. Here no seal backs the sums up.
func TestFlippedBitsAtTheStartOfAPageAreReported(t *testing.T) {
	skipIfShort(t)
	crashed, _ := version1Sample(t)
	tr := newTrial(t, crashed)
	random := rand.New(rand.NewPCG(seeds.Get(t), 2))
	data := crashed[logName(4)]
	for page := 2; page < len(data)/pageBytes; page++ {
		if binary.NativeEndian.Uint64(data[page*pageBytes:]) != uint64(page) {
			continue
		}
		for at := 8; at < 36; at++ {
			tr.try(logName(4), flipped(data, 8*(page*pageBytes+at)+random.IntN(8)))
		}
	}
	require.NotZero(t, tr.reported)
}

func TestABranchThatLeadsElsewhereIsReported(t *testing.T) {
	crashed, _ := version1Sample(t)
	tr := newTrial(t, crashed)
	data := crashed[logName(4)]
	for page := range len(data) / pageBytes {
		// The first child becomes each page in turn, the branch itself among them.
		bent := slices.Clone(data)
		binary.NativeEndian.PutUint64(bent[branchPage*pageBytes+24:], uint64(page))
		tr.try(logName(4), bent)

		// The top page holds what another does, as after a write that the disk lost.
		stale := slices.Clone(data)
		copy(stale[topPage*pageBytes+8:(topPage+1)*pageBytes], data[page*pageBytes+8:])
		tr.try(logName(4), stale)
	}
	require.Greater(t, tr.reported, len(data)/pageBytes)
}

func TestOnlyAfterACrashCanTheLastTransactionVanish(t *testing.T) {
	crashed, closed := version1Sample(t)
	const checksumBit = 8 * (latestMetaPage*pageBytes + 72)
	torn := flipped(closed[logName(4)], checksumBit)
	requireCorrupt(t, closed.with(logName(4), torn))
	requireSteps(t, mustOpen(t, crashed.with(logName(4), torn).write(t)).Store(), sampleSteps-1)
}
