// Queryhistory keeps a warehouse's query history: a numbered list for each
// database, read in pages that stay full and exact as entries change and go, and
// a list of all the databases in numeric order.
//
//	go run ./examples/queryhistory
package main

import (
	"errors"
	"fmt"
	"log"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore"
)

func main() {
	w := newWarehouse()
	sales := must(w.create("sales", "shop", "revenue"))
	logs := must(w.create("logs"))
	for day := 1; day <= 12; day++ {
		must(sales.record(fmt.Sprintf("SELECT * FROM orders WHERE day = %d", day)))
	}
	must(logs.record("SELECT count(*) FROM requests"))

	fmt.Println("Names and aliases resolve to one id")
	for _, name := range []string{"sales", "shop", "revenue", "logs", "payroll"} {
		id, ok := w.resolve(name)
		if !ok {
			id = "no such database"
		}
		fmt.Printf("  %-8s %s\n", name, id)
	}

	fmt.Println("\nEach database counts for itself, and 10 sorts after 2")
	printPages("sales", sales, oldestFirst, 12)
	printPages("logs", logs, oldestFirst, 12)

	fmt.Println("\nAn entry keeps its place when its status changes")
	must(sales.setStatus(11, "failed"))
	must(sales.setStatus(10, "done"))
	for _, row := range must(sales.list(newestFirst, rowstore.PageOptions{Limit: 4})).Rows {
		n, _ := number.Get(row)
		state, _ := status.Get(row)
		text, _ := sql.Get(row)
		fmt.Printf("  %2d  %-8s %s\n", n, state, text)
	}

	fmt.Println("\nPages of 4")
	printListings(sales)
	first := must(sales.list(oldestFirst, rowstore.PageOptions{Limit: 4}))

	fmt.Println("\nAfter deleting entry 4")
	must(sales.remove(4, 4))
	printListings(sales)
	next := must(sales.list(oldestFirst, rowstore.PageOptions{After: first.Next, Limit: 4}))
	fmt.Printf("  %-28s %v\n", "a cursor taken at entry 4", numbers(next))

	fmt.Println("\nAfter deleting entries 6 to 8 in one batch")
	must(sales.remove(6, 8))
	printListings(sales)

	fmt.Println("\nA deleted number is never given again")
	must(sales.remove(12, 12))
	fmt.Println("  deleted 12, the newest; the next entry is", must(sales.record("SELECT 1")))

	fmt.Println("\nEight writers at once, each after the same name and a number")
	fmt.Println("  databases named staging:", race(w, logs, 8))
	printPages("logs", logs, oldestFirst, 12)

	fmt.Println("\nAll the databases, with db10 after db9, in pages of 5")
	all := must(newCatalog(w.store))
	defer all.graph.Close()
	for i := range 9 {
		must(w.create(fmt.Sprint("tenant-", i)))
	}
	printCatalog(all)

	fmt.Println("\nAfter dropping db2 and its history")
	must(w.store.DeleteWhere(rowstore.Query{Entity: logs.id, Subtree: true}))
	printCatalog(all)
}

// printCatalog prints every page by its offset, from each end.
func printCatalog(c catalog) {
	const limit = 5
	printFrom := func(label string, o order) {
		fmt.Printf("  %-14s", label)
		for offset := 0; ; offset += limit {
			page := must(c.page(o, offset, limit))
			if len(page) == 0 {
				break
			}
			fmt.Printf(" %v", ids(page))
		}
		fmt.Println()
	}
	printFrom("from the start", oldestFirst)
	printFrom("from the end", newestFirst)
}

func ids(page []listing) (ids []rowstore.EntityPath) {
	for _, l := range page {
		ids = append(ids, l.Key)
	}
	return ids
}

// race has writers each try to create the same database, and record a query in d.
// It returns how many created it.
func race(w warehouse, d database, writers int) int64 {
	var created atomic.Int64
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			must(d.record("SELECT 1"))
			if _, err := w.create("staging"); !errors.Is(err, errNameTaken) {
				created.Add(must(int64(1), err))
			}
		})
	}
	wg.Wait()
	return created.Load()
}

// printListings prints the whole list both ways by cursor, and the second page
// both ways by offset.
func printListings(d database) {
	printPages("oldest first, by cursor", d, oldestFirst, 4)
	printPages("newest first, by cursor", d, newestFirst, 4)
	second := rowstore.PageOptions{Offset: 4, Limit: 4}
	fmt.Printf("  %-28s %v\n", "oldest first, from offset 4", numbers(must(d.list(oldestFirst, second))))
	fmt.Printf("  %-28s %v\n", "newest first, from offset 4", numbers(must(d.list(newestFirst, second))))
}

// printPages follows the cursors from the first page to the last.
func printPages(label string, d database, o order, limit int) {
	fmt.Printf("  %-28s", label)
	for opts := (rowstore.PageOptions{Limit: limit}); ; {
		page := must(d.list(o, opts))
		fmt.Printf(" %v", numbers(page))
		if page.Next == "" {
			break
		}
		opts.After = page.Next
	}
	fmt.Println()
}

func numbers(page rowstore.Page) []uint64 {
	ns := make([]uint64, len(page.Rows))
	for i, row := range page.Rows {
		ns[i], _ = number.Get(row)
	}
	return ns
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
