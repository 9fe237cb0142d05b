package inspect

import (
	"fmt"
	"strconv"

	"github.com/rowstore-go/rowstore/internal/timetext"
)

type timeJSON struct {
	Time    string `json:"time"`
	Warning string `json:"warning"`
	Refused string `json:"refused"`
}

// time reads what a person typed. That a text is no time is an answer, not a bad request.
func (in *Inspector) time(p *params) any {
	p.require("timeline", "text")
	bounds, ok := in.times.Bounds(p.timeline(in.store))
	if !ok {
		return timeJSON{Refused: fmt.Sprintf("timeline %.200q has no rows", p.key("timeline"))}
	}
	t, warning, err := timetext.Parse(bounds, p.values["text"])
	if err != nil {
		return timeJSON{Refused: err.Error()}
	}
	return timeJSON{Time: strconv.FormatInt(t, 10), Warning: warning}
}
