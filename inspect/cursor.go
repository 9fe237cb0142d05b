package inspect

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// A place is a row's position in ascending order, or the gap on one side of it.
// The page's cursors are gaps. Unlike a rowstore.Cursor, a gap can be left in
// either direction, and made for any row.
type place struct {
	time int64 // 0 in order of id
	id   rowstore.RowID
	side int // -1 for the gap below the row, +1 for that above, 0 for the row
}

func placeOf(row rowstore.Row, q rowstore.Query) place {
	t, _ := row.Time(q.During.Timeline)
	return place{time: t, id: row.ID()}
}

// direction is +1 if q ascends, and -1 if it descends.
func direction(q rowstore.Query) int {
	if q.Descending {
		return -1
	}
	return +1
}

func (a place) gap(side int) *place {
	a.side = side
	return &a
}

// compare orders places as q does.
func (a place) compare(b place, q rowstore.Query) int {
	return direction(q) * cmp.Or(cmp.Compare(a.time, b.time), a.id.Compare(b.id), cmp.Compare(a.side, b.side))
}

func (a *place) cursor() string {
	if a == nil {
		return ""
	}
	return fmt.Sprintf("%d_%s_%d", a.time, a.id, a.side)
}

// cursor reads what place.cursor wrote, and is nil if the parameter is absent.
func (p *params) cursor(name string) *place {
	if !p.has(name) {
		return nil
	}
	if parts := strings.SplitN(p.values[name], "_", 3); len(parts) == 3 {
		t, timeErr := strconv.ParseInt(parts[0], 10, 64)
		id, idErr := rowstore.ParseRowID(parts[1])
		side, _ := strconv.Atoi(parts[2])
		if timeErr == nil && idErr == nil && (side == 1 || side == -1) {
			return &place{t, id, side}
		}
	}
	p.refuse(name, "%.80q is not a cursor", p.values[name])
	return nil
}
