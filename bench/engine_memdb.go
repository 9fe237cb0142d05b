package main

import "github.com/hashicorp/go-memdb"

type memdbEngine struct {
	db   *memdb.MemDB
	view viewFunc
}

var memdbTimelines = [2]string{"frame", "log_time"}

// memdbIndexer builds keys without reflection. Queries pass a finished key.
type memdbIndexer func(*row) []byte

func (f memdbIndexer) FromObject(o any) (bool, []byte, error) { return true, f(o.(*row)), nil }
func (memdbIndexer) FromArgs(args ...any) ([]byte, error)     { return args[0].([]byte), nil }

func openMemdb(view viewFunc) engine {
	indexes := map[string]*memdb.IndexSchema{}
	add := func(name string, key memdbIndexer) {
		indexes[name] = &memdb.IndexSchema{Name: name, Unique: true, Indexer: key}
	}
	add("id", func(r *row) []byte { return idKey(r.ID) })
	for tl, name := range memdbTimelines {
		add(name, func(r *row) []byte { return timeKey(r.Entity, r.Time[tl], r.ID) })
	}
	tables := map[string]*memdb.TableSchema{"rows": {Name: "rows", Indexes: indexes}}
	return &memdbEngine{must(memdb.NewMemDB(&memdb.DBSchema{Tables: tables})), view}
}

func (e *memdbEngine) begin() *memdb.Txn {
	txn := e.db.Txn(true)
	txn.TrackChanges()
	return txn
}

func (e *memdbEngine) commit(txn *memdb.Txn) {
	txn.Commit()
	for _, c := range txn.Changes() {
		if c.Before != nil {
			e.view(c.Before.(*row).Entity, -1)
		}
		if c.After != nil {
			e.view(c.After.(*row).Entity, +1)
		}
	}
}

func (e *memdbEngine) Insert(rows []row) {
	txn := e.begin()
	for _, r := range rows {
		check(txn.Insert("rows", &r))
	}
	e.commit(txn)
}

func (e *memdbEngine) DropOldest(n int) {
	txn := e.begin()
	it := must(txn.GetReverse("rows", "id")) // a snapshot: deletes leave it alone
	for range n {
		check(txn.Delete("rows", it.Next()))
	}
	e.commit(txn)
}

func (e *memdbEngine) from(entity string, tl int, t int64) memdb.ResultIterator {
	return must(e.db.Txn(false).LowerBound("rows", memdbTimelines[tl], timeKey(entity, t, maxID)))
}

func (e *memdbEngine) LatestAt(entity string, tl int, at int64) (vec3, bool) {
	if r, ok := e.from(entity, tl, at).Next().(*row); ok && r.Entity == entity {
		return r.Pos, true
	}
	return vec3{}, false
}

func (e *memdbEngine) Range(entity string, tl int, lo, hi int64) (sum float64) {
	for it := e.from(entity, tl, hi); ; {
		r, ok := it.Next().(*row)
		if !ok || r.Time[tl] < lo || r.Entity != entity {
			return sum
		}
		sum += r.Value
	}
}

func (e *memdbEngine) PageDesc(dst []rowID, offset, limit int) []rowID {
	it := must(e.db.Txn(false).Get("rows", "id"))
	for i := range offset + limit {
		o := it.Next()
		if o == nil {
			break
		}
		if i >= offset {
			dst = append(dst, o.(*row).ID)
		}
	}
	return dst
}

func (e *memdbEngine) Close() {}
