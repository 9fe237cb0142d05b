package live

import "github.com/rowstore-go/rowstore/internal/tooling"

func init() { tooling.Scan = scan }

// A slotted is a step whose entries can be read a few at a time, by slot.
type slotted interface {
	slots() int
	// entriesAt gives f the entries that come from a slot, as [Graph.Entries] would yield them.
	entriesAt(slot int, f func(key, value any))
}

// scan is [tooling.Scan].
func scan(anyTx any, table string, end int, f func(key, value any) bool) int {
	tx := anyTx.(Tx)
	tx.checkOpen()
	n := tx.read.graph.byName[table]
	s, ok := n.step.(slotted)
	if !ok { // a clock, which has one entry
		n.step.entries(tx)(f)
		return 0
	}
	more := true
	visit := func(key, value any) { more = f(key, value) && more }
	for end = min(end, s.slots()); end > 0 && more; end-- {
		s.entriesAt(end-1, visit)
	}
	return end
}

func (t *Table[K, V]) slots() int { return len(t.cells) }

func (t *Table[K, V]) entriesAt(slot int, f func(key, value any)) {
	f(t.cells[slot].Key, t.cells[slot].Value)
}

func (gs *Groups[G, K, V]) slots() int { return len(gs.places) }

func (gs *Groups[G, K, V]) entriesAt(slot int, f func(key, value any)) {
	for m := gs.places[slot]; m != nil; m = m.next {
		f(Pair[G, K]{m.bucket.group, m.cell.Key}, m.cell.Value)
	}
}

func (s *SortedGroups[G, K, V]) slots() int { return len(s.places) }

func (s *SortedGroups[G, K, V]) entriesAt(slot int, f func(key, value any)) {
	at := s.places[slot]
	f(s.entryKey(at.list.group, at.node.Item.Key), at.node.Item.Value)
}
