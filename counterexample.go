package ackcheck

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/internal/vocabulary"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// maxCandidates is how many failing runs of a block are kept for the shrinker to choose among.
const maxCandidates = 16

// findings are a block's failing runs of the worst kind.
type findings struct {
	block      int
	severity   int
	candidates []candidate // fewest faults first
	// wanted, when set, is what a shrunk run must still show.
	wanted  func(*results.Run) bool
	example *results.Counterexample
}

type candidate struct {
	scenario *scenario.Scenario
	anomaly  string
	// cost ranks it: its faults, and more if it is not portable.
	cost int
}

func severity(run *results.Run) int {
	if run.BeyondClass && run.Verdict != checker.Invalid {
		return 0
	}
	return results.Severity(run.Verdict == checker.Invalid, run.Loss)
}

// worst returns the anomaly that a run is best told by, or nil if it has none.
func worst(run *results.Run) *checker.Anomaly {
	anomalies := run.Violations
	if len(anomalies) == 0 {
		anomalies = run.Report.Anomalies
	}
	if len(anomalies) == 0 {
		return nil
	}
	rank := func(a checker.Anomaly) int {
		if a.Committed {
			return -1
		}
		return slices.Index(kinds, a.Kind)
	}
	return new(slices.MinFunc(anomalies, func(a, b checker.Anomaly) int { return rank(a) - rank(b) }))
}

// kinds has the losses first.
var kinds = checker.Kinds()

func anomalyName(run *results.Run) string {
	if a := worst(run); a != nil && run.Crash == "" {
		return string(a.Kind)
	}
	return vocabulary.Crash
}

func (f *findings) consider(run *results.Run) {
	rank := severity(run)
	if rank > f.severity {
		f.severity, f.candidates = rank, nil
	}
	if rank > 0 && rank == f.severity {
		f.keep(run)
	}
}

func (f *findings) keep(run *results.Run) {
	c := candidate{run.Scenario, anomalyName(run), run.Faults}
	if !portable(run.Scenario) {
		c.cost += 2
	}
	i, _ := slices.BinarySearchFunc(f.candidates, c.cost+1, func(other candidate, cost int) int { return cmp.Compare(other.cost, cost) })
	f.candidates = slices.Insert(f.candidates, i, c)
	f.candidates = f.candidates[:min(len(f.candidates), maxCandidates)]
}

func portable(s *scenario.Scenario) bool {
	return s.Settings.Bug == "" && !slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return !step.Portable() })
}

func countFaults(s *scenario.Scenario) int {
	n := 0
	for i := range s.Steps {
		if s.Steps[i].Do.IsFault() {
			n++
		}
	}
	return n
}

// minimize shrinks the candidates and explains the best. It polishes them fewest
// faults first, and stops at the first that is portable and robust.
func minimize(ctx context.Context, backend cluster.Backend, f *findings, o Options) (*results.Counterexample, error) {
	r := newRunner(ctx, backend, Options{Check: o.Check, Promise: o.Promise})
	var failure error
	test := func(anomaly string) nemesis.Test {
		return func(s *scenario.Scenario, startDelay time.Duration) ([]nemesis.Played, bool) {
			if failure != nil || s.Validate() != nil {
				return nil, false
			}
			r.startDelay = startDelay
			run, err := r.run(s)
			if failure = err; err != nil {
				return nil, false
			}
			if f.wanted != nil && !f.wanted(run) || f.wanted == nil && (severity(run) != f.severity || !shows(run, anomaly)) {
				return nil, false
			}
			played := make([]nemesis.Played, len(run.Steps))
			for i, step := range run.Steps {
				played[i] = nemesis.Played{Fired: step.Fired, At: step.At, Target: step.Target, Peer: step.Peer}
			}
			return played, true
		}
	}

	const reduced, polished = 6, 5                                   // how many candidates each stage takes at most
	enough := max(3, f.candidates[0].scenario.Settings.Topics[0].RF) // faults: most committed losses take one for each replica
	if f.severity == results.Severity(false, scenario.TailLoss) {
		enough = 1
	}
	var best *scenario.Scenario
	var bestCost, bestTimings int
	for batch := range slices.Chunk(f.candidates, reduced) {
		for i := range batch {
			if batch[i].scenario = nemesis.Reduce(batch[i].scenario, test(batch[i].anomaly)); i > 1 && countFaults(batch[i].scenario) <= 1 {
				batch = batch[:i+1]
				break
			}
		}
		slices.SortStableFunc(batch, func(a, b candidate) int { return countFaults(a.scenario) - countFaults(b.scenario) })
		for _, c := range batch[:min(len(batch), polished)] {
			if best != nil && 4*countFaults(c.scenario) >= bestCost+4 {
				break
			}
			s, timings := nemesis.Polish(c.scenario, test(c.anomaly), o.Promise == nil && c.scenario.Settings.Bug == "")
			cost := costOf(s, timings)
			if enough == 1 && s.Workload.Producers > 0 {
				cost |= 1 // One named record can show a tail loss, and reads better.
			}
			if best == nil || cost < bestCost {
				best, bestCost, bestTimings = s, cost, timings
			}
			if bestCost%4 == 0 {
				break
			}
		}
		if bestCost%4 == 0 && countFaults(best) <= enough {
			break
		}
	}
	if failure != nil {
		return nil, failure
	}
	example, err := explain(ctx, backend, best, f, o)
	if err == nil {
		example.Timings = bestTimings
	}
	return example, err
}

// costOf is four for each fault, and is a multiple of four only for a scenario
// that real brokers should reproduce. That is worth one more fault, but a loss
// that takes only one is always shown so.
func costOf(s *scenario.Scenario, timings int) int {
	faults := countFaults(s)
	switch {
	case timings >= nemesis.RobustTimings && (portable(s) || s.Settings.Bug != ""):
		return 4 * faults
	case faults <= 1 || faults >= 4:
		return 4*faults + 1
	case timings >= nemesis.TimingSeeds/2:
		return 4*faults + 5
	default:
		return 4*faults + 6
	}
}

// explain plays a failing scenario once more, to tell its story and to find what prevents it.
func explain(ctx context.Context, backend cluster.Backend, s *scenario.Scenario, f *findings, o Options) (*results.Counterexample, error) {
	r := newRunner(ctx, backend, Options{Check: o.Check, Promise: o.Promise, Story: true})
	run, err := r.run(s)
	if err != nil {
		return nil, err
	}
	return counterexample(run, r.tell(run), f), nil
}

func counterexample(run *results.Run, story *results.Story, f *findings) *results.Counterexample {
	saved := *run.Scenario
	example := &results.Counterexample{
		Faults: run.Faults, Anomaly: anomalyName(run), Loss: run.Loss, Violation: run.Verdict == checker.Invalid,
		Block: f.block, Portable: portable(&saved), Story: story,
	}
	if saved.Name == "" {
		saved.Name = results.NewCell(&saved, nil).Slug()
	}
	saved.Expect = scenario.Expect{Loss: run.Loss}
	if example.Anomaly != string(checker.LostWrite) {
		saved.Expect.Anomaly = example.Anomaly
	}
	example.Scenario = string(saved.Marshal())
	return example
}
