package shrink_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/search/shrink"
	"github.com/ackcheck/ackcheck/scenario"
)

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("", []byte("version: 1\n"+text))
	require.NoError(t, err)
	return s
}

// A toy system, in which roles are all broker 2, the ISR shrinks to broker 1 at shrinksAt, and a
// mark comes every markEvery. Only a cure with nothing to end is skipped.
const (
	shrinksAt = 10 * time.Second
	markEvery = 4100 * time.Millisecond
)

func play(s *scenario.Scenario) *shrink.Run {
	shrunk := shrinksAt + time.Duration(s.Seed)*time.Second
	run := &shrink.Run{Changes: []shrink.Change{
		{Leader: 1, ISR: scenario.Brokers(1, 2)},
		{At: shrunk, Leader: 1, ISR: scenario.Brokers(1)},
	}}
	var now time.Duration
	var uncured []int
	for i, step := range s.Steps {
		armed := now
		switch step.When.Is {
		case scenario.Marked:
			now += markEvery*time.Duration(step.When.Skip+1) - now%markEvery
		case scenario.ISRIs:
			now = max(now, shrunk)
		default:
		}
		now += step.After.Under(&s.Settings.Config)
		played := shrink.Played{Waited: now - armed, Lasted: step.For.Under(&s.Settings.Config)}
		played.Fired, played.At, played.Target = true, now, step.Target.Nodes
		if step.Target.Role != "" {
			played.Target = scenario.Brokers(2)
		}
		switch {
		case step.Do.Lasts() && step.For.IsZero():
			uncured = append(uncured, i)
		case step.Do == scenario.Cure && len(uncured) == 0:
			played.Fired = false
		case step.Do == scenario.Cure:
			oldest := &run.Steps[uncured[0]]
			oldest.Lasted, uncured = now-oldest.At, uncured[1:]
		}
		run.Steps = append(run.Steps, played)
	}
	return run
}

func failsIf(fails func(*scenario.Scenario) bool) shrink.Test {
	return func(s *scenario.Scenario, _ time.Duration) *shrink.Run {
		if !fails(s) {
			return nil
		}
		return play(s)
	}
}

// first returns what became of the first step that does something, or nothing if there is none.
func first(s *scenario.Scenario, a scenario.Action) shrink.Played {
	if i := slices.IndexFunc(s.Steps, does(a)); i >= 0 {
		return play(s).Steps[i]
	}
	return shrink.Played{}
}

func between(d, from, to time.Duration) bool { return from <= d && d <= to }

func shrunk(s *scenario.Scenario, fails func(*scenario.Scenario) bool) (string, int) {
	s, timings := shrink.Polish(shrink.Reduce(s, failsIf(fails)), failsIf(fails), shrink.Options{ForBrokers: true})
	return fmt.Sprint(s.Steps), timings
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
	polished, timings := shrink.Polish(s, never, shrink.Options{})
	assert.Same(t, s, polished)
	assert.Zero(t, timings)
}

func TestPolishGivesThePlainestFaultsAndOneRecord(t *testing.T) {
	s := parse(t, `workload: steady
steps: [{slow: 1, delay: 3s, direction: in, for: 7s}, {power-loss: 2, keep: 50%, when: {mark: m}}]`)
	polished, timings := shrink.Polish(s, failsIf(func(s *scenario.Scenario) bool {
		written := s.Workload.Producers > 0 || has(s, does(scenario.Send))
		return written && shrink.Faults(s) == 2
	}), shrink.Options{})
	assert.Equal(t, "[send: x isolate: 1, after: 1s kill: 2]", fmt.Sprint(polished.Steps))
	assert.Zero(t, polished.Workload)
	assert.Equal(t, shrink.TimingSeeds, timings)
}

func TestPolishWaitsForWhatHadOnlyHappenedInTime(t *testing.T) {
	s := parse(t, "seed: 5\nsteps: [{pause: 2}, {kill: 1, after: 730ms}]")
	polished, timings := shrink.Polish(s, failsIf(func(s *scenario.Scenario) bool {
		waits := has(s, func(step scenario.Step) bool { return step.Do == scenario.Kill && step.When.Is == scenario.ISRSettled })
		return shrink.Faults(s) == 2 && (waits || s.Seed == 5)
	}), shrink.Options{})
	assert.Equal(t, scenario.ISRSettled, polished.Steps[1].When.Is)
	assert.Equal(t, shrink.TimingSeeds, timings)
}

func TestALongScheduleIsDroppedInChunks(t *testing.T) {
	s := parse(t, "steps: ["+strings.Repeat("{reset: 1}, ", 39)+"{kill: 1}]")
	played := map[int]bool{} // The steps are alike, so their number tells schedules apart.
	reduced := shrink.Reduce(s, failsIf(func(s *scenario.Scenario) bool {
		played[len(s.Steps)] = true
		return has(s, does(scenario.Kill))
	}))
	assert.Equal(t, "[kill: 1]", fmt.Sprint(reduced.Steps))
	assert.Less(t, len(played), len(s.Steps)/2)
}

func TestAMarkBecomesATimeThatOutlivesTheStepsBeforeIt(t *testing.T) {
	s := parse(t, "steps: [{reset: 1, after: 1s}, {reset: 2, after: 4s}, {wait: {mark: m}}, {kill: subject}]")
	steps, _ := shrunk(s, func(s *scenario.Scenario) bool {
		return s.Seed == 0 && first(s, scenario.Kill).At == 2*markEvery
	})
	assert.Equal(t, "[kill: 2, after: 8.2s]", steps)
}

func TestAMarkBecomesTheChangeThatCameBeforeIt(t *testing.T) {
	s := parse(t, "steps: [{pause: 2}, {wait: {mark: m, skip: 2}}, {kill: 1}]")
	steps, timings := shrunk(s, func(s *scenario.Scenario) bool {
		sinceShrink := first(s, scenario.Kill).At - play(s).Changes[1].At
		return has(s, does(scenario.Pause)) && between(sinceShrink, 2200*time.Millisecond, 3500*time.Millisecond)
	})
	assert.Contains(t, steps, "kill: 1, when: {isr: [1]}, after: 3s]")
	assert.Equal(t, shrink.TimingSeeds, timings)
}

func TestOnlyTheModelKeepsAMarkThatNoTimeCanStandFor(t *testing.T) {
	s := parse(t, "steps: [{kill: 1, when: {mark: m}}]")
	test := failsIf(func(s *scenario.Scenario) bool {
		return first(s, scenario.Kill).At == markEvery && (s.Seed == 0 || !shrink.Portable(s))
	})
	forModel, timings := shrink.Polish(s, test, shrink.Options{})
	assert.False(t, shrink.Portable(forModel))
	assert.Equal(t, shrink.TimingSeeds, timings)
	forBrokers, timings := shrink.Polish(s, test, shrink.Options{ForBrokers: true})
	assert.True(t, shrink.Portable(forBrokers))
	assert.Equal(t, 1, timings)
}

func TestAFaultGoesWithItsCureAndAnotherTakesItsCureIn(t *testing.T) {
	s := parse(t, "steps: [{isolate: 3}, {pause: 2}, {cure: oldest, after: 2s}, {cure: oldest, after: 3s}]")
	steps, _ := shrunk(s, func(s *scenario.Scenario) bool { return first(s, scenario.Pause).Lasted == 5*time.Second })
	assert.Equal(t, "[pause: 2, for: 5s]", steps)
}

func TestTwoNarrowRacesAreWidenedTogether(t *testing.T) {
	s := parse(t, "steps: [{reset: 2}, {pause: 2, after: 2s}, {kill: 1, after: 2s}]")
	_, timings := shrunk(s, func(s *scenario.Scenario) bool {
		least := 2*time.Second + time.Duration(s.Seed)*100*time.Millisecond
		reset, pause, kill := first(s, scenario.Reset), first(s, scenario.Pause), first(s, scenario.Kill)
		return reset.Fired && between(pause.At-reset.At, least, 5*time.Second) && between(kill.At-pause.At, least, 5*time.Second)
	})
	assert.Equal(t, shrink.TimingSeeds, timings)
}

func TestAPlainerStepThatSpoilsOneTimingIsNotKept(t *testing.T) {
	s := parse(t, "steps: [{kill: 1, when: isr-settled, for: 7s}]")
	steps, timings := shrunk(s, func(s *scenario.Scenario) bool {
		return has(s, does(scenario.Kill)) && (s.Seed != 8 || s.Steps[0].When.Is == scenario.ISRSettled)
	})
	assert.Equal(t, "[kill: 1, when: isr-settled]", steps)
	assert.Equal(t, shrink.TimingSeeds, timings)
}
