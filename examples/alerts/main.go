// Alerts shows a trigger that raises and clears an alert row as a reading
// crosses a threshold, and a watcher that prints them on another goroutine.
//
//	go run ./examples/alerts
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"sync"

	"github.com/rowstore-go/rowstore"
)

const threshold = 80

var (
	tick    = rowstore.SequenceTimeline("tick")
	temp    = rowstore.NewComponent[float64]("temperature")
	message = rowstore.NewComponent[string]("message")
)

func main() {
	// Old readings go. An alert is a static row, so retention spares it.
	store := must(rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(4)})))
	must(store.RegisterTrigger(overheating(store), rowstore.Matching(rowstore.Query{Entity: "boiler"})))

	_, watcher, err := store.Watch(rowstore.WatchOptions{Filter: rowstore.Query{Entity: "alerts", Subtree: true}})
	if err != nil {
		log.Fatal(err)
	}
	var printer sync.WaitGroup
	printer.Go(func() { printAlerts(watcher) })

	for i, degrees := range []float64{71, 78, 83, 88, 91, 86, 84, 79, 74, 82, 77} {
		must(store.Insert(rowstore.NewRow("boiler", rowstore.TimePoint{tick.At(int64(i))}, temp.Cell(degrees))))
	}
	// Closing the watcher from here would drop its queue, so send a last row.
	must(store.Insert(rowstore.NewRow("alerts/end", nil, message.Cell("no more readings"))))
	printer.Wait()
}

// overheating keeps an alert row in the store while the latest reading is above
// the threshold. A trigger may read its store, but writes by returning diffs.
func overheating(store *rowstore.Store) rowstore.Trigger {
	return func([]rowstore.StoreEvent) []rowstore.StoreDiff {
		now := tick.At(math.MaxInt64)
		degrees, _ := temp.LatestAt(store, "boiler", now)
		alert, raised := store.LatestAt("alerts/boiler", message.Name(), now)
		switch hot := degrees > threshold; {
		case hot && !raised:
			text := fmt.Sprintf("the boiler reached %v°C", degrees)
			return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("alerts/boiler", nil, message.Cell(text)))}
		case !hot && raised:
			return []rowstore.StoreDiff{rowstore.Remove(alert)}
		}
		return nil
	}
}

// printAlerts runs at its own pace: writers do not wait for a watcher.
func printAlerts(watcher *rowstore.Watcher) {
	defer watcher.Close()
	for {
		for _, e := range must(watcher.Next(context.Background())) {
			text, _ := message.Get(e.Row)
			switch {
			case e.Row.Entity() == "alerts/end":
				fmt.Println(text)
				return
			case e.Kind == rowstore.Addition:
				fmt.Println("raised: ", text)
			default:
				fmt.Println("cleared:", text)
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
