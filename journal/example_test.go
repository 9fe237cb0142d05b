package journal_test

import (
	"fmt"
	"log"
	"os"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

func Example() {
	dir, err := os.MkdirTemp("", "motor")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	frame := rowstore.SequenceTimeline("frame")
	temp := rowstore.NewComponent[float64]("temperature")

	// Each run carries on where the last one stopped.
	for run := range int64(3) {
		db, err := journal.Open(dir, journal.WithStoreOptions(rowstore.WithID("motor")))
		if err != nil {
			log.Fatal(err)
		}
		store := db.Store()
		event, err := store.Insert(rowstore.NewRow("robot/motor", rowstore.TimePoint{frame.At(run)}, temp.Cell(71.5)))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: event %d is on disk; rows: %d\n", event.StoreID, event.EventID, store.Len())
		if err := db.Close(); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// motor: event 1 is on disk; rows: 1
	// motor: event 2 is on disk; rows: 2
	// motor: event 3 is on disk; rows: 3
}
