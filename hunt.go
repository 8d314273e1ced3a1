package ackcheck

import (
	"context"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// HuntOptions says what to hunt, and for how long.
type HuntOptions struct {
	Options
	// Runs is the most scenarios to draw.
	Runs int
	Seed uint64
	// Wanted reports whether a run shows what is hunted. The run is valid only
	// during the call. When nil, any loss or broken promise will do.
	Wanted func(*results.Run) bool
	// Shrink makes the find as small as Wanted still accepts. It has no effect on real brokers.
	Shrink bool
}

// Hunt runs drawn scenarios for one template, one at a time and in the order
// that Search would, until one is wanted. It returns how many it ran, and that
// one as a counterexample, or nil if there was none.
func Hunt(ctx context.Context, backend cluster.Backend, template scenario.Scenario, o HuntOptions) (runs int, found *results.Counterexample, err error) {
	s, err := newSearch(backend, []scenario.Scenario{template}, SearchOptions{Options: o.Options, Runs: o.Runs, Seed: o.Seed})
	if err != nil {
		return 0, nil, err
	}
	if o.Wanted == nil {
		o.Wanted = func(run *results.Run) bool { return severity(run) > 0 }
	}
	r := s.newRunner(ctx)
	for block := 0; block < s.blocks && found == nil && err == nil; block++ {
		f := findings{block: block, wanted: o.Wanted}
		err = s.runBlock(r, &s.cells[0], block, func(run *results.Run) bool {
			if !o.Wanted(run) {
				return true
			}
			if f.keep(run); !s.traits.Simulated {
				found = counterexample(run, r.tell(run), &f)
			}
			return false
		})
		switch {
		case err != nil || found != nil || len(f.candidates) == 0:
		case o.Shrink:
			found, err = minimize(ctx, backend, &f, o.Options)
		default:
			found, err = explain(ctx, backend, f.candidates[0].scenario, &f, o.Options)
		}
	}
	return r.counts.Runs, found, err
}
