package shrinkmap

// Counts is a multiset that gives memory back. The zero Counts is empty.
type Counts[K comparable] struct{ m Map[K, int] }

// Add changes a key's count, and reports whether it was or has become zero.
func (c *Counts[K]) Add(key K, delta int) (cameOrWent bool) {
	before := c.m.Get(key)
	if before+delta == 0 {
		c.m.Delete(key)
		return true
	}
	c.m.Set(key, before+delta)
	return before == 0
}

// Has reports whether a key's count is other than zero.
func (c *Counts[K]) Has(key K) bool { return c.m.Get(key) != 0 }

// Len returns the number of distinct keys.
func (c *Counts[K]) Len() int { return c.m.Len() }
