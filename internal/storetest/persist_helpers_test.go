package storetest_test

import (
	"bytes"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// journalFunc makes a function a journal.
type journalFunc func(rowstore.Commit) error

func (f journalFunc) Append(c rowstore.Commit) error { return f(c) }

// commitLog is a journal that keeps its commits, unless fail objects.
type commitLog struct {
	commits []rowstore.Commit
	fail    func(rowstore.Commit) error
}

func (l *commitLog) Append(c rowstore.Commit) error {
	if l.fail != nil {
		if err := l.fail(c); err != nil {
			return err
		}
	}
	l.commits = append(l.commits, c)
	return nil
}

// emptyReplica returns a replica of the store "leader".
func emptyReplica(t require.TestingT, opts ...rowstore.Option) *rowstore.Replica {
	replica, err := rowstore.NewReplica("leader", opts...)
	require.NoError(t, err)
	return replica
}

// leaderWith returns an empty store, "leader", that has a journal.
func leaderWith(t require.TestingT, j rowstore.Journal, opts ...rowstore.Option) *rowstore.Store {
	replica := emptyReplica(t, opts...)
	require.NoError(t, replica.Promote(j))
	return replica.Store()
}

// applyCommits sends commits to a replica by way of their binary form.
func applyCommits(t require.TestingT, replica *rowstore.Replica, commits ...rowstore.Commit) {
	for _, c := range commits {
		var received rowstore.Commit
		require.NoError(t, received.UnmarshalBinary(commitBytes(t, c)))
		require.NoError(t, replica.Apply(received))
	}
}

func commitBytes(t require.TestingT, c rowstore.Commit) []byte {
	data, err := c.MarshalBinary()
	require.NoError(t, err)
	return data
}

func savedBytes(t require.TestingT, snapshot *rowstore.Snapshot) []byte {
	var buf bytes.Buffer
	n, err := snapshot.WriteTo(&buf)
	require.NoError(t, err)
	require.EqualValues(t, buf.Len(), n)
	return buf.Bytes()
}

func loadStore(t require.TestingT, data []byte, opts ...rowstore.Option) *rowstore.Store {
	store, err := rowstore.Load(bytes.NewReader(data), opts...)
	require.NoError(t, err)
	return store
}

func loadReplica(t require.TestingT, data []byte, opts ...rowstore.Option) *rowstore.Replica {
	replica, err := rowstore.LoadReplica(bytes.NewReader(data), opts...)
	require.NoError(t, err)
	return replica
}

// requireSameContents compares rows, counters and statistics, but not store ids.
func requireSameContents(t require.TestingT, want, got rowstore.Reader) {
	require.Equal(t, stateOf(want), stateOf(got))
	all := func(r rowstore.Reader) []rowstore.Row { return slices.Collect(r.Rows(rowstore.Query{})) }
	require.True(t, slices.EqualFunc(all(want), all(got), rowstore.Row.Equal), "the rows differ")
}
