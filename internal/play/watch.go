package play

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka/standing"
	"github.com/ackcheck/ackcheck/scenario"
)

// watch waits for a condition. One that is a change latches when it is seen, and
// one that is a state is looked up each time.
type watch struct {
	scenario.Condition
	partition history.Partition
	seen      bool
	since     time.Duration // when it was first looked at
}

// sent tells the player that a producer has been given a record.
func (p *player) sent(producer history.ClientID) { p.newcomers |= 1 << producer &^ p.known }

// acknowledged tells the player that a send to a partition succeeded.
func (p *player) acknowledged(producer history.ClientID, partition history.Partition) {
	p.known |= 1 << producer
	p.newcomers &^= p.known
	if p.scenario != nil {
		p.notice(partition, scenario.Acked, "", 0)
	}
}

// observe tells the player of a mark or a partition change.
func (p *player) observe(ev *cluster.Event) {
	if p.scenario == nil {
		return
	}
	if ev.Kind == cluster.Marked {
		p.reach(ev.Partition, ev.Mark, ev.Broker)
		return
	}
	state, memory := p.cluster.Partition(ev.Partition), &p.partitions[ev.Partition]
	if state.Leader != memory.leader {
		if memory.leader != 0 {
			memory.lastLeader = memory.leader
		}
		if state.Leader != 0 {
			p.notice(ev.Partition, scenario.NewLeader, "", 0)
		}
	}
	if memory.isr&^state.ISR != 0 {
		p.notice(ev.Partition, scenario.ISRShrunk, "", 0)
	}
	if state.ISR&^memory.isr != 0 {
		p.notice(ev.Partition, scenario.ISRGrown, "", 0)
	}
	p.due = p.cluster.Now()
	memory.unshown &= state.ISR
	memory.leader, memory.isr, memory.changedAt = state.Leader, state.ISR, p.due
	p.reach(ev.Partition, standing.MarkPartition, state.Leader)
}

func (p *player) notice(partition history.Partition, change scenario.State, mark string, subject history.BrokerID) {
	latch := func(w *watch) {
		if w.seen || w.Is != change || w.Mark != mark || w.partition != partition {
			return
		}
		w.Skip--
		if w.Skip < 0 {
			w.seen, p.due = true, p.cluster.Now()
			if subject != 0 {
				p.subject = subject
			}
		}
	}
	if !p.held {
		latch(&p.trigger)
	}
	for i := range p.active {
		latch(&p.active[i].until)
	}
}

func (p *player) holds(w *watch) bool {
	state := p.cluster.Partition(w.partition)
	switch w.Is {
	case "":
		return true
	case scenario.Offline:
		return state.Leader == 0
	case scenario.Online:
		return state.Leader != 0
	case scenario.ISRFull:
		return state.ISR.Len() == len(state.Replicas)
	case scenario.UnderMinISR:
		return state.ISR.Len() < p.minISR(w.partition)
	case scenario.Reassigned:
		return state.Adding|state.Removing == 0
	case scenario.LeaderIs:
		return scenario.Brokers(state.Leader) == w.Nodes
	case scenario.ISRIs:
		return state.ISR == w.Nodes
	case scenario.ELRIs:
		return state.ELR == w.Nodes
	case scenario.LeaderKnows:
		return p.leaderKnows(w.partition, state)
	case scenario.ISRSettled:
		return p.settled(w, state)
	default:
		return w.seen
	}
}

func (p *player) leaderKnows(partition history.Partition, state *cluster.PartitionState) bool {
	if viewer, ok := p.cluster.(cluster.Viewer); ok && state.Leader != 0 {
		view, ok := viewer.View(state.Leader, partition)
		if ok && view.Leader == state.Leader && view.Epoch == state.Epoch && view.ISR == state.ISR {
			return true
		}
	}
	return p.come(p.cluster.Now() + 100*time.Millisecond) // No event says that a broker has heard.
}

// settled holds when the ISR is the replicas that have no fault, or else when it
// has stayed as it is for longer than a leader would take to shrink it.
func (p *player) settled(w *watch, state *cluster.PartitionState) bool {
	healthy := scenario.Brokers(state.Replicas...)
	for i := range p.active {
		if a := &p.active[i].action; !a.Do.IsHazard() {
			healthy &^= a.Target
		}
	}
	if state.ISR == healthy || state.Leader == 0 && healthy == 0 {
		return true
	}
	if w.since == 0 {
		w.since = p.cluster.Now()
	}
	quiet := p.scenario.Settings.ReplicaLagTimeMax * 8 / 5
	if state.Leader == 0 {
		quiet = 2*p.scenario.Settings.SessionTimeout + p.patience/4 // Only a broker's return can change it.
	}
	return p.come(max(w.since, p.partitions[w.partition].changedAt) + quiet)
}
