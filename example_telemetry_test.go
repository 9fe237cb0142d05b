package rowstore_test

import (
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
)

// A chart's minimum, mean and maximum, with no spike lost however many rows there are.
func ExampleStore_Windows() {
	type motor struct{ Amps, Celsius float64 }
	reading := rowstore.NewComponent[motor]("motor")
	tick := rowstore.SequenceTimeline("tick")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	for t := range int64(3000) {
		m := motor{Amps: float64(2 + t%3)}
		if t == 1234 {
			m.Amps = 40
		}
		if _, err := store.Insert(rowstore.NewRow("robot/arm", rowstore.TimePoint{tick.At(t)}, reading.Cell(m))); err != nil {
			log.Fatal(err)
		}
	}

	windows, err := store.Windows(rowstore.Series{Entity: "robot/arm", Component: "motor", Field: "Amps"}, tick.All(), 1000)
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range windows {
		fmt.Printf("from %d: mean %.2f, peak %v at %d\n", w.During.Min, w.Sum/float64(w.Count), w.Max.Value, w.Max.Time)
	}
	// Output:
	// from 0: mean 3.00, peak 4 at 2
	// from 1000: mean 3.04, peak 40 at 1234
	// from 2000: mean 3.00, peak 4 at 2000
}

// Each host of a fleet has a cap of its own, so a noisy one costs the others nothing.
func ExampleWithRetention_fleet() {
	load := rowstore.NewComponent[float64]("load")
	tick := rowstore.SequenceTimeline("tick")
	var opts []rowstore.Option
	for _, host := range []rowstore.EntityPath{"quiet", "noisy"} {
		opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{
			Target: rowstore.KeepRows(100),
			Scope:  rowstore.Query{Entity: host, Subtree: true},
		}))
	}
	store, err := rowstore.New(opts...)
	if err != nil {
		log.Fatal(err)
	}

	for t := range int64(5000) {
		entity := rowstore.EntityPath("noisy/cpu")
		if t < 20 {
			entity = "quiet/cpu"
		}
		if _, err := store.Insert(rowstore.NewRow(entity, rowstore.TimePoint{tick.At(t)}, load.Cell(0.5))); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(store.Count(rowstore.Query{Entity: "quiet/cpu"}), store.Count(rowstore.Query{Entity: "noisy/cpu"}))
	// Output: 20 100
}

// A store of current values: each new row replaces the last, and what is cleared goes.
func ExampleWithRetention_currentValues() {
	phase := rowstore.NewComponent[string]("phase")
	tick := rowstore.SequenceTimeline("tick")
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1}))
	if err != nil {
		log.Fatal(err)
	}

	for t, cell := range []rowstore.Cell{phase.Cell("pending"), phase.Cell("running"), rowstore.Clear("phase")} {
		now := tick.At(int64(t))
		if _, err := store.Insert(rowstore.NewRow("pods/web", rowstore.TimePoint{now}, cell)); err != nil {
			log.Fatal(err)
		}
		value, _ := phase.LatestAt(store, "pods/web", now)
		fmt.Printf("%q, rows: %d\n", value, store.Len())
	}
	// Output:
	// "pending", rows: 1
	// "running", rows: 1
	// "", rows: 0
}
