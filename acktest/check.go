package acktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// A search goes on for a little after its first failure, as the shrinker does
// better with several to choose from.
const (
	enoughFailures   = 6
	runsAfterFailure = 256
)

// check is one call of Check or Kafka.
type check struct {
	backend cluster.Backend
	// promise is nil for Kafka's.
	promise  *scenario.Promise
	watchdog watchdog
	options  Options
	template scenario.Scenario
	dir      string
	// searchBy and shrinkBy are zero if the test has no deadline.
	searchBy, shrinkBy time.Time
}

// outcome is what a check has to say. The work hands it back and never touches
// the test itself, since it may be left behind in a node that hangs.
type outcome struct {
	cell  results.Cell
	notes []string
	// failure is empty if the test passes.
	failure string
	// unsaved is the scenario that shows the failure, unless a file holds it already.
	unsaved *scenario.Scenario
}

func (c *check) report(t testing.TB, o Options) results.Cell {
	t.Helper()
	var err error
	if c.options, err = o.resolve(testing.Testing() && testing.Short()); err != nil {
		t.Errorf("acktest: %v", err)
		return results.Cell{}
	}
	c.template = scenario.Scenario{Settings: o.settings(), Faults: c.options.Faults}
	c.dir = corpusDir(t.Name())
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			left := time.Until(deadline)
			c.searchBy, c.shrinkBy = deadline.Add(-left/2), deadline.Add(-left/4)
		}
	}

	out := c.watchdog.guard(c.shrinkBy, c.work)
	for _, note := range out.notes {
		t.Log(note)
	}
	if out.unsaved != nil {
		path, err := save(c.dir, out.unsaved)
		if err != nil {
			out.failure += fmt.Sprintf("\n\nThe scenario could not be saved (%v):\n%s", err, out.unsaved.Marshal())
		} else {
			out.failure += fmt.Sprintf("\n\nSaved as %s, which this test plays first from now on.", path)
		}
		if out.cell.Counterexample != nil {
			out.cell.Counterexample.File = path
		}
	}
	if out.failure != "" {
		t.Error(out.failure)
	}
	return out.cell
}

func (c *check) work() outcome {
	var out outcome
	err := c.template.Validate()
	if err == nil {
		err = c.replaySaved(&out)
	}
	if err == nil && out.failure == "" {
		err = c.search(&out)
	}
	if err != nil {
		out.failure = "acktest: " + err.Error()
	}
	return out
}

// fails reports whether a run fails the test. For Kafka, a loss does so even where
// nothing was promised, unless the run had worse faults than were asked for.
func (c *check) fails(run *results.Run) bool {
	return run.Verdict == checker.Invalid || c.promise == nil && run.Loss != scenario.NoLoss && !run.BeyondClass
}

// unread reports whether a final read never finished. Other doubts come from a
// tame schedule, but this one is the system's doing, and may hide a loss.
func unread(run *results.Run) bool {
	return !run.BeyondClass && slices.ContainsFunc(run.History.Ops, func(op history.Op) bool {
		return op.Kind == history.FinalRead && op.Outcome != history.OK
	})
}

func (c *check) play(s *scenario.Scenario, o ackcheck.Options) (*results.Run, error) {
	o.Promise = c.promise
	return ackcheck.Run(context.Background(), c.backend, s, o)
}

func (c *check) search(out *outcome) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var samples []sample
	var first *sample
	var doubtful *scenario.Scenario
	var runs, failures, firstAt int
	report, err := ackcheck.Search(ctx, timedBackend{c.backend, c.shrinkBy}, []scenario.Scenario{c.template}, ackcheck.SearchOptions{
		Options: ackcheck.Options{Promise: c.promise}, Runs: c.options.Runs, Seed: c.options.Seed, Jobs: 1,
		Each: func(run *results.Run) {
			if runs++; sampled(runs) {
				samples = append(samples, sampleOf(run))
			}
			if c.fails(run) {
				if failures++; first == nil {
					first, firstAt = new(sampleOf(run)), runs
				}
			} else if doubtful == nil && unread(run) {
				doubtful = run.Scenario
			}
			if failures == enoughFailures || first != nil && runs == firstAt+runsAfterFailure || passed(c.searchBy) {
				stop()
			}
		},
	})
	switch {
	case err == nil:
		out.cell = report.Cells[0]
	case first == nil || !errors.Is(err, errOutOfTime):
		return err
	}

	if first != nil {
		samples = append([]sample{*first}, samples...)
	}
	if err := c.compare(out, samples); err != nil || out.failure != "" {
		return err
	}
	if first != nil {
		return c.explain(out, first.scenario, firstAt)
	}
	if doubtful == nil {
		c.conclude(out)
		return nil
	}
	run, err := c.play(doubtful, ackcheck.Options{Story: true})
	if err == nil {
		out.failure, out.unsaved = "a run could not be read to its end\n"+tell(run), doubtful
	}
	return err
}

// explain tells the shrunk failure, or the first as it was drawn if there was no time to shrink.
func (c *check) explain(out *outcome, s *scenario.Scenario, at int) (err error) {
	how := "not shrunk, as the test's deadline was near"
	if example := out.cell.Counterexample; example != nil {
		if s, err = scenario.Parse("", []byte(example.Scenario)); err != nil {
			return err
		}
		s.Expect, how = scenario.Expect{}, "shrunk"
	}
	run, err := c.play(s, ackcheck.Options{Story: true})
	if err != nil {
		return err
	}
	out.unsaved = s
	out.failure = fmt.Sprintf("run %d of seed %d failed under %s faults (%s)\n%s", at, c.options.Seed, c.options.Faults, how, tell(run))
	if !c.fails(run) {
		out.failure = fmt.Sprintf("NOT DETERMINISTIC: run %d of seed %d failed, but its scenario passes when it is played again\n%s",
			at, c.options.Seed, determinismRules)
	}
	return nil
}

// conclude decides whether a search without a failure showed enough to pass.
func (c *check) conclude(out *outcome) {
	cell := &out.cell
	switch {
	case cell.Runs < c.options.Runs && !passed(c.searchBy):
		out.failure = "INCONCLUSIVE: " + exitedMessage
	case cell.Runs < min(c.options.Runs, shortRuns):
		out.failure = fmt.Sprintf("INCONCLUSIVE: the test's deadline left time for only %d of %d runs; raise -timeout", cell.Runs, c.options.Runs)
	case cell.RunsInconclusive*10 > cell.Runs:
		out.failure = fmt.Sprintf("INCONCLUSIVE: %d of %d runs proved nothing, the first because %s",
			cell.RunsInconclusive, cell.Runs, strings.Join(cell.Doubts, "; "))
	case cell.FaultsFired == 0:
		out.failure = fmt.Sprintf("INCONCLUSIVE: no fault fired in %d runs", cell.Runs)
	case c.promise == nil && !cell.PromisedAcked:
		out.failure = fmt.Sprintf("NOT PROMISED: no loss turned up in %d runs, but Kafka does not promise that with %s", cell.Runs, cell.Heading())
	default:
		if cell.Runs < c.options.Runs {
			out.notes = append(out.notes, fmt.Sprintf("stopped short of %d runs, as the test's deadline was near", c.options.Runs))
		}
		elections := 0
		for _, n := range cell.Elections {
			elections += n
		}
		out.notes = append(out.notes, fmt.Sprintf(
			"the promise held in %d runs of %s faults (seed %d, %d inconclusive): %d faults, %d elections, %d records acknowledged, %d lost",
			cell.Runs, c.options.Faults, c.options.Seed, cell.RunsInconclusive, cell.FaultsFired, elections, cell.RecordsAcknowledged, cell.RecordsLost))
	}
}

// tell returns a run's story, and the stack if a node panicked.
func tell(run *results.Run) string {
	text := strings.Join(run.Story.Lines, "\n")
	if run.Verdict == checker.Inconclusive {
		text += "\nINCONCLUSIVE: " + strings.Join(run.Doubts, "; ")
	}
	if _, stack, ok := strings.Cut(run.Crash, "\n"); ok {
		text += "\n\n" + nodeFrames(stack)
	}
	return text
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

var errOutOfTime = errors.New("the test's deadline is near; raise -timeout")

// timedBackend starts no run after a deadline. That ends the shrinker, which heeds no context.
type timedBackend struct {
	cluster.Backend
	deadline time.Time
}

func (b timedBackend) Open(ctx context.Context, setup cluster.Setup) (cluster.Cluster, error) {
	if passed(b.deadline) {
		return nil, errOutOfTime
	}
	return b.Backend.Open(ctx, setup)
}
