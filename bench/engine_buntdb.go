package main

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/tidwall/buntdb"
)

// buntEngine calls the view itself after each commit: buntdb has no change feed.
type buntEngine struct {
	db   *buntdb.DB
	view viewFunc
}

// A key is the big-endian id. A value is both times, then these fields.
const buntPos, buntValue, buntEntity = 16, 28, 36

var (
	buntTimelines = [2]string{"frame", "log_time"}
	be            = binary.BigEndian
)

// buntEncode makes one allocation, which the key and the value share.
func buntEncode(r *row) (key, value string) {
	b := make([]byte, 0, 96)
	b = be.AppendUint64(be.AppendUint64(b, r.ID.Hi), r.ID.Lo)
	b = be.AppendUint64(be.AppendUint64(b, uint64(r.Time[0])), uint64(r.Time[1]))
	for _, f := range [...]float32{r.Pos.X, r.Pos.Y, r.Pos.Z} {
		b = be.AppendUint32(b, math.Float32bits(f))
	}
	s := string(append(be.AppendUint64(b, math.Float64bits(r.Value)), r.Entity...))
	return s[:16], s[16:]
}

func buntPivot(entity string, t int64) string {
	_, v := buntEncode(&row{Entity: entity, Time: [2]int64{t, t}})
	return v
}

// These conversions neither copy nor allocate.
func buntU64(s string, at int) uint64  { return be.Uint64([]byte(s[at : at+8])) }
func buntF32(s string, at int) float32 { return math.Float32frombits(be.Uint32([]byte(s[at : at+4]))) }
func buntTime(v string, tl int) int64  { return int64(buntU64(v, 8*tl)) }

func openBuntdb(view viewFunc) engine { return buntdbOn(must(buntdb.Open(":memory:")), view) }

// buntdbOn builds the indexes, which buntdb does not save.
func buntdbOn(db *buntdb.DB, view viewFunc) engine {
	for tl, name := range buntTimelines {
		check(db.CreateIndex(name, "*", func(a, b string) bool { // ties fall back to the key
			if c := strings.Compare(a[buntEntity:], b[buntEntity:]); c != 0 {
				return c < 0
			}
			return buntTime(a, tl) < buntTime(b, tl)
		}))
	}
	return &buntEngine{db, view}
}

func (e *buntEngine) Insert(rows []row) {
	tx := must(e.db.Begin(true))
	for i := range rows {
		k, v := buntEncode(&rows[i])
		_, _, err := tx.Set(k, v, nil)
		check(err)
	}
	check(tx.Commit())
	for i := range rows {
		e.view(rows[i].Entity, +1)
	}
}

func (e *buntEngine) DropOldest(n int) {
	tx := must(e.db.Begin(true))
	old := make([]string, 0, n) // deleting while iterating is refused
	check(tx.Ascend("", func(k, _ string) bool {
		old = append(old, k)
		return len(old) < n
	}))
	for i, k := range old {
		old[i] = must(tx.Delete(k))
	}
	check(tx.Commit())
	for _, v := range old {
		e.view(v[buntEntity:], -1)
	}
}

func (e *buntEngine) LatestAt(entity string, tl int, at int64) (pos vec3, ok bool) {
	tx := must(e.db.Begin(false))
	defer func() { check(tx.Rollback()) }()
	check(tx.DescendLessOrEqual(buntTimelines[tl], buntPivot(entity, at), func(_, v string) bool {
		pos, ok = vec3{buntF32(v, buntPos), buntF32(v, buntPos+4), buntF32(v, buntPos+8)}, v[buntEntity:] == entity
		return false
	}))
	return pos, ok
}

func (e *buntEngine) Range(entity string, tl int, lo, hi int64) (sum float64) {
	tx := must(e.db.Begin(false))
	defer func() { check(tx.Rollback()) }()
	check(tx.AscendGreaterOrEqual(buntTimelines[tl], buntPivot(entity, lo), func(_, v string) bool {
		if buntTime(v, tl) > hi || v[buntEntity:] != entity {
			return false
		}
		sum += math.Float64frombits(buntU64(v, buntValue))
		return true
	}))
	return sum
}

func (e *buntEngine) PageDesc(dst []rowID, offset, limit int) []rowID {
	tx := must(e.db.Begin(false))
	defer func() { check(tx.Rollback()) }()
	check(tx.Descend("", func(k, _ string) bool {
		if offset--; offset < 0 {
			dst = append(dst, rowID{buntU64(k, 0), buntU64(k, 8)})
		}
		return offset > -limit
	}))
	return dst
}

func (e *buntEngine) Close() { check(e.db.Close()) }
