// Command bench measures rowstore beside other in-memory stores, and checks
// every answer that they give. Lower figures are better. From the repository's
// root:
//
//	go run -C bench .                  # every figure
//	go run -C bench . -write           # and update README.md and docs/performance.svg
//	go run -C bench . -work gc -write  # measure one again, and keep the others
//	go run -C bench . -work "" -write  # only redraw
//	go run -C bench . -targets -work regular -n 1000000 -engines rowstore,handrolled
//
// To add a workload, list it in [suites] and describe its figures in [sections].
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
)

var errMissed = errors.New("targets not met")

type options struct {
	plan
	targets, write         bool
	results, docs, profile string
}

func main() {
	log.SetFlags(0)
	opts, err := parseFlags(os.Args[1:])
	if err == nil {
		err = run(opts, os.Stdout)
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags(args []string) (o options, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	var workNames []string
	workGroups := map[string][]string{}
	for _, s := range suites {
		for _, w := range s.workloads {
			workGroups[s.name] = append(workGroups[s.name], w.names...)
		}
		workNames = append(workNames, workGroups[s.name]...)
	}
	work := flags.String("work", strings.Join(workNames, ","), "workloads to run, or the groups regular, irregular, telemetry, live and durable")
	names := flags.String("engines", strings.Join(engineNames, ","), "engines to run")
	flags.IntVar(&o.n, "n", defaultRows, "rows in a store, a multiple of 1000; below the default, fixed sizes shrink in step")
	flags.IntVar(&o.reps, "reps", 3, "repetitions; the median is reported")
	flags.BoolVar(&o.verbose, "v", false, "log every sample")
	flags.BoolVar(&o.targets, "targets", false, "print this run's ratios, and exit 1 if one misses its target")
	flags.BoolVar(&o.write, "write", false, "merge this run into -results, and redraw the tables in the README beside it and the chart in -docs")
	flags.StringVar(&o.results, "results", "results.json", "the `file` of saved results")
	flags.StringVar(&o.docs, "docs", "../docs", "the `directory` of performance.svg")
	flags.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if o.n < numEntities || o.n%numEntities != 0 || o.reps < 1 {
		return o, errors.New("-n must be a positive multiple of 1000, and -reps at least 1")
	}
	if o.work, err = choose(*work, workNames, workGroups); err != nil {
		return o, err
	}
	o.engines, err = choose(*names, engineNames, nil)
	return o, err
}

// choose expands a list of known names and groups of them, separated by commas.
func choose(list string, known []string, groups map[string][]string) (names []string, err error) {
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		switch {
		case groups[name] != nil:
			names = append(names, groups[name]...)
		case slices.Contains(known, name):
			names = append(names, name)
		default:
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	return names, nil
}

func run(o options, out io.Writer) (err error) {
	var saved results
	if o.write { // before measuring, so that a refusal wastes no time
		if saved, err = loadResults(o.results); err != nil {
			return err
		}
		if len(o.work) > 0 {
			if err := saved.adopt(currentSetup(o.n)); err != nil {
				return fmt.Errorf("%s: %w", o.results, err)
			}
		}
	}
	if o.profile != "" {
		f, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	fresh := o.measure()
	printFigures(out, fresh)
	if o.write {
		saved.Samples.merge(fresh)
		if err := saved.publish(o.results, o.docs); err != nil {
			return err
		}
	}
	if o.targets && !meetsTargets(out, fresh) {
		return errMissed
	}
	return nil
}
