// Customview shows how to implement [rowstore.StoreView], step by step: two
// views, each fed by two stores. Start reading at views.go.
//
//	go run ./examples/customview
package main

import (
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
)

var (
	frame    = rowstore.SequenceTimeline("frame")
	lap      = rowstore.SequenceTimeline("lap")
	position = rowstore.NewComponent[[2]float64]("position")
	battery  = rowstore.NewComponent[int]("battery")
)

func main() {
	// Step 5: guard a view that several stores feed or other goroutines read.
	// One store never makes two calls at once, but two stores may.
	counts := rowstore.Guard(componentCounts{})
	ranges := rowstore.Guard(timeRanges{})

	// Step 6: register it on each store.
	north := must(rowstore.New(rowstore.WithID("north")))
	south := must(rowstore.New(rowstore.WithID("south")))
	for _, store := range []*rowstore.Store{north, south} {
		must(store.RegisterView(counts))
		must(store.RegisterView(ranges))
	}

	// Step 7: read it. When a write returns, every view has seen it.
	show := func(title string) {
		fmt.Println(title)
		counts.Read(func(c componentCounts) { fmt.Print(c) })
		ranges.Read(func(r timeRanges) { fmt.Print(r) })
	}

	for i := range int64(4) {
		here := position.Cell([2]float64{float64(i), 0})
		must(north.Insert(rowstore.NewRow("rover", rowstore.TimePoint{frame.At(i), lap.At(i / 2)}, here, battery.Cell(100-int(i)))))
		must(south.Insert(rowstore.NewRow("drone", rowstore.TimePoint{frame.At(10 + i)}, here)))
	}
	must(south.Insert(rowstore.NewRow("rover", rowstore.TimePoint{frame.At(20)}, battery.Cell(80))))
	show("After the inserts")

	collect := func(target rowstore.GCTarget) {
		must(north.GC(rowstore.GCOptions{Target: target}))
		must(south.GC(rowstore.GCOptions{Target: target}))
	}
	collect(rowstore.KeepRows(2))
	show("\nAfter GC down to two rows a store")

	collect(rowstore.Everything())
	show("\nAfter GC of everything")
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
