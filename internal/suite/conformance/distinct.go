package conformance

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Counterexamples returns a case for each cell of a matrix that lost a record.
func Counterexamples(matrix *results.Report) ([]Case, error) {
	var cases []Case
	for i := range matrix.Cells {
		cell := &matrix.Cells[i]
		if x := cell.Counterexample; x != nil && x.Loss != scenario.NoLoss {
			s, err := scenario.Parse(cell.Slug(), []byte(x.Scenario))
			if err != nil {
				return nil, err
			}
			cases = append(cases, Case{Name: cell.Slug(), Scenario: s})
		}
	}
	return cases, nil
}

// Distinct keeps the first of each group of counterexamples that are alike: they
// show the same kind of loss by the same kinds of fault, and a committed loss
// with the same unclean-election setting. They may differ in their other
// settings, their workload, and the order, timing and targets of the faults.
func Distinct(cases []Case) []Case {
	var kept []Case
	index := map[string]int{}
	for _, c := range cases {
		s := c.Scenario
		unclean := s.Expect.Loss == scenario.CommittedLoss && s.Settings.Unclean
		key := fmt.Sprint(s.Expect.Loss, slices.Sorted(slices.Values(faultsOf(s))), unclean, whyNotPortable(s))
		if i, ok := index[key]; ok {
			kept[i].Alike = append(kept[i].Alike, c.Name)
		} else {
			index[key], kept = len(kept), append(kept, c)
		}
	}
	return kept
}

// Sample keeps at most n cases, evenly spaced.
func Sample(cases []Case, n int) []Case {
	if n >= len(cases) {
		return cases
	}
	sample := make([]Case, n)
	for i := range sample {
		sample[i] = cases[i*len(cases)/n]
	}
	return sample
}

func faultsOf(s *scenario.Scenario) []scenario.Action {
	var faults []scenario.Action
	for i := range s.Steps {
		if do := s.Steps[i].Do; do.IsFault() || do.IsOperation() {
			faults = append(faults, do)
		}
	}
	return faults
}
