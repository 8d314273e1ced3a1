package nemesis_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func ExampleEnumerate() {
	template := &scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Process}
	fmt.Println(nemesis.Enumerate(template, 3).Len(), "schedules")
	// Output: 18278 schedules
}

func TestDrawnSchedulesKeepToTheirClassAndUseAllOfIt(t *testing.T) {
	for _, class := range scenario.FaultClasses() {
		fired := map[scenario.Action]bool{}
		template := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: class}
		_, _, err := ackcheck.Hunt(t.Context(), model.Kafka(), template, ackcheck.HuntOptions{Runs: 400, Wanted: func(run *results.Run) bool {
			require.NoError(t, run.Scenario.Validate())
			for i, step := range run.Steps {
				fired[run.Scenario.Steps[i].Do] = fired[run.Scenario.Steps[i].Do] || step.Fired
			}
			return false
		}})
		require.NoError(t, err)
		for _, action := range []scenario.Action{
			scenario.Pause, scenario.Stop, scenario.Kill, scenario.PowerLoss, scenario.Wipe, scenario.Cut,
			scenario.Stall, scenario.Slow, scenario.Reset, scenario.SlowDisk, scenario.MoveLeader,
		} {
			assert.Equal(t, class.Allows(action), fired[action], "%s in %s", action, class)
		}
	}
}

func TestTheNemesisIsBlindToWhatDecidesAVerdict(t *testing.T) {
	draw := func(change func(*scenario.Settings)) (schedules [][]scenario.Step) {
		template := &scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Outage}
		change(&template.Settings)
		e := nemesis.NewExplorer(1, template, model.Kafka().Traits(), func(uint64) scenario.Workload { return scenario.Workload{} })
		for range 100 {
			schedules = append(schedules, e.Next().Steps)
		}
		return schedules
	}
	assert.Equal(t, draw(func(*scenario.Settings) {}), draw(func(s *scenario.Settings) {
		s.Acks, s.MinISR, s.Unclean, s.ELR, s.FlushMessages = history.AcksNone, 3, true, false, 1
	}))
}

func TestEnumerationHasNoRepeatsAndKeepsTheLossyBudget(t *testing.T) {
	e := nemesis.Enumerate(&scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Power}, 2)
	seen := map[string]bool{}
	for n := range e.Len() {
		if steps := e.Steps(n); steps != nil {
			seen[fmt.Sprint(steps)] = true
		}
	}
	assert.Len(t, seen, 26+26*26-6*6)
}

func TestReduceKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	s := &scenario.Scenario{}
	for _, action := range []scenario.Action{scenario.Cut, scenario.Pause, scenario.Stop, scenario.Kill, scenario.Reset} {
		s.Steps = append(s.Steps, scenario.Step{Do: action})
	}
	reduced := nemesis.Reduce(s, func(s *scenario.Scenario, _ time.Duration) ([]nemesis.Played, bool) {
		has := func(a scenario.Action) bool {
			return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Do == a })
		}
		return slices.Repeat([]nemesis.Played{{Fired: true}}, len(s.Steps)), has(scenario.Pause) && has(scenario.Kill)
	})
	assert.Equal(t, []scenario.Step{{Do: scenario.Pause}, {Do: scenario.Kill}}, reduced.Steps)
}
