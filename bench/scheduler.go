package main

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strconv"

	rs "github.com/rowstore-go/rowstore"
)

const numNodes = 1000

type pod struct {
	Node rs.EntityPath
	CPU  int
}

// A nodeUse is a node's load, and what share of its capacity that is.
type nodeUse struct {
	node        rs.EntityPath
	load, share int
}

func shareOf(load, capacity int) int { return load * 1_000_000 / capacity }

func busierFirst(a, b nodeUse) int {
	if a.share != b.share {
		return cmp.Compare(b.share, a.share)
	}
	return cmp.Compare(a.node, b.node)
}

// A cluster holds the current pods and nodes, and no history. With each write it
// brings up to date the pods by node, the load by node, each load's share of its
// node's capacity, and the order of the nodes by that share. Any goroutine could
// read them as of one commit.
type cluster interface {
	setCapacity(node rs.EntityPath, cpu int)
	put(name rs.EntityPath, p pod)
	remove(name rs.EntityPath)
	// read returns the ten busiest nodes, and visits the pods on one node.
	read(node rs.EntityPath, visit func(rs.EntityPath, pod)) []nodeUse
}

var clusters = map[string]func() cluster{ours: openLiveCluster, handrolled: openHandCluster, "statedb": openStatedbCluster}

// A script is the writes that fill a cluster and then churn it, and what they leave.
type script struct {
	fill, churn []func(cluster)
	nodes       []rs.EntityPath
	capacity    map[rs.EntityPath]int
	pods        map[rs.EntityPath]pod
}

// newScript keeps the number of pods steady. Of its writes about half move a pod, a
// quarter remove one, a quarter add one under a new name, and 1% resize a node.
func newScript(pods, writes int) *script {
	s := &script{capacity: map[rs.EntityPath]int{}, pods: map[rs.EntityPath]pod{}}
	draws, born := 0, 0
	draw := func(n int) int {
		draws++
		return random(draws, n)
	}
	resize := func(node rs.EntityPath) func(cluster) {
		cpu := 1000 * (32 + draw(97))
		s.capacity[node] = cpu
		return func(c cluster) { c.setCapacity(node, cpu) }
	}
	place := func(name rs.EntityPath, cpu int) func(cluster) {
		p := pod{s.nodes[draw(numNodes)], cpu}
		s.pods[name] = p
		return func(c cluster) { c.put(name, p) }
	}
	names := make([]rs.EntityPath, pods)
	create := func(i int) func(cluster) {
		born++
		names[i] = rs.EntityPath("pods/" + strconv.Itoa(born))
		return place(names[i], 10+draw(500))
	}

	for i := range numNodes {
		s.nodes = append(s.nodes, rs.EntityPath("nodes/"+strconv.Itoa(i)))
		s.fill = append(s.fill, resize(s.nodes[i]))
	}
	for i := range pods {
		s.fill = append(s.fill, create(i))
	}
	for len(s.churn) < writes {
		i := draw(pods)
		switch name, kind := names[i], draw(75); {
		case kind == 0:
			s.churn = append(s.churn, resize(s.nodes[draw(numNodes)]))
		case kind <= 25 && len(s.churn)+2 <= writes:
			delete(s.pods, name)
			s.churn = append(s.churn, func(c cluster) { c.remove(name) }, create(i))
		default:
			s.churn = append(s.churn, place(name, s.pods[name].CPU))
		}
	}
	return s
}

// verify compares a cluster that has had all the writes with a recount.
func (s *script) verify(c cluster) {
	loads := map[rs.EntityPath]int{}
	for _, p := range s.pods {
		loads[p.Node] += p.CPU
	}
	var uses []nodeUse
	for node, load := range loads {
		uses = append(uses, nodeUse{node, load, shareOf(load, s.capacity[node])})
	}
	slices.SortFunc(uses, busierFirst)

	found := map[rs.EntityPath]pod{}
	for _, node := range s.nodes {
		busiest := c.read(node, func(name rs.EntityPath, p pod) {
			expect(p.Node == node, "the node of a pod")
			found[name] = p
		})
		expect(slices.Equal(busiest, uses[:10]), "the ten busiest nodes")
	}
	expect(maps.Equal(found, s.pods), "the pods by node")
}

// schedulerWorkloads has one side, in which every engine takes turns.
func schedulerWorkloads() []workload {
	return []workload{{[]string{"scheduler"}, sides([]string{ours}, scheduler)}}
}

// A contender is one engine's cluster of one size.
type contender struct {
	trial
	cluster
	script *script
	metric string
}

func scheduler(t trial) {
	small := contenders(t, "podWrite10k", newScript(t.scaled(10_000), t.n))
	large := contenders(t, "podWrite100k", newScript(t.scaled(100_000), t.n))
	all := slices.Concat(small, large)

	var writes []func(int)
	for _, c := range all {
		writes = append(writes, func(i int) { c.script.churn[i](c.cluster) })
	}
	for i, cost := range inTurns(t.n, writes...) {
		all[i].script.verify(all[i].cluster)
		all[i].report(all[i].metric, cost)
	}

	var reads []func(int)
	for _, c := range large {
		reads = append(reads, func(i int) { c.read(c.script.nodes[random(i, numNodes)], func(rs.EntityPath, pod) {}) })
	}
	for i, cost := range inTurns(t.n/20, reads...) {
		large[i].report("podRead", cost)
	}

	for _, c := range large {
		c.weigh()
	}
	runtime.KeepAlive(all)
}

// contenders returns a filled cluster for each engine that was chosen.
func contenders(t trial, metric string, s *script) (all []*contender) {
	for _, engine := range engineNames {
		own, chosen := t.beside(engine)
		if open := clusters[engine]; chosen && open != nil {
			c := &contender{own, open(), s, metric}
			for _, write := range s.fill {
				write(c.cluster)
			}
			all = append(all, c)
		}
	}
	return all
}

// weigh reports what the heap loses as the cluster is taken apart. The script keeps
// the pods' names, so they count for no engine.
func (c *contender) weigh() {
	pods, whole := float64(len(c.script.pods)), liveHeap()
	if onStore, ok := c.cluster.(interface{ dropViews() *rs.Store }); ok {
		store := onStore.dropViews()
		c.cluster = nil
		c.report("podViewBytes", (whole-liveHeap())/pods)
		runtime.KeepAlive(store)
	}
	c.cluster = nil
	c.report("podBytes", (whole-liveHeap())/pods)
}
