package servertest

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

// outrunBackup returns a replica that is two commits and 20 events past a backup, and
// then restores that. The replica reads no more until release is called.
func outrunBackup(t *testing.T, js, replicas jetstream.JetStream, checkpoints int) (r *witness, release func()) {
	l := lead(t, js)
	for range checkpoints {
		write(t, l, 1)
		checkpoint(t, l)
	}
	write(t, l, 1)
	saved := backUp(t, js)
	write(t, l, 10)
	r = follow(t, replicas)
	stalled, release := r.stall(t)
	write(t, l, 10)
	stalled()
	require.NoError(t, l.Close())
	saved.restore(t, js)
	return r, release
}

func TestAReplicaStopsAtAnotherHistory(t *testing.T) {
	t.Parallel()
	commits := func(t *testing.T, js jetstream.JetStream, sizes ...int) *rowstorenats.Leader {
		l := lead(t, js)
		for _, n := range sizes {
			write(t, l, n)
		}
		return l
	}
	trimPast := func(t *testing.T, js jetstream.JetStream, size int) {
		l := commits(t, js, size, size, size, size, size, size, size, size, size, size)
		checkpoint(t, l)
		write(t, l, size)
		checkpoint(t, l)
	}
	// hideTheJoin leaves only the new history's commit to tell that it is one.
	hideTheJoin := func(t *testing.T, js jetstream.JetStream, size int) {
		commits(t, js, size)
		claim := stream(t, js).CachedInfo().State.LastSeq + 1
		commits(t, js, 1)
		require.NoError(t, stream(t, js).Purge(deadline(t), jetstream.WithPurgeSequence(claim)))
	}
	for what, c := range map[string]struct {
		writeOn func(*testing.T, jetstream.JetStream)
		also    error
	}{
		"as long":                    {func(t *testing.T, js jetstream.JetStream) { commits(t, js, 20) }, rowstore.ErrCorrupt},
		"longer":                     {func(t *testing.T, js jetstream.JetStream) { commits(t, js, 20, 1) }, rowstore.ErrCorrupt},
		"a claim comes next":         {func(t *testing.T, js jetstream.JetStream) { commits(t, js, 20); lead(t, js) }, rowstore.ErrCorrupt},
		"the right event comes next": {func(t *testing.T, js jetstream.JetStream) { hideTheJoin(t, js, 20) }, rowstore.ErrCorrupt},
		"a later event comes next":   {func(t *testing.T, js jetstream.JetStream) { hideTheJoin(t, js, 30) }, rowstore.ErrCorrupt},
		"trimmed, with more events":  {func(t *testing.T, js jetstream.JetStream) { trimPast(t, js, 10) }, rowstore.ErrLagged},
		"trimmed, with fewer events": {func(t *testing.T, js jetstream.JetStream) { trimPast(t, js, 1) }, rowstore.ErrLagged},
		"another store, trimmed": {func(t *testing.T, js jetstream.JetStream) {
			backup{}.restore(t, js)
			trimPast(t, js, 10)
		}, rowstore.ErrLagged},
	} {
		for _, leaf := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, through a leaf %v", what, leaf), func(t *testing.T) {
				t.Parallel()
				n := newNetwork(t, 0)
				replicas, checkpoints := n.hub, 0
				if leaf {
					replicas, checkpoints = n.leaf, 2
				}
				r, release := outrunBackup(t, n.hub, replicas, checkpoints)
				reached := position(r.Store())
				c.writeOn(t, n.hub)
				release()
				r.stopsWith(t, rowstore.ErrDiverged)
				require.ErrorIs(t, r.Err(), c.also)
				require.NotErrorIs(t, r.Err(), rowstore.ErrInvalidArgument)
				require.Equal(t, reached, position(r.Store()))
			})
		}
	}
}

func TestAPositionThatARestoreCutOffHasDiverged(t *testing.T) {
	t.Parallel()
	js := single(t)
	r, release := outrunBackup(t, js, js, 2)
	release()
	r.stopsWith(t, rowstore.ErrDiverged)
	require.ErrorIs(t, r.Err(), rowstore.ErrCorrupt)

	l := lead(t, js, withBacklog)
	write(t, l, 20)
	require.Equal(t, r.Store().LastEventID(), l.Store().LastEventID())
	for _, s := range []*rowstore.Store{l.Store(), follow(t, js, withBacklog).Store()} {
		_, err := s.WatchFrom(position(r.Store()), rowstore.WatchOptions{})
		require.ErrorIs(t, err, rowstore.ErrDiverged)
	}
}

func TestAReplicaFollowsARestoreThatLostNothing(t *testing.T) {
	js := single(t)
	l, r := lead(t, js), follow(t, js)
	stalled, release := r.stall(t)
	write(t, l, 1)
	stalled()
	backUp(t, js).restore(t, js)
	l = lead(t, js)
	write(t, l, 1)
	release()
	r.agrees(t, l)
}

func TestAReplicaOvertakenInItsOwnHistoryHasNotDiverged(t *testing.T) {
	js := single(t)
	l, r := lead(t, js), follow(t, js)
	stalled, release := r.stall(t)
	for range 200 { // more than a replica fetches ahead
		write(t, l, 1)
	}
	stalled()
	l = lead(t, js)
	for range 2 {
		write(t, l, 1)
		checkpoint(t, l)
	}
	release()
	r.stopsWith(t, rowstore.ErrLagged)
	require.NotErrorIs(t, r.Err(), rowstore.ErrDiverged)
}
