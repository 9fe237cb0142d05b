package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func Example() {
	main()
	// Output:
	// Logged 162 rows; 79 are enough to rewind to any frame from 60 to 99.
	//
	// Rows by entity
	//   world           79
	//     runners       48
	//       hare        40
	//       tortoise     8
	//     shots         30
	//       2           11
	//       3           11
	//       4            8
	//     tower          1
	//
	// Rows under world/shots, by frame
	//   60-64   4 ####
	//   65-69   8 ########
	//   70-74   7 #######
	//   75-79   3 ###
	//   80-84   0
	//   85-89   0
	//   90-94   3 ###
	//   95-99   5 #####
	//
	// The world now, at frame 99
	//   world/runners/hare      ...................o.................... 19
	//   world/runners/tortoise  ...................o.................... 19
	//   world/shots/4           ............................o........... 28
	//   world/tower             o.......................................  0
	//
	// The world at frame 70
	//   world/runners/hare      ..............................o......... 30
	//   world/runners/tortoise  ..............o......................... 14
	//   world/shots/2           ....................................o... 36
	//   world/shots/3           ............o........................... 12
	//   world/tower             o.......................................  0
	//
	// The world at 1.25s on the clock, between frames 62 and 63
	//   world/runners/hare      ......................o................. 22
	//   world/runners/tortoise  ............o........................... 12
	//   world/shots/2           ....o...................................  4
	//   world/tower             o.......................................  0
}

func TestEveryFrameInTheWindowRewindsAsIfNothingWereDropped(t *testing.T) {
	windowed, whole := must(rowstore.New(keepWindow)), must(rowstore.New())
	for f := range lastFrame + 1 {
		rows := step(f)
		must(windowed.InsertBatch(rows))
		must(whole.InsertBatch(rows))
	}
	require.Less(t, windowed.Len(), whole.Len())
	for f := int64(lastFrame - window); f <= lastFrame; f++ {
		want := maps.Collect(x.AllAt(whole, "world", frame.At(f)))
		require.Equal(t, want, maps.Collect(x.AllAt(windowed, "world", frame.At(f))), "frame %d", f)
		require.Equal(t, want, maps.Collect(x.AllAt(windowed, "world", clock.At(f*int64(frameTime)))), "frame %d by the clock", f)
	}
}

func TestSaveWritesAFileThatLoads(t *testing.T) {
	*saveTo = filepath.Join(t.TempDir(), "world.rowstore")
	defer func() { *saveTo = "" }()
	main()
	loaded, err := rowstore.Load(bytes.NewReader(must(os.ReadFile(*saveTo))))
	require.NoError(t, err)
	require.Equal(t, 79, loaded.Len())
	require.Error(t, save(loaded, t.TempDir()))
}
