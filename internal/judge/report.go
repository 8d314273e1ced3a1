package judge

import (
	"fmt"

	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/results"
)

// Report gives a report and each of its cells their verdicts. A search that was
// cut short before any cell failed is inconclusive.
func (p Policy) Report(r *results.Report) {
	r.FailOn, p.withFlaws = p.FailOn, r.WithFlaws
	var statuses []results.Status
	for i := range r.Cells {
		c := &r.Cells[i]
		p.Cell(c)
		inAnotherShard := r.Shard != nil && c.Runs == 0 && c.Status() != results.Failed
		if !inAnotherShard {
			statuses = append(statuses, c.Status())
		}
	}
	if r.Interrupted {
		statuses = append(statuses, results.Inconclusive)
	}
	r.Verdict = results.Verdict{Status: Overall(statuses...)}
	if r.Command == "matrix" {
		r.Reason = p.sumUpTable(r)
	} else {
		r.Reason = sumUpSuite(r)
	}
}

func (p Policy) sumUpTable(r *results.Report) string {
	broken, flawed := 0, 0
	for i := range r.Cells {
		if p.harm(&r.Cells[i]) != "" {
			broken++
		}
		if len(r.Cells[i].KnownFlaws) > 0 {
			flawed++
		}
	}
	switch {
	case broken > 0:
		return fmt.Sprintf("a promise was broken in %s (!!)", english.Count(broken, "cell"))
	case r.Status() == results.Failed:
		return "known flaws lose records in " + english.Count(flawed, "cell")
	case r.Status() == results.Inconclusive:
		return fmt.Sprintf("the search was interrupted, or in a cell (?) under %d%% of the runs were conclusive", results.EvidencePercent)
	case flawed > 0 && !r.WithFlaws:
		return "no promise broken, once the known flaws are fixed"
	default:
		return "no promise broken"
	}
}

func sumUpSuite(r *results.Report) string {
	cells := map[results.Status]int{}
	for i := range r.Cells {
		cells[r.Cells[i].Status()]++
	}
	text := fmt.Sprintf("%d passed, %d failed, %d inconclusive", cells[results.Passed], cells[results.Failed], cells[results.Inconclusive])
	if r.Interrupted {
		text += ", and then it was interrupted"
	}
	return text
}
