package storetest_test

import (
	"errors"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

// A faultPlan says which of a journal's calls fail. The journal and the model
// each have a copy, so they agree only if they count the same calls.
type faultPlan struct {
	failing uint64 // a bit for each call, over and over
	calls   int
}

func (p *faultPlan) next() bool {
	p.calls++
	return p.failing>>(p.calls%64)&1 == 1
}

// auditJournal sometimes fails, and keeps the other commits for a replica.
type auditJournal struct {
	faults  faultPlan
	unsent  []rowstore.Commit
	replica *rowstore.Replica
	view    *auditView // of the replica
}

// A batchingJournal takes a write's commits together. The model cannot tell which those will
// be, so it never fails.
type batchingJournal struct{ *auditJournal }

func (j batchingJournal) AppendAll(commits []rowstore.Commit) (err error) {
	for _, c := range commits {
		err = errors.Join(err, j.Append(c))
	}
	return err
}

func (j *auditJournal) Append(c rowstore.Commit) error {
	if j.faults.next() {
		return errDiskFull
	}
	j.unsent = append(j.unsent, c)
	return nil
}

// addJournal gives a new machine a store with a journal, and a replica of it.
func (m *storeMachine) addJournal(t *rapid.T) {
	noise := drawNoise(t)
	m.journal = &auditJournal{}
	if rapid.Bool().Draw(t, "batching") {
		m.store = leaderWith(t, batchingJournal{m.journal}, m.opts...)
	} else {
		m.setFaults(noise.Uint64() & noise.Uint64() & noise.Uint64())
		m.store = leaderWith(t, m.journal, m.opts...)
	}
	m.follow(t, emptyReplica(t, m.opts...))
}

func (m *storeMachine) setFaults(failing uint64) {
	if m.journal != nil {
		m.journal.faults.failing, m.model.faults.failing = failing, failing
	}
}

func (m *storeMachine) follow(t *rapid.T, replica *rowstore.Replica) {
	m.journal.replica, m.journal.view = replica, newAuditView(t, replica.Store(), &m.model, rowstore.Query{})
}

func (m *storeMachine) checkReplica(t *rapid.T) {
	j := m.journal
	if j == nil {
		return
	}
	require.Equal(t, m.model.faults.calls, j.faults.calls, "calls to the journal")
	applyCommits(t, j.replica, j.unsent...)
	j.unsent = nil
	j.view.check(t, &m.model)

	require.Equal(t, m.store.Snapshot().Position(), j.replica.Store().Snapshot().Position())
	want := m.store.Stats()
	want.OverTarget = false // a replica runs no retention
	require.Equal(t, want, j.replica.Store().Stats())
}

// SaveAndLoad checks a loaded copy. Now and then the copy takes the place of the
// replica, or of the store, whose retentions must then start among its rows.
func (m *storeMachine) SaveAndLoad(t *rapid.T) {
	loaded, want := loadReplica(t, savedBytes(t, m.store.Snapshot()), m.opts...), m.model.modelState
	want.overTarget = false
	checkReads(t, loaded.Store(), want, &m.source)
	require.NoError(t, checkInvariants(loaded.Store()))

	switch role := drawFrom(t, "role", "none", "replica", "store", "none"); {
	case role == "replica" && m.journal != nil:
		m.follow(t, loaded)
	case role == "store":
		var journal rowstore.Journal
		if m.journal != nil {
			journal = m.journal
		}
		require.NoError(t, loaded.Promote(journal))
		for _, w := range m.watchers {
			w.read(t, len(w.queue)+1)
		}
		m.store, m.model.modelState = loaded.Store(), want
		m.views, m.triggers, m.watchers, m.over = nil, nil, nil, map[int]bool{}
		m.addView(t, rowstore.Query{})
	}
}
