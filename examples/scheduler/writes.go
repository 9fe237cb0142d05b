package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

var errQuota = errors.New("over quota")

// set gives some entities a current value, in one commit. It makes the rows inside
// Update, so that they are newer than any that a scheduler has written meanwhile.
func (c *cluster) set(cell rowstore.Cell, entities ...path) error {
	_, err := c.store.Update(func(rowstore.Reader) (diffs []rowstore.StoreDiff, _ error) {
		for _, entity := range entities {
			diffs = append(diffs, rowstore.Add(rowstore.NewRow(entity, nil, cell)))
		}
		return diffs, nil
	})
	return err
}

// create makes n equal pods below a parent.
func (c *cluster) create(parent path, n int, p Pod) error {
	var names []path
	for i := range n {
		names = append(names, parent.Child(strconv.Itoa(i+1)))
	}
	return c.set(podSpec.Cell(p), names...)
}

// remove clears the current values at and below root.
func (c *cluster) remove(root path) error {
	_, err := c.store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		return rowstore.ClearSubtree(r, root, nil), nil
	})
	return err
}

// place puts a pod on the node with the most room, if it is still placeable. Inside
// Update, neither a write nor the clock can change the tables before the new row is in.
// So however many schedulers race, no node is overcommitted and no pod is placed twice.
func (c *cluster) place(name path) error {
	_, err := c.store.Update(func(rowstore.Reader) (diffs []rowstore.StoreDiff, err error) {
		err = c.graph.Read(func(tx live.Tx) {
			if p, ok := c.placeable.Get(tx, name); ok {
				p.Node = c.roomiest.Page(tx, 0, 1)[0].Key
				diffs = append(diffs, rowstore.Add(rowstore.NewRow(name, nil, podSpec.Cell(p))))
			}
		})
		return diffs, err
	})
	return err
}

// enforceQuotas is a rule, so it binds every writer. The tables show the store before
// the write, and the rule adds what the whole write would change.
func (c *cluster) enforceQuotas(before rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
	newest, growth := map[path]rowstore.Row{}, map[path]int{}
	for _, d := range diffs {
		if _, ok := d.Row.Cell(podSpec.Name()); !ok {
			continue
		}
		if d.Kind != rowstore.Addition {
			return nil, errors.New("clear a pod instead of deleting its row, which could bring back an older one")
		}
		name := d.Row.Entity()
		old, ok := newest[name]
		if !ok {
			old, ok = before.LatestAt(name, podSpec.Name(), static.At(0))
		}
		if !d.Row.IsStatic() || ok && d.Row.ID().Compare(old.ID()) < 0 {
			continue // A timed or late row does not change the table of pods.
		}
		was, _ := podSpec.Get(old)
		is, _ := podSpec.Get(d.Row)
		if is.CPU < 0 {
			return nil, fmt.Errorf("%s asks for %d CPUs", name, is.CPU)
		}
		newest[name] = d.Row
		growth[name.Parent()] += is.CPU - was.CPU
	}
	var refusal error
	err := c.graph.Read(func(tx live.Tx) {
		for parent, more := range growth {
			requested, _ := c.requested.Get(tx, parent)
			if limit, ok := quota.LatestAt(before, parent, static.At(0)); ok && more > 0 && requested+more > limit {
				refusal = fmt.Errorf("%w: %s asks for %d CPUs of %d", errQuota, parent, requested+more, limit)
			}
		}
	})
	return nil, errors.Join(err, refusal)
}
