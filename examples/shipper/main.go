// Shipper forwards a journalled store's rows to a sink that fails now and then. Each
// arrives once and in order, however often the program is killed, because the sink
// saves the store's position in the same write as the rows that lead up to it. The store
// keeps only its latest rows; the backlog holds those that the sink may still lack.
//
//	go run ./examples/shipper                            # in a temporary directory
//	go run ./examples/shipper -dir data -rows 1000000    # kill it, and run it again
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

var (
	tick   = rowstore.SequenceTimeline("tick")
	number = rowstore.NewComponent[int]("number")
)

func main() {
	dir := flag.String("dir", "", "the `directory` for the store and the sink; by default a temporary one")
	rows := flag.Int("rows", 5000, "how many rows to add")
	flag.Parse()
	if err := run(*dir, *rows, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, rows int, out io.Writer) (err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "shipper")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	db, err := openStore(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	to, err := openSink(filepath.Join(dir, "sink.jsonl"))
	if err != nil {
		return err
	}
	defer to.close()

	// The sink needs a position before the cap can remove a row that it has not seen.
	ship := &shipper{db: db, sink: to, out: out}
	if err := ship.retry(ship.begin); err != nil {
		return err
	}
	producing, finish := context.WithCancel(context.Background())
	defer finish()
	produced := make(chan error, 1)
	go func() {
		defer finish()
		produced <- produce(producing, db.Store(), rows)
	}()
	err = ship.retry(func() error { return ship.follow(producing) })
	finish()
	fmt.Fprintf(out, "the store has %d of its %d rows, and the sink is at %v\n", db.Store().Len(), db.Store().Generation().Inserts, to.position)
	return errors.Join(err, <-produced)
}

const keptRows = 100

func openStore(dir string) (*journal.DB, error) {
	// The backlog survives a restart, and its size sets the longest outage that loses no row.
	return journal.Open(filepath.Join(dir, "store"),
		journal.WithGroupCommit(100*time.Millisecond),
		journal.WithStoreOptions(
			rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(keptRows)}),
			rowstore.WithBacklog(64<<20)))
}

// produce numbers its rows on from those that the store has had.
func produce(ctx context.Context, store *rowstore.Store, rows int) error {
	for i := 0; i < rows && ctx.Err() == nil; i++ {
		if i%100 == 99 {
			time.Sleep(time.Millisecond) // no backlog makes up for a sink that is always slower
		}
		n := int(store.Generation().Inserts)
		_, err := store.Insert(rowstore.NewRow("counter", rowstore.TimePoint{tick.At(int64(n))}, number.Cell(n)))
		if err != nil {
			return err
		}
	}
	return nil
}
