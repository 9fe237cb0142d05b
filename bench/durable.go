package main

import (
	"os"
	"path/filepath"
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
		{[]string{"durable1"}, append(sides(stores, commitSingly), side{floor, bareSync})},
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

func commitSingly(t trial) {
	onDisk(t, func(b *bench) {
		b.fill(batch)
		t.report("durable1", perOp(t.budget, t.n, func(int) { b.add(1) })/1e3)
	})
}

// bareSync appends about a row's bytes to a file and syncs it.
func bareSync(t trial) {
	withTempDir(func(dir string) {
		f, data := must(os.Create(filepath.Join(dir, "log"))), make([]byte, 100)
		defer func() { check(f.Close()) }()
		t.report("durable1", perOp(t.budget, t.n, func(int) {
			must(f.Write(data))
			check(f.Sync())
		})/1e3)
	})
}
