package main

import rs "github.com/rowstore-go/rowstore"

// decidingWorkloads compare ways of writing one row that differ by little.
func decidingWorkloads() []workload {
	return []workload{{[]string{"deciding"}, sides([]string{ours}, deciding)}}
}

func deciding(t trial) {
	nothing := func(rs.Reader, []rs.StoreDiff) ([]rs.StoreDiff, error) { return nil, nil }
	insert := func(s *rs.Store, r rs.Row) { must(s.Insert(r)) }
	ways := []struct {
		metric string
		store  *rs.Store
		write  func(*rs.Store, rs.Row)
	}{
		{"bareInsert", must(rs.New()), insert},
		{"ruledInsert", must(rs.New(rs.WithRule(nothing))), insert},
		{"apply", must(rs.New()), func(s *rs.Store, r rs.Row) { must(s.Apply(rs.Add(r))) }},
		{"update", must(rs.New()), func(s *rs.Store, r rs.Row) {
			must(s.Update(func(rs.Reader) ([]rs.StoreDiff, error) { return []rs.StoreDiff{rs.Add(r)}, nil }))
		}},
	}
	var rows bench
	ops := make([]func(int), len(ways))
	for i, w := range ways {
		ops[i] = func(n int) { w.write(w.store, rsRow(new(rows.row(n)))) }
	}
	for i, cost := range inTurns(t.n, ops...) {
		expect(ways[i].store.Len() == t.n, "Len")
		t.report(ways[i].metric, cost)
	}
}
