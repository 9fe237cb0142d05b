package inspect

import (
	"sort"

	"github.com/rowstore-go/rowstore"
)

type histogramJSON struct {
	Buckets     []bucketJSON `json:"buckets"`
	OffTimeline int          `json:"offTimeline"`
}

type bucketJSON struct {
	Min   int64 `json:"min,string"`
	Max   int64 `json:"max,string"`
	Count int   `json:"count"`
}

func (in *Inspector) histogram(p *params) any {
	p.require("timeline")
	snap := in.store.Snapshot()
	tl := p.timeline(snap)
	bounds, _ := in.times.Bounds(tl) // a range with no timeline has no buckets
	scope := rowstore.Query{Entity: p.entity(), Subtree: p.flag("subtree")}
	out := histogramJSON{Buckets: []bucketJSON{}, OffTimeline: in.offTimeline(snap, scope, tl)}
	for _, b := range in.times.Buckets(p.during(bounds), p.count("buckets", 100, maxBuckets)) {
		out.Buckets = append(out.Buckets, bucketJSON(b))
	}
	if scope.Entity == "" || len(out.Buckets) == 0 || p.refused != nil {
		return out
	}

	// The view counts the whole store, so only its edges serve.
	for i := range out.Buckets {
		out.Buckets[i].Count = 0
	}
	if !scope.Subtree {
		countInto(out.Buckets, snap, scope.Entity, tl)
		return out
	}
	for node := range in.tree.Walk(scope.Entity) {
		if node.Rows > 0 && p.ctx.Err() == nil {
			countInto(out.Buckets, snap, node.Path, tl)
		}
	}
	return out
}

// countInto adds an entity's rows to adjacent buckets, by the row or by the bucket,
// whichever are fewer.
func countInto(buckets []bucketJSON, snap *rowstore.Snapshot, entity rowstore.EntityPath, tl rowstore.Timeline) {
	q := rowstore.Query{Entity: entity, During: tl.Between(buckets[0].Min, buckets[len(buckets)-1].Max)}
	if snap.Count(q) > len(buckets) {
		for i, b := range buckets {
			q.During = tl.Between(b.Min, b.Max)
			buckets[i].Count += snap.Count(q)
		}
		return
	}
	for row := range snap.Rows(q) {
		t, _ := row.Time(tl)
		buckets[sort.Search(len(buckets), func(i int) bool { return buckets[i].Max >= t })].Count++
	}
}
