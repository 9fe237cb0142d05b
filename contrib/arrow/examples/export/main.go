// Export writes a short recording of a robot as a Parquet file or, if the name
// ends in .arrow, as an Arrow IPC file.
//
//	go run ./contrib/arrow/examples/export out.parquet
package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

type point struct{ X, Y float64 }

var (
	frame = rowstore.SequenceTimeline("frame")
	clock = rowstore.TimestampTimeline("clock")

	model       = rowstore.NewComponent[string]("model")
	position    = rowstore.NewComponent[point]("position")
	temperature = rowstore.NewComponent[float64]("temperature")
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: export FILE.parquet | FILE.arrow")
		os.Exit(2)
	}
	if err := run(os.Stdout, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "export:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, path string) error {
	store, err := record()
	if err != nil {
		return err
	}
	if err := export(path, store); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "wrote %d rows to %s\n", store.Len(), path)
	return err
}

func record() (*rowstore.Store, error) {
	store, err := rowstore.New()
	if err != nil {
		return nil, err
	}
	start := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	rows := []rowstore.Row{rowstore.NewRow("robot", nil, model.Cell("R2"))}
	for i := range int64(100) {
		at := rowstore.TimePoint{frame.At(i), clock.AtTime(start.Add(time.Duration(i) * time.Second))}
		y, x := math.Sincos(float64(i) / 10)
		rows = append(rows,
			rowstore.NewRow("robot/arm", at, position.Cell(point{x, y})),
			rowstore.NewRow("robot/motor", at, temperature.Cell(60+float64(i)/4)))
	}
	_, err = store.InsertBatch(rows)
	return store, err
}

// export writes beside path and then renames, so that a failure leaves an
// existing file as it was.
func export(path string, store *rowstore.Store) error {
	write := rowstorearrow.WriteParquet
	if filepath.Ext(path) == ".arrow" {
		write = rowstorearrow.WriteIPC
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	if err := errors.Join(write(tmp, store, rowstore.Query{}), tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	return os.Rename(tmp.Name(), path)
}
