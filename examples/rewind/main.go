// Rewind logs a small simulation on a frame timeline and a clock, keeps a window
// of its history, and prints the whole world as of an earlier frame.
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
	"os"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

const (
	lastFrame = 99
	window    = 39 // frames kept before the latest
	frameTime = 20 * time.Millisecond
	width     = 40 // of the track
)

var (
	frame = rowstore.SequenceTimeline("frame")
	clock = rowstore.DurationTimeline("clock")
	x     = rowstore.NewComponent[int]("x")

	keepWindow = rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepLast(frame, window)})

	saveTo = flag.String("save", "", "also save the store to this `file`")
)

func main() {
	flag.Parse()
	store := must(rowstore.New(keepWindow))
	tree, shots := views.NewEntityTree(), views.NewTimeHistogram()
	must(store.RegisterView(tree))
	must(store.RegisterView(shots, rowstore.Matching(rowstore.Query{Entity: "world/shots", Subtree: true})))

	for f := range lastFrame + 1 {
		must(store.InsertBatch(step(f)))
	}
	kept := frame.Between(lastFrame-window, lastFrame)
	fmt.Printf("Logged %d rows; %d are enough to rewind to any frame from %d to %d.\n",
		store.Generation().Inserts, store.Len(), kept.Min, kept.Max)

	fmt.Println("\nRows by entity")
	printTree(tree, "world", "  ")

	fmt.Println("\nRows under world/shots, by frame")
	for _, b := range shots.Buckets(kept, 8) {
		fmt.Println(strings.TrimRight(fmt.Sprintf("  %d-%d %3d %s", b.Min, b.Max, b.Count, strings.Repeat("#", b.Count)), " "))
	}

	printWorld(store, "now, at frame 99", frame.At(lastFrame))
	printWorld(store, "at frame 70", frame.At(70))
	printWorld(store, "at 1.25s on the clock, between frames 62 and 63", clock.At(int64(1250*time.Millisecond)))

	if *saveTo != "" {
		if err := save(store, *saveTo); err != nil {
			log.Fatal(err)
		}
		fmt.Println("\nSaved the store to", *saveTo)
	}
}

func save(store *rowstore.Store, file string) error {
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = store.Snapshot().WriteTo(f)
	return errors.Join(err, f.Close())
}

// step returns the rows of one frame. Only what changes is logged.
func step(f int) []rowstore.Row {
	var rows []rowstore.Row
	at := rowstore.TimePoint{frame.At(int64(f)), clock.At(int64(f) * int64(frameTime))}
	set := func(entity rowstore.EntityPath, cell rowstore.Cell) {
		rows = append(rows, rowstore.NewRow(entity, at, cell))
	}

	if f == 0 {
		set("world/tower", x.Cell(0)) // older than the window, but kept: it is still the latest value
	}
	set("world/runners/hare", x.Cell(f%width)) // it runs laps
	if f%5 == 0 {
		set("world/runners/tortoise", x.Cell(f/5))
	}
	// The first shot is over before the window begins, so it leaves no trace.
	for i, fired := range []int{10, 61, 67, 92} {
		shot := rowstore.EntityPath("world/shots").Child(fmt.Sprint(i + 1))
		switch age := f - fired; {
		case age >= 0 && age < 10:
			set(shot, x.Cell(4*age))
		case age == 10:
			set(shot, rowstore.Clear(x.Name())) // gone from this frame on
		}
	}
	return rows
}

func printTree(tree *views.EntityTree, path rowstore.EntityPath, indent string) {
	node, _ := tree.Node(path)
	fmt.Printf("%-16s %3d\n", indent+path.Base(), node.SubtreeRows)
	for _, child := range node.Children {
		printTree(tree, child, indent+"  ")
	}
}

// printWorld draws each entity where its latest row at or before a time put it.
func printWorld(store *rowstore.Store, title string, at rowstore.Stamp) {
	fmt.Println("\nThe world", title)
	for entity, pos := range x.AllAt(store, "world", at) {
		fmt.Printf("  %-23s %so%s %2d\n", entity, strings.Repeat(".", pos), strings.Repeat(".", width-1-pos), pos)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
