package main

import (
	"os"
	"path/filepath"
	"slices"

	rs "github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

// durableEngines keep a store in a directory, and sync each commit before it
// returns. The view hears of the rows that are already there.
var durableEngines = map[string]func(dir string, view viewFunc) engine{
	ours:     openJournaled,
	"buntdb": openSyncedBuntdb,
}

// durableWorkloads write to the temporary directory, so TMPDIR chooses the disk.
func durableWorkloads() []workload {
	stores := []string{ours, "buntdb"}
	return []workload{
		{[]string{"durableBatch", "reopen"}, sides(stores, fillAndReopen)},
		{[]string{"durable1"}, sides(stores, singleCommits{}.report)},
		{[]string{"durableAtCap"}, sides([]string{ours}, durableAtCap)},
		{[]string{"logBytes"}, sides([]string{ours}, logBytes)},
		{[]string{"durableGC"}, sides([]string{ours}, durableGC)},
	}
}

func withTempDir(f func(dir string)) {
	dir := must(os.MkdirTemp("", "rowstore-bench"))
	defer func() { check(os.RemoveAll(dir)) }()
	f(dir)
}

// onDisk runs write on a new durable store, closes it and opens it again,
// verifying it both times. It returns the ns that the second opening took.
func onDisk(t trial, write func(*bench)) (opening float64) {
	withTempDir(func(dir string) {
		open := func(view viewFunc) (e engine) {
			opening = timed(func() { e = durableEngines[t.engineName](dir, view) })
			return e
		}
		var rows int
		withBench(t, open, func(b *bench) {
			write(b)
			rows = b.hi
		})
		withBench(t, open, func(b *bench) { b.hi = rows })
	})
	return opening
}

func fillAndReopen(t trial) {
	rows := t.scaled(1_000_000)
	t.report("reopen", onDisk(t, func(b *bench) {
		t.report("durableBatch", timed(func() { b.fill(rows) })/float64(rows))
	})/1e6)
}

// singleCommits holds each store's µs a commit, until its side has reported it. A
// disk's speed drifts by more than the stores differ, so whichever side runs first
// measures them all in turns.
type singleCommits map[string]float64

func (measured singleCommits) report(t trial) {
	if _, ok := measured[t.engineName]; !ok {
		measured.measure(t)
	}
	t.report("durable1", measured[t.engineName])
	if t.engineName == ours {
		t.report("bareAppend", measured[floor])
	}
	delete(measured, t.engineName)
}

func (measured singleCommits) measure(t trial) {
	ourTrial, theirTrial := t, t
	ourTrial.engineName, theirTrial.engineName = ours, "buntdb"
	onDisk(ourTrial, func(our *bench) {
		onDisk(theirTrial, func(their *bench) {
			withBareLog(func(bare func(int)) {
				our.fill(batch)
				their.fill(batch)
				costs := inTurns(t.n/20, func(int) { our.add(1) }, func(int) { their.add(1) }, bare)
				measured[ours], measured["buntdb"], measured[floor] = costs[0]/1e3, costs[1]/1e3, costs[2]/1e3
			})
		})
	})
}

// withBareLog gives f a way to append about a row's bytes to a file and sync it.
func withBareLog(f func(appendAndSync func(int))) {
	withTempDir(func(dir string) {
		log, data := must(os.Create(filepath.Join(dir, "log"))), make([]byte, 100)
		defer func() { check(log.Close()) }()
		f(func(int) {
			must(log.Write(data))
			check(log.Sync())
		})
	})
}

// durableAtCap inserts single rows, in turns, into a store that is at its cap and one that never gets there.
func durableAtCap(t trial) {
	withTempDir(func(dir string) {
		open := func(name string, rows int) (*journal.DB, func(int)) {
			db := must(journal.Open(filepath.Join(dir, name), journal.WithStoreOptions(rs.WithRetention(rs.GCOptions{Target: rs.KeepRows(rows)}))))
			b := &bench{engine: rowstoreOn(db.Store(), func(string, int) {}), buf: make([]row, batch)}
			b.fill(batch)
			return db, func(int) { b.add(1) }
		}
		n := t.n / 20
		roomy, below := open("below", batch+n)
		full, at := open("at", batch)
		costs := inTurns(n, below, at)
		expect(roomy.Store().Len() == batch+n && full.Store().Len() == batch, "Len")
		check(roomy.Close())
		check(full.Close())
		t.report("belowCap", costs[0]/1e3)
		t.report("durableAtCap", costs[1]/1e3)
	})
}

// logBytes weighs the log of a run that commits scalar rows one at a time.
func logBytes(t trial) {
	const idTimeAndValue = 16 + 8 + 8
	withTempDir(func(dir string) {
		db := must(journal.Open(dir))
		for i := range batch {
			must(db.Store().Insert(rs.NewRow(rs.EntityPath(entities[i]), rs.TimePoint{rsTimelines[frame].At(int64(i))}, rsValue.Cell(1))))
		}
		check(db.Close())
		logs := must(filepath.Glob(filepath.Join(dir, "log-*")))
		expect(len(logs) == 1, "the number of logs")
		t.report("logBytes", float64(must(os.Stat(logs[0])).Size())/batch)
		t.report("scalarBytes", idTimeAndValue)
	})
}

// durableGC collects half of a million rows in one commit, with and without a journal.
func durableGC(t trial) {
	const rounds = 3
	rows := t.scaled(1_000_000)
	withTempDir(func(dir string) {
		db := must(journal.Open(dir))
		defer func() { check(db.Close()) }()
		ignore := func(string, int) {}
		stores := map[string]*bench{
			"memoryGC":  {engine: openRowstore(ignore), buf: make([]row, batch)},
			"durableGC": {engine: rowstoreOn(db.Store(), ignore), buf: make([]row, batch)},
		}
		costs := map[string][]float64{}
		for range rounds {
			// The journal is filled first and collected last, to let its checkpoints finish.
			for _, name := range []string{"durableGC", "memoryGC"} {
				stores[name].fill(stores[name].lo + rows)
			}
			for _, name := range []string{"memoryGC", "durableGC"} {
				costs[name] = append(costs[name], timed(func() { stores[name].drop(rows / 2) }))
			}
		}
		expect(db.Store().Len() == rows/2, "Len")
		for name, ns := range costs {
			slices.Sort(ns)
			t.report(name, ns[rounds/2]/float64(rows/2))
		}
	})
}
