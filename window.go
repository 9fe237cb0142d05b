package rowstore

// A Series names the numbers that one entity has in one component.
type Series struct {
	Entity    EntityPath
	Component ComponentName
	// Field is "" for the value itself, or a path through structs, such as "Pos.X".
	Field string
}

// A Sample is one of a series' numbers, at its time.
type Sample struct {
	Time  int64
	Value float64
}

// A Window summarises a series during some time; see [Store.Windows].
type Window struct {
	During TimeRange
	// Count leaves out NaN, as do the sum and the samples. They are all zero in a
	// window that has only NaNs.
	Count, NaNs int
	Sum         float64
	// First and Last go by (time, id). Of equal extremes, Min and Max are the first.
	Min, Max, First, Last Sample
}

// Windows summarises a series in windows of time, for a chart or a dashboard. It
// covers the rows that [Component.Range] would yield, but needs no Go type. Numbers
// become float64, and bools 0 or 1. A row whose type lacks the field counts as zero.
//
// Windows start at multiples of width, negative times included, and are cut to
// during; so they keep still as a live range slides. Width 0 gives one window for the
// whole range. Those with no rows are left out.
//
// The first call on some rows scans them. After that a window costs O(log n), from
// summaries that stay in the index, outside any cap: about 2 bytes a row for each
// series, and at most about 25 however many are asked for. Rows that have gone leave
// no trace in a sum, though its last bits may depend on the order of addition.
//
// A negative width or a range with no timeline gets [ErrInvalidArgument]. A series
// that is not a number, or a field that no live row's type has, gets
// [ErrTypeMismatch]. A series without rows has no windows.
func (s *Store) Windows(series Series, during TimeRange, width int64) ([]Window, error) {
	return windowsOf(s, series, during, width)
}

// Windows is [Store.Windows] as of the snapshot.
func (s *Snapshot) Windows(series Series, during TimeRange, width int64) ([]Window, error) {
	return windowsOf(s, series, during, width)
}

func windowsOf(r Reader, s Series, during TimeRange, width int64) (windows []Window, _ error) {
	q := Query{Entity: s.Entity, Component: s.Component, During: during}.filter()
	switch {
	case width < 0:
		return nil, errorf(ErrInvalidArgument, "the windows' width %d is negative", width)
	case !q.ByTime():
		return nil, errorf(ErrInvalidArgument, "the windows' time range has no timeline")
	case q.Component == "":
		return nil, nil
	}
	values := r.values(q)
	if err := values.CheckNumber(s.Field); err != nil {
		name := q.Component
		if s.Field != "" {
			name += "." + s.Field
		}
		return nil, errorf(ErrTypeMismatch, "series %.200q at %.200q: %w", name, q.Entity, err)
	}
	for w := range values.Windows(s.Field, width) {
		windows = append(windows, Window{
			During: during.Timeline.Between(w.From, w.To), Count: w.Count, NaNs: w.NaNs, Sum: w.Sum,
			Min: Sample(w.Min), Max: Sample(w.Max), First: Sample(w.First), Last: Sample(w.Last),
		})
	}
	return windows, nil
}
