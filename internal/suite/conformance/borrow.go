package conformance

import (
	"context"
	"slices"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// borrow makes a scenario that was written for another release one to compare on this. Its
// expectations go, and what it would wait for in vain becomes a pause, so that the model alone says what should happen.
func borrow(ctx context.Context, simulator cluster.Backend, s *scenario.Scenario) (*results.Run, error) {
	s.Expect, s.Steps = scenario.Expect{}, slices.Clone(s.Steps)
	for i := range s.Steps {
		s.Steps[i].Expect = scenario.StepExpect{}
	}
	for i := 0; ; {
		run, err := search.NewRunner(simulator, search.Judging{}).One(ctx, s, play.Options{})
		if err != nil {
			return nil, err
		}
		for i < len(s.Steps) && (!run.Steps[i].Skipped || s.Steps[i].Optional) {
			i++
		}
		if i == len(s.Steps) {
			return run, nil
		}
		step := &s.Steps[i]
		step.When, step.Within, step.After, step.Optional = scenario.Condition{}, scenario.Span{}, scenario.Span{Percent: 300, Of: scenario.Session}, true
	}
}
