package inspect

import (
	"encoding/json"
	"math"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore/internal/tooling"
	"github.com/rowstore-go/rowstore/live"
)

type tableJSON struct {
	Entries []json.RawMessage `json:"entries"`
	Len     int               `json:"len"`
	More    bool              `json:"more"`
	Error   string            `json:"error,omitempty"`
}

type entryJSON struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (in *Inspector) table(p *params) any {
	p.require("graph", "table")
	matches, limit := containing(p.values["text"]), p.count("limit", 100, maxEntries)
	g, info, ok := in.findTable(p.values["graph"], p.values["table"])
	if !ok || p.refused != nil {
		return failure{http.StatusNotFound, "there is no such graph or table"}
	}
	var (
		found []entryJSON
		seen  = map[any]bool{}
	)
	err := visitEntries(g, info, func(key, value any) bool {
		if text := format(key, maxKeyBytes); matches(text) && !seen[key] {
			seen[key] = true
			found = append(found, entryJSON{textOf(text), valueText(value)})
		}
		return len(found) <= limit && p.ctx.Err() == nil
	})
	if err != nil {
		return tableJSON{Entries: []json.RawMessage{}, Len: info.Len, Error: errorText(err)}
	}
	if !isSorted(info) {
		slices.SortStableFunc(found[:min(len(found), limit)], func(a, b entryJSON) int { return strings.Compare(a.Key, b.Key) })
	}
	var entries list
	for _, e := range found {
		if !entries.full(limit, maxListBytes) {
			entries.add(e)
		}
	}
	return tableJSON{Entries: entries.array(), Len: info.Len, More: len(entries.items) < len(found)}
}

func (in *Inspector) findTable(graph, table string) (*live.Graph, live.TableInfo, bool) {
	for _, g := range in.added.all() {
		if g.name != graph {
			continue
		}
		for _, t := range g.Tables() {
			if tableName(t.Name) == table {
				return g.Graph, t, true
			}
		}
	}
	return nil, live.TableInfo{}, false
}

func isSorted(t live.TableInfo) bool { return t.Kind == "Sort" }

// visitEntries calls f with a table's entries, some perhaps twice, until it returns
// false. Writes wait only while a batch is copied, and never for f. A sorted list's first
// batch is its first entries, in order.
func visitEntries(g *live.Graph, t live.TableInfo, f func(key, value any) bool) error {
	var batch []live.Entry[any, any]
	for end, inOrder := math.MaxInt, isSorted(t); end > 0; inOrder = false {
		batch = batch[:0]
		err := g.Read(func(tx live.Tx) {
			began := time.Now()
			add := func(key, value any) bool {
				batch = append(batch, live.Entry[any, any]{Key: key, Value: value})
				return len(batch) < maxBatchEntries && (inOrder || time.Since(began) < maxBatchTime)
			}
			if inOrder {
				g.Entries(tx, t.Name)(add)
			} else {
				end = tooling.Scan(tx, t.Name, end, add)
			}
		})
		if err != nil {
			return err
		}
		runtime.Gosched() // a writer that was waiting may need this processor
		for _, e := range batch {
			if !f(e.Key, e.Value) {
				return nil
			}
		}
	}
	return nil
}
