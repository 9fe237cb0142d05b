package rowstore

// A Query picks rows and orders them. The zero Query is every row, by id.
//
// Finding the first row, an offset or a count costs:
//
//	the whole store by id          O(log n)
//	one entity by id or by time    O(log n); by time, with a Component too
//	several entities otherwise     O(log n) an entity, and O(log n) a row of offset
//	a Component by id              as above, plus O(1) for each row passed over
//
// A cursor finds its place at the cost of a first row.
type Query struct {
	// Entity is the one entity to look at; "" means every entity.
	Entity EntityPath
	// Subtree adds the entities below Entity.
	Subtree bool
	// Component, unless it is "", picks the rows that have it, even cleared.
	Component ComponentName
	// During, if set, picks the rows in that range and orders them by
	// (time, id). If zero, all rows match, static ones too, and go by id.
	// Min > Max matches nothing. So do bounds without a timeline, which calls
	// that can return an error refuse.
	During TimeRange
	// Descending reverses the order.
	Descending bool
}

// Matches reports whether q picks a row. A malformed row matches nothing.
func (q Query) Matches(row Row) bool {
	q = q.clean()
	return row.Err() == nil && q.matches(row.rec)
}

func (q Query) clean() Query {
	q.Entity = q.Entity.Clean()
	return q
}

// The methods below need a clean query.

func (q *Query) matches(r *record) bool {
	l := r.layout()
	if q.Entity != "" && l.entity != q.Entity && (!q.Subtree || !q.Entity.Contains(l.entity)) {
		return false
	}
	if q.Component != "" && l.shape.slot(q.Component) == nil {
		return false
	}
	if q.During == (TimeRange{}) {
		return true
	}
	t, ok := r.time(q.During.Timeline)
	return ok && q.During.Min <= t && t <= q.During.Max
}

func (q *Query) byTime() bool { return !q.During.Timeline.isZero() }

func (q *Query) lacksTimeline() bool { return !q.byTime() && q.During != TimeRange{} }

func (q *Query) filtersNothing() bool {
	return q.Entity == "" && q.Component == "" && q.During == TimeRange{}
}

// isOneTree reports whether a single tree holds the rows in order.
func (q *Query) isOneTree() bool {
	if q.Entity == "" {
		return !q.byTime()
	}
	return !q.Subtree
}

// isRanked reports whether the rows are a stretch of one tree, with no others
// among them.
func (q *Query) isRanked() bool { return q.isOneTree() && (q.Component == "" || q.byTime()) }

func (q *Query) check() error {
	if q.lacksTimeline() {
		return errorf(ErrInvalidArgument, "the query's time range [%d, %d] has no timeline", q.During.Min, q.During.Max)
	}
	return nil
}
