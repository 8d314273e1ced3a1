package conformance

import (
	"fmt"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

const formatVersion = 1

// Report is a comparison of the simulator with real brokers.
type Report struct {
	// Version is that of the format, which is 1.
	Version int `json:"version"`
	// Simulator names the model, and Kafka the real brokers.
	Simulator string `json:"simulator"`
	Kafka     string `json:"kafka"`
	// RequiredPercent is how many of the portable scenarios must agree.
	RequiredPercent int `json:"required_percent"`
	// Interrupted says that a signal stopped the tries.
	Interrupted bool `json:"interrupted"`
	// Rows has what became of each scenario.
	Rows []*Row `json:"scenarios"`

	simulator cluster.Backend
}

// Row is what became of one Case.
type Row struct {
	// Name is the scenario's.
	Name string `json:"name"`
	// Alike names the other counterexamples that it stands for.
	Alike []string `json:"alike,omitempty"`
	// Faults lists its faults.
	Faults []scenario.Action `json:"faults,omitempty"`
	// Scenario is the text of its file.
	Scenario string `json:"scenario"`
	// LeftOut says why real brokers cannot run it, if they cannot.
	LeftOut string `json:"left_out,omitempty"`
	// WrittenFor is the file's own release, if on this one it had to do without its expectations.
	WrittenFor string `json:"written_for,omitempty"`
	// StepByStep says that it must agree step by step to pass.
	StepByStep bool `json:"step_by_step,omitempty"`
	// Loss is the simulator's.
	Loss scenario.Loss `json:"simulator_loss,omitempty"`
	// Tries are its runs on real brokers.
	Tries Tries `json:"tries,omitempty"`
	// Control is nil if there is no loss, or no settings promise to prevent it.
	Control *Control `json:"control,omitempty"`

	scenario *scenario.Scenario
}

// Control is a losing schedule under the nearest settings that promise no loss.
type Control struct {
	// Changes lists the settings that it changes.
	Changes []string `json:"changes"`
	// Scenario is the text of its file.
	Scenario string `json:"scenario"`
	// Tries are its runs on real brokers.
	Tries Tries `json:"tries,omitempty"`

	scenario *scenario.Scenario
}

// Outcome is how a try compares with what it should show.
type Outcome string

// The outcomes of a try.
const (
	Agrees  Outcome = "agrees"       // the same kind of loss, or conclusively none, with every expectation met
	Differs Outcome = "differs"      // no loss where one was due, another kind, an unmet expectation, or other steps
	Unsure  Outcome = "inconclusive" // the run proves nothing
	Breaks  Outcome = "breaks"       // a broken promise, or a loss where there should be none
)

// Try is one run on real brokers.
type Try struct {
	// Name is also that of its history file, without the ending, and of its folder of broker logs.
	Name string `json:"name"`
	// Outcome is agrees, differs, inconclusive or breaks, and Why says why it does not agree.
	Outcome Outcome `json:"outcome"`
	Why     string  `json:"why,omitempty"`
	// Loss is none, tail or committed.
	Loss scenario.Loss `json:"loss,omitempty"`
	// SameSteps says that the model can give this very sequence of leader, ISR and ELR. If not, FirstDifference says why.
	SameSteps       bool   `json:"same_steps,omitempty"`
	FirstDifference string `json:"first_difference,omitempty"`
	// Faults counts those that fired.
	Faults int `json:"faults"`
	// Seconds is how long it took.
	Seconds int `json:"seconds"`
	// Story tells the run, line by line.
	Story []string `json:"story,omitempty"`
}

// Tries are the runs of one scenario, in the order in which they ended.
type Tries []Try

func (t Tries) count(outcome Outcome) int {
	n := 0
	for i := range t {
		if t[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// tally counts rows, but for broken, which counts tries.
type tally struct{ portable, agreeing, differing, controls, controlsHeld, broken int }

func (r *Report) tally() tally {
	var t tally
	for _, row := range r.Rows {
		if row.LeftOut != "" {
			continue
		}
		t.portable++
		t.broken += row.Tries.count(Breaks)
		if row.Tries.count(Agrees) > 0 {
			t.agreeing++
		} else if row.Tries.count(Differs) > 0 {
			t.differing++
		}
		if c := row.Control; c != nil {
			t.controls++
			t.broken += c.Tries.count(Breaks)
			if c.Tries.count(Agrees) > 0 && c.Tries.count(Breaks) == 0 {
				t.controlsHeld++
			}
		}
	}
	return t
}

// Verdict judges the comparison, and says why in one line. What was not run, or
// proved nothing, never counts towards a pass.
func (r *Report) Verdict() (results.Status, string) {
	t := r.tally()
	counts := fmt.Sprintf("%d of %d scenarios agree (%d%% must), and %d of %d controls were shown to lose nothing",
		t.agreeing, t.portable, r.RequiredPercent, t.controlsHeld, t.controls)
	enough := func(n int) bool { return 100*n >= r.RequiredPercent*t.portable }
	switch {
	case t.broken > 0:
		return results.Failed, fmt.Sprintf("real brokers broke a promise, or lost what they should not, in %d of the tries; %s", t.broken, counts)
	case !enough(t.portable - t.differing):
		return results.Failed, counts
	case t.portable == 0:
		return results.Inconclusive, "no scenario can run on real brokers"
	case r.Interrupted:
		return results.Inconclusive, "interrupted; " + counts
	case !enough(t.agreeing) || t.controlsHeld < t.controls:
		return results.Inconclusive, counts
	default:
		return results.Passed, counts
	}
}
