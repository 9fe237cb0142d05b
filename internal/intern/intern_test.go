package intern

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func is(want string) func(*string) bool { return func(s *string) bool { return *s == want } }

func TestEqualValuesAreOnePointerEvenWhenHashesCollide(t *testing.T) {
	var table Table[string]
	require.Nil(t, table.Find(1, is("a")))
	a, b := table.Add(1, is("a"), new("a")), table.Add(1, is("b"), new("b"))

	require.NotSame(t, a, b)
	require.Same(t, a, table.Add(1, is("a"), new("a")))
	require.Same(t, b, table.Find(1, is("b")))
}

func TestUnusedValuesLeaveAndTheirNeighboursStay(t *testing.T) {
	var table Table[string]
	table.Add(0, is("before"), new("before"))
	kept := table.Add(0, is("kept"), new("kept"))
	for hash := range uint64(100) {
		table.Add(hash, is("after"), new("after"))
	}

	require.Eventually(t, func() bool {
		runtime.GC()
		table.mu.Lock()
		defer table.mu.Unlock()
		return table.chains.Len() == 1 && table.chains.Get(0).next == nil
	}, time.Minute, time.Millisecond)
	require.Same(t, kept, table.Find(0, is("kept")))
}
