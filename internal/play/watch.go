package play

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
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

// Sighting is a moment of a run at which a later run could strike.
type Sighting struct {
	Step      int
	When      scenario.Condition
	Partition history.Partition
	// Situation tells this moment from others with the same condition.
	Situation uint64
}

// maxSightings bounds the memory and the time that a very long run spends on them.
const maxSightings = 128

// acknowledged tells the player that a send to a partition succeeded.
func (p *player) acknowledged(partition history.Partition) {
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
		p.notice(ev.Partition, scenario.Marked, ev.Mark, ev.Broker)
		p.sight(ev)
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
		return state.ISR.Len() < p.partitions[w.partition].config.MinISR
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
		if ok && view == (cluster.View{Leader: state.Leader, Epoch: state.Epoch, ISR: state.ISR}) {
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
		healthy &^= p.active[i].action.Target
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

func (p *player) sight(ev *cluster.Event) {
	if p.held || len(p.sightings) == maxSightings {
		return
	}
	s := Sighting{Step: p.next, When: scenario.Condition{Is: scenario.Marked, Mark: ev.Mark}, Partition: ev.Partition}
	for i := p.armedAt; i < len(p.sightings); i++ {
		if other := &p.sightings[i]; other.Partition == s.Partition && other.When.Mark == ev.Mark {
			s.When.Skip++
		}
	}
	state := p.cluster.Partition(ev.Partition)
	part := func(nodes scenario.Nodes) uint64 {
		switch {
		case nodes.Has(state.Leader):
			return 1
		case nodes&state.ISR != 0:
			return 2
		default:
			return 3
		}
	}
	var faults uint64
	for i := range p.active {
		a := &p.active[i].action
		r := rng.New(rng.Label(string(a.Do)), rng.Label(string(a.Traffic)), part(a.Target))
		faults += r.Uint64()
	}
	r := rng.New(rng.Label(ev.Mark), part(scenario.Brokers(ev.Broker)), uint64(state.ISR.Len()), uint64(state.ELR.Len()), faults)
	s.Situation = r.Uint64()
	p.sightings = append(p.sightings, s)
}
