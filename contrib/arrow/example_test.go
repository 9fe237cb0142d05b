package rowstorearrow_test

import (
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

func Example() {
	frame := rowstore.SequenceTimeline("frame")
	temperature := rowstore.NewComponent[float64]("temperature")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.InsertBatch([]rowstore.Row{
		rowstore.NewRow("oven", rowstore.TimePoint{frame.At(1)}, temperature.Cell(71.5)),
		rowstore.NewRow("room", nil, temperature.Cell(20)),
	}); err != nil {
		log.Fatal(err)
	}

	reader, err := rowstorearrow.NewReader(store, rowstore.Query{})
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := 1; i < int(batch.NumCols()); i++ { // column 0 is the id
			fmt.Println(batch.ColumnName(i), batch.Column(i))
		}
	}
	// Output:
	// entity ["oven" "room"]
	// frame [1 (null)]
	// temperature [71.5 20]
}
