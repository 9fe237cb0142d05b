package rowstore

import (
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/ranktree"
)

// A lane holds a forked entity's rows on one timeline, or its static rows.
//
// Each component needs the rows that have it in a tree of their own, or a rare
// one could not be found in O(log n). Components that always come together
// share a tree, as a group. The name "" is a member that every row has.
//
// The groups depend only on which shapes are live: a shape's first row splits
// them and its last row joins them again.
type lane struct {
	timeline Timeline // zero for static rows
	members  []member // by name
	groups   []group
	entries  int // in all the groups' trees
}

type member struct {
	name  ComponentName
	group int
}

type group struct {
	members int32
	hits    int32 // scratch; zero between calls
	rows    rowTree
	// The signature is the sum of the digests of the live shapes that have
	// these members, so groups with equal signatures have the same rows.
	signature uint64
}

// newLane returns the lane of rows that all have one shape.
func newLane(tl Timeline, sh *shape, rows rowTree) lane {
	members := make([]member, 1+len(sh.slots))
	for i, s := range sh.slots {
		members[1+i].name = s.name
	}
	return lane{tl, members, []group{{rows: rows, signature: sh.digest, members: int32(len(members))}}, rows.Len()}
}

func (l *lane) detach() {
	l.members, l.groups = slices.Clone(l.members), slices.Clone(l.groups)
	for i := range l.groups {
		l.groups[i].rows.Detach()
	}
}

func (l *lane) series(name ComponentName) series {
	if i := l.find(name, 0); i >= 0 {
		return l.groupSeries(l.members[i].group)
	}
	return series{}
}

func (l *lane) groupSeries(g int) series {
	if l.timeline.isZero() {
		return byID(&l.groups[g].rows)
	}
	return series{&l.groups[g].rows, l.timeline, 0}
}

// find returns the index of a member, which is not before from, or -1.
func (l *lane) find(name ComponentName, from int) int {
	if len(l.members) > fewNames {
		if i, ok := slices.BinarySearchFunc(l.members, member{name: name}, compareMembers); ok {
			return i
		}
		return -1
	}
	for i := from; i < len(l.members); i++ {
		if l.members[i].name == name {
			return i
		}
	}
	return -1
}

func compareMembers(a, b member) int { return strings.Compare(string(a.name), string(b.name)) }

// membersOf appends the index of the member "" and of each of a shape's
// components, or -1 for one that the lane lacks.
func (l *lane) membersOf(sh *shape, dst []int) []int {
	dst = append(dst, l.find("", 0))
	from := 0
	for i := range sh.slots {
		m := l.find(sh.slots[i].name, from)
		dst, from = append(dst, m), max(from, m+1)
	}
	return dst
}

// touch appends the groups that members are in, once each, and counts the
// members in their hits. The caller must reset those.
func (l *lane) touch(members, dst []int) []int {
	for _, m := range members {
		if m < 0 {
			continue
		}
		g := l.members[m].group
		if l.groups[g].hits++; l.groups[g].hits == 1 {
			dst = append(dst, g)
		}
	}
	return dst
}

// add inserts a row; first says that no other row has its shape.
func (l *lane) add(r *record, sh *shape, key []int64, newest, first bool) {
	if !first && len(l.groups) == 1 {
		l.groupSeries(0).add(r, key, newest)
		l.entries++
		return
	}
	var memberRoom, groupRoom [fewNames]int
	members := l.membersOf(sh, memberRoom[:0])
	touched := l.touch(members, groupRoom[:0])
	if first {
		l.split(members, touched)
		if slices.Contains(members, -1) {
			touched = append(touched, l.admit(sh, members, len(key)))
		}
	}
	// The first group touched has every row. A row that is last there is last
	// in the others, which spares a cache miss for each.
	last := false
	for i, g := range touched {
		l.groups[g].hits = 0
		if first {
			l.groups[g].signature += sh.digest
		}
		if s := l.groupSeries(g); last {
			s.Append(r, key)
		} else {
			s.add(r, key, newest)
			last = i == 0 && s.Last() == r
		}
	}
	l.entries += len(touched)
}

// split forks each touched group that has other members too, moves the given
// members to the fork, and puts that in the group's place in touched.
func (l *lane) split(members, touched []int) {
	for i, old := range touched {
		g := &l.groups[old]
		if g.hits == g.members {
			continue
		}
		fork := group{rows: g.rows.Fork(l.groupSeries(old).column), signature: g.signature, members: g.hits}
		g.members, g.hits = g.members-g.hits, 0
		touched[i] = len(l.groups)
		l.groups = append(l.groups, fork)
		l.entries += fork.rows.Len()
		for _, m := range members {
			if m >= 0 && l.members[m].group == old {
				l.members[m].group = touched[i]
			}
		}
	}
}

// admit puts the members that the lane lacks in a new group, and returns it.
func (l *lane) admit(sh *shape, members []int, width int) int {
	g := len(l.groups)
	l.groups = append(l.groups, group{rows: ranktree.New[record](width)})
	for i, m := range members {
		if m >= 0 {
			continue
		}
		added := member{group: g}
		if i > 0 {
			added.name = sh.slots[i-1].name
		}
		at, _ := slices.BinarySearchFunc(l.members, added, compareMembers)
		l.members = slices.Insert(l.members, at, added)
		l.groups[g].members++
	}
	return g
}

// remove deletes a row; last says that no other row has its shape.
func (l *lane) remove(r *record, sh *shape, last bool) {
	if !last && len(l.groups) == 1 {
		l.groupSeries(0).remove(r)
		l.entries--
		return
	}
	var memberRoom, groupRoom [fewNames]int
	touched := l.touch(l.membersOf(sh, memberRoom[:0]), groupRoom[:0])
	for _, g := range touched {
		l.groups[g].hits = 0
		if last {
			l.groups[g].signature -= sh.digest
		}
		l.groupSeries(g).remove(r)
	}
	l.entries -= len(touched)
	if !last {
		return
	}
	// Dissolving a group renumbers the last one, so go from the end.
	slices.Sort(touched)
	for _, g := range slices.Backward(touched) {
		if twin := l.twin(g); twin >= 0 || l.groups[g].rows.Len() == 0 {
			l.dissolve(g, twin)
		}
	}
}

// twin returns another group with the same rows as g, if it has any, or -1.
func (l *lane) twin(g int) int {
	this := &l.groups[g]
	for i := range l.groups {
		if o := &l.groups[i]; o.signature == this.signature && i != g && this.rows.Len() > 0 && o.rows.Len() == this.rows.Len() {
			return i
		}
	}
	return -1
}

// dissolve removes group g. Its members join the twin or, with none, leave.
func (l *lane) dissolve(g, twin int) {
	l.entries -= l.groups[g].rows.Len()
	if twin >= 0 {
		l.groups[twin].members += l.groups[g].members
	}
	last := len(l.groups) - 1
	kept := 0
	for _, m := range l.members {
		if m.group == g {
			m.group = twin
		}
		if m.group == last {
			m.group = g
		}
		if m.group >= 0 {
			l.members[kept] = m
			kept++
		}
	}
	l.groups[g] = l.groups[last]
	l.members, l.groups = truncate(l.members, kept), truncate(l.groups, last)
}

// truncate cuts s to n elements, and lets go of what the rest held.
func truncate[T any](s []T, n int) []T {
	if n < cap(s)/3 {
		return append([]T(nil), s[:n]...)
	}
	clear(s[n:])
	return s[:n]
}
