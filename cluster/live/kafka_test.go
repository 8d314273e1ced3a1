//go:build kafka

package live_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

var (
	brokers = scenario.Brokers
	all     = scenario.FirstBrokers(3)
)

// The same cut loses what acks=1 and acks=0 acknowledged, and nothing under acks=all.
func TestIsolatedLeaderLosesOnlyWeakAcks(t *testing.T) {
	r := open(t, func(*scenario.Settings) {})
	require.Equal(t, cluster.PartitionState{Replicas: []history.BrokerID{1, 2, 3}, Leader: 1, Epoch: r.state().Epoch, ISR: all}, *r.state())
	assert.Equal(t, history.Offset(0), r.send(acksAll, 1).Offset)

	cut := r.apply(cluster.Action{Do: scenario.Cut, Target: brokers(1), Peer: brokers(2, 3) | scenario.Controller})
	weak, blind := r.send(acksLeader, 2), r.send(acksNone, 3)
	assert.Equal(t, cluster.Result{ID: weak.ID, Outcome: history.OK, Offset: 1, Epoch: history.NoEpoch}, weak)
	assert.Equal(t, cluster.Result{ID: blind.ID, Outcome: history.OK, Offset: history.NoOffset, Epoch: history.NoEpoch}, blind)
	control := r.submit(cluster.Request{Kind: history.Send, Client: acksAll, Value: 4})
	r.awaitState(2, brokers(2, 3), 0)
	assert.Equal(t, cluster.CleanElection, r.state().Election)
	assert.NotContains(t, r.results, control, "acks=all has no answer from a leader without followers")
	assert.ElementsMatch(t, []history.Value{1, 2, 3, 4}, r.logs[1])
	r.mustSend(acksLeader, 5) // fenced and deposed, it still acknowledges

	r.cure(cut)
	require.Equal(t, history.OK, r.result(control).Outcome)
	r.awaitState(2, all, 0)
	for b := range all.IDs() {
		r.do(scenario.MoveLeader, b)
		assert.Equal(t, []history.Value{1, 4}, r.finalRead(b), "as read from broker %d", b)
	}
	r.awaitState(3, all, 0)
	assert.Equal(t, cluster.PreferredElection, r.state().Election)
	assert.Equal(t, map[history.Value]bool{1: true, 4: true}, r.committed)
	assert.Empty(t, r.unclean)

	poll := r.result(r.submit(cluster.Request{Kind: history.Poll, Client: consumer}))
	assert.Equal(t, []history.Record{{Offset: 0, Value: 1}, {Offset: 1, Value: 4}}, poll.Records)
	latest := r.result(r.submit(cluster.Request{Kind: history.LatestOffset, Client: consumer}))
	assert.Equal(t, cluster.Result{ID: latest.ID, Outcome: history.OK, Offset: 2, Epoch: r.state().Epoch}, latest)

	// An acks=0 producer finds the new leader, though no broker answers it.
	next := history.Value(10)
	r.await("an acks=0 record to commit", func() bool {
		next++
		r.mustSend(acksNone, next)
		r.sleep(time.Second)
		return r.committed[next]
	})
}

// lastReplicaStanding commits record 1 on brokers 1 and 2, takes broker 2 away
// with the given fault, and then ends broker 1. It returns the fault on broker 2.
func lastReplicaStanding(r *rig, second, last scenario.Action) cluster.Action {
	r.t.Helper()
	r.do(scenario.Pause, 3)
	r.awaitState(1, brokers(1, 2), 0)
	r.mustSend(acksAll, 1)
	away := r.do(second, 2)
	r.awaitState(1, brokers(1), brokers(2))
	down := r.do(last, 1)
	r.awaitState(0, 0, brokers(1, 2))
	assert.Empty(r.t, r.logs[1])
	r.cure(down)
	r.await("broker 1 to start", func() bool { return r.Ready(1) })
	r.sleep(5 * time.Second)
	require.Zero(r.t, r.state().Leader, "the partition waits for its ELR")
	require.Equal(r.t, brokers(2), r.state().ELR)
	return away
}

func TestPowerLossPlusKillLosesCommittedRecord(t *testing.T) {
	r := open(t, func(*scenario.Settings) {})
	r.cure(lastReplicaStanding(r, scenario.Kill, scenario.PowerLoss))
	r.awaitState(1, brokers(1), 0)
	assert.Equal(t, cluster.LastKnownElection, r.state().Election)
	r.awaitState(1, brokers(1, 2), 0)
	assert.Empty(t, r.finalRead(1))
	assert.True(t, r.committed[1])
	assert.Equal(t, []history.BrokerID{1, 2}, r.unclean)
	r.await("broker 2 to truncate", func() bool { return len(r.logs[2]) == 0 })
}

// This fails on Kafka 4.1.2, which empties the ELR when it records the new disk.
func TestELRSurvivesOneWipe(t *testing.T) {
	r := open(t, func(*scenario.Settings) {})
	r.cure(lastReplicaStanding(r, scenario.Pause, scenario.Wipe))
	r.awaitState(2, brokers(2), 0)
	assert.Equal(t, cluster.ELRElection, r.state().Election)
	assert.Equal(t, []history.Value{1}, r.finalRead(2))
}
