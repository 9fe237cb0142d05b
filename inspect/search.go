package inspect

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

type searchJSON struct {
	Entities []json.RawMessage `json:"entities"`
	More     bool              `json:"more"`
}

func (in *Inspector) search(p *params) any {
	matches, limit := containing(p.values["text"]), p.count("limit", 50, maxChildren)
	var found list
	more := false
	in.walk("", func(n views.NodeInfo) bool {
		if matches(string(n.Path)) {
			if more = found.full(limit, maxListBytes); !more {
				found.add(nodeOf(n))
			}
		}
		return !more && p.ctx.Err() == nil
	})
	return searchJSON{found.array(), more}
}

// walk visits the nodes below parent until f returns false, and reports whether it
// finished. It reads a page at a time, since writes would wait while EntityTree.Walk
// copied the whole tree.
func (in *Inspector) walk(parent rowstore.EntityPath, f func(views.NodeInfo) bool) bool {
	for after := rowstore.EntityPath(""); ; {
		page := in.tree.Children(parent, after, maxChildren)
		for _, n := range page {
			if !f(n) || n.NumChildren > 0 && !in.walk(n.Path, f) {
				return false
			}
			after = n.Path
		}
		if len(page) < maxChildren {
			return true
		}
	}
}

// containing returns a test of whether a name contains text in any letter case, either
// as it is or as textOf shows it.
func containing(text string) func(name string) bool {
	text = foldCase(text)
	escaped := strings.Contains(text, `\`)
	return func(name string) bool {
		return strings.Contains(foldCase(name), text) || escaped && strings.Contains(foldCase(textOf(name)), text)
	}
}

// foldCase goes through upper case, since a letter such as Σ has two lower cases.
func foldCase(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}
