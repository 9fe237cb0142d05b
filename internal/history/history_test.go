package history_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/history"
)

func TestTheLatestTermsAreRemembered(t *testing.T) {
	const terms, each = history.MaxTerms + 2, 3
	var ts history.Terms
	for event := uint64(1); event <= terms*each; event++ {
		ts = ts.With(100+(event-1)/each, event)
		require.True(t, ts.IsValid(event))
	}

	for event := uint64(1); event <= terms*each; event++ {
		id, known := ts.At(event)
		require.Equal(t, event > 2*each, known)
		require.True(t, !known || id == 100+(event-1)/each)
	}
	id, known := ts.At(0)
	require.True(t, known && id == 0)
}

func TestTermsThatNoStoreCouldHaveAreInvalid(t *testing.T) {
	for name, ts := range map[string]history.Terms{
		"none":             nil,
		"a late start":     {{ID: 1, First: 2}},
		"out of order":     {{ID: 1, First: 1}, {ID: 2, First: 1}},
		"in the future":    {{ID: 1, First: 1}, {ID: 2, First: 10}},
		"version 1, later": {{ID: 1, First: 1}, {ID: 0, First: 2}},
	} {
		require.False(t, ts.IsValid(9), name)
	}
}
