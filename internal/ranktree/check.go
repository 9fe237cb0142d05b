package ranktree

import (
	"errors"
	"fmt"
	"slices"
)

// Check verifies counts, tallies, fill, depth and separators, in O(n).
func (v *View[T]) Check() error {
	count := len(v.tail.items)
	if count == 0 && v.len > 0 || count > leafMax || count > 0 && v.tail.width != v.width {
		return fmt.Errorf("tail has %d of %d entries, at width %d of %d", count, v.len, v.tail.width, v.width)
	}
	if b := v.body; b != nil {
		if len(b.head.items)+b.root.count == 0 || len(b.head.items) > leafMax {
			return fmt.Errorf("head has %d entries and root %d", len(b.head.items), b.root.count)
		}
		if _, err := v.checkNode(&b.root); err != nil {
			return err
		}
		count += len(b.head.items) + b.root.count
	}
	if count != v.len {
		return fmt.Errorf("length is %d, but there are %d entries", v.len, count)
	}
	return nil
}

func (v *View[T]) checkNode(n *node[T]) (height int, err error) {
	recounted := *n
	recounted.recount()
	if recounted.count != n.count {
		return 0, fmt.Errorf("node counts %d entries, but has %d", n.count, recounted.count)
	}
	for bit := range len(tally{}) {
		if got, want := n.passing(Bit(bit, true)), recounted.passing(Bit(bit, true)); got != want {
			return 0, fmt.Errorf("node counts %d entries with bit %d, but has %d", got, bit, want)
		}
	}
	if len(n.words) != len(n.items)*int(n.stride) || n.kids != nil && len(n.kids) != len(n.items) {
		return 0, errors.New("node's arrays differ in length")
	}
	// One leaf may be thin: as the only child of the root it had no
	// neighbour to join.
	thin := 0
	for i := range n.kids {
		kid := &n.kids[i]
		least, most := kid.limits()
		if len(kid.items) < least {
			thin++
		}
		if len(kid.items) == 0 || len(kid.items) > most || thin > 1 {
			return 0, fmt.Errorf("node has %d entries", len(kid.items))
		}
		if n.items[i] != kid.items[0] || !slices.Equal(v.keysAt(&n.run, i), v.keysAt(&kid.run, 0)) {
			return 0, errors.New("separator is not its child's first entry")
		}
		h, err := v.checkNode(kid)
		if err != nil {
			return 0, err
		}
		if i > 0 && h+1 != height {
			return 0, errors.New("leaves differ in depth")
		}
		height = h + 1
	}
	return height, nil
}
