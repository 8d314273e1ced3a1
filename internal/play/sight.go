package play

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka/standing"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// inspector is a cluster that can see inside its replicas.
type inspector interface {
	Standings(p history.Partition, of *Standings)
}

// Standings is indexed by broker id.
type Standings = [scenario.MaxBrokers + 1]standing.Replica

// Sighting is a moment of a run at which a later run could strike: by playing the
// steps before Step, and then waiting for When.
type Sighting struct {
	Step      int
	When      scenario.Condition
	Partition history.Partition
	At        time.Duration
	// Subject is the broker that the mark was about, or 0.
	Subject   history.BrokerID
	Standings Standings
	// Newcomer says that a producer was waiting for its first acknowledgement.
	Newcomer bool
	// Faults sums up those in force, by their kinds and the standing of their targets.
	Faults uint64
}

// maxSightings bounds the memory and the time that a very long run spends on them.
const (
	maxSightings = 256
	maxRepeats   = 16 // of one mark, within one step
)

// invariants are the standings that no replica should have.
var invariants = [...]struct {
	mark string
	// A replica breaks it by having all of these flags, and none of those.
	has, lacks standing.Replica
}{
	{standing.MarkUnawaited, standing.Unawaited, 0},
	{standing.MarkOverrated, standing.Miscounted, standing.OutOfSync},
	{standing.MarkELRExposed, standing.Eligible | standing.LacksCommit, 0},
	{standing.MarkProposedExposed, standing.Proposed | standing.LacksCommit, 0},
}

// BreaksInvariant reports whether a mark says that a loss has become possible.
func BreaksInvariant(mark string) bool {
	for i := range invariants {
		if invariants[i].mark == mark {
			return true
		}
	}
	return mark == cluster.MarkExposed
}

// awaitsMarks reports whether a scenario needs the marks that only looking inside gives.
func awaitsMarks(s *scenario.Scenario) bool {
	for i := range s.Steps {
		if slices.Contains(standing.Marks, s.Steps[i].When.Mark) || slices.Contains(standing.Marks, s.Steps[i].Until.Mark) {
			return true
		}
	}
	return false
}

// reach takes in a mark, and the invariants that have been broken since the last.
func (p *player) reach(partition history.Partition, mark string, subject history.BrokerID) {
	p.notice(partition, scenario.Marked, mark, subject)
	if !p.looksInside {
		return
	}
	standings := &p.standings
	*standings = Standings{}
	if inside, ok := p.cluster.(inspector); ok {
		inside.Standings(partition, standings)
	}
	p.sight(partition, mark, subject, standings)
	state, memory := p.cluster.Partition(partition), &p.partitions[partition]
	holders := state.Replicas
	if removed := state.ELR &^ scenario.Brokers(holders...); removed != 0 {
		holders = slices.AppendSeq(slices.Clone(holders), removed.IDs())
	}
	for i := range invariants {
		known := memory.broken[i]
		memory.broken[i] = 0
		for _, b := range holders {
			if standings[b]&(invariants[i].has|invariants[i].lacks) != invariants[i].has {
				continue
			}
			memory.broken[i] |= scenario.Brokers(b)
			if !known.Has(b) {
				p.notice(partition, scenario.Marked, invariants[i].mark, b)
				p.sight(partition, invariants[i].mark, b, standings)
			}
		}
	}
}

func (p *player) sight(partition history.Partition, mark string, subject history.BrokerID, standings *Standings) {
	if p.held || len(p.sightings) == maxSightings {
		return
	}
	s := Sighting{
		Step: p.next, When: scenario.Condition{Is: scenario.Marked, Mark: mark}, Partition: partition,
		At: p.cluster.Now(), Subject: subject, Standings: *standings, Newcomer: p.newcomers != 0,
	}
	for i := p.armedAt; i < len(p.sightings); i++ {
		if other := &p.sightings[i]; other.Partition == partition && other.When.Mark == mark {
			s.When.Skip++
		}
	}
	if s.When.Skip >= maxRepeats {
		return
	}
	for i := range p.active {
		f := &p.active[i]
		role := standings[f.action.Target.First()] & (standing.Leads | standing.OutOfSync)
		s.Faults += rng.Mix(f.kind + uint64(role))
	}
	p.sightings = append(p.sightings, s)
}
