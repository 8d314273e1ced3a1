package shrink

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Run is what the shrinker needs to know of a failing run.
type Run struct {
	// Steps is indexed like the scenario's steps.
	Steps []Played
	// Changes begins with each partition's first state.
	Changes []Change
}

// Played is what became of a step.
type Played struct {
	scenario.StepOutcome
	// Waited is the time from the end of the step before until this one fired or was skipped.
	Waited time.Duration
	// Lasted is how long its fault was in force, which may be until healing.
	Lasted time.Duration
}

// Change is a partition's state from some time on.
type Change struct {
	At        time.Duration
	Partition history.Partition
	Leader    history.BrokerID
	ISR       scenario.Nodes
}

func (r *Run) skipped() int {
	n := 0
	for _, p := range r.Steps {
		if !p.Fired {
			n++
		}
	}
	return n
}

// heir returns the first broker to take a partition over once the last step had run, or 0.
func (r *Run) heir(p history.Partition) history.BrokerID {
	var leader history.BrokerID
	for _, c := range r.Changes {
		if c.Partition != p {
			continue
		}
		if c.At > r.Steps[len(r.Steps)-1].At && c.Leader != leader && c.Leader != 0 {
			return c.Leader
		}
		leader = c.Leader
	}
	return 0
}

// cue is a state that real brokers show, and how long before a step it came about.
type cue struct {
	when scenario.Condition
	lead time.Duration
}

// cues lists what happened to a partition while step i waited, latest first.
func (r *Run) cues(i int, p history.Partition) []cue {
	var cues []cue
	var was Change
	step := &r.Steps[i]
	for _, c := range r.Changes {
		if c.Partition != p || c.At > step.At {
			continue
		}
		lead := step.At - c.At
		if lead < step.Waited && was != (Change{}) {
			if c.ISR != was.ISR && c.ISR != 0 {
				cues = append(cues, cue{scenario.Condition{Is: scenario.ISRIs, Nodes: c.ISR}, lead})
			}
			if c.Leader != was.Leader {
				cues = append(cues, cue{leads(c.Leader), lead})
			}
		}
		was = c
	}
	slices.Reverse(cues)
	return cues
}

func leads(b history.BrokerID) scenario.Condition {
	if b == 0 {
		return scenario.Condition{Is: scenario.Offline}
	}
	return scenario.Condition{Is: scenario.LeaderIs, Nodes: scenario.Brokers(b)}
}
