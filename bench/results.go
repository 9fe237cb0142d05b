package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// samples holds one value for each repetition, by metric and then engine.
type samples map[string]map[string][]float64

func (s samples) set(metric, engine string, values []float64) {
	if s[metric] == nil {
		s[metric] = map[string][]float64{}
	}
	s[metric][engine] = values
}

func (s samples) median(metric, engine string) (float64, bool) {
	v := slices.Sorted(slices.Values(s[metric][engine]))
	if len(v) == 0 {
		return 0, false
	}
	return (v[(len(v)-1)/2] + v[len(v)/2]) / 2, true
}

// merge replaces what fresh measured again, and keeps the rest.
func (s samples) merge(fresh samples) {
	for metric, byEngine := range fresh {
		for engine, values := range byEngine {
			s.set(metric, engine, values)
		}
	}
}

// A setup is what two runs must share for their figures to go in one table.
type setup struct {
	Go, Platform, CPU string
	Procs, Rows       int
}

func currentSetup(rows int) setup {
	return setup{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, cpuName(), runtime.GOMAXPROCS(0), rows}
}

func cpuName() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return "unknown CPU"
}

func (s setup) String() string {
	return fmt.Sprintf("%s %s, %s, GOMAXPROCS=%d, -n %d", s.Go, s.Platform, s.CPU, s.Procs, s.Rows)
}

// results are what the tables and the chart are drawn from.
type results struct {
	Setup   setup
	Samples samples
}

// loadResults returns no samples if the file does not exist.
func loadResults(path string) (r results, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, fmt.Errorf("loading %s: %w", path, err)
	}
	if r.Samples == nil {
		r.Samples = samples{}
	}
	return r, nil
}

// adopt prepares r for figures taken under s, or refuses to mix them with its own.
func (r *results) adopt(s setup) error {
	if len(r.Samples) > 0 && r.Setup != s {
		return fmt.Errorf("measured with %v, not %v: delete it, or name another with -results", r.Setup, s)
	}
	r.Setup = s
	return nil
}

// publish saves the results, lists them in the README beside them, and draws them in the docs directory.
func (r results) publish(path, docs string) error {
	if len(r.Samples) == 0 {
		return errors.New("no results to write")
	}
	data, err := json.MarshalIndent(r, "", "\t")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, append(data, '\n'), 0o644); err != nil {
		return err
	}
	return errors.Join(
		writeTables(filepath.Join(filepath.Dir(path), "README.md"), r),
		os.WriteFile(filepath.Join(docs, "performance.svg"), []byte(chart(r)), 0o644))
}
