package conformance

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file compares how a partition got to its end, so that the model cannot be right for the wrong reason.

// state is what the controller has decided of a partition.
type state struct {
	leader, isr, elr scenario.Nodes
	// replicas is empty while they are those that it began with.
	replicas scenario.Nodes
}

func (s state) String() string {
	if s == end {
		return "no further change"
	}
	if s.replicas != 0 {
		return fmt.Sprintf("{Leader: %s  Replicas: %s  Isr: %s  Elr: %s}", s.leader, s.replicas, s.isr, s.elr)
	}
	return fmt.Sprintf("{Leader: %s  Isr: %s  Elr: %s}", s.leader, s.isr, s.elr)
}

// sequence is a partition's states, from the start until it has recovered from healing.
type sequence []state

func sequencesOf(f *play.Facts) []sequence {
	all := make([]sequence, f.Scenario.Settings.PartitionCount())
	for _, c := range f.Changes {
		s := state{scenario.Brokers(c.Leader), c.ISR, c.ELR, scenario.Brokers(c.Replicas...)}
		if s.replicas == scenario.Brokers(f.Changes[c.Partition].Replicas...) {
			s.replicas = 0
		}
		if c.At <= f.RecoveredAt {
			all[c.Partition] = append(all[c.Partition], s)
		}
	}
	for p := range all {
		all[p] = slices.Compact(all[p])
	}
	return all
}

// turn is the nth state of a partition, and the one before it.
type turn struct {
	partition history.Partition
	n         int
	from      state
}

// end follows a sequence's last state. No partition is ever led by the clients.
var end = state{leader: scenario.Clients}

// turns yields each turn of a run, and the state that it came to.
func turns(f *play.Facts) iter.Seq2[turn, state] {
	return func(yield func(turn, state) bool) {
		for p, states := range sequencesOf(f) {
			var from state
			for n, to := range append(states, end) {
				if !yield(turn{history.Partition(p), n, from}, to) {
					return
				}
				from = to
			}
		}
	}
}

// A scenario leaves some races open, such as which of two brokers is back first. So a real change
// agrees if the model makes it too, from the same state at the same point, under any of so many timings.
const (
	timings = 1000
	// timingEvents bounds the work on a long scenario.
	timingEvents = 50_000_000
)

// startDelays are added to the model's restarts in turn, since a JVM takes its time.
var startDelays = [...]time.Duration{0, 5 * time.Second, 15 * time.Second}

// firstDifference names the first change of a real run that the model never makes, or returns "".
func firstDifference(ctx context.Context, simulator cluster.Backend, observed *play.Facts) (string, error) {
	modelled := map[turn][]state{}
	unmatched := func() (turn, state, bool) {
		for at, to := range turns(observed) {
			if !slices.Contains(modelled[at], to) {
				return at, to, true
			}
		}
		return turn{}, state{}, false
	}
	runner, s := search.NewRunner(simulator, search.Judging{}), *observed.Scenario
	var events int64
	for n := 0; n < timings && events < timingEvents; n++ {
		t, err := runner.Run(ctx, &s, play.Options{StartDelay: startDelays[n%len(startDelays)]})
		if err != nil {
			return "", err
		}
		for at, to := range turns(t.Facts) {
			if !slices.Contains(modelled[at], to) {
				modelled[at] = append(modelled[at], to)
			}
		}
		if _, _, differs := unmatched(); !differs {
			return "", nil
		}
		s.Seed++
		events += t.Facts.Events
	}
	at, to, _ := unmatched()
	var instead []string
	for _, other := range modelled[at] {
		instead = append(instead, other.String())
	}
	topic, index := s.Settings.Locate(at.partition)
	return fmt.Sprintf("change %d of %s-%d differs: real brokers had %s, and the model %s, after %s",
		at.n, topic.Name, index, to, strings.Join(instead, " or "), at.from), nil
}
