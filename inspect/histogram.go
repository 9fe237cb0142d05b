package inspect

type histogramJSON struct {
	Buckets []bucketJSON `json:"buckets"`
}

type bucketJSON struct {
	Min   int64 `json:"min,string"`
	Max   int64 `json:"max,string"`
	Count int   `json:"count"`
}

func (in *Inspector) histogram(p *params) any {
	p.require("timeline")
	bounds, _ := in.times.Bounds(p.timeline(in.store)) // a range with no timeline has no buckets
	out := histogramJSON{Buckets: []bucketJSON{}}
	for _, b := range in.times.Buckets(p.during(bounds), p.count("buckets", 100, maxBuckets)) {
		out.Buckets = append(out.Buckets, bucketJSON(b))
	}
	return out
}
