package results

import (
	"io"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

const interruptedNote = "The search was interrupted, and this is only what had finished."

// WriteJUnit writes one test case for each cell. An inconclusive cell is an
// error, so that no CI system takes it for a pass.
func (r *Report) WriteJUnit(w io.Writer) error {
	statuses := map[Status]markup.Status{Passed: markup.Passed, Failed: markup.Failed, Inconclusive: markup.Inconclusive}
	suite := markup.Suite{Name: "ackcheck " + r.Command}
	for i := range r.Cells {
		c := &r.Cells[i]
		test := markup.Case{Name: c.Heading(), Status: statuses[c.Status()], Message: c.Reason()}
		if r.Shard != nil && c.Runs == 0 {
			test.Status, test.Message = markup.Skipped, "this shard has no run of it"
		} else {
			test.Details = append([]string{c.Reason(), r.Assumptions()}, r.Details(c)...)
		}
		suite.Cases = append(suite.Cases, test)
	}
	if r.Interrupted {
		suite.Cases = append(suite.Cases, markup.Case{Name: "the whole search", Status: markup.Inconclusive, Message: interruptedNote})
	}
	return markup.WriteJUnit(w, suite)
}
