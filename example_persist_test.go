package rowstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
)

func ExampleSnapshot_WriteTo() {
	frame := rowstore.SequenceTimeline("frame")
	temp := rowstore.NewComponent[float64]("temperature")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.Insert(rowstore.NewRow("motor", rowstore.TimePoint{frame.At(1)}, temp.Cell(71.5))); err != nil {
		log.Fatal(err)
	}

	var file bytes.Buffer
	if _, err := store.Snapshot().WriteTo(&file); err != nil {
		log.Fatal(err)
	}
	loaded, err := rowstore.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(temp.LatestAt(loaded, "motor", frame.At(5)))
	// Output: 71.5 true
}

func ExampleLoad() {
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if _, err := store.Snapshot().WriteTo(&file); err != nil {
		log.Fatal(err)
	}

	// A file that is cut short never loads as a smaller store.
	file.Truncate(file.Len() - 1)
	_, err = rowstore.Load(&file)
	fmt.Println(errors.Is(err, rowstore.ErrCorrupt))
	// Output: true
}

// wire is a Journal that keeps commits as it would send them.
type wire struct{ messages [][]byte }

func (w *wire) Append(c rowstore.Commit) error {
	message, err := c.MarshalBinary()
	if err == nil {
		w.messages = append(w.messages, message)
	}
	return err
}

func ExampleReplica() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	temp := rowstore.NewComponent[float64]("temperature")

	// A leader is a replica that has been promoted.
	var sent wire
	leader, err := rowstore.NewReplica("plant")
	check(err)
	check(leader.Promote(&sent))
	_, err = leader.Store().Insert(rowstore.NewRow("motor", nil, temp.Cell(71.5)))
	check(err)

	follower, err := rowstore.NewReplica("plant")
	check(err)
	_, err = follower.Store().RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		for _, e := range events {
			fmt.Println(e.StoreID, e.EventID, e.Row.Entity(), temp.Values(e.Row))
		}
	}))
	check(err)
	for _, message := range sent.messages {
		var c rowstore.Commit
		check(c.UnmarshalBinary(message))
		check(follower.Apply(c))
	}

	_, err = follower.Store().Insert(rowstore.NewRow("motor", nil, temp.Cell(0)))
	fmt.Println(errors.Is(err, rowstore.ErrReadOnly))
	// Output:
	// plant 1 motor [71.5]
	// true
}
