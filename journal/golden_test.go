package journal

import (
	"encoding/binary"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var writeGolden = flag.Bool("write-golden", false, "write the golden directory, if it is not there")

// The golden directory was written by sample. It must open for good, so it is
// never rewritten: a new format gets a new one.
func TestVersion1StillOpens(t *testing.T) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		t.Skip("bbolt's files are in the byte order of the machine that wrote them")
	}
	golden := filepath.Join("testdata", "v1")
	if *writeGolden {
		_, closed := sample(t)
		require.NoError(t, os.CopyFS(golden, os.DirFS(closed.write(t))))
	}
	dir := readFiles(t, golden).write(t)
	db := mustOpen(t, dir)
	require.Equal(t, rowstore.StoreID("sample"), db.Store().ID())
	requireSteps(t, db.Store(), sampleSteps)
	advance(t, db.Store(), 1)
	requireSteps(t, afterCrash(t, dir), sampleSteps+1)
}
