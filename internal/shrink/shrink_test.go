package shrink_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/shrink"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("", []byte("version: 1\n"+text))
	require.NoError(t, err)
	return s
}

// failsIf is a system in which every step fires, and roles are all broker 2.
func failsIf(fails func(*scenario.Scenario) bool) shrink.Test {
	return func(s *scenario.Scenario, _ time.Duration) ([]results.StepOutcome, bool) {
		steps := make([]results.StepOutcome, len(s.Steps))
		for i, step := range s.Steps {
			steps[i] = results.StepOutcome{Fired: true, Target: step.Target.Nodes}
			if step.Target.Role != "" {
				steps[i].Target = scenario.Brokers(2)
			}
		}
		return steps, fails(s)
	}
}

func has(s *scenario.Scenario, wanted func(scenario.Step) bool) bool {
	return slices.ContainsFunc(s.Steps, wanted)
}

func does(a scenario.Action) func(scenario.Step) bool {
	return func(step scenario.Step) bool { return step.Do == a }
}

func TestReduceKeepsOnlyWhatTheFailureNeedsAndNamesItsBrokers(t *testing.T) {
	s := parse(t, "steps: [{isolate: 1}, {pause: follower}, {stop: 3}, {kill: 1}, {reset: 1}]")
	reduced := shrink.Reduce(s, failsIf(func(s *scenario.Scenario) bool { return has(s, does(scenario.Pause)) && has(s, does(scenario.Kill)) }))
	assert.Equal(t, "[pause: 2 kill: 1]", fmt.Sprint(reduced.Steps))
	assert.Len(t, s.Steps, 5, "the original is left as it was")
}

func TestAScenarioThatDoesNotFailIsLeftAlone(t *testing.T) {
	s := parse(t, "steps: [{kill: 1}]")
	never := failsIf(func(*scenario.Scenario) bool { return false })
	assert.Same(t, s, shrink.Reduce(s, never))
	polished, timings := shrink.Polish(s, never, true)
	assert.Same(t, s, polished)
	assert.Zero(t, timings)
}

func TestPolishGivesThePlainestFaultsAndOneRecord(t *testing.T) {
	s := parse(t, `workload: steady
steps: [{slow: 1, delay: 3s, direction: in, for: 7s}, {power-loss: 2, keep: 50%, when: {mark: m}}]`)
	polished, timings := shrink.Polish(s, failsIf(func(s *scenario.Scenario) bool {
		written := s.Workload.Producers > 0 || has(s, does(scenario.Send))
		return written && shrink.Faults(s) == 2
	}), false)
	assert.Equal(t, "[send: x isolate: 1, after: 1s kill: 2]", fmt.Sprint(polished.Steps))
	assert.Zero(t, polished.Workload)
	assert.Equal(t, shrink.TimingSeeds, timings)
}

func TestPolishWaitsForWhatHadOnlyHappenedInTime(t *testing.T) {
	s := parse(t, "seed: 5\nsteps: [{pause: 2}, {kill: 1, after: 730ms}]")
	polished, timings := shrink.Polish(s, failsIf(func(s *scenario.Scenario) bool {
		waits := has(s, func(step scenario.Step) bool { return step.Do == scenario.Kill && step.When.Is == scenario.ISRSettled })
		return shrink.Faults(s) == 2 && (waits || s.Seed == 5)
	}), false)
	assert.Equal(t, scenario.ISRSettled, polished.Steps[1].When.Is)
	assert.Equal(t, shrink.TimingSeeds, timings)
}
