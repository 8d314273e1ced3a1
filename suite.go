package ackcheck

import (
	"slices"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// CellOf returns one run as a cell of a report. If the run has a story and a
// finding, it is its own counterexample.
func CellOf(run *results.Run) results.Cell {
	s := run.Scenario
	c := results.NewCell(s, nil)
	c.Add(&run.Counts)
	if run.BeyondClass { // With nothing to count it apart from, it is an outage's cell.
		c.Faults, c.Promised, c.PromisedAcked, c.RunsBeyondClass = scenario.Outage, false, false, 0
		c.RunsInconclusive, c.RecordsLost = min(len(run.Doubts), 1), run.Report.Lost
		if run.Loss != scenario.NoLoss {
			c.RunsInconclusive, c.RunsLosingAcked, c.RunsLosingCommitted = 0, 1, min(run.Report.LostCommitted, 1)
		}
	}
	c.Doubts, c.Unmet = run.Doubts, run.Unmet
	c.Expects = !s.Expect.IsZero() || slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return !step.Expect.IsZero() })
	c.ExpectsFailure = s.Expect.Failure()
	for i, step := range run.Steps {
		c.StepsMissed = c.StepsMissed || step.Skipped && required(&s.Steps[i])
	}
	if run.Story != nil && (run.Verdict == checker.Invalid || run.Loss != scenario.NoLoss || shows(run, string(checker.VanishedRead))) {
		c.Counterexample = counterexample(run, run.Story, &findings{})
	}
	return c
}
