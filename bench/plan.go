package main

import (
	"log"
	"runtime"
	"slices"
	"time"
)

const defaultRows = 200_000

var suites = []struct {
	name      string
	workloads []workload
}{
	{"regular", regularWorkloads()},
	{"irregular", slices.Concat(schemaWorkloads(), capWorkloads(), sizeWorkloads(), sharingWorkloads(), decidingWorkloads())},
	{"telemetry", slices.Concat(windowWorkloads(), scopeWorkloads(), currentWorkloads())},
	{"live", slices.Concat(schedulerWorkloads(), unrelatedWorkloads(), nexmarkWorkloads())},
	{"durable", durableWorkloads()},
}

// A workload is a set of sides whose figures are compared with one another.
type workload struct {
	names []string // any of these chooses it
	sides []side
}

// A side is one engine under one condition, on a store of its own.
type side struct {
	engine string
	run    func(trial)
}

// sides pairs each engine with each run.
func sides(engines []string, runs ...func(trial)) (all []side) {
	for _, run := range runs {
		for _, name := range engines {
			all = append(all, side{name, run})
		}
	}
	return all
}

// A plan says what to measure.
type plan struct {
	work, engines []string
	n, reps       int
	verbose       bool
}

// A trial is one repetition of one side.
type trial struct {
	engineName string
	work       []string
	n          int
	budget     time.Duration // of one timed phase
	report     func(metric string, v float64)
	beside     func(engine string) (trial, bool) // for a rival that takes turns in this trial, if it was chosen
}

// scaled shrinks a fixed size in step with a run that is smaller than the
// default. The result is a multiple of numEntities, and at least two.
func (t trial) scaled(size int) int {
	return max(2, size/numEntities*min(t.n, defaultRows)/defaultRows) * numEntities
}

// query times a read. Reads need less time than writes to settle.
func (t trial) query(op func(i int)) float64 {
	runtime.GC()
	return perOp(t.budget/4, 1<<30, op)
}

// measure runs the sides of each workload back to back, starting with a
// different one in each repetition, so that drift in the machine hits all alike.
func (p plan) measure() samples {
	all := samples{}
	for rep := range p.reps {
		for _, suite := range suites {
			for _, w := range suite.workloads {
				chosen := p.sidesOf(w)
				for i := range chosen {
					s := chosen[(i+rep)%len(chosen)]
					s.run(p.trial(s.engine, all))
				}
			}
		}
	}
	return all
}

func (p plan) sidesOf(w workload) []side {
	if !slices.ContainsFunc(w.names, func(name string) bool { return slices.Contains(p.work, name) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.sides), func(s side) bool { return !slices.Contains(p.engines, s.engine) })
}

func (p plan) trial(engine string, into samples) trial {
	return trial{
		engineName: engine,
		work:       p.work,
		n:          p.n,
		// 2 s by default. It grows with the heap, to span as many GC cycles.
		budget: time.Duration(p.n) * 10 * time.Microsecond,
		report: func(metric string, v float64) {
			into.set(metric, engine, append(into[metric][engine], v))
			if p.verbose {
				log.Printf("%s %s %.2f", metric, engine, v)
			}
		},
		beside: func(rival string) (trial, bool) { return p.trial(rival, into), slices.Contains(p.engines, rival) },
	}
}
