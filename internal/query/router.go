package query

import (
	"slices"
	"sort"
	"strings"

	"github.com/rowstore-go/rowstore/internal/frozenmap"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Router holds items under queries, and finds those whose queries match a row
// without trying the others: by path, then by component and timeline, then by time.
//
// The zero Router is empty. A Router never changes, so readers need no lock, but
// only the latest may be added to: versions share the spare room in their lists.
type Router[T comparable] struct {
	children frozenmap.Map[string, *Router[T]] // by the next part of the path
	here     routes[T]                         // for just this entity
	subtree  routes[T]                         // for it and those below
}

type routes[T comparable] = frozenmap.Map[facet, []route[T]]

// A facet is what a row must have. Either part may be zero.
type facet struct {
	component string
	timeline  record.Timeline
}

// A route is a query's times, or 0 to 0 if it has no timeline. Lists go by min.
//
// A list is also a Fenwick tree, which lets a search pass over ranges that have ended
// even if an earlier one has not: each route stands for a block that it is the last of.
type route[T comparable] struct {
	min, max int64
	reach    int64 // the greatest max in its block
	item     T
}

// blockLen returns the length of the block that ends at an index.
func blockLen(i int) int { return (i + 1) & -(i + 1) }

// IsEmpty reports whether the router has no items.
func (rt *Router[T]) IsEmpty() bool { return rt.children.Len()+rt.here.Len()+rt.subtree.Len() == 0 }

// With returns the router with an item under q. It costs O(log n), and O(1) more
// for each item that differs only in having a greater Min.
func (rt Router[T]) With(q Query, item T) Router[T] {
	return rt.update(&q, q.Entity, func(list []route[T]) []route[T] {
		at := sort.Search(len(list), func(i int) bool { return list[i].min > q.Min })
		if at < len(list) {
			list = slices.Clone(list)
		}
		return extendReach(slices.Insert(list, at, route[T]{min: q.Min, max: q.Max, item: item}), at)
	})
}

// Without returns the router without an item that is under q.
func (rt Router[T]) Without(q Query, item T) Router[T] {
	return rt.WithoutFunc(q, func(o T) bool { return o == item })
}

// WithoutFunc returns the router without the items that drop picks, among those whose
// queries differ from q only in their times. It costs O(1) for each that it is asked about.
func (rt Router[T]) WithoutFunc(q Query, drop func(T) bool) Router[T] {
	return rt.update(&q, q.Entity, func(list []route[T]) []route[T] {
		return extendReach(slices.DeleteFunc(slices.Clone(list), func(r route[T]) bool { return drop(r.item) }), 0)
	})
}

// extendReach sets the reach of the routes from an index on.
func extendReach[T comparable](list []route[T], from int) []route[T] {
	for i := from; i < len(list); i++ {
		list[i].reach = list[i].max
		for back := 1; back < blockLen(i); back *= 2 {
			list[i].reach = max(list[i].reach, list[i-back].reach)
		}
	}
	return list
}

// update changes q's list, which is so far below rt.
func (rt Router[T]) update(q *Query, below string, change func([]route[T]) []route[T]) Router[T] {
	if below != "" {
		part, rest, _ := strings.Cut(below, "/")
		var child Router[T]
		if old, ok := rt.children.Get(part); ok {
			child = *old
		}
		child = child.update(q, rest, change)
		if child.IsEmpty() {
			rt.children = rt.children.Without(part)
		} else {
			rt.children = rt.children.With(part, &child)
		}
		return rt
	}
	lists, f := &rt.here, facet{q.Component, q.Timeline}
	if q.Subtree || q.Entity == "" {
		lists = &rt.subtree
	}
	list, _ := lists.Get(f)
	if changed := change(list); len(changed) == 0 {
		*lists = lists.Without(f)
	} else {
		*lists = lists.With(f, changed)
	}
	return rt
}

// Match appends the items whose queries match a row to dst, in no order.
func (rt *Router[T]) Match(dst []T, r *record.Record) []T {
	for below := r.Layout().Entity; ; {
		if rt.subtree.Len() > 0 {
			dst = matchFacets(dst, rt.subtree, r)
		}
		if below == "" {
			return matchFacets(dst, rt.here, r)
		}
		if rt.children.Len() == 0 {
			return dst
		}
		part, rest, _ := strings.Cut(below, "/")
		child, ok := rt.children.Get(part)
		if !ok {
			return dst
		}
		rt, below = child, rest
	}
}

// matchFacets goes through the lists' facets or the row's, whichever are fewer.
func matchFacets[T comparable](dst []T, lists routes[T], r *record.Record) []T {
	sh := r.Shape()
	if lists.Len() <= (len(sh.Slots)+1)*(len(sh.Timelines)+1) {
		for f, list := range lists.All() {
			t, onIt := r.Time(f.timeline)
			if (onIt || f.timeline.IsZero()) && (f.component == "" || sh.Slot(f.component) != nil) {
				dst = matchTime(dst, list, t)
			}
		}
		return dst
	}
	for slot := -1; slot < len(sh.Slots); slot++ {
		var name string
		if slot >= 0 {
			name = sh.Slots[slot].Name
		}
		list, _ := lists.Get(facet{component: name})
		dst = matchTime(dst, list, 0)
		for i, t := range r.Times(sh) {
			list, _ = lists.Get(facet{name, sh.Timelines[i]})
			dst = matchTime(dst, list, t)
		}
	}
	return dst
}

func matchTime[T comparable](dst []T, list []route[T], t int64) []T {
	begun := sort.Search(len(list), func(i int) bool { return list[i].min > t })
	for i := begun - 1; i >= 0; {
		if list[i].reach < t {
			i -= blockLen(i)
			continue
		}
		if list[i].max >= t {
			dst = append(dst, list[i].item)
		}
		i--
	}
	return dst
}
