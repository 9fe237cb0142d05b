package views_test

import (
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func ExampleTimeHistogram() {
	frame := rowstore.SequenceTimeline("frame")
	speed := rowstore.NewComponent[float64]("speed")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	histogram := views.NewTimeHistogram()
	if _, err := store.RegisterView(histogram); err != nil {
		log.Fatal(err)
	}
	for _, t := range []int64{0, 1, 1, 4, 25, 29} {
		if _, err := store.Insert(rowstore.NewRow("car", rowstore.TimePoint{frame.At(t)}, speed.Cell(3))); err != nil {
			log.Fatal(err)
		}
	}

	fmt.Println("since frame 4:", histogram.Count(frame.Since(4)))
	bounds, _ := histogram.Bounds(frame)
	for _, b := range histogram.Buckets(bounds, 3) {
		fmt.Printf("%d to %d: %d\n", b.Min, b.Max, b.Count)
	}
	// Output:
	// since frame 4: 3
	// 0 to 9: 4
	// 10 to 19: 0
	// 20 to 29: 2
}

// Matching gives a histogram only one subtree, or one component.
func ExampleTimeHistogram_matching() {
	frame := rowstore.SequenceTimeline("frame")
	speed := rowstore.NewComponent[float64]("speed")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	robot := views.NewTimeHistogram()
	if _, err := store.RegisterView(robot, rowstore.Matching(rowstore.Query{Entity: "robot", Subtree: true})); err != nil {
		log.Fatal(err)
	}
	for _, path := range []rowstore.EntityPath{"robot", "robot/arm", "car"} {
		if _, err := store.Insert(rowstore.NewRow(path, rowstore.TimePoint{frame.At(1)}, speed.Cell(3))); err != nil {
			log.Fatal(err)
		}
	}

	fmt.Println(robot.Count(frame.All()), "of", store.Len())
	// Output: 2 of 3
}

func ExampleEntityTree() {
	speed := rowstore.NewComponent[float64]("speed")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	tree := views.NewEntityTree()
	if _, err := store.RegisterView(tree); err != nil {
		log.Fatal(err)
	}
	for _, path := range []rowstore.EntityPath{"robot/arm", "robot/arm/hand", "robot/wheel", "car"} {
		if _, err := store.Insert(rowstore.NewRow(path, nil, speed.Cell(3))); err != nil {
			log.Fatal(err)
		}
	}

	root, _ := tree.Node("")
	fmt.Println(root.Children, root.SubtreeRows)
	for n := range tree.Walk("robot") {
		fmt.Println(n.Path, n.Rows, n.SubtreeRows, tree.Components(n.Path))
	}
	// Output:
	// [car robot] 4
	// robot 0 3 []
	// robot/arm 1 2 [speed]
	// robot/arm/hand 1 1 [speed]
	// robot/wheel 1 1 [speed]
}

func ExampleEntityTree_Children() {
	speed := rowstore.NewComponent[float64]("speed")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	tree := views.NewEntityTree()
	if _, err := store.RegisterView(tree); err != nil {
		log.Fatal(err)
	}
	for _, path := range []rowstore.EntityPath{"cars/a", "cars/b", "cars/c"} {
		if _, err := store.Insert(rowstore.NewRow(path, nil, speed.Cell(3))); err != nil {
			log.Fatal(err)
		}
	}

	page := tree.Children("cars", "", 2)
	for len(page) > 0 {
		last := page[len(page)-1].Path
		fmt.Println(page[0].Path, "to", last)
		page = tree.Children("cars", last, 2)
	}
	// Output:
	// cars/a to cars/b
	// cars/c to cars/c
}
