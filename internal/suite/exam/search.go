package exam

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/cluster/hazard"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/page/english"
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

// policy fails Kafka for a loss even where nothing was promised. Another system is held only to its own promise.
func (e *Exam) policy() judge.Policy {
	if e.Promise == nil {
		return judge.Policy{FailOn: scenario.TailLoss}
	}
	return judge.Policy{}
}

func (e *Exam) runOptions() ackcheck.Options {
	o := ackcheck.Options{Promise: e.Promise, Check: checker.Options{StrictReads: e.options.StrictReads}}
	if e.options.Tactic != nil {
		o.Tactics = []nemesis.Tactic{e.options.Tactic}
	}
	if e.options.Workload != nil {
		o.Workloads = []workloads.Workload{e.options.Workload}
	}
	return o
}

// played is a run with its story, and with its trace if that was asked for.
type played struct {
	*results.Run
	tape *tape
}

func (e *Exam) play(s *scenario.Scenario) (p played, err error) {
	o := e.runOptions()
	o.Story = true
	if e.wish.on {
		p.tape = &tape{}
		o.Trace = p.tape.add
	}
	e.latest.Store(p.tape)
	p.Run, err = ackcheck.Run(context.Background(), e.Backend, s, o)
	if err == nil {
		e.latest.Store(nil)
	}
	return p, err
}

func (e *Exam) search(out *Outcome) error {
	ctx, stop := context.WithCancel(e.ctx)
	defer stop()
	shrinking := e.ctx
	if !e.shrinkBy.IsZero() {
		var cancel context.CancelFunc
		shrinking, cancel = context.WithDeadline(shrinking, e.shrinkBy)
		defer cancel()
	}
	var samples []sample
	var first *sample
	var runs, failures, firstAt int
	var shown string
	report, err := ackcheck.Search(ctx, e.Backend, []scenario.Scenario{e.template}, ackcheck.SearchOptions{
		Options: e.runOptions(), Runs: e.options.Runs, Seed: e.options.Seed, Jobs: 1, Shrinking: shrinking,
		Each: func(run *results.Run) {
			runs++
			e.runs.Add(1)
			if sampled(runs) {
				samples = append(samples, sampleOf(run))
			}
			if e.policy().Fails(run) {
				failures++
			}
			if failures > 0 && first == nil {
				first, firstAt, shown = new(sampleOf(run)), runs, glimpse(run)
				e.keep(run, firstAt, shown)
			}
			simplest := runs == firstAt && run.Crash != "" && run.Faults == 0 // No other failure would shrink further.
			if simplest || failures == enoughFailures || first != nil && runs == firstAt+runsAfterFailure || passed(e.searchBy) {
				stop()
			}
		},
	})
	if err != nil {
		return err
	}
	out.Cell = report.Cells[0]
	out.Cell.CutShort = false // It stopped on purpose, and conclude says whether it did enough.
	e.policy().Cell(&out.Cell)

	if first != nil {
		samples = append([]sample{*first}, samples...)
	}
	if err := e.compare(out, samples); err != nil || out.decided() {
		return err
	}
	if first != nil {
		return e.explain(out, first.scenario, firstAt, shown)
	}
	return e.conclude(out)
}

// keep notes the search's first failure, in case there is no time to shrink and tell it.
func (e *Exam) keep(run *results.Run, at int, shown string) {
	out := &Outcome{Cell: results.NewCell(&e.template, e.Promise), unsaved: run.Scenario}
	out.fail(e.heading(at, "not shrunk, as it was interrupted") + shown)
	out.Cell.Runs, out.Cell.Verdict = at, out.Verdict
	e.found.Store(out)
	if e.options.Shrinking != nil && e.ctx.Err() == nil {
		e.options.Shrinking(at)
	}
}

func (e *Exam) heading(run int, how string) string {
	return fmt.Sprintf("run %d of seed %d failed under %s faults (%s)\n", run, e.options.Seed, e.options.Faults, how)
}

// explain tells the shrunk failure. The first one was in run at of the search, which showed what is given.
func (e *Exam) explain(out *Outcome, first *scenario.Scenario, at int, shown string) (err error) {
	const shrunk, unrepeated = "shrunk", "not shrunk, as it seldom repeats"
	s, how := first, "not shrunk, as the test's deadline was near"
	if example := out.Cell.Counterexample; example != nil {
		s, err = scenario.Parse("", []byte(example.Scenario))
		if err != nil {
			return err
		}
		s.Expect = scenario.Expect{}
		switch {
		case !example.Unshrunk:
			how = shrunk
		case e.ctx.Err() != nil:
			how = "not shrunk, as it was interrupted"
		case !passed(e.shrinkBy):
			how = unrepeated
		}
	}
	again, err := e.repeat(s)
	if err == nil && again.failed == 0 && e.varies() { // The shrinker may have gone by a stroke of luck.
		s, how = first, unrepeated
		again, err = e.repeat(s)
	}
	if err != nil {
		return err
	}
	if e.varies() {
		retell(&out.Cell, &again, how == shrunk)
	}

	out.unsaved = s
	heading := e.heading(at, how+again.rate())
	switch {
	case again.failed > 0:
		out.fail(heading + e.tell(again.played))
	case e.varies():
		out.fail(heading + shown + "\n\nIt takes an order of goroutines or a random choice that is rare, so there is no story or trace. It is a failure all the same.")
	default:
		out.fail(fmt.Sprintf("NOT DETERMINISTIC: run %d of seed %d failed, but its scenario passes when it is played again\n%s",
			at, e.options.Seed, determinismRules))
	}
	return nil
}

// conclude has the judge say whether a search without a failure showed enough to pass.
func (e *Exam) conclude(out *Outcome) (err error) {
	hazards := e.Backend.Traits().Hazards
	facts := judge.System{Cell: &out.Cell, Asked: e.options.Runs, IdleHazards: hazard.Idle(&hazards, e.options.Faults, out.Cell.Marks)}
	switch {
	case out.Cell.Runs == e.options.Runs:
	case e.ctx.Err() != nil:
		facts.Ending = judge.Interrupted
	case passed(e.searchBy):
		facts.Ending = judge.OutOfTime
	default:
		out.doubt(exitedMessage)
		return nil
	}
	if e.Promise != nil && facts.Verdict().Status == results.Passed {
		facts.Spread, err = e.spread()
		if err != nil {
			return err
		}
	}
	out.Verdict = facts.Verdict()
	out.Cell.Verdict = out.Verdict
	if out.Status != results.Passed {
		return nil
	}
	if facts.Ending == judge.OutOfTime {
		out.Notes = append(out.Notes, fmt.Sprintf("stopped short of %d runs, as the test's deadline was near", e.options.Runs))
	}
	out.Notes = append(out.Notes, e.summary(&out.Cell)...)
	return nil
}

// untried names the classes of faults that a pass says nothing about.
func (e *Exam) untried() (names []string) {
	for _, class := range scenario.FaultClasses() {
		if class != e.options.Faults && !slices.Contains(e.options.Alongside, class) {
			names = append(names, string(class))
		}
	}
	return names
}

// summary says what a pass rests on, and all that it passed over.
func (e *Exam) summary(cell *results.Cell) []string {
	elections := 0
	for _, n := range cell.Elections {
		elections += n
	}
	doubtful := cell.RunsInconclusive + cell.RunsBeyondClass
	notes := []string{fmt.Sprintf(
		"the promise held in %d runs of %s faults (seed %d, %d more inconclusive): %d faults, %d elections, %d records acknowledged, %d lost",
		cell.Runs-doubtful, e.options.Faults, e.options.Seed, doubtful, cell.FaultsFired, elections, cell.RecordsAcknowledged, cell.RecordsLost)}
	if names := e.untried(); len(names) > 0 {
		notes = append(notes, "fault classes not tried: "+strings.Join(names, ", "))
	}
	if note := spared(&e.template.Settings); note != "" && e.Promise != nil {
		notes = append(notes, note)
	}
	if cell.StaleReads > 0 && !e.options.StrictReads {
		notes = append(notes, "it tolerated "+english.Count(cell.StaleReads, "stale read")+", which strict reads would fail on")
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
func (e *Exam) tell(run played) string {
	text := strings.Join(run.Story.Lines, "\n")
	if run.Verdict == checker.Inconclusive {
		text += "\nINCONCLUSIVE: " + strings.Join(run.Doubts, "; ")
	}
	if _, stack, ok := strings.Cut(run.Crash, "\n"); ok {
		text += "\n\n" + nodeFrames(stack)
	}
	return text + e.wish.show(run.tape, run.Run)
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }
