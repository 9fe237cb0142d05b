package inspect

import (
	"encoding/json"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

type childrenJSON struct {
	Node     nodeJSON          `json:"node"`
	Children []json.RawMessage `json:"children"`
	Next     string            `json:"next"`
}

type nodeJSON struct {
	Path        nameJSON `json:"path"`
	Name        string   `json:"name"`
	Rows        int      `json:"rows"`
	SubtreeRows int      `json:"subtreeRows"`
	Children    int      `json:"children"`
}

func nodeOf(n views.NodeInfo) nodeJSON {
	return nodeJSON{nameOf(n.Path), textOf(n.Path.Base()), n.Rows, n.SubtreeRows, n.NumChildren}
}

func (in *Inspector) children(p *params) any {
	parent, limit := p.entity(), p.count("limit", 100, maxChildren)
	after := rowstore.EntityPath(p.key("after"))
	var (
		info  views.NodeInfo
		nodes []views.NodeInfo
	)
	// A commit between the two reads could give a child more rows than its parent.
	in.atOneCommit.Read(func(c counts) {
		info, _ = c.tree.Info(parent)
		nodes = c.tree.Children(parent, after, limit+1)
	})
	info.Path = parent
	out := childrenJSON{Node: nodeOf(info)}
	var children list
	for i, n := range nodes {
		if children.full(limit, maxListBytes) {
			out.Next = keyOf(nodes[i-1].Path)
			break
		}
		children.add(nodeOf(n))
	}
	out.Children = children.array()
	return out
}

// entitiesUnder returns the entities at and below root, or false if finding them
// would visit more than maxMergedNodes.
func (in *Inspector) entitiesUnder(root rowstore.EntityPath) ([]rowstore.EntityPath, bool) {
	info, _ := in.tree.Info(root)
	var entities []rowstore.EntityPath
	nodes := []views.NodeInfo{info}
	for i := 0; i < len(nodes); i++ {
		n := nodes[i]
		if len(nodes)+n.NumChildren > maxMergedNodes {
			return nil, false
		}
		if n.Rows > 0 {
			entities = append(entities, n.Path)
		}
		nodes = append(nodes, in.tree.Children(n.Path, "", n.NumChildren)...)
	}
	return entities, true
}
