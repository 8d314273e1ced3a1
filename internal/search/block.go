package search

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/draw"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/meter"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// explore goes round the cells a block at a time, so that an interrupted search is still a fair one.
func (s *search) explore(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	runners := make(chan *Runner, s.Jobs)
	for range s.Jobs {
		runners <- NewRunner(s.backend, s.Judging)
	}
	for block := 0; block < s.blocks && ctx.Err() == nil; block++ {
		for i := range s.cells {
			if s.mine(i, block) && s.blockRuns(&s.cells[i], block) > 0 {
				r := <-runners
				group.Go(func() error {
					defer func() { runners <- r }()
					return s.searchBlock(ctx, r, &s.cells[i], block)
				})
			}
		}
	}
	return group.Wait()
}

// surprising outranks every results.Severity, so that a failed expectation is what gets told.
const surprising = 8

// severity ranks a run as a finding of this cell.
func (c *cell) severity(t *Trial) int {
	severity := judge.Severity(&t.Run)
	if severity > 0 && judge.Surprise(t.Facts, &t.Run, &c.given.Expect) != "" {
		severity += surprising
	}
	return severity
}

func (s *search) searchBlock(ctx context.Context, r *Runner, c *cell, block int) error {
	counts, found := results.NewCounts(), findings{block: block}
	var doubts []string
	spare := r.spare()
	err := s.runBlock(ctx, r, c, block, func(t *Trial) bool {
		severity := c.severity(t)
		if severity >= surprising {
			counts.RunsUnexpected++
		}
		meter.Add(&counts, t.Facts, &t.Run)
		found.consider(t, severity)
		if severity > 0 {
			found.example = r.tellIfLive(ctx, t, block)
		}
		if spare.blame(ctx, &t.Run) != "" {
			counts.ViolationsByKnownFlaw++
		}
		if t.Verdict == checker.Inconclusive && doubts == nil {
			doubts = t.Doubts
		}
		return true
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	c.row.Add(&counts)
	if best := &c.findings; found.severity > best.severity || found.severity == best.severity && found.block < best.block {
		*best = found
	}
	if doubts != nil && (c.row.Doubts == nil || block < c.row.DoubtsBlock) {
		c.row.Doubts, c.row.DoubtsBlock = doubts, block
	}
	if err != nil {
		return err
	}
	c.done += s.blockRuns(c, block)
	s.done += s.blockRuns(c, block)
	if s.Progress != nil {
		s.Progress(s.done, s.total)
	}
	return nil
}

// tellIfLive tells a run on real brokers at once, since it cannot be played again.
func (r *Runner) tellIfLive(ctx context.Context, t *Trial, block int) *results.Counterexample {
	if r.traits.Simulated {
		return nil
	}
	t.Story = r.tell(ctx, t)
	example := counterexample(&t.Run)
	example.Block = block
	return example
}

// runBlock gives each run of a block to visit, until that returns false.
func (s *search) runBlock(ctx context.Context, r *Runner, c *cell, block int, visit func(*Trial) bool) error {
	seeds := rng.New(s.Seed, c.label, uint64(block))
	explorer := newExplorer(seeds.Uint64(), c.template, s.traits, s.Tactics, s.Workloads)
	o := play.Options{Diary: !s.traits.Simulated}
	if s.ArtifactDir != "" {
		o.ArtifactDir = fmt.Sprintf("%s/run-%d", s.ArtifactDir, block+1)
	}
	for i := range s.blockRuns(c, block) {
		var next *scenario.Scenario
		var err error
		if s.Exhaustive > 0 {
			next = new(*c.template)
			next.Seed, next.Steps = draw.Seed(&seeds), c.enumeration.steps(block*s.blockSize+i)
		} else if next, err = explorer.next(); err != nil {
			return err
		}
		if next.Steps == nil {
			continue
		}
		t, err := r.Run(ctx, next, o)
		if err != nil {
			return err
		}
		if s.Exhaustive == 0 {
			explorer.learn(t.Facts)
		}
		if s.Each != nil {
			s.mu.Lock()
			s.Each(&t.Run)
			s.mu.Unlock()
		}
		if !visit(t) {
			break
		}
	}
	return nil
}
