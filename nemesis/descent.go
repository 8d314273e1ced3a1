package nemesis

import "github.com/ackcheck/ackcheck/scenario"

// descent is a scenario as the corpus keeps it. Most of its steps are an earlier
// one's, and sharing those is what keeps a long search small.
type descent struct {
	seed     uint64
	workload scenario.Workload
	// The first steps, as many as inherited, are those of parent.
	parent    *descent
	inherited int
	own       []scenario.Step
}

// steps returns a copy of the first n steps.
func (d *descent) steps(n int) []scenario.Step {
	steps := make([]scenario.Step, n)
	for ; n > 0; d = d.parent {
		if n > d.inherited {
			copy(steps[d.inherited:n], d.own)
			n = d.inherited
		}
	}
	return steps
}

func (d *descent) len() int { return d.inherited + len(d.own) }
