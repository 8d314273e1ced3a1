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

func (r *rig) set(name, value string) {
	r.t.Helper()
	r.apply(cluster.Action{Do: scenario.Set, Setting: scenario.Setting{Name: name, Value: value}})
	r.sleep(time.Second)
}

func (r *rig) poll() cluster.Result {
	r.t.Helper()
	return r.result(r.submit(cluster.Request{Kind: history.Poll, Client: consumer}))
}

// One cluster goes through every remaining fault and command, since starting one is slow.
func TestFaultsAndCommands(t *testing.T) {
	r := open(t, func(s *scenario.Settings) {
		s.ELR, s.RequestTimeout, s.DeliveryTimeout = false, 9*time.Second, 12*time.Second
		s.Topics = []scenario.Topic{{Name: "events", Partitions: 2, RF: 2}, {Name: "other", Partitions: 1, RF: 1}}
	})
	both := brokers(1, 2)
	assert.Equal(t, []history.BrokerID{2, 1}, r.Partition(1).Replicas)
	require.ErrorIs(t, r.Apply(cluster.Action{Do: scenario.SlowDisk, Target: brokers(1)}), cluster.ErrUnsupported)
	r.mustSend(acksAll, 1)

	// A broker that only misses heartbeats is fenced, and acks=all is then certainly refused.
	cut := r.apply(cluster.Action{Do: scenario.Cut, Target: brokers(2), Peer: scenario.Controller, Traffic: scenario.Heartbeats})
	r.awaitState(1, brokers(1), 0)
	r.sleep(time.Second)
	refused := r.send(acksAll, 2)
	assert.Equal(t, history.Fail, refused.Outcome)
	assert.Equal(t, "NOT_ENOUGH_REPLICAS", refused.Error)
	r.mustSend(acksLeader, 3)
	assert.Equal(t, "OFFSET_NOT_AVAILABLE", r.result(r.submit(cluster.Request{Kind: history.FinalRead})).Error)
	r.cure(cut)
	r.awaitState(1, both, 0)
	r.mustSend(acksAll, 30)

	// A send whose answers are lost is unknown, and is stored.
	cut = r.apply(cluster.Action{Do: scenario.Cut, Target: brokers(1), Peer: scenario.Clients, Direction: scenario.Outbound})
	assert.Equal(t, history.Info, r.send(acksAll, 4).Outcome)
	r.cure(cut)
	r.mustSend(acksAll, 5)
	assert.Equal(t, []history.Value{1, 3, 30, 4, 5}, r.finalRead(1))

	// A clean stop is registered as one, and flushes. Commands wait for the controller.
	require.True(t, r.Ready(2))
	stop := r.do(scenario.Stop, 2)
	require.False(t, r.Ready(2))
	r.awaitState(1, brokers(1), 0)
	r.cure(stop)
	r.awaitState(1, both, 0)
	assert.Empty(t, r.unclean)
	kill := r.apply(cluster.Action{Do: scenario.Kill, Target: scenario.Controller})
	r.set("min.insync.replicas", "1")
	r.do(scenario.MoveLeader, 2)
	r.cure(kill)
	r.awaitState(2, both, 0)

	// Unclean election, once enabled, follows the unfencing at once.
	r.set("unclean.leader.election.enable", "true")
	r.mustSend(acksAll, 50) // both clients learn of the move
	assert.Equal(t, []history.Value{1, 3, 30, 4, 5, 50}, values(r.poll().Records))
	pause := r.do(scenario.Pause, 1)
	r.awaitState(2, brokers(2), 0)
	r.mustSend(acksAll, 6)
	assert.Equal(t, []history.Value{6}, values(r.poll().Records))
	r.do(scenario.PowerLoss, 2)
	r.awaitState(0, brokers(2), 0)
	assert.Equal(t, []history.Value{1, 3, 30, 4, 5}, r.logs[2], "what the clean stop flushed")
	r.cure(pause)
	resumed := r.Now()
	r.awaitState(1, brokers(1), 0)
	assert.Less(t, r.Now()-resumed, 15*time.Second)
	assert.Equal(t, cluster.UncleanElection, r.state().Election)
	r.mustSend(acksAll, 7)
	assert.Equal(t, []history.Record{{Offset: 6, Value: 7}}, r.poll().Records, "the consumer moves back")
}

func (r *rig) awaitView(b history.BrokerID, isr scenario.Nodes) {
	r.t.Helper()
	viewer, ok := r.Cluster.(cluster.Viewer)
	require.True(r.t, ok)
	r.await("a broker's view", func() bool {
		view, known := viewer.View(b, 0)
		return known && view == cluster.View{Leader: r.state().Leader, Epoch: r.state().Epoch, ISR: isr}
	})
}

func TestViewsAndStrandedRequests(t *testing.T) {
	r := open(t, func(s *scenario.Settings) { s.Topics = []scenario.Topic{{Name: "events", Partitions: 1, RF: 2}} })
	both := brokers(1, 2)

	// Without idempotence the old request is stored too, after all that followed it.
	r.mustSend(acksLeader, 1)
	strand := r.apply(cluster.Action{Do: scenario.Strand, Target: scenario.Clients, Peer: brokers(1)})
	r.mustSend(acksLeader, 2)
	r.mustSend(acksLeader, 3)
	r.cure(strand)
	r.await("the old request", func() bool { return len(r.logs[1]) == 4 })
	assert.Equal(t, []history.Value{1, 2, 3, 2}, r.logs[1])

	// A broker that hears no metadata keeps its old view, which no fault on clients hides.
	r.apply(cluster.Action{Do: scenario.Cut, Target: brokers(1), Peer: scenario.Clients})
	stall := r.apply(cluster.Action{Do: scenario.Stall, Target: brokers(1), Peer: scenario.Controller, Traffic: scenario.Metadata})
	r.do(scenario.Kill, 2)
	r.await("a smaller ISR", func() bool { return r.state().ISR == brokers(1) })
	r.awaitView(1, both)
	r.cure(stall)
	r.awaitView(1, brokers(1))

	r.do(scenario.Pause, 1)
	r.sleep(time.Second)
	viewer, ok := r.Cluster.(cluster.Viewer)
	require.True(t, ok)
	for _, silent := range []history.BrokerID{1, 2} {
		began := time.Now()
		_, known := viewer.View(silent, 0)
		assert.False(t, known)
		assert.Less(t, time.Since(began), time.Second)
	}
}
