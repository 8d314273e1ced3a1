package search

import (
	"context"
	"errors"
	"slices"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/internal/search/shrink"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Kept scenarios show the flaws under the settings that they were found with. Before a cell
// may say that no flaw loses records, this file also searches it with the flaws left in.

// That search has many times the runs of the cell, within bounds, since a flaw is rare until it is first seen.
const (
	releasedRunsEach  = 32
	leastReleasedRuns = results.BlockRuns
	mostReleasedRuns  = lineageBlocks * results.BlockRuns
)

// searchReleased returns the first run with the flaws left in that loses a committed record, or nil.
func (r *Runner) searchReleased(job context.Context, given *scenario.Scenario, o *Options) (losing *scenario.Scenario, err error) {
	template := *given
	template.Expect, template.Runs = scenario.Expect{}, 0
	template.Settings = withoutFlaws(template.Settings, r.traits.ResendCauses)
	from := nemesis.Explore(rng.Mix(o.Seed), &template, r.traits, o.own())
	runs := min(max(releasedRunsEach*o.Runs, leastReleasedRuns), mostReleasedRuns)
	err = r.Each(context.WithoutCancel(job), from, runs, play.Options{Sightings: true}, func(t *Trial) bool {
		if losesPromised(t) {
			losing = t.Scenario
		}
		return losing == nil && !errors.Is(job.Err(), context.Canceled) // The cell then has no runs, and so claims nothing.
	})
	return losing, err
}

func losesPromised(t *Trial) bool {
	return t.Verdict == checker.Invalid && t.Loss == scenario.CommittedLoss
}

// neededFlaws fixes each flaw that a loss can do without. It returns the others, and the scenario with only those.
func (r *Runner) neededFlaws(ctx context.Context, s *scenario.Scenario) ([]string, *scenario.Scenario, error) {
	var needed []string
	for _, flaw := range r.traits.Flaws {
		if s.Settings.Fixes(flaw) {
			continue
		}
		fixed := *s
		fixed.Settings.FixedFlaws = append(slices.Clip(s.Settings.FixedFlaws), flaw)
		t, err := r.Run(ctx, &fixed, play.Options{})
		if err != nil {
			return nil, nil, err
		}
		if losesPromised(t) {
			s = &fixed
		} else {
			needed = append(needed, flaw)
		}
	}
	return needed, s, nil
}

// releasedLosses returns what that search finds. A loss that needs no flaw is news.
func (r *Runner) releasedLosses(job context.Context, given *scenario.Scenario, o *Options) (losses []flawLoss, news *scenario.Scenario, err error) {
	s, err := r.searchReleased(job, given, o)
	if s == nil {
		return nil, nil, err
	}
	ctx := context.WithoutCancel(job)
	needed, s, err := r.neededFlaws(ctx, s)
	if needed == nil {
		return nil, s, err
	}
	if o.TellFlaws {
		m := minimizer{Runner: r, findings: &findings{wanted: losesPromised}, ctx: ctx, answers: answers{}}
		s = shrink.Reduce(s, m.test(""))
	}
	for _, flaw := range needed {
		losses = append(losses, flawLoss{flaw, new(*s)})
	}
	return losses, nil, nil
}
