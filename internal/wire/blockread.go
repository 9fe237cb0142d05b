package wire

import (
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/record"
)

// read hands each of a block's changes to take.
func (d *blockDecoder) read(block []byte, take func(Change) error) error {
	d.rest, d.shapes, d.forms, d.paths = block, d.shapes[:0], d.forms[:0], d.paths[:0]
	for len(d.rest) > 0 {
		c := d.change()
		if d.err != nil {
			return d.err
		}
		if err := take(c); err != nil {
			return err
		}
	}
	return nil
}

// A blockDecoder reads the blocks of one stream.
type blockDecoder struct {
	decoder
	version uint32
	shapes  []template
	forms   []cellForm
	paths   []blockPath

	// Room for the row being read.
	at    []record.Stamp
	cells []record.Cell
}

// A blockPath is an entity path as a block gives it.
type blockPath struct {
	name   []byte
	layout *record.Layout // of its last row that had a fixed template
}

// A template is a shape as a block gives it.
type template struct {
	timelines []record.Timeline
	cells     []cellForm
	fixed     bool // no cell varies, and the names are in a shape's order

	// A fixed template has a shape once a row has shown that its names are good.
	shape *record.Shape
}

func (d *blockDecoder) change() Change {
	id := d.id()
	shape := d.count(len(d.shapes)+1, 0, "shape number")
	if shape == 0 {
		return Change{ID: id}
	}
	if shape > len(d.shapes) {
		d.shapes = append(d.shapes, d.template())
	}
	path := d.count(len(d.paths)+1, 0, "path number")
	if path == 0 {
		d.fail("path number 0")
		return Change{}
	}
	if path > len(d.paths) {
		d.paths = append(d.paths, blockPath{name: d.bytes(record.MaxNameBytes, "entity path")})
	}
	t, p := &d.shapes[shape-1], &d.paths[path-1]
	if t.shape != nil {
		if p.layout == nil || p.layout.Shape != t.shape {
			p.layout = record.CachedLayout(string(p.name), t.shape)
		}
		if r, rest := record.ReadFixed(id, p.layout, d.rest); r != nil {
			d.rest = rest
			return Change{id, r}
		}
		// The path is unfamiliar, or the row is damaged. Reading it field by field says how.
	}
	d.fill(t)
	r := d.row(id, string(p.name), d.at, d.cells)
	if r != nil && t.fixed {
		t.shape, p.layout = r.Shape(), r.Layout()
	}
	return Change{id, r}
}

func (d *blockDecoder) template() (t template) {
	t.timelines = make([]record.Timeline, d.count(record.MaxTimelines, 3, "number of timelines"))
	for i := range t.timelines {
		t.timelines[i] = d.timeline()
	}
	t.cells = make([]cellForm, d.count(record.MaxComponents, 1, "number of components"))
	for i := range t.cells {
		t.cells[i] = d.cellForm()
	}
	t.fixed = d.err == nil &&
		!slices.ContainsFunc(t.cells, func(c cellForm) bool { return c.form == formVarying }) &&
		slices.IsSortedFunc(t.timelines, record.Timeline.Compare) &&
		slices.IsSortedFunc(t.cells, func(a, b cellForm) int { return strings.Compare(a.component.Name, b.component.Name) })
	return t
}

func (d *blockDecoder) cellForm() cellForm {
	if d.version == 1 { // each shape spells out its own
		return d.newCellForm()
	}
	n := d.count(len(d.forms)+1, 0, "component number")
	if n == 0 {
		d.fail("component number 0")
		return cellForm{}
	}
	if n > len(d.forms) {
		d.forms = append(d.forms, d.newCellForm())
	}
	return d.forms[n-1]
}

func (d *blockDecoder) newCellForm() cellForm {
	name, form := d.name("component name"), d.byte("form")
	if form == formCleared {
		return cellForm{record.Cleared(name), form}
	}
	c := d.component(name, d.bytes(record.MaxValueBytes, "component type"))
	if d.err == nil && (form > formVarying || form == formFixed && c.Type.FixedSize() < 0) {
		d.fail("component %q cannot have form %d", name, form)
	}
	return cellForm{c, form}
}

// fill reads a row's times and cells.
func (d *blockDecoder) fill(t *template) {
	d.at, d.cells = d.at[:0], d.cells[:0]
	for _, tl := range t.timelines {
		d.at = append(d.at, record.Stamp{Timeline: tl, Time: int64(d.uint64("time"))})
	}
	for i := 0; i < len(t.cells) && d.err == nil; i++ {
		switch c := t.cells[i].component; t.cells[i].form {
		case formCleared:
			d.cells = append(d.cells, record.CellOf(c, 0, nil))
		case formFixed:
			d.cells = append(d.cells, d.cell(c, 1, d.take(c.Type.FixedSize(), "value")))
		case formVarying:
			n := d.count(record.MaxValueBytes, 0, "number of values")
			d.cells = append(d.cells, d.cell(c, n, d.bytes(record.MaxValueBytes, "size of values")))
		}
	}
}
