package judge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/standing"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// facts is a run in which one producer sent the values 1 to 9, one a second, and each was acknowledged.
func facts(t *testing.T, text string) *play.Facts {
	t.Helper()
	s, err := scenario.Parse("case", []byte("version: 1\nsettings: {min.insync.replicas: 2}\n"+text))
	require.NoError(t, err)
	f := &play.Facts{Scenario: s, Traits: cluster.Traits{Simulated: true, Controller: true}, Changes: []play.Change{{}}}
	for range s.Steps {
		f.Steps, f.Found = append(f.Steps, results.StepOutcome{}), append(f.Found, play.Found{Op: -1})
	}
	for v := range history.Value(9) {
		at := seconds(int(v) + 1)
		f.History.Ops = append(f.History.Ops, history.Op{Outcome: history.OK, Acks: history.AcksAll, Value: v + 1, Call: at, Return: at + time.Millisecond})
	}
	return f
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func fault(do scenario.Action, target, peer scenario.Nodes, from, until int) play.Fault {
	return play.Fault{Action: cluster.Action{Do: do, Target: target, Peer: peer}, From: seconds(from), Until: seconds(until)}
}

func about(kind checker.Kind, v history.Value) checker.Anomaly {
	return checker.Anomaly{Kind: kind, Value: v, Committed: kind == checker.LostWrite, Op: int(v) - 1, Against: -1}
}

func verdict(f *play.Facts, anomalies ...checker.Anomaly) results.Run {
	report := checker.Report{Anomalies: anomalies, Counts: map[checker.Kind]int{}}
	for _, a := range anomalies {
		report.Counts[a.Kind]++
		if a.Kind == checker.LostWrite {
			report.Lost, report.LostCommitted = report.Lost+1, report.LostCommitted+1
		}
	}
	return judge.Run(f, report, nil)
}

var one, two = scenario.Brokers(1), scenario.Brokers(2)

func TestAnExtraUncleanStopIsExcusedOnlyIfTheNemesisForcedIt(t *testing.T) {
	starved := fault(scenario.Cut, two, scenario.Controller, 2, 70)
	for name, c := range map[string]struct {
		hindrance play.Fault
		lost      history.Value
		excused   bool
	}{
		"kept from registering":         {starved, 4, true},
		"a record from after the fault": {starved, 6, false},
		"cut off only briefly":          {fault(scenario.Cut, two, scenario.Controller, 2, 9), 4, false},
		"cut off from another broker":   {fault(scenario.Cut, two, one, 2, 70), 4, false},
		"another broker was cut off":    {fault(scenario.Cut, one, scenario.Controller, 2, 70), 4, false},
	} {
		f := facts(t, "faults: power")
		f.Faults = []play.Fault{fault(scenario.Stop, two, 0, 1, 2), c.hindrance, fault(scenario.PowerLoss, one, 0, 5, 6)}
		f.Unclean = []play.Registration{{Broker: 1, At: seconds(20)}, {Broker: 2, At: seconds(80)}}
		run := verdict(f, about(checker.LostWrite, c.lost))
		assert.Equal(t, c.excused, run.Verdict == checker.Valid, name)
		assert.Equal(t, c.excused, len(run.Excused) == 1, name)
	}
}

func TestAResendIsExcusedOnlyWithASecondWitness(t *testing.T) {
	kill := fault(scenario.Kill, one, 0, 4, 6)
	lost := about(checker.LostWrite, 1)
	for name, c := range map[string]struct {
		edit    func(*play.Facts)
		besides []checker.Anomaly
		excused bool
	}{
		"the producer's word alone":      {edit: func(*play.Facts) {}},
		"it goes with the causes fixed":  {edit: func(f *play.Facts) { f.ResendsKnown, f.Renumbered = true, nil }, excused: true},
		"it does, but before any fault":  {edit: func(f *play.Facts) { f.ResendsKnown, f.Faults[0].From = true, seconds(6) }},
		"the log lost committed records": {edit: func(*play.Facts) {}, besides: []checker.Anomaly{lost}, excused: true},
		"on real brokers":                {edit: func(f *play.Facts) { f.Traits.Simulated = false }, excused: true},
		"there, another was renumbered":  {edit: func(f *play.Facts) { f.Traits.Simulated, f.Renumbered = false, []int{5} }},
		"there, with no fault":           {edit: func(f *play.Facts) { f.Traits.Simulated, f.Faults = false, nil }},
	} {
		f := facts(t, "")
		f.Faults, f.Renumbered = []play.Fault{kill}, []int{4}
		c.edit(f)
		run := verdict(f, append(c.besides, about(checker.Duplicate, 5))...)
		assert.Equal(t, c.excused, len(run.Excused) == 1, name)
	}
}

func TestAnOperatorsStepWaivesThePromiseOnlyIfItTookEffect(t *testing.T) {
	replicas := []history.BrokerID{1, 2}
	elected := play.Change{At: seconds(4), PartitionState: cluster.PartitionState{Replicas: replicas, Leader: 2, ISR: two, Election: cluster.UncleanElection}}
	whole := play.Change{At: seconds(6), PartitionState: cluster.PartitionState{Replicas: replicas, Leader: 2, ISR: one | two, Election: cluster.UncleanElection}}
	const unclean = "{set: {unclean.leader.election.enable: true}}"
	for name, c := range map[string]struct {
		step    string
		fired   bool
		changes []play.Change
		lost    history.Value
		want    checker.Verdict
	}{
		"a forced election":           {"elect", true, []play.Change{elected, whole}, 2, checker.Valid},
		"a record from after it":      {"elect", true, []play.Change{elected, whole}, 8, checker.Invalid},
		"one that elected nobody":     {"elect", true, nil, 2, checker.Invalid},
		"one that never fired":        {"elect", false, []play.Change{elected}, 2, checker.Invalid},
		"a weaker setting":            {unclean, true, nil, 2, checker.Valid},
		"a setting that never fired":  {unclean, false, nil, 2, checker.Invalid},
		"a setting that is no weaker": {"{set: {min.insync.replicas: 3}}", true, nil, 2, checker.Invalid},
	} {
		f := facts(t, "steps: ["+c.step+"]")
		f.Steps[0], f.Changes = results.StepOutcome{Fired: c.fired, At: seconds(3)}, append(f.Changes, c.changes...)
		assert.Equal(t, c.want, verdict(f, about(checker.LostWrite, c.lost)).Verdict, name)
	}
}

func TestAnExpectationExcusesOnlyWhatItNamesOrEntails(t *testing.T) {
	elsewhere := about(checker.VanishedRead, 2)
	elsewhere.Partition = 1
	for other, met := range map[checker.Anomaly]bool{
		about(checker.VanishedRead, 1):    true,
		about(checker.NotLinearizable, 1): true,
		about(checker.PhantomRead, 2):     false,
		about(checker.NoRecovery, 2):      false,
		about(checker.Duplicate, 2):       false,
		about(checker.Duplicate, 3):       true, // The other copy was in the part that is gone.
		elsewhere:                         false,
	} {
		f := facts(t, "partitions: 2\nexpect: {loss: committed}")
		f.History.Ops = append(f.History.Ops, history.Op{Kind: history.FinalRead, Records: []history.Record{{Value: 2}, {Value: 2}, {Value: 3}}})
		run := verdict(f, about(checker.LostWrite, 1), other)
		assert.Equal(t, met, run.Unmet == nil, "%v: %v", other, run.Unmet)
	}
	run := verdict(facts(t, "expect: {anomaly: duplicate}"), about(checker.Duplicate, 1), about(checker.AbortedRead, 2))
	assert.Equal(t, []string{"case: expected no other broken promise, got G1a"}, run.Unmet)
}

func TestNotRecoveringIsAViolationInTheSimulatorAndADoubtElsewhere(t *testing.T) {
	f := facts(t, "")
	f.Unrecovered = []history.Partition{0}
	assert.Equal(t, checker.NoRecovery, verdict(f).Violations[0].Kind)
	f.Traits.Simulated = false
	assert.Equal(t, checker.Inconclusive, verdict(f).Verdict)
}

func TestOnlyALostMajorityKeepsABrokerFromRegistering(t *testing.T) {
	for voters, excused := range map[int]bool{1: false, 2: true} {
		f := facts(t, "faults: power\ncontrollers: 3")
		f.Faults = []play.Fault{fault(scenario.Stop, two, 0, 1, 2)}
		for n := range voters {
			f.Faults = append(f.Faults, fault(scenario.Pause, scenario.Voter(n+1), 0, 2, 70))
		}
		f.Faults = append(f.Faults, fault(scenario.PowerLoss, one, 0, 5, 6))
		f.Unclean = []play.Registration{{Broker: 1, At: seconds(75)}, {Broker: 2, At: seconds(80)}}
		assert.Equal(t, excused, verdict(f, about(checker.LostWrite, 4)).Verdict == checker.Valid, voters)
	}
}

func TestNoRecoveryIsExcusedOnlyOnceAWipeHasCostTheQuorumDecisions(t *testing.T) {
	for _, c := range []struct {
		wiped   scenario.Nodes
		marks   []string
		excused bool
	}{
		{one, []string{standing.MarkQuorumForgot}, true},
		{one, nil, false},
		{scenario.Brokers(4), []string{standing.MarkQuorumForgot}, false},
	} {
		f := facts(t, "faults: disk\ncombined: true\nbrokers: 4")
		f.Faults, f.Marks = []play.Fault{fault(scenario.Wipe, c.wiped, 0, 5, 6)}, c.marks
		assert.Equal(t, c.excused, verdict(f, about(checker.NoRecovery, 4)).Verdict == checker.Valid, c)
	}
}
