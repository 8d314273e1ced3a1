package conformance

import (
	"slices"
	"strconv"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/search/mend"
	"github.com/ackcheck/ackcheck/scenario"
)

// controlFor returns the same schedule under the nearest settings that promise
// every acknowledged record, or nil if none do.
func controlFor(s *scenario.Scenario) *Control {
	class, lossy, classed := s.Class()
	if !classed {
		return nil
	}
	changes := []mend.Change{
		mend.Set("acks", "all"),
		mend.Set("unclean.leader.election.enable", "false"),
		{Name: "elr=true", Apply: func(s *scenario.Scenario) { s.Settings.ELR = kafka.Of(s.Settings.Kafka).Has(kafka.ELR) }},
		mend.Set("min.insync.replicas", strconv.Itoa(lossy+1)),
		mend.Set("flush.messages", "1"),
	}
	var mended scenario.Scenario
	needed, found := mend.Fewest(changes, func(set []mend.Change) bool {
		mended = *s
		for _, change := range set {
			change.Apply(&mended)
		}
		return promised(&mended.Settings, class, lossy)
	})
	if !found {
		return nil
	}
	control := &Control{scenario: &mended, Changes: mend.Names(needed)}
	control.adaptSteps()
	return control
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
