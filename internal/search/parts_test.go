package search_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/internal/suite/bughunt"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// BenchmarkWithout hunts every bug and flaw of the catalogue with one part of the
// search taken away, and reports the geometric mean of the runs that each took.
// A hunt that fails counts as twice its budget. Run it with -benchtime=1x.
func BenchmarkWithout(b *testing.B) {
	const seeds, budget = 3, 2000
	for n, part := range search.Parts {
		b.Run(part, func(b *testing.B) {
			var logRuns, hunts, missed float64
			for _, bug := range model.Bugs() {
				template := scenario.Scenario{Settings: bug.Settings(false), Faults: bug.Faults}
				for seed := range uint64(seeds) {
					o := search.Options{Runs: budget, Seed: seed + 1}.Without(n)
					runs, found, err := search.Hunt(b.Context(), model.Kafka(), template, o, func(run *results.Run) bool { return bughunt.Shows(&bug, run) }, false)
					require.NoError(b, err)
					if found == nil {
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
