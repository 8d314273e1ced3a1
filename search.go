package ackcheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/internal/workloads"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// MaxExhaustive is the most steps that an exhaustive search takes.
const MaxExhaustive = 5

// SearchOptions says how much to search.
type SearchOptions struct {
	Options
	// Runs is how many scenarios to draw for each template.
	Runs int
	Seed uint64
	// Exhaustive, when above 0, runs every schedule of up to that many steps in place of Runs.
	Exhaustive int
	// Jobs is how many runs go at once, by default one for each core. It does not affect the result.
	Jobs int
	// Shard, when set, runs only that part of the search.
	Shard *results.Shard
	// Progress is told how many runs have finished and how many there are, by one goroutine at a time.
	Progress func(done, total int)
	// Each is given every run, by one goroutine at a time. The run is valid only during the call.
	Each func(*results.Run)
}

// Search runs drawn scenarios for each template, which gives the settings, the
// fault class and, if it has one, the workload. Each cell of the report has its
// worst finding shrunk to a counterexample.
//
// When ctx ends, Search returns what had finished, marked as partial.
func Search(ctx context.Context, backend cluster.Backend, templates []scenario.Scenario, o SearchOptions) (*results.Report, error) {
	s, err := newSearch(backend, templates, o)
	if err != nil {
		return nil, err
	}
	if err := s.explore(ctx); err != nil && ctx.Err() == nil {
		return nil, err
	}
	s.report.Partial = s.done < s.total
	s.report.Interrupted = s.report.Partial && !errors.Is(ctx.Err(), context.DeadlineExceeded)
	group, shrinking := errgroup.WithContext(context.WithoutCancel(ctx))
	group.SetLimit(s.Jobs)
	for i := range s.cells {
		if found := &s.cells[i].findings; found.severity > 0 && found.example == nil {
			group.Go(func() (err error) {
				found.example, err = minimize(shrinking, backend, found, o.Options)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range s.cells {
		s.report.Cells[i].Counterexample = s.cells[i].findings.example
	}
	return s.report, nil
}

// search runs cells in blocks. A block is a pure function of the seed, the cell
// and its number, and what one run teaches the next stays inside it, so neither
// jobs nor shards change a result.
type search struct {
	SearchOptions
	backend   cluster.Backend
	traits    cluster.Traits
	cells     []cell
	blockSize int
	blocks    int

	mu          sync.Mutex
	report      *results.Report
	done, total int
}

type cell struct {
	template    *scenario.Scenario
	label       uint64
	runs        int
	enumeration nemesis.Enumeration
	findings    findings
}

func newSearch(backend cluster.Backend, templates []scenario.Scenario, o SearchOptions) (*search, error) {
	s := &search{SearchOptions: o, backend: backend, traits: backend.Traits(), blockSize: results.BlockRuns}
	s.report = &results.Report{
		Version: results.Version, Command: "run", System: s.traits.Name, Live: !s.traits.Simulated, Flaws: s.traits.Flaws,
		Seed: o.Seed, Runs: o.Runs, Exhaustive: o.Exhaustive, Shard: o.Shard, StrictReads: o.Check.StrictReads,
	}
	switch {
	case o.Exhaustive < 0 || o.Exhaustive > MaxExhaustive:
		return nil, fmt.Errorf("an exhaustive search takes from 1 to %d steps, not %d", MaxExhaustive, o.Exhaustive)
	case o.Exhaustive == 0 && (o.Runs < 1 || o.Runs > math.MaxInt32):
		return nil, fmt.Errorf("the number of runs must be from 1 to %d, not %d", math.MaxInt32, o.Runs)
	case o.Shard != nil && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return nil, fmt.Errorf("there is no shard %d of %d", o.Shard.Index, o.Shard.Count)
	case o.Jobs < 1:
		s.Jobs = runtime.GOMAXPROCS(0)
	}
	if !s.traits.Simulated {
		s.blockSize = 1
	}
	for _, template := range templates {
		if template.Faults == "" {
			template.Faults = scenario.Process
		}
		if o.Exhaustive > 0 && template.Workload == (scenario.Workload{}) {
			template.Workload = workloads.Reader()
		}
		if err := template.Validate(); err != nil {
			return nil, err
		}
		if len(template.Steps) > 0 {
			return nil, errors.New("a search draws its own steps, so its template must have none")
		}
		template.Expect = scenario.Expect{}
		row := results.NewCell(&template, o.Promise)
		c := cell{template: &template, runs: o.Runs}
		c.label = rng.Label(fmt.Sprint(row.Acks, row.MinISR, row.Unclean, row.RF, row.Faults))
		if o.Exhaustive > 0 {
			c.enumeration = nemesis.Enumerate(&template, o.Exhaustive)
			c.runs, s.report.Runs = c.enumeration.Len(), 0
		}
		s.cells, s.report.Cells = append(s.cells, c), append(s.report.Cells, row)
		s.blocks = max(s.blocks, (c.runs+s.blockSize-1)/s.blockSize)
	}
	for i := range s.cells {
		s.total += s.share(i)
	}
	return s, nil
}

func (s *search) mine(cell, block int) bool {
	return s.Shard == nil || (cell+block)%s.Shard.Count == s.Shard.Index-1
}

func (s *search) blockRuns(c *cell, block int) int {
	return max(0, min(s.blockSize, c.runs-block*s.blockSize))
}

func (s *search) share(cell int) int {
	if s.Shard == nil {
		return s.cells[cell].runs
	}
	runs := 0
	for block := range s.blocks {
		if s.mine(cell, block) {
			runs += s.blockRuns(&s.cells[cell], block)
		}
	}
	return runs
}

func (s *search) newRunner(ctx context.Context) *runner {
	o := s.Options
	o.Story = !s.traits.Simulated // A run on real brokers cannot be played again to tell it.
	return newRunner(ctx, s.backend, o)
}

// explore goes round the cells a block at a time, so that an interrupted search is still a fair one.
func (s *search) explore(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	runners := make(chan *runner, s.Jobs)
	for range s.Jobs {
		runners <- s.newRunner(ctx)
	}
	for block := 0; block < s.blocks && ctx.Err() == nil; block++ {
		for i := range s.cells {
			if s.mine(i, block) && s.blockRuns(&s.cells[i], block) > 0 {
				r := <-runners
				group.Go(func() error {
					defer func() { runners <- r }()
					return s.searchBlock(r, i, block)
				})
			}
		}
	}
	return group.Wait()
}

func (s *search) searchBlock(r *runner, index, block int) error {
	c := &s.cells[index]
	r.counts = results.NewCounts()
	found := findings{block: block}
	var doubts []string
	err := s.runBlock(r, c, block, func(run *results.Run) bool {
		if found.consider(run); !s.traits.Simulated && found.severity > 0 {
			found.example = counterexample(run, r.tell(run), &found)
		}
		if r.knownFlaw(run) != "" {
			r.counts.ViolationsByKnownFlaw++
		}
		if run.Verdict == checker.Inconclusive && doubts == nil {
			doubts = slices.Clone(run.Doubts)
		}
		return true
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	row := &s.report.Cells[index]
	row.Add(&r.counts)
	if best := &c.findings; found.severity > best.severity || found.severity == best.severity && found.block < best.block {
		*best = found
	}
	if doubts != nil && (row.Doubts == nil || block < row.DoubtsBlock) {
		row.Doubts, row.DoubtsBlock = doubts, block
	}
	if err == nil {
		if s.done += s.blockRuns(c, block); s.Progress != nil {
			s.Progress(s.done, s.total)
		}
	}
	return err
}

// runBlock gives each run of a block to visit, until that returns false.
func (s *search) runBlock(r *runner, c *cell, block int, visit func(*results.Run) bool) error {
	seeds := rng.New(s.Seed, c.label, uint64(block))
	explorer := nemesis.NewExplorer(seeds.Uint64(), c.template, s.traits, func(seed uint64) scenario.Workload {
		if c.template.Workload != (scenario.Workload{}) {
			return c.template.Workload
		}
		return workloads.Draw(seed, c.template.Settings.PartitionCount())
	})
	if s.ArtifactDir != "" {
		r.options.ArtifactDir = fmt.Sprintf("%s/run-%d", s.ArtifactDir, block+1)
	}
	for i := range s.blockRuns(c, block) {
		var next *scenario.Scenario
		if s.Exhaustive == 0 {
			next = explorer.Next()
		} else {
			next = new(*c.template)
			if next.Seed, next.Runs, next.Steps = seeds.Uint64()>>24, 0, c.enumeration.Steps(block*s.blockSize+i); next.Steps == nil {
				continue
			}
		}
		run, err := r.run(next)
		if err != nil {
			return err
		}
		if s.Exhaustive == 0 {
			explorer.Learn(next, &r.nemesis)
		}
		if s.Each != nil {
			s.mu.Lock()
			s.Each(run)
			s.mu.Unlock()
		}
		if !visit(run) {
			break
		}
	}
	return nil
}
