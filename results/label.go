package results

import "fmt"

// flawMark follows the label of a cell in which known flaws lose more than its runs did.
const flawMark = " †"

func (c *Cell) flawed() bool { return len(c.KnownFlaws) > 0 && c.RunsLosingCommitted == 0 }

// kept reports whether enough runs kept every acknowledged record, as promised.
func (c *Cell) kept() bool { return c.PromisedAcked && c.Proven() && c.Violations == 0 && !c.LostAny() }

// Label is what the table shows for the cell.
func (c *Cell) Label() string {
	label := c.outcome()
	if x := c.Counterexample; x != nil && (c.LostAny() || c.Violations > 0) {
		label += fmt.Sprintf(" (%d)", x.Faults)
	}
	if c.flawed() {
		label += flawMark
	}
	if c.IgnoresUnclean() {
		label += " ‡"
	}
	switch {
	case c.Violations > 0:
		return "!! " + label
	case !c.Proven():
		return "? " + label
	default:
		return label
	}
}

func (c *Cell) outcome() string {
	switch {
	case c.RunsLosingCommitted > 0:
		return "LOST"
	case c.RunsLosingAcked > 0 && c.RunsLosingReads+c.RunsNotLinearizable > 0:
		return "tail, anomaly"
	case c.RunsLosingAcked > 0:
		return "tail"
	case c.Violations+c.RunsLosingReads+c.RunsNotLinearizable > 0:
		return "anomaly"
	case !c.Proven():
		return "inconclusive"
	case c.PromisedAcked && c.flawed():
		return "rare loss"
	case c.PromisedAcked:
		return "no loss"
	case c.IgnoresUnclean():
		return "ignored"
	default:
		return "not found"
	}
}
