package inspect

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// params reads a request's parameters, and remembers the first that it refused.
// A refused or empty parameter reads as its default.
type params struct {
	ctx     context.Context // the request's
	values  map[string]string
	refused *errorJSON
}

// parseParams stands in for url.ParseQuery, whose error does not name the parameter.
func parseParams(r *http.Request) *params {
	p := &params{ctx: r.Context(), values: map[string]string{}}
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		name, escaped, _ := strings.Cut(pair, "=")
		switch value, err := url.QueryUnescape(escaped); {
		case err != nil:
			p.refuse(name, "%v", err)
		case p.has(name):
			p.refuse(name, "is given twice")
		default:
			p.values[name] = value
		}
	}
	return p
}

func (p *params) refuse(name, format string, args ...any) {
	if p.refused == nil {
		name, _ = shorten(name)
		p.refused = &errorJSON{fmt.Sprintf("parameter %q: ", name) + fmt.Sprintf(format, args...), name}
	}
}

func (p *params) has(name string) bool { return p.values[name] != "" }

func (p *params) require(names ...string) {
	for _, name := range names {
		if !p.has(name) {
			p.refuse(name, "is required")
		}
	}
}

// key reads the name that a key stands for; see keyOf.
func (p *params) key(name string) string {
	s, err := url.PathUnescape(p.values[name])
	if err != nil {
		p.refuse(name, "%v", err)
	}
	return s
}

func (p *params) entity() rowstore.EntityPath { return rowstore.EntityPath(p.key("entity")).Clean() }

func (p *params) flag(name string) bool {
	s := p.values[name]
	if s != "" && s != "0" && s != "1" {
		p.refuse(name, "%.40q is not 0 or 1", s)
	}
	return s == "1"
}

func (p *params) count(name string, fallback, most int) int {
	if !p.has(name) {
		return fallback
	}
	n, err := strconv.Atoi(p.values[name])
	if err != nil || n < 1 || n > most {
		p.refuse(name, "%.40q is not a number from 1 to %d", p.values[name], most)
		return fallback
	}
	return n
}

func (p *params) time(name string, fallback int64) int64 {
	if !p.has(name) {
		return fallback
	}
	t, err := strconv.ParseInt(p.values[name], 10, 64)
	if err != nil {
		p.refuse(name, "%.40q is not a 64-bit integer", p.values[name])
		return fallback
	}
	return t
}

// timeline is the zero Timeline if none is named, or r has no rows on it.
func (p *params) timeline(r rowstore.Reader) rowstore.Timeline {
	name := p.key("timeline")
	for _, tl := range r.Timelines() {
		if tl.Name() == name {
			return tl
		}
	}
	return rowstore.Timeline{}
}

// during narrows or widens a range to min and max.
func (p *params) during(r rowstore.TimeRange) rowstore.TimeRange {
	r.Min, r.Max = p.time("min", r.Min), p.time("max", r.Max)
	if p.has("min") && p.has("max") && r.Min > r.Max {
		p.refuse("min", "%d is greater than max, %d", r.Min, r.Max)
	}
	return r
}
