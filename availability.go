package ackcheck

import (
	"context"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// WritesWithDown measures how many of the first partition's replicas can be
// stopped, leaders first, while a write still succeeds. It returns -1 if a write
// fails with all of them up.
func WritesWithDown(ctx context.Context, backend cluster.Backend, settings scenario.Settings) (int, error) {
	s := &scenario.Scenario{Settings: settings, Faults: scenario.Process}
	if err := s.Validate(); err != nil {
		return 0, err
	}
	for _, b := range append([]history.BrokerID{0}, settings.Replicas(0)...) {
		if b != 0 {
			s.Steps = append(s.Steps, scenario.Step{Do: scenario.Stop, Target: scenario.Target{Nodes: scenario.Brokers(b)}})
		}
		// Retries hide a leader change, but acks=0 has none: wait till the broker is gone.
		s.Steps = append(s.Steps, scenario.Step{Do: scenario.Send, Record: string(rune('a' + b)), After: scenario.Span{Percent: 200, Of: scenario.Session}})
	}
	run, err := Run(ctx, backend, s, Options{})
	if err != nil {
		return 0, err
	}
	down := -1
	for i := 0; i < len(run.Steps) && run.Steps[i].Outcome == history.OK; i += 2 {
		down++
	}
	return down, nil
}
