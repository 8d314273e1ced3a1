package conformance

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/scenario"
)

// change is one step towards settings that promise no loss.
type change struct {
	name  string
	apply func(*scenario.Settings)
}

func setting(name, value string) change {
	return change{name + "=" + value, func(s *scenario.Settings) {
		_ = s.Override(scenario.Setting{Name: name, Value: value}) // These are all valid.
	}}
}

// controlFor returns the same schedule under the nearest settings that promise
// every acknowledged record, or nil if none do.
func controlFor(s *scenario.Scenario) *Control {
	class, lossy, classed := s.Class()
	if !classed {
		return nil
	}
	changes := []change{
		setting("acks", "all"),
		setting("unclean.leader.election.enable", "false"),
		{"elr=true", func(s *scenario.Settings) { s.ELR = kafka.Of(s.Kafka).Has(kafka.ELR) }},
		setting("min.insync.replicas", strconv.Itoa(lossy+1)),
		setting("flush.messages", "1"),
	}
	// A set of changes is a bit mask. Of two sets of one size, the lower keeps
	// to the front of the list, where the changes cost least.
	for size := range len(changes) + 1 {
		for set := range uint(1) << len(changes) {
			if bits.OnesCount(set) != size {
				continue
			}
			control := &Control{scenario: new(*s)}
			for i, c := range changes {
				if set&(1<<i) != 0 {
					c.apply(&control.scenario.Settings)
					control.Changes = append(control.Changes, c.name)
				}
			}
			if promised(&control.scenario.Settings, class, lossy) {
				control.adaptSteps()
				return control
			}
		}
	}
	return nil
}

func promised(s *scenario.Settings, class scenario.FaultClass, lossy int) bool {
	for p := range history.Partition(s.PartitionCount()) {
		if !s.Promise(p, class, lossy).Acknowledged {
			return false
		}
	}
	return true
}

// adaptSteps lets the schedule run under settings where an election or an
// acknowledgement that it waits for rightly never comes.
func (c *Control) adaptSteps() {
	s := c.scenario
	given := s.Steps
	s.Name, s.About, s.Expect, s.Steps = s.Name+"-control", "", scenario.Expect{Loss: scenario.NoLoss}, nil
	if s.Workload.Producers == 0 {
		// Safe settings may refuse every scripted send, which would leave nothing to lose.
		name := "first"
		for slices.ContainsFunc(given, func(step scenario.Step) bool { return step.Record == name }) {
			name += "-first"
		}
		s.Steps = append(s.Steps, scenario.Step{Do: scenario.Send, Record: name})
	}
	for _, step := range given {
		if step.Do == scenario.Elect || step.Do == scenario.Set || step.Do == scenario.Reassign { // An operator can undo any promise.
			c.note("no " + string(step.Do) + " step")
			step = scenario.Step{Do: scenario.Wait, When: step.When, After: step.After, Within: step.Within, Partition: step.Partition}
		}
		if step.Acks != nil && *step.Acks != s.Settings.Acks {
			c.note("acks=all")
		}
		step.Acks, step.Expect = nil, scenario.StepExpect{}
		if step.When.Is != "" && step.Within.IsZero() {
			step.Within = patienceFor(step.When.Is)
		}
		step.Optional = true
		s.Steps = append(s.Steps, step)
	}
	c.Scenario = string(s.Marshal())
}

func (c *Control) note(change string) {
	if !slices.Contains(c.Changes, change) {
		c.Changes = append(c.Changes, change)
	}
}

// patienceFor is twice the timeout that brings a condition about, if anything does.
func patienceFor(state scenario.State) scenario.Span {
	if state == scenario.NewLeader || state == scenario.Online || state == scenario.Offline {
		return scenario.Span{Percent: 200, Of: scenario.Session}
	}
	return scenario.Span{Percent: 200, Of: scenario.Lag}
}
