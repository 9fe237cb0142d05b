package nexmark

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryQueryEqualsItsRecomputation(t *testing.T) {
	// These span 24 seconds, so auctions expire and bids leave every window.
	events := Generate(4000, 60, 1)
	for _, q := range Queries {
		t.Run(q.Name, func(t *testing.T) {
			run, err := q.Start()
			require.NoError(t, err)
			for done := 0; done < len(events); done += 500 {
				require.NoError(t, run.Insert(events[done:done+500]))
				require.NoError(t, run.Verify(events[:done+500]))
			}
			require.ErrorContains(t, run.Verify(events[:50]), "wrong answer")
		})
	}
}
