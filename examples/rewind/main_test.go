package main

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

func Example() {
	main()
	// Output:
	// Logged 153 rows; 76 are enough to rewind to any frame from 60 to 99.
	//
	// The world at frame 99
	//   world/rover               x  49.5  y   0.0  heading   0
	//   world/rover/arm           x  49.5  y   1.0  heading  90
	//   world/rover/arm/gripper   x  49.5  y   3.0  heading  90
	//   world/shots/4             x  28.0  y  20.0  heading   0
	//   world/tower               x   0.0  y  20.0  heading   0
	//
	// The world at frame 62
	//   world/rover               x  31.0  y   0.0  heading   0
	//   world/rover/arm           x  31.0  y   1.0  heading  60
	//   world/rover/arm/gripper   x  32.0  y   2.7  heading  60
	//   world/shots/2             x   4.0  y  20.0  heading   0
	//   world/tower               x   0.0  y  20.0  heading   0
	//
	// The world at frame 70
	//   world/rover               x  35.0  y   0.0  heading   0
	//   world/rover/arm           x  35.0  y   1.0  heading  70
	//   world/rover/arm/gripper   x  35.7  y   2.9  heading  70
	//   world/shots/2             x  36.0  y  20.0  heading   0
	//   world/shots/3             x  12.0  y  20.0  heading   0
	//   world/tower               x   0.0  y  20.0  heading   0
}

func TestEveryFrameInTheWindowRewindsAsIfNothingWereDroppedOrLate(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	windowed, whole := must(rowstore.New(keepWindow)), must(rowstore.New())
	g := live.New(windowed)
	cursor := live.NewClock(g, frame.At(80))
	world := worldPoses(g, cursor)
	require.NoError(t, g.Start())

	var rows []rowstore.Row
	for f := range lastFrame + 1 {
		rows = append(rows, step(f)...)
	}
	must(whole.InsertBatch(rows))
	for batch := range slices.Chunk(rows, 20) {
		r.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
		for commit := range slices.Chunk(batch, 3) {
			must(windowed.InsertBatch(commit))
		}
	}
	require.Less(t, windowed.Len(), whole.Len())

	for _, back := range r.Perm(window + 1) {
		f := int64(lastFrame - back)
		want := maps.Collect(pose.AllAt(whole, "world", frame.At(f)))
		rover, arm, gripper := want["world/rover"], want["world/rover/arm"], want["world/rover/arm/gripper"]
		want["world/rover/arm"] = arm.within(rover)
		want["world/rover/arm/gripper"] = gripper.within(arm).within(rover)
		require.NoError(t, cursor.Set(f))
		require.NoError(t, g.Read(func(tx live.Tx) { require.Equal(t, want, maps.Collect(world.All(tx)), "frame %d", f) }))
	}
}

func TestSaveWritesAFileThatLoads(t *testing.T) {
	*saveTo = filepath.Join(t.TempDir(), "world.rowstore")
	defer func() { *saveTo = "" }()
	main()
	loaded, err := rowstore.Load(bytes.NewReader(must(os.ReadFile(*saveTo))))
	require.NoError(t, err)
	require.Equal(t, 76, loaded.Len())
	require.Error(t, save(loaded, t.TempDir()))
}
