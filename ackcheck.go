// Package ackcheck drives a replicated log through workloads and faults, records
// what its clients saw, and checks that history.
//
// [Run] plays one scenario, [Search] plays many drawn ones for each of several
// configurations, and [Hunt] looks for one particular failure. Each is handed its
// back end: model.Kafka, live.New for real brokers, or sim.New for your own nodes.
package ackcheck

import (
	"context"
	"time"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Options tunes how runs are judged and watched. The zero Options is the default.
type Options struct {
	Check checker.Options
	// Promise is what the system under test guarantees. When nil, it is what
	// Kafka promises for the scenario's settings and fault class.
	Promise *scenario.Promise
	// Story has Run tell the run as a story.
	Story bool
	// Trace is given every message and fault of a Run.
	Trace func(at time.Duration, line string)
	// ArtifactDir is where a back end keeps broker logs.
	ArtifactDir string
}

// Run plays one scenario and judges it. An error means that it could not be
// played; whatever the system under test did wrong is in the result.
func Run(ctx context.Context, backend cluster.Backend, s *scenario.Scenario, o Options) (*results.Run, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	r := newRunner(ctx, backend, o)
	run, err := r.run(s)
	if err != nil {
		return nil, err
	}
	run.Counts = results.NewCounts()
	run.Counts.Add(&r.counts)
	if o.Story {
		run.Story = r.tell(run)
	}
	return run, nil
}
