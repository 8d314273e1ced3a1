package remote

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/client"
	"github.com/ackcheck/ackcheck/scenario"
)

func threeBrokers(maxDown int) *run {
	return &run{Backend: &Backend{options: Options{MaxDown: maxDown}, site: &site{Cluster: client.Cluster{Brokers: make([]string, 3)}}}}
}

func TestWhatCountsAsDown(t *testing.T) {
	one, now := scenario.Brokers(1), time.Now()
	kill := func(brokers ...history.BrokerID) cluster.Action {
		return cluster.Action{Do: scenario.Kill, Target: scenario.Brokers(brokers...)}
	}
	for name, trouble := range map[string]func(*run){
		"under a fault":    func(r *run) { r.faulted.Store(uint32(one)) },
		"out of sync":      func(r *run) { r.health.unwell = one },
		"a node that left": func(r *run) { r.health.strangers = 1 },
		"just cured":       func(r *run) { r.curedAt, r.health.began = map[history.BrokerID]time.Time{1: now}, now },
	} {
		strict, lax := threeBrokers(1), threeBrokers(2)
		assert.True(t, strict.Admits(kill(2)), name)
		trouble(strict)
		trouble(lax)
		assert.False(t, strict.Admits(kill(2)), name)
		assert.True(t, lax.Admits(kill(2)), name)
		assert.False(t, lax.Admits(kill(2, 3)), name)
	}
	assert.False(t, threeBrokers(3).Admits(cluster.Action{Do: scenario.Kill, Target: scenario.Controller}))
}

func TestStaleBrokersAreOutvoted(t *testing.T) {
	view := func(leader history.BrokerID, epoch history.LeaderEpoch, isr ...history.BrokerID) []cluster.PartitionState {
		return []cluster.PartitionState{{Replicas: []history.BrokerID{1, 2, 3}, Leader: leader, Epoch: epoch, ISR: scenario.Brokers(isr...)}}
	}
	r := threeBrokers(1)
	r.views = [][]cluster.PartitionState{view(1, 0, 1, 2, 3), view(2, 1, 2, 3), nil}
	assert.Equal(t, &r.views[1][0], r.likeliest(0), "the later epoch")
	r.views = [][]cluster.PartitionState{view(2, 1, 1, 2, 3), view(2, 1, 2, 3), nil}
	assert.Equal(t, &r.views[1][0], r.likeliest(0), "the leader")
	r.faulted.Store(uint32(scenario.Brokers(2)))
	assert.Equal(t, &r.views[0][0], r.likeliest(0), "not one under a fault")
}
