package main

// sizeWorkloads take the number of entities, and of rows, to an extreme.
func sizeWorkloads() []workload {
	return []workload{
		{[]string{"sparse"}, sides([]string{ours, handrolled}, sparse)},
		{[]string{"scale"}, sides([]string{ours}, scale("1M", 1_000_000), scale("10M", 10_000_000))},
	}
}

// sparse weighs a million entities of one row each, their names included.
func sparse(t trial) {
	n, seen, heap0 := t.scaled(1_000_000), 0, baseHeap()
	e := engines[t.engineName](func(_ string, delta int) { seen += delta })
	defer e.Close()
	t.report("sparseInsert", timed(func() { insertLoneRows(e, n) })/float64(n))
	t.report("sparseBytes", (liveHeap()-heap0)/float64(n))
	expect(seen == n, "the view's count")
	verifyLoneRows(e, n)
}

func scale(suffix string, rows int) func(trial) {
	return onBench(func(b *bench) {
		b.n = b.scaled(rows)
		b.report("insert"+suffix, timed(func() {
			for range b.n {
				b.add(1)
			}
		})/float64(b.n))
		b.report("bytes"+suffix, b.bytes())
		b.report("latestAt"+suffix, b.latestAt())
	})
}
