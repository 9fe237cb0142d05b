package main

import (
	"runtime"
	"strconv"

	"github.com/cilium/statedb"
	"github.com/cilium/statedb/index"
	"github.com/hashicorp/go-memdb"

	rs "github.com/rowstore-go/rowstore"
)

// currentWorkloads update random entities in a store that keeps only their latest values.
func currentWorkloads() []workload {
	return []workload{{[]string{"current"}, sides([]string{ours, "statedb", "memdb"}, current)}}
}

// A currentStore has one value for each entity. Its feed reports each change.
type currentStore struct {
	set func(*row)
	get func(entity string) float64
}

// The libraries have a single index here, and replace an object in place.
var currentEngines = map[string]func(changed func()) currentStore{
	ours: currentRowstore, "statedb": currentStatedb, "memdb": currentMemdb,
}

func current(t trial) {
	names := make([]string, t.scaled(100_000))
	for i := range names {
		names[i] = "pods/" + strconv.Itoa(i)
	}
	latest, writes, changes := make([]float64, len(names)), 0, 0
	heap0 := baseHeap()
	store := currentEngines[t.engineName](func() { changes++ })
	set := func(i int) {
		writes++
		latest[i] = float64(writes)
		store.set(&row{Entity: names[i], Time: [2]int64{frame: int64(writes)}, Pos: position(writes), Value: latest[i]})
	}
	update := func(int) { set(random(writes, len(names))) }

	for i := range names {
		set(i)
	}
	for i := range 2 * len(names) {
		update(i)
	}
	t.report("currentBytes", (liveHeap()-heap0)/float64(len(names)))
	t.report("currentWrite", perOp(t.budget, 10*len(names), update))
	t.report("currentBytesLater", (liveHeap()-heap0)/float64(len(names)))

	expect(changes == writes, "the changes heard")
	for i, name := range names {
		expect(store.get(name) == latest[i], "a current value")
	}
	runtime.KeepAlive(store)
}

func currentRowstore(changed func()) currentStore {
	store := must(rs.New(rs.WithRetention(rs.GCOptions{Target: rs.Everything(), ProtectLatest: 1})))
	must(store.RegisterView(rs.ViewFunc(func(events []rs.StoreEvent) {
		if events[0].Kind == rs.Addition {
			changed()
		}
	})))
	tl := rsTimelines[frame]
	return currentStore{
		set: func(r *row) {
			must(store.Insert(rs.NewRow(rs.EntityPath(r.Entity), rs.TimePoint{tl.At(r.Time[frame])}, rsPosition.Cell(r.Pos), rsValue.Cell(r.Value))))
		},
		get: func(entity string) float64 {
			v, _ := rsValue.LatestAt(store, rs.EntityPath(entity), tl.At(tl.All().Max))
			return v
		},
	}
}

func currentStatedb(changed func()) currentStore {
	db := statedb.New()
	byEntity := statedb.Index[*row, string]{
		Name: "entity", Unique: true, FromKey: index.String,
		FromObject: func(r *row) index.KeySet { return index.NewKeySet(index.String(r.Entity)) },
	}
	table := must(statedb.NewTableAny[*row](db, "rows", func() []string { return nil }, func(*row) []string { return nil }, byEntity))
	txn := db.WriteTxn(table)
	feed := must(table.Changes(txn))
	txn.Commit()
	return currentStore{
		set: func(r *row) {
			txn := db.WriteTxn(table)
			_, _, err := table.Insert(txn, r)
			check(err)
			changes, _ := feed.Next(txn.Commit())
			for range changes {
				changed()
			}
		},
		get: func(entity string) float64 {
			r, _, _ := table.Get(db.ReadTxn(), byEntity.Query(entity))
			return r.Value
		},
	}
}

func currentMemdb(changed func()) currentStore {
	byEntity := &memdb.IndexSchema{Name: "id", Unique: true, Indexer: memdbIndexer(func(r *row) []byte { return []byte(r.Entity + "\x00") })}
	table := &memdb.TableSchema{Name: "rows", Indexes: map[string]*memdb.IndexSchema{"id": byEntity}}
	db := must(memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{"rows": table}}))
	return currentStore{
		set: func(r *row) {
			txn := db.Txn(true)
			txn.TrackChanges()
			check(txn.Insert("rows", r))
			txn.Commit()
			for range txn.Changes() {
				changed()
			}
		},
		get: func(entity string) float64 {
			return must(db.Txn(false).First("rows", "id", []byte(entity+"\x00"))).(*row).Value
		},
	}
}
