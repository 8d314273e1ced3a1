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
	c.Doubts, c.Unmet = run.Doubts, run.Unmet
	c.Expects = !s.Expect.IsZero() || slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return !step.Expect.IsZero() })
	c.ExpectsFailure = expectsFailure(&s.Expect)
	for i, step := range run.Steps {
		c.StepsMissed = c.StepsMissed || step.Skipped && !s.Steps[i].Optional
	}
	if run.Story != nil && (run.Verdict == checker.Invalid || run.Loss != scenario.NoLoss) {
		c.Counterexample = counterexample(run, run.Story, &findings{})
	}
	return c
}

func expectsFailure(e *scenario.Expect) bool {
	return e.Anomaly != "" || len(e.Lost) > 0 || e.Loss != "" && e.Loss != scenario.NoLoss
}
