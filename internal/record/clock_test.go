package record

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A testClock is a clock whose two times move only when told.
type testClock struct {
	clock
	now reading
}

func newTestClock() *testClock {
	c := &testClock{now: reading{wall: 1e18}}
	c.read = func() reading { return c.now }
	return c
}

func (c *testClock) pass(d time.Duration) {
	c.now.wall += int64(d)
	c.now.steady += d
}

func (c *testClock) isOlder(id ID, age time.Duration) bool {
	_, local := c.madeBefore(age)
	return id.Hi < local
}

const year = 365 * 24 * time.Hour

func TestIDsIncreaseWhenTheClockStallsOrStepsBack(t *testing.T) {
	c := newTestClock()
	var got []uint64
	for _, c.now.wall = range []int64{-5, 100, 100, 40, -1, 200} {
		got = append(got, c.next().Hi)
	}
	require.Equal(t, []uint64{1, 100, 101, 102, 103, 200}, got)
}

func TestOnlyThisProcessMakesLocalIDs(t *testing.T) {
	id := NewID()
	require.True(t, id.IsLocal())
	for bit := range 64 {
		require.False(t, ID{id.Hi + 1<<bit, id.Lo}.IsLocal())
		require.False(t, ID{id.Hi, id.Lo ^ 1<<bit}.IsLocal())
		require.False(t, ID{0, uint64(bit)}.IsLocal())
	}
}

func TestASoundClockAgesIDsByTheirOwnTime(t *testing.T) {
	c := newTestClock()
	for range 100 {
		c.next()
		c.pass(time.Minute)
		wall, local := c.madeBefore(10 * time.Minute)
		require.Equal(t, uint64(c.now.wall-int64(10*time.Minute)), wall)
		require.Equal(t, wall, local)
	}
	require.Len(t, c.stretches, 1)
}

func TestIDsAgeByRealTimeAfterTheClockJumpsAheadAndBack(t *testing.T) {
	c := newTestClock()
	ids := []ID{c.next()}
	for minute := 1; minute < 100; minute++ {
		c.pass(time.Minute)
		if minute == 20 {
			c.now.wall += int64(5 * year)
		}
		ids = append(ids, c.next())
		if minute == 20 {
			c.now.wall -= int64(5 * year)
		}
		for made, id := range ids {
			require.Equal(t, minute-made > 10, c.isOlder(id, 10*time.Minute), "at minute %d, the id of minute %d", minute, made)
		}
	}
}

func TestAClockThatStaysBehindKeepsFewStretchesAndNearlyTrueAges(t *testing.T) {
	const step, steps = 10 * time.Millisecond, 200_000
	c := newTestClock()
	c.next()
	c.now.wall -= int64(year)
	ids := make([]ID, steps)
	for i := range ids {
		ids[i] = c.next()
		c.pass(step)
	}

	require.Less(t, len(c.stretches), 4*minStretches)
	for i := 0; i < steps; i += 97 {
		age := time.Duration(steps-i) * step
		require.True(t, c.isOlder(ids[i], age-drift), "id %d", i)
		require.False(t, c.isOlder(ids[i], age+age/precision+step), "id %d", i)
	}
}
