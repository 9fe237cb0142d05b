// Rewind logs a simulation as a tree of poses, each relative to its parent, and keeps
// a window of its history. A live table holds every entity's position in the world at
// a cursor, which the program scrubs back and forth.
//
//	go run ./examples/rewind
//
// With -save FILE it also saves the store, for cmd/rowstore to open.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

const (
	lastFrame = 99
	window    = 39 // frames kept before the latest
	frameTime = 20 * time.Millisecond
)

type path = rowstore.EntityPath

// A Pose is a position and a heading in degrees, relative to the entity's parent.
type Pose struct{ X, Y, Heading float64 }

// within returns p as seen from outside its parent.
func (p Pose) within(parent Pose) Pose {
	sin, cos := math.Sincos(parent.Heading * math.Pi / 180)
	return Pose{parent.X + p.X*cos - p.Y*sin, parent.Y + p.X*sin + p.Y*cos, parent.Heading + p.Heading}
}

var (
	frame = rowstore.SequenceTimeline("frame")
	clock = rowstore.DurationTimeline("clock")
	pose  = rowstore.NewComponent[Pose]("pose")

	keepWindow = rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepLast(frame, window)})

	saveTo = flag.String("save", "", "also save the store to this `file`")
)

// worldPoses declares each entity's pose in the world, as of the cursor. The graph
// remembers which ancestors each call read, so a move of the cursor recomputes only
// the entities whose poses differ, and those below them.
func worldPoses(g *live.Graph, cursor *live.Clock) *live.Table[path, Pose] {
	local := live.At(g, "world", pose, cursor)
	return live.Derive(local, func(tx live.Tx, entity path, s live.Sample[Pose]) (Pose, bool) {
		p := s.Value
		for above := entity.Parent(); above != ""; above = above.Parent() {
			if parent, ok := local.Get(tx, above); ok {
				p = p.within(parent.Value)
			}
		}
		return p, true
	})
}

func main() {
	flag.Parse()
	store := must(rowstore.New(keepWindow))
	g := live.New(store)
	cursor := live.NewClock(g, frame.At(0))
	world := worldPoses(g, cursor)
	check(g.Start())
	defer g.Close()

	for f := range lastFrame + 1 {
		must(store.InsertBatch(step(f)))
	}
	fmt.Printf("Logged %d rows; %d are enough to rewind to any frame from %d to %d.\n",
		store.Generation().Inserts, store.Len(), lastFrame-window, lastFrame)

	for _, f := range []int64{lastFrame, 62, 70} {
		check(cursor.Set(f))
		var poses map[path]Pose
		check(g.Read(func(tx live.Tx) { poses = maps.Collect(world.All(tx)) }))
		fmt.Println("\nThe world at frame", f)
		for _, entity := range slices.Sorted(maps.Keys(poses)) {
			p := poses[entity]
			fmt.Printf("  %-25s x %5.1f  y %5.1f  heading %3.0f\n", entity, p.X, p.Y, p.Heading)
		}
	}

	if *saveTo != "" {
		check(save(store, *saveTo))
		fmt.Println("\nSaved the store to", *saveTo)
	}
}

// step returns the rows of one frame. Only what changes is logged.
func step(f int) []rowstore.Row {
	var rows []rowstore.Row
	at := rowstore.TimePoint{frame.At(int64(f)), clock.At(int64(f) * int64(frameTime))}
	set := func(entity path, cell rowstore.Cell) { rows = append(rows, rowstore.NewRow(entity, at, cell)) }

	if f == 0 { // These are older than the window, but are kept while they are the latest values.
		set("world/tower", pose.Cell(Pose{Y: 20}))
		set("world/rover/arm/gripper", pose.Cell(Pose{X: 2}))
	}
	set("world/rover", pose.Cell(Pose{X: float64(f) / 2}))
	if f%10 == 0 {
		set("world/rover/arm", pose.Cell(Pose{Y: 1, Heading: float64(f)}))
	}
	// The first shot is over before the window begins, so it leaves no trace.
	for i, fired := range []int{10, 61, 67, 92} {
		shot := path("world/shots").Child(fmt.Sprint(i + 1))
		switch age := f - fired; {
		case age >= 0 && age < 10:
			set(shot, pose.Cell(Pose{X: float64(4 * age), Y: 20}))
		case age == 10:
			set(shot, rowstore.Clear(pose.Name())) // gone from this frame on
		}
	}
	return rows
}

func save(store *rowstore.Store, file string) error {
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = store.Snapshot().WriteTo(f)
	return errors.Join(err, f.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
