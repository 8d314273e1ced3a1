package acktest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/regress"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
	"github.com/ackcheck/ackcheck/workloads"
)

// A search goes on for a little after its first failure, as the shrinker does
// better with several to choose from.
const (
	enoughFailures   = 6
	runsAfterFailure = 256
)

// leaky is a back end whose network and disks a system could go round, out of the nemesis's reach.
type leaky interface {
	Bypassed(*scenario.Scenario) string
}

// check is one call of Check, CheckGoroutines or Kafka.
type check struct {
	backend cluster.Backend
	// leaky is nil for most.
	leaky leaky
	// promise is nil for Kafka's.
	promise  *scenario.Promise
	watchdog watchdog
	options  Options
	template scenario.Scenario
	dir      string
	wish     traceWish
	// latest is the trace of the run that is being played, if it has one.
	latest atomic.Pointer[tape]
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
	// hung says that the run never ended.
	hung bool
}

func (c *check) report(t testing.TB, o Options) results.Cell {
	t.Helper()
	if err := c.prepare(o); err != nil {
		t.Errorf("acktest: %v", err)
		return results.Cell{}
	}
	c.dir = regress.Dir(t.Name())
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			left := time.Until(deadline)
			c.searchBy, c.shrinkBy = deadline.Add(-left/2), deadline.Add(-left/4)
		}
	}

	out := c.watchdog.guard(c.shrinkBy, c.work)
	if out.hung {
		out.failure += c.wish.show(c.latest.Load(), nil)
	}
	for _, note := range out.notes {
		t.Log(note)
	}
	if out.unsaved != nil {
		path, err := regress.Save(c.dir, out.unsaved)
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

// prepare makes the template that every run is drawn from.
func (c *check) prepare(o Options) (err error) {
	if c.options, err = o.resolve(testing.Testing() && testing.Short()); err != nil {
		return err
	}
	if c.wish, err = parseTraceWish(os.Getenv("ACKCHECK_TRACE")); err != nil {
		return err
	}
	c.template.Faults = c.options.Faults
	if c.template.Settings, err = o.settings(); err != nil || c.promise == nil {
		return err
	}
	c.template.System = regress.SystemName(c.backend.Traits().Name)
	if o.Replicas == 0 {
		replicateEverywhere(&c.template.Settings)
	}
	return nil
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
	if hang, ok := errors.AsType[*cluster.Hang](err); ok {
		out.failure, out.unsaved, out.hung = "HUNG: "+hang.Error(), hang.Scenario, true
		out.cell.Counterexample = nil
	} else if err != nil {
		out.failure = "acktest: " + err.Error()
	}
	return out
}

// fails reports whether a run fails the test. For Kafka, a loss does so even where nothing was promised.
func (c *check) fails(run *results.Run) bool {
	return run.Verdict == checker.Invalid || c.promise == nil && judge.Severity(run) > 0
}

func (c *check) runOptions() ackcheck.Options {
	o := ackcheck.Options{Promise: c.promise, Check: checker.Options{StrictReads: c.options.StrictReads}}
	if c.options.Tactic != nil {
		o.Tactics = []nemesis.Tactic{c.options.Tactic}
	}
	if c.options.Workload != nil {
		o.Workloads = []workloads.Workload{c.options.Workload}
	}
	return o
}

// played is a run with its story, and with its trace if that was asked for.
type played struct {
	*results.Run
	tape *tape
}

func (c *check) play(s *scenario.Scenario) (p played, err error) {
	o := c.runOptions()
	o.Story = true
	if c.wish.on {
		p.tape = &tape{}
		o.Trace = p.tape.add
	}
	c.latest.Store(p.tape)
	p.Run, err = ackcheck.Run(context.Background(), c.backend, s, o)
	if err == nil {
		c.latest.Store(nil)
	}
	return p, err
}

func (c *check) search(out *outcome) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	shrinking := context.Background()
	if !c.shrinkBy.IsZero() {
		var cancel context.CancelFunc
		shrinking, cancel = context.WithDeadline(shrinking, c.shrinkBy)
		defer cancel()
	}
	var samples []sample
	var first *sample
	var runs, failures, firstAt int
	var shown string
	report, err := ackcheck.Search(ctx, c.backend, []scenario.Scenario{c.template}, ackcheck.SearchOptions{
		Options: c.runOptions(), Runs: c.options.Runs, Seed: c.options.Seed, Jobs: 1, Shrinking: shrinking,
		Each: func(run *results.Run) {
			runs++
			if sampled(runs) {
				samples = append(samples, sampleOf(run))
			}
			if c.fails(run) {
				failures++
			}
			if failures > 0 && first == nil {
				first, firstAt, shown = new(sampleOf(run)), runs, glimpse(run)
			}
			if failures == enoughFailures || first != nil && runs == firstAt+runsAfterFailure || passed(c.searchBy) {
				stop()
			}
		},
	})
	if err != nil {
		return err
	}
	out.cell = report.Cells[0]
	out.cell.CutShort = false // It stopped on purpose, and conclude says whether it did enough.

	if first != nil {
		samples = append([]sample{*first}, samples...)
	}
	if err := c.compare(out, samples); err != nil || out.failure != "" {
		return err
	}
	if first != nil {
		return c.explain(out, first.scenario, firstAt, shown)
	}
	c.conclude(out)
	return nil
}

// explain tells the shrunk failure. The first one was in run at of the search, which showed what is given.
func (c *check) explain(out *outcome, first *scenario.Scenario, at int, shown string) (err error) {
	const shrunk, unrepeated = "shrunk", "not shrunk, as it seldom repeats"
	s, how := first, "not shrunk, as the test's deadline was near"
	if example := out.cell.Counterexample; example != nil {
		s, err = scenario.Parse("", []byte(example.Scenario))
		if err != nil {
			return err
		}
		s.Expect = scenario.Expect{}
		switch {
		case !example.Unshrunk:
			how = shrunk
		case !passed(c.shrinkBy):
			how = unrepeated
		}
	}
	again, err := c.repeat(s)
	if err == nil && again.failed == 0 && c.varies() { // The shrinker may have gone by a stroke of luck.
		s, how = first, unrepeated
		again, err = c.repeat(s)
	}
	if err != nil {
		return err
	}
	if c.varies() {
		retell(&out.cell, &again, how == shrunk)
	}

	out.unsaved = s
	heading := fmt.Sprintf("run %d of seed %d failed under %s faults (%s%s)\n", at, c.options.Seed, c.options.Faults, how, again.rate())
	switch {
	case again.failed > 0:
		out.failure = heading + c.tell(again.played)
	case c.varies():
		out.failure = heading + shown + "\n\nIt takes an order of goroutines or a random choice that is rare, so there is no story or trace. It is a failure all the same."
	default:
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
	case cell.Status() != results.Passed:
		out.failure = fmt.Sprint(cell.Status(), ": ", cell.Reason())
	case cell.FaultsFired == 0:
		out.failure = fmt.Sprintf("INCONCLUSIVE: no fault fired in %d runs", cell.Runs)
	case c.leaky != nil && c.leaky.Bypassed(&c.template) != "":
		out.failure = "INCONCLUSIVE: " + c.leaky.Bypassed(&c.template)
	case c.promise == nil && !cell.PromisedAcked:
		out.failure = fmt.Sprintf("NOT PROMISED: no loss turned up in %d runs, but Kafka does not promise that with %s", cell.Runs, cell.Heading())
	default:
		if cell.Runs < c.options.Runs {
			out.notes = append(out.notes, fmt.Sprintf("stopped short of %d runs, as the test's deadline was near", c.options.Runs))
		}
		out.notes = append(out.notes, c.summary(cell)...)
	}
}

// summary says what a pass rests on, and all that it passed over.
func (c *check) summary(cell *results.Cell) []string {
	elections := 0
	for _, n := range cell.Elections {
		elections += n
	}
	doubtful := cell.RunsInconclusive + cell.RunsBeyondClass
	notes := []string{fmt.Sprintf(
		"the promise held in %d runs of %s faults (seed %d, %d more inconclusive): %d faults, %d elections, %d records acknowledged, %d lost",
		cell.Runs-doubtful, c.options.Faults, c.options.Seed, doubtful, cell.FaultsFired, elections, cell.RecordsAcknowledged, cell.RecordsLost)}
	if note := spared(&c.template.Settings); note != "" && c.promise != nil {
		notes = append(notes, note)
	}
	if cell.StaleReads > 0 && !c.options.StrictReads {
		notes = append(notes, "it tolerated "+english.Count(cell.StaleReads, "stale read")+"; set StrictReads to fail on them")
	}
	for _, reason := range slices.Sorted(maps.Keys(cell.Excused)) {
		notes = append(notes, fmt.Sprint("it excused ", cell.Excused[reason], " ", reason))
	}
	if len(cell.KnownFlaws) > 0 {
		notes = append(notes, "Kafka as released does lose records under these settings, to its known flaws: "+strings.Join(cell.KnownFlaws, ", "))
	}
	return notes
}

// tell returns a run's story, the stack if a node panicked, and what is wanted of its trace.
func (c *check) tell(run played) string {
	text := strings.Join(run.Story.Lines, "\n")
	if run.Verdict == checker.Inconclusive {
		text += "\nINCONCLUSIVE: " + strings.Join(run.Doubts, "; ")
	}
	if _, stack, ok := strings.Cut(run.Crash, "\n"); ok {
		text += "\n\n" + nodeFrames(stack)
	}
	return text + c.wish.show(run.tape, run.Run)
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }
