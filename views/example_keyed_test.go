package views_test

import (
	"fmt"
	"log"
	"math"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func ExampleIndex() {
	names := rowstore.NewComponent[string]("names")
	byName := views.NewIndex(names.Values)

	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.RegisterView(byName); err != nil {
		log.Fatal(err)
	}
	if _, err := store.InsertBatch([]rowstore.Row{
		rowstore.NewRow("db/1", nil, names.Cell("sales", "revenue")),
		rowstore.NewRow("db/2", nil, names.Cell("salaries")),
	}); err != nil {
		log.Fatal(err)
	}

	for row := range byName.Lookup("revenue") {
		fmt.Println("revenue is", row.Entity())
	}
	for name, row := range byName.Range("sal", "sal\xff") {
		fmt.Println(name, row.Entity())
	}
	// Output:
	// revenue is db/1
	// salaries db/2
	// sales db/1
}

func ExampleAggregate() {
	load := rowstore.NewComponent[float64]("load")
	perEntity := views.NewAggregate(func(row rowstore.Row) (rowstore.EntityPath, float64, bool) {
		value, ok := load.Get(row)
		return row.Entity(), value, ok
	})

	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(2)}))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.RegisterView(perEntity); err != nil {
		log.Fatal(err)
	}
	for _, value := range []float64{math.NaN(), math.Inf(1), 1e300, 0.5, 2} {
		if _, err := store.Insert(rowstore.NewRow("motor", nil, load.Cell(value))); err != nil {
			log.Fatal(err)
		}
	}

	summary, _ := perEntity.Get("motor")
	fmt.Printf("%+v\n", summary)
	// Output: {Count:2 Sum:2.5 Min:0.5 Max:2}
}

func ExampleCompact() {
	frame := rowstore.SequenceTimeline("frame")
	load := rowstore.NewComponent[float64]("load")
	draft := rowstore.NewRow("pump", rowstore.TimePoint{frame.At(1)}, load.Cell(1))
	final := rowstore.NewRow("motor", rowstore.TimePoint{frame.At(2)}, load.Cell(2))

	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	events, err := store.Apply(rowstore.Add(draft), rowstore.Add(final), rowstore.Remove(draft))
	if err != nil {
		log.Fatal(err)
	}

	net := views.Compact(events)
	fmt.Println(len(net.Added[store.ID()]), "added,", len(net.Removed[store.ID()]), "removed")
	fmt.Println(net.Entities, net.Times[frame])
	// Output:
	// 1 added, 0 removed
	// map[motor:1] map[2:1]
}
