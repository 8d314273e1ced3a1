package results

import "cmp"

// Status is whether a cell or a report passes.
type Status string

// The statuses.
const (
	Passed       Status = "PASS"
	Failed       Status = "FAIL"
	Inconclusive Status = "INCONCLUSIVE"
)

// Verdict is what the judge decided.
type Verdict struct {
	// Status is PASS, FAIL or INCONCLUSIVE.
	Status Status `json:"status"`
	// Reason says why, in one line.
	Reason string `json:"reason"`
}

// Status is that of the cell's verdict. One that has not been judged is inconclusive.
func (c *Cell) Status() Status { return cmp.Or(c.Verdict.Status, Inconclusive) }

// Reason says in one line why the cell has its status.
func (c *Cell) Reason() string { return c.Verdict.Reason }

// Status is that of the report's verdict. One that has not been judged is inconclusive.
func (r *Report) Status() Status { return cmp.Or(r.Verdict.Status, Inconclusive) }
