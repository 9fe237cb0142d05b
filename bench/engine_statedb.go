package main

import (
	"github.com/cilium/statedb"
	"github.com/cilium/statedb/index"
)

type statedbEngine struct {
	db      *statedb.DB
	table   statedb.RWTable[*row]
	byTime  [2]statedb.Index[*row, []byte]
	changes statedb.ChangeIterator[*row]
	view    viewFunc
}

// statedbIndex is unique, as every key ends in the id: that spares the
// escaping and deduplication of statedb's non-unique indexes.
func statedbIndex(name string, key func(*row) []byte) statedb.Index[*row, []byte] {
	return statedb.Index[*row, []byte]{
		Name:       name,
		Unique:     true,
		FromObject: func(r *row) index.KeySet { return index.NewKeySet(key(r)) },
		FromKey:    func(k []byte) index.Key { return k },
	}
}

func openStatedb(view viewFunc) engine {
	e := &statedbEngine{db: statedb.New(), view: view}
	for tl, name := range []string{"frame", "log_time"} {
		e.byTime[tl] = statedbIndex(name, func(r *row) []byte { return timeKey(r.Entity, r.Time[tl], r.ID) })
	}
	e.table = must(statedb.NewTableAny[*row](e.db, "rows",
		func() []string { return nil }, func(*row) []string { return nil },
		statedbIndex("id", func(r *row) []byte { return idKey(r.ID) }), e.byTime[frame], e.byTime[logTime]))
	check(e.db.Start()) // purges deleted rows in the background, once a second
	txn := e.db.WriteTxn(e.table)
	e.changes = must(e.table.Changes(txn))
	txn.Commit()
	return e
}

func (e *statedbEngine) commit(txn statedb.WriteTxn) {
	changes, _ := e.changes.Next(txn.Commit())
	for c := range changes {
		if c.Deleted {
			e.view(c.Object.Entity, -1)
		} else {
			e.view(c.Object.Entity, +1)
		}
	}
}

func (e *statedbEngine) Insert(rows []row) {
	txn := e.db.WriteTxn(e.table)
	for _, r := range rows {
		_, _, err := e.table.Insert(txn, &r)
		check(err)
	}
	e.commit(txn)
}

// DropOldest walks the built-in revision index, since the id index runs newest
// first and cannot be reversed. Rows arrive in id order, so the two agree.
func (e *statedbEngine) DropOldest(n int) {
	txn := e.db.WriteTxn(e.table)
	for r := range e.table.LowerBound(e.db.ReadTxn(), statedb.ByRevision[*row](0)) {
		if n--; n < 0 {
			break
		}
		_, _, err := e.table.Delete(txn, r)
		check(err)
	}
	e.commit(txn)
}

func (e *statedbEngine) LatestAt(entity string, tl int, at int64) (vec3, bool) {
	for r := range e.table.LowerBound(e.db.ReadTxn(), e.byTime[tl].Query(timeKey(entity, at, maxID))) {
		return r.Pos, r.Entity == entity
	}
	return vec3{}, false
}

func (e *statedbEngine) Range(entity string, tl int, lo, hi int64) (sum float64) {
	for r := range e.table.LowerBound(e.db.ReadTxn(), e.byTime[tl].Query(timeKey(entity, hi, maxID))) {
		if r.Time[tl] < lo || r.Entity != entity {
			break
		}
		sum += r.Value
	}
	return sum
}

func (e *statedbEngine) PageDesc(dst []rowID, offset, limit int) []rowID {
	for r := range e.table.All(e.db.ReadTxn()) {
		if offset--; offset >= 0 {
			continue
		}
		if limit--; limit < 0 {
			break
		}
		dst = append(dst, r.ID)
	}
	return dst
}

func (e *statedbEngine) Close() {
	e.changes.Close()
	check(e.db.Stop())
}
