package results

import "fmt"

// Flawed reports whether known flaws lose more under the cell's settings than its runs did.
func (c *Cell) Flawed() bool { return len(c.KnownFlaws) > 0 && c.RunsLosingCommitted == 0 }

// Label is what the table shows for the cell.
func (c *Cell) Label() string {
	label := c.Outcome()
	if x := c.Counterexample; x != nil && (c.LostAny() || c.Violations > 0) {
		label += fmt.Sprintf(" (%d)", x.Faults)
	}
	if c.Flawed() {
		label += " †"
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

// Outcome is the label without its marks, such as "LOST" or "no loss".
func (c *Cell) Outcome() string {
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
	case c.PromisedAcked && c.Flawed():
		return "rare loss"
	case c.PromisedAcked:
		return "no loss"
	case c.IgnoresUnclean():
		return "ignored"
	default:
		return "not found"
	}
}
