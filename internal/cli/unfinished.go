package cli

import (
	"slices"

	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// markCutShort keeps the cells that an interrupt cut short from passing. One that has failed still fails.
func markCutShort(report *results.Report) {
	for i := range report.Cells {
		if c := &report.Cells[i]; report.Interrupted && (c.Runs < report.Runs || report.Exhaustive > 0) {
			c.StepsMissed = true
			c.Doubts = slices.Insert(c.Doubts, 0, "interrupted after "+english.Count(c.Runs, "run"))
		}
	}
}

// mightYetMeet reports whether more runs could have met a search's expectations.
func mightYetMeet(c *results.Cell, want scenario.Expect) bool {
	x := c.Counterexample
	overshot := x != nil && want.Loss != "" && results.Severity(false, x.Loss) > results.Severity(false, want.Loss)
	return want.Failure() && !overshot
}

// unrunCell stands for a scenario that an error kept from running, so that its suite cannot pass.
func unrunCell(s *scenario.Scenario, why error) results.Cell {
	cell := results.NewCell(s, nil)
	cell.Doubts = []string{why.Error()}
	return cell
}
