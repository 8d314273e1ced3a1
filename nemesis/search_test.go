package nemesis_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/internal/suite/bughunt"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
)

// BenchmarkWithout hunts every bug and flaw of the catalogue with one part of the
// search taken away, and reports the geometric mean of the runs that each took.
// A hunt that fails counts as twice its budget. Run it with -benchtime=1x.
func BenchmarkWithout(b *testing.B) {
	const seeds, budget = 3, 2000
	runner := search.NewRunner(model.Kafka(), search.Judging{})
	for n, part := range nemesis.Parts {
		b.Run(part, func(b *testing.B) {
			var logRuns, hunts, missed float64
			for _, bug := range model.Bugs() {
				template := scenario.Scenario{Settings: bug.Settings(false), Faults: bug.Faults}
				for seed := range uint64(seeds) {
					from := nemesis.Without(n, nemesis.Explore(seed+1, &template, model.Kafka().Traits(), nemesis.Own{}))
					runs, found := 0, false
					require.NoError(b, runner.Each(b.Context(), from, budget, play.Options{Sightings: true}, func(t *search.Trial) bool {
						runs, found = runs+1, bughunt.Shows(&bug, &t.Run)
						return !found
					}))
					if !found {
						runs, missed = 2*budget, missed+1
					}
					logRuns, hunts = logRuns+math.Log(float64(runs)), hunts+1
				}
			}
			b.ReportMetric(math.Exp(logRuns/hunts), "runs/find")
			b.ReportMetric(missed, "missed")
			b.ReportMetric(hunts, "hunts")
		})
	}
}

func TestARunThatFollowsALeadReachesItsSituationAgain(t *testing.T) {
	template := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Power}
	template.Settings.MinISR = 2
	runner, watched := search.NewRunner(model.Kafka(), search.Judging{}), play.Options{Sightings: true}
	from := nemesis.Explore(1, &template, model.Kafka().Traits(), nemesis.Own{})
	require.NoError(t, runner.Each(t.Context(), from, 100, watched, func(*search.Trial) bool { return true }))
	reached := 0
	for range 100 {
		s, wanted := nemesis.Retrace(from)
		trial, err := runner.Run(t.Context(), s, watched)
		require.NoError(t, err)
		if slices.Contains(trial.Facts.Sightings, wanted) {
			reached++
		}
	}
	require.Greater(t, reached, 90)
}
