package index

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A flag is a component's two bits in the marks of a mixed table: one for the
// rows that have it, and one for those that give it a value. The trees count
// each bit in every node, so even a rare component is found in O(log n).
//
// A mark has room for a bank of 32 flags. Bank 0 is on the trees that hold all
// the rows. Any other has lanes of its own, for just the rows that use it.
//
// Marks are stored as their difference from the base shape's. So the rows that
// were there before the table was mixed, whose marks are 0, need no change.
type flag struct {
	bank     int
	bit      uint8 // the first of the two
	baseBits uint8 // what the base shape has in them
	uses     *flagUses
}

const (
	flagsPerBank = 32
	hasBit       = 1
	valuedBit    = 2
)

// flagUses counts variants. Only the writer may look.
type flagUses struct{ all, valued int32 }

func (f flag) has() ranktree.Filter    { return ranktree.Bit(int(f.bit), f.baseBits&hasBit == 0) }
func (f flag) valued() ranktree.Filter { return ranktree.Bit(int(f.bit)+1, f.baseBits&valuedBit == 0) }

func bitsOf(s *record.Slot) uint64 {
	if s.IsCleared() {
		return hasBit
	}
	return hasBit | valuedBit
}

// A variant is the rows of one shape in a mixed table.
type variant struct {
	layout record.Layout
	rows   int
	alike  *int // see [variants.alike]; nil while that is
	marks  marks
}

// marks are what a row has in each bank that it uses.
type marks struct {
	first  uint64 // in bank 0, which every row is in
	others []bankMark
}

type bankMark struct {
	bank int
	mark uint64
}

// variants is the writer's account of a mixed table.
type variants struct {
	byShape  shrinkmap.Map[*record.Shape, *variant]
	clearing int    // variants with a cleared cell
	taken    uint32 // the flags of bank 0 that are in use
	spilled  int    // flags ever given out beyond it, which are not used again

	// alike counts the rows of variants that differ only in their timelines, and so
	// have the same marks, by [record.Shape.SlotsHash]. It is nil until one is on
	// other timelines than the base shape.
	alike *shrinkmap.Map[uint64, *int]
}

// group gives a new variant its count in alike, if that is needed.
func (vs *variants) group(v *variant, base *record.Shape) {
	sh := v.layout.Shape
	if vs.alike == nil {
		if slices.Equal(sh.Timelines, base.Timelines) {
			return
		}
		vs.alike = new(shrinkmap.Map[uint64, *int])
		for other, o := range vs.byShape.All() {
			o.alike = new(o.rows)
			vs.alike.Set(other.SlotsHash(), o.alike)
		}
	}
	key := sh.SlotsHash()
	v.alike = vs.alike.Get(key)
	if v.alike == nil {
		v.alike = new(0)
		vs.alike.Set(key, v.alike)
	}
}

// countIn counts a row that is about to be added, and returns the layout and the
// marks of its shape.
func (t *table) countIn(sh *record.Shape) (*record.Layout, marks) {
	m := t.more
	if m.variants == nil {
		if sh == t.base.Shape {
			return t.base, marks{}
		}
		t.mix()
	}
	v := m.variants.byShape.Get(sh)
	if v == nil {
		v = t.addVariant(sh)
	}
	m.census.countVariant(v, +1)
	if sh == t.base.Shape {
		return t.base, v.marks
	}
	return &v.layout, v.marks
}

// countOut is the inverse of countIn, and reports whether the variant has gone.
func (t *table) countOut(sh *record.Shape) (_ marks, last bool) {
	m := t.more
	if m.variants == nil {
		return marks{}, false
	}
	v := m.variants.byShape.Get(sh)
	m.census.countVariant(v, -1)
	if v.rows == 0 {
		t.removeVariant(v)
	}
	return v.marks, v.rows == 0
}

// mix readies a table of one shape for others, at no cost for each row. The base
// shape's flags are given out in order, as [table.baseMark] expects.
func (t *table) mix() {
	t.more.variants = new(variants)
	base := t.addVariant(t.base.Shape)
	t.more.census.countVariant(base, t.rows.Len())
	for _, other := range base.marks.others {
		for _, tl := range laneTimelines(t.base.Shape) {
			all := t.order(laneKey{timeline: tl})
			t.setLane(laneKey{tl, other.bank}, all.tree.Fork(all.column))
		}
	}
}

// baseMark returns what the marks in a bank are differences from.
func (t *table) baseMark(bank int) (mark uint64) {
	slots := t.base.Shape.Slots
	for i := 0; i < flagsPerBank && bank*flagsPerBank+i < len(slots); i++ {
		mark |= bitsOf(&slots[bank*flagsPerBank+i]) << (2 * i)
	}
	return mark
}

func (t *table) addVariant(sh *record.Shape) *variant {
	vs, v := t.more.variants, &variant{layout: t.base.WithShape(sh)}
	vs.group(v, t.base.Shape)
	vs.byShape.Set(sh, v)
	if sh.Clears() {
		vs.clearing++
	}
	v.marks.first = t.baseMark(0)
	var beyond []bankMark
	for i := range sh.Slots {
		s := &sh.Slots[i]
		f := t.useFlag(s, +1)
		if f.bank == 0 {
			v.marks.first ^= bitsOf(s) << f.bit
		} else {
			beyond = append(beyond, bankMark{f.bank, bitsOf(s) << f.bit})
		}
	}
	slices.SortFunc(beyond, func(a, b bankMark) int { return cmp.Compare(a.bank, b.bank) })
	for i, b := range beyond {
		if i == 0 || beyond[i-1].bank != b.bank {
			v.marks.others = append(v.marks.others, bankMark{b.bank, t.baseMark(b.bank)})
		}
		v.marks.others[len(v.marks.others)-1].mark ^= b.mark
	}
	return v
}

func (t *table) removeVariant(v *variant) {
	vs, sh := t.more.variants, v.layout.Shape
	vs.byShape.Delete(sh)
	if v.alike != nil && *v.alike == 0 {
		vs.alike.Delete(sh.SlotsHash())
	}
	if sh.Clears() {
		vs.clearing--
	}
	for i := range sh.Slots {
		t.useFlag(&sh.Slots[i], -1)
	}
}

// useFlag counts a variant in or out of a component's flag, which exists just
// while some variant uses it.
func (t *table) useFlag(s *record.Slot, delta int32) flag {
	m := t.more
	f, ok := m.flags.Get(s.Name)
	if !ok {
		f = t.newFlag()
		m.flags = m.flags.With(s.Name, f)
	}
	f.uses.all += delta
	if !s.IsCleared() {
		f.uses.valued += delta
	}
	if f.uses.all == 0 {
		m.flags = m.flags.Without(s.Name)
		if f.bank == 0 {
			m.variants.taken &^= 1 << (f.bit / 2)
		}
	}
	return f
}

func (t *table) newFlag() flag {
	vs := t.more.variants
	number := bits.TrailingZeros32(^vs.taken)
	if number < flagsPerBank {
		vs.taken |= 1 << number
	} else {
		number += vs.spilled
		vs.spilled++
	}
	f := flag{bank: number / flagsPerBank, bit: uint8(2 * (number % flagsPerBank)), uses: new(flagUses)}
	if slots := t.base.Shape.Slots; number < len(slots) {
		f.baseBits = uint8(bitsOf(&slots[number]))
	}
	return f
}
