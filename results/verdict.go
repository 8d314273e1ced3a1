package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/scenario"
)

// Status is whether a cell or a report passes.
type Status string

// The statuses.
const (
	Passed       Status = "PASS"
	Failed       Status = "FAIL"
	Inconclusive Status = "INCONCLUSIVE"
)

// Status judges the cell.
func (c *Cell) Status() Status {
	status, _ := c.judge()
	return status
}

// Reason says in one line why the cell has its status.
func (c *Cell) Reason() string {
	_, reason := c.judge()
	return reason
}

// conclusive counts the runs that say something about the cell.
func (c *Cell) conclusive() int { return c.Runs - c.RunsInconclusive - c.RunsBeyondClass }

func (c *Cell) failsOnLoss() bool {
	return c.FailOn != "" && c.RunsLosingCommitted+c.RunsLosingReads > 0 || c.FailOn == scenario.TailLoss && c.RunsLosingAcked > 0
}

func (c *Cell) judge() (Status, string) {
	of := " in " + english.Count(c.conclusive(), "run")
	switch {
	case len(c.Unmet) > 0:
		return Failed, strings.Join(c.Unmet, "; ")
	case c.Violations > 0 && !c.ExpectsFailure:
		reason := fmt.Sprintf("a promise was broken in %d of %s", c.Violations, english.Count(c.Runs, "run"))
		if c.ViolationsByKnownFlaw > 0 {
			reason += fmt.Sprintf(", %d of them by a known flaw in Kafka", c.ViolationsByKnownFlaw)
		}
		return Failed, reason
	case c.Runs == 0:
		return Inconclusive, "no run finished"
	case c.conclusive() == 0 && len(c.Doubts) == 0:
		return Inconclusive, "every run had more unclean stops than its class holds"
	case c.conclusive() == 0 || c.StepsMissed && (c.Expects || !c.failsOnLoss()):
		return Inconclusive, strings.Join(c.Doubts, "; ")
	case c.Expects && !c.ExpectsFailure && c.Runs > 1 && !c.PromisedAcked && c.RunsLosingAcked+c.RunsLosingReads == 0:
		return Passed, "every expectation was met" + of + ", but these settings promise no such thing"
	case c.Expects && (c.ExpectsFailure || c.RunsLosingAcked+c.RunsLosingReads == 0):
		return Passed, "every expectation was met"
	case c.RunsLosingCommitted > 0 && c.FailOn != "":
		return Failed, fmt.Sprintf("committed records were lost in %d of %s", c.RunsLosingCommitted, english.Count(c.Runs, "run"))
	case c.RunsLosingAcked > 0 && c.FailOn == scenario.TailLoss:
		return Failed, fmt.Sprintf("acknowledged records were lost in %d of %s", c.RunsLosingAcked, english.Count(c.Runs, "run"))
	case c.RunsLosingReads > 0 && c.FailOn != "":
		return Failed, fmt.Sprintf("records that had been read vanished in %d of %s", c.RunsLosingReads, english.Count(c.Runs, "run"))
	case c.RunsLosingAcked+c.RunsLosingReads > 0:
		return Passed, "records were lost, and no promise was broken" + of
	case c.PromisedAcked:
		return Passed, "no loss" + of
	default:
		return Passed, "not found, not promised: no loss turned up" + of
	}
}

// Status is the worst of the cells'. A search that was cut short before any cell failed is inconclusive.
func (r *Report) Status() Status {
	status := Passed
	if r.Interrupted || !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Runs > 0 }) {
		status = Inconclusive
	}
	for i := range r.Cells {
		switch c := &r.Cells[i]; {
		case c.Status() == Failed:
			return Failed
		case c.Status() == Inconclusive && (r.Shard == nil || c.Runs > 0): // Another shard has that cell.
			status = Inconclusive
		}
	}
	return status
}

// Label is what the table shows for the cell.
func (c *Cell) Label() string {
	var label string
	switch {
	case c.RunsLosingCommitted > 0:
		label = "LOST"
	case c.RunsLosingAcked > 0:
		label = "tail"
	case c.Violations > 0 || c.RunsLosingReads > 0:
		label = "anomaly"
	case c.conclusive() == 0:
		return "? inconclusive"
	case c.PromisedAcked:
		return "no loss"
	default:
		return "not found"
	}
	if c.Counterexample != nil {
		label += fmt.Sprintf(" (%d)", c.Counterexample.Faults)
	}
	if c.Violations > 0 {
		label = "!! " + label
	}
	return label
}
