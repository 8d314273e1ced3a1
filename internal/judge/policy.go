package judge

import (
	"slices"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Policy says what fails besides a broken promise and an unmet expectation, which always do.
// The zero Policy is that of a survey, which may well be asked about settings that lose.
type Policy struct {
	// FailOn is the mildest loss that fails where none was expected. A search then
	// passes only if that loss is also promised not to happen.
	FailOn scenario.Loss
	// FailOnFlaws fails a cell in which known flaws lose records.
	FailOnFlaws bool
	// withFlaws says that the report's runs had them left in.
	withFlaws bool
}

// PolicyOf returns the policy that a report was last judged by.
func PolicyOf(r *results.Report) Policy {
	flaws := slices.ContainsFunc(r.Cells, func(c results.Cell) bool { return c.FailOnFlaws })
	return Policy{FailOn: r.FailOn, FailOnFlaws: flaws}
}

// Overall is the worst of some statuses. Of none it is inconclusive, since nothing was shown.
func Overall(statuses ...results.Status) results.Status {
	switch {
	case slices.Contains(statuses, results.Failed):
		return results.Failed
	case len(statuses) == 0 || slices.ContainsFunc(statuses, func(s results.Status) bool { return s != results.Passed }):
		return results.Inconclusive
	default:
		return results.Passed
	}
}

// History gives the status of a history that was checked alone, where any anomaly fails.
func History(report *checker.Report) results.Status {
	switch report.Verdict {
	case checker.Valid:
		return results.Passed
	case checker.Invalid:
		return results.Failed
	default:
		return results.Inconclusive
	}
}

// Hunt gives the status of the hunt for a known bug, which must turn up, and not in its control.
func Hunt(found, foundInControl bool) results.Status {
	if found && !foundInControl {
		return results.Passed
	}
	return results.Failed
}

// ExitStatus is what every command exits with, once it has a verdict.
func ExitStatus(status results.Status) int {
	switch status {
	case results.Passed:
		return 0
	case results.Failed:
		return 1
	default:
		return 3
	}
}

func passed(reason string) results.Verdict {
	return results.Verdict{Status: results.Passed, Reason: reason}
}

func failed(reason string) results.Verdict {
	return results.Verdict{Status: results.Failed, Reason: reason}
}

func inconclusive(reason string) results.Verdict {
	return results.Verdict{Status: results.Inconclusive, Reason: reason}
}
