package inspect

import (
	"net/http"

	"github.com/rowstore-go/rowstore"
)

// wholeRow is the one answer whose size follows what was written to the store.
func (in *Inspector) wholeRow(p *params) any {
	p.require("id")
	id, err := rowstore.ParseRowID(p.values["id"])
	if err != nil {
		p.refuse("id", "%.40q is not a row id", p.values["id"])
		return nil
	}
	row, ok := in.store.Get(id)
	if !ok {
		return failure{http.StatusNotFound, "the row is not in the store"}
	}
	body, err := row.MarshalJSON()
	if err != nil {
		return failure{http.StatusInternalServerError, errorText(err)}
	}
	return encoded(body)
}
