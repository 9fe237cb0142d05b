package main

import (
	"testing"

	"github.com/rowstore-go/rowstore/viewtest"
)

func TestComponentCountsConforms(t *testing.T) {
	viewtest.Run(t, viewtest.Config[componentCounts, componentCounts]{
		New:    func() componentCounts { return componentCounts{} },
		State:  func(c componentCounts) componentCounts { return c },
		Stores: 2,
	})
}

func TestTimeRangesConforms(t *testing.T) {
	viewtest.Run(t, viewtest.Config[timeRanges, timeRanges]{
		New:    func() timeRanges { return timeRanges{} },
		State:  func(r timeRanges) timeRanges { return r },
		Stores: 2,
	})
}
