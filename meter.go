package ackcheck

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// meter counts what the faults did to the partitions. It closes at healing, so
// that the leader moves of the final reads cannot pass for elections.
type meter struct {
	cluster    cluster.Cluster
	counts     *results.Counts
	partitions []meteredPartition
}

type meteredPartition struct {
	since  time.Duration
	leader history.BrokerID
	epoch  history.LeaderEpoch
	isr    scenario.Nodes
	// needed is the smallest ISR that takes the scenario's writes.
	needed int
}

func (m *meter) reset(s *scenario.Scenario, c cluster.Cluster, counts *results.Counts) {
	*m = meter{cluster: c, counts: counts, partitions: m.partitions[:0]}
	for p := range history.Partition(s.Settings.PartitionCount()) {
		state := c.Partition(p)
		metered := meteredPartition{since: c.Now(), leader: state.Leader, epoch: state.Epoch, isr: state.ISR}
		if s.Settings.Acks == history.AcksAll {
			metered.needed = s.Settings.Effective(p).MinISR
		}
		m.partitions = append(m.partitions, metered)
	}
}

func (m *meter) update(p history.Partition) {
	if len(m.partitions) == 0 {
		return
	}
	was, state, now := &m.partitions[p], m.cluster.Partition(p), m.cluster.Now()
	millis := (now - was.since).Milliseconds()
	if was.leader == 0 {
		m.counts.OfflineMillis += millis
	}
	if was.leader == 0 || was.isr.Len() < was.needed {
		m.counts.RefusingWritesMillis += millis
	}
	if was.isr.Len() < len(state.Replicas) {
		m.counts.UnderReplicatedMillis += millis
	}
	if was.isr&^state.ISR != 0 {
		m.counts.ISRShrinks++
		if state.ISR.Len() == 1 {
			m.counts.ISRsOfOne++
		}
	}
	if state.ISR&^was.isr != 0 {
		m.counts.ISRExpansions++
	}
	if state.Leader != 0 && state.Epoch != was.epoch && was.epoch != history.NoEpoch {
		kind := string(state.Election)
		if kind == "" {
			kind = "other"
		}
		m.counts.Elections[kind]++
	}
	was.since, was.leader, was.epoch, was.isr = now, state.Leader, state.Epoch, state.ISR
}

func (m *meter) close() {
	for p := range m.partitions {
		m.update(history.Partition(p))
	}
	m.partitions = m.partitions[:0]
}
