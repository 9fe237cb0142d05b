// Package rowstorenats keeps a [rowstore.Store] on NATS JetStream. One [Leader]
// journals its commits to a stream. Any number of [Replica]s, in any process,
// follow the stream and feed their own views, under the leader's store id, event
// ids and generations. Checkpoints in an object store keep the stream short. A
// [rowstore.Position] from any of them is good on the others, and on later leaders.
//
//	leader, err := rowstorenats.OpenLeader(ctx, js, "fleet")
//	if err != nil {
//		return err
//	}
//	defer leader.Close()
//	_, err = leader.Store().Insert(row) // the row is in the stream when this returns
//
// Consensus, storage and fan-out are JetStream's job. Choosing the leader is the
// caller's: whoever called [OpenLeader] last leads, and earlier leaders' writes
// get [ErrFenced].
//
// # Caveats
//
// A commit is only as durable as its stream. By default there is one copy, which
// the server syncs to disk every two minutes; see [WithStreamReplicas] and
// contrib/nats/README.md.
//
// Every commit waits for a round trip to the server, so write in batches.
//
// A replica that trimming overtakes stops with [rowstore.ErrLagged], and one whose
// stream now holds another history with [rowstore.ErrDiverged]. Its store goes on
// answering as of its last commit. Watch [Replica.Done].
//
// Upgrade replicas before their leader: an older one stops at the first commit in a
// format that it does not know.
package rowstorenats
