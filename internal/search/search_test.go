package search

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func template(class scenario.FaultClass) scenario.Scenario {
	s := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: class}
	s.Settings.MinISR = 2
	return s
}

func TestDrawnSchedulesKeepToTheirClassAndUseAllOfIt(t *testing.T) {
	for _, class := range scenario.FaultClasses() {
		fired := map[scenario.Action]bool{}
		_, _, err := Hunt(t.Context(), model.Kafka(), template(class), Options{Runs: 600}, func(run *results.Run) bool {
			require.NoError(t, run.Scenario.Validate())
			for i, step := range run.Steps {
				fired[run.Scenario.Steps[i].Do] = fired[run.Scenario.Steps[i].Do] || step.Fired
			}
			return false
		}, false)
		require.NoError(t, err)
		for _, action := range []scenario.Action{
			scenario.Pause, scenario.Stop, scenario.Kill, scenario.PowerLoss, scenario.Wipe, scenario.Cut,
			scenario.Stall, scenario.Slow, scenario.Reset, scenario.SlowDisk, scenario.MoveLeader,
		} {
			assert.Equal(t, class.Allows(action), fired[action], "%s in %s", action, class)
		}
	}
}

type fixedTactic []scenario.Step

func (f fixedTactic) Steps(nemesis.Brief) []scenario.Step { return f }

func TestAUsersTacticMustKeepToTheClass(t *testing.T) {
	o := Options{Runs: 50, Tactics: []nemesis.Tactic{fixedTactic{{Do: scenario.Wipe, Target: scenario.Target{Role: scenario.RoleLeader}}}}}
	_, err := Search(t.Context(), model.Kafka(), []scenario.Scenario{template(scenario.Process)}, o)
	assert.ErrorContains(t, err, "the tactic search.fixedTactic")
	assert.ErrorContains(t, err, "the fault class process holds no wipe")
}

// endless is a cluster whose every run takes a million events.
type endless struct {
	cluster.Backend
	runs *int
}

type costly struct{ cluster.Cluster }

func (costly) Events() int64 { return 1_000_000 }

func (b endless) Open(ctx context.Context, setup cluster.Setup) (cluster.Cluster, error) {
	*b.runs++
	c, err := b.Backend.Open(ctx, setup)
	return costly{c}, err
}

func TestShrinkingHasABudgetAndStopsWhenToldTo(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, shrinking := range []context.Context{t.Context(), stopped} {
		runs := 0
		o := Options{Runs: 100, Jobs: 1, Shrinking: shrinking}
		o.Promise = &scenario.Promise{Committed: true} // It spares the runs that advice takes.
		report, err := Search(t.Context(), endless{model.Kafka(), &runs}, []scenario.Scenario{template(scenario.Outage)}, o)
		require.NoError(t, err)
		x := report.Cells[0].Counterexample
		require.NotNil(t, x)
		assert.Equal(t, shrinking == stopped, x.Unshrunk)
		assert.Less(t, runs, o.Runs+shrinkBudget/1_000_000+100, "the runs, the budget, and one replay for each flaw of each failure")

		saved, err := scenario.Parse("saved", []byte(x.Scenario))
		require.NoError(t, err)
		run, err := NewRunner(model.Kafka(), o.Judging).One(t.Context(), saved, play.Options{Diary: true})
		require.NoError(t, err)
		assert.Empty(t, run.Unmet)
		assert.Equal(t, x.Story.Lines, run.Story.Lines)
	}
}

func TestOnlyACellThatPromisesNothingStopsAtALoss(t *testing.T) {
	runs := func(stop bool) (promised, losing results.Cell) {
		o := Options{Runs: 512, StopAtLoss: stop}
		report, err := Search(t.Context(), model.Kafka(), []scenario.Scenario{template(scenario.Process), template(scenario.Outage)}, o)
		require.NoError(t, err)
		return report.Cells[0], report.Cells[1]
	}
	promised, losing := runs(true)
	assert.Equal(t, 512, promised.Runs)
	assert.Less(t, losing.Runs, 512)
	assert.Positive(t, losing.RunsLosingCommitted)
	_, losing = runs(false)
	assert.Equal(t, 512, losing.Runs)
}
