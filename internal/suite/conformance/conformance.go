package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Case is a scenario to compare.
type Case struct {
	// Name is unique among the cases, and safe as the name of a file.
	Name     string
	Scenario *scenario.Scenario
	// Alike names the other counterexamples that this one stands for.
	Alike []string
	// Release, if set, takes the place of the scenario's.
	Release scenario.Release
	// StepByStep makes a try agree only if its leaders, ISRs and ELRs do too.
	StepByStep bool
}

// Options says how often to try, and where to tell of it.
type Options struct {
	// Tries and ControlTries count the runs on real brokers. A scenario that
	// agrees in none of its tries gets one more, as does a control that proves nothing.
	Tries, ControlTries int
	// Jobs is how many clusters run at once.
	Jobs int
	// ArtifactDir gives the folder for the broker logs of the named try. It may be nil.
	ArtifactDir func(name string) string
	// Each, if set, is given every try as it ends, by one goroutine at a time.
	// The run is nil if the cluster failed. An error ends the comparison.
	Each func(try *Try, run *results.Run) error
}

// Plan plays the cases in the simulator, and returns a report with no tries yet.
// It passes once the given percentage of them agree on real brokers.
func Plan(ctx context.Context, simulator cluster.Backend, cases []Case, requiredPercent int) (*Report, error) {
	report := &Report{Version: formatVersion, Kafka: "Kafka", RequiredPercent: requiredPercent, simulator: simulator}
	var releases []scenario.Release
	for _, c := range cases {
		row, err := plan(ctx, simulator, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		report.Rows, releases = append(report.Rows, row), append(releases, row.scenario.Settings.Kafka)
	}
	report.Simulator = search.SystemName(new(simulator.Traits()), releases)
	return report, nil
}

func plan(ctx context.Context, simulator cluster.Backend, c Case) (*Row, error) {
	s := *c.Scenario
	borrowed := c.Release != "" && c.Release.String() != s.Settings.Kafka.String()
	if borrowed {
		s.Settings.SetRelease(c.Release)
	}
	row := &Row{Name: c.Name, Alike: c.Alike, Faults: faultsOf(&s), Scenario: string(s.Marshal()), StepByStep: c.StepByStep, scenario: &s}
	if err := s.Validate(); err != nil && borrowed {
		row.LeftOut = err.Error()
		return row, nil
	}
	if row.LeftOut = whyNotPortable(&s); row.LeftOut != "" {
		return row, nil
	}
	if aboutRetries(checker.Kind(s.Expect.Anomaly)) {
		s.Expect.Anomaly = ""
	}
	run, err := search.NewRunner(simulator, search.Judging{}).One(ctx, &s, play.Options{})
	if err != nil {
		return nil, err
	}
	if outcome, _ := compare(run, run.Loss); outcome != Agrees && borrowed {
		if run, err = borrow(ctx, simulator, &s); err != nil {
			return nil, err
		}
		row.Scenario, row.WrittenFor = string(s.Marshal()), c.Scenario.Settings.Kafka.String()
	}
	if outcome, why := compare(run, run.Loss); outcome != Agrees && borrowed {
		row.LeftOut = "it is for Kafka " + row.WrittenFor + ", and on this release " + why
		return row, nil
	} else if outcome != Agrees {
		return nil, fmt.Errorf("there is nothing to compare, as it does not pass in the simulator: %s", why)
	}
	row.Loss = run.Loss
	if row.Loss != scenario.NoLoss && len(run.Violations) == 0 { // No setting is a control for a flaw.
		row.Control = controlFor(&s)
	}
	return row, nil
}

func whyNotPortable(s *scenario.Scenario) string {
	switch {
	case s.Runs > 0:
		return "it is a search, and has no schedule"
	case s.Settings.Bug != "":
		return "only the simulator has the bug " + s.Settings.Bug
	case len(s.Settings.FixedFlaws) > 0:
		return "only the simulator can be without " + strings.Join(s.Settings.FixedFlaws, ", ")
	case checker.Kind(s.Expect.Anomaly) == checker.NoRecovery:
		return "it expects a failure to recover, which on real brokers cannot be told from slowness"
	}
	for i := range s.Steps {
		if !s.Steps[i].Portable() {
			return fmt.Sprintf("only the simulator can take the step {%s}", &s.Steps[i])
		}
	}
	return ""
}

// aboutRetries reports whether an anomaly depends on how a producer retries,
// in which franz-go differs from the Java producer that the model follows.
func aboutRetries(kind checker.Kind) bool {
	return kind == checker.Duplicate || kind == checker.NonmonotonicSend
}

// compare holds a run against the loss that it should show.
func compare(run *results.Run, want scenario.Loss) (outcome Outcome, why string) {
	if run.Crash != "" {
		return Breaks, "a node crashed: " + run.Crash
	}
	for _, a := range run.Violations {
		expected := slices.ContainsFunc(run.Excused, func(e results.Excused) bool { return e.Anomaly == a })
		if !expected && !aboutRetries(a.Kind) {
			return Breaks, "a promise was broken: " + string(a.Kind)
		}
	}
	switch {
	case want == scenario.NoLoss && run.Loss != want:
		return Breaks, fmt.Sprintf("it should lose nothing, and had a %s loss", run.Loss)
	case run.Loss == scenario.NoLoss && len(run.Doubts) > 0:
		return Unsure, strings.Join(run.Doubts, "; ")
	case run.Loss == scenario.NoLoss && want != run.Loss:
		return Differs, "nothing was lost"
	case run.Loss != want:
		return Differs, fmt.Sprintf("the loss was %s, not %s", run.Loss, want)
	case len(run.Unmet) > 0:
		return Differs, strings.Join(run.Unmet, "; ")
	default:
		return Agrees, ""
	}
}

// Replay fills a planned report with tries on real brokers. It goes round the
// rows a try at a time, so that a comparison cut short is still a fair one.
// When ctx ends, the report keeps what had finished.
func (r *Report) Replay(ctx context.Context, kafka cluster.Backend, o Options) error {
	// Until the last try, a report that Each saves must not read as finished.
	r.Kafka, r.Interrupted = kafka.Traits().Name, true
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(1, o.Jobs))
	p := &replayer{Options: o, ctx: running, kafka: kafka, simulator: r.simulator}
	for round := range max(o.Tries, o.ControlTries) {
		for _, row := range r.Rows {
			if row.LeftOut == "" && round < o.Tries {
				group.Go(func() error { return p.try(series{&row.Tries, o.Tries, row.Name, row.scenario, row.Loss, row}) })
			}
		}
		for _, row := range r.Rows {
			if c := row.Control; c != nil && round < o.ControlTries {
				group.Go(func() error {
					return p.try(series{&c.Tries, o.ControlTries, row.Name + ".control", c.scenario, scenario.NoLoss, nil})
				})
			}
		}
	}
	err := group.Wait()
	r.Interrupted = ctx.Err() != nil
	return err
}

type replayer struct {
	Options
	ctx              context.Context
	kafka, simulator cluster.Backend

	mu      sync.Mutex // guards the report too
	started map[string]int
}

// series is the tries of one scenario, or of its control.
type series struct {
	tries    *Tries
	planned  int
	stem     string
	scenario *scenario.Scenario
	want     scenario.Loss
	// row is nil for a control, whose steps wait in vain, and for longer on real brokers.
	row *Row
}

// try adds a try to a series, and one more if it is the last and none has agreed.
func (p *replayer) try(s series) error {
	for p.ctx.Err() == nil {
		try := Try{Name: p.nextName(s.stem)}
		o := play.Options{Diary: true}
		if p.ArtifactDir != nil {
			o.ArtifactDir = p.ArtifactDir(try.Name)
		}
		began := time.Now()
		runner := search.NewRunner(p.kafka, search.Judging{})
		run, err := runner.One(p.ctx, s.scenario, o)
		try.Seconds = int(time.Since(began).Round(time.Second).Seconds())
		if err == nil && s.row != nil {
			try.FirstDifference, err = firstDifference(p.ctx, p.simulator, runner.Facts())
			try.SameSteps = err == nil && try.FirstDifference == ""
		}
		switch {
		case err == nil:
			try.Outcome, try.Why = compare(run, s.want)
			if try.Outcome == Agrees && try.FirstDifference != "" && s.row.StepByStep {
				try.Outcome, try.Why = Differs, try.FirstDifference
			}
			try.Loss, try.Faults, try.Story = run.Loss, run.Faults, run.Story.Lines
		case p.ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupted try is dropped, and the report says that it was interrupted.
		default: // One cluster that fails should not cost an hour of others.
			try.Outcome, try.Why = Unsure, err.Error()
		}
		if again, err := p.add(s.tries, s.planned, try, run); !again || err != nil {
			return err
		}
	}
	return nil
}

func (p *replayer) nextName(stem string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started == nil {
		p.started = map[string]int{}
	}
	p.started[stem]++
	return fmt.Sprint(stem, ".", p.started[stem])
}

func (p *replayer) add(tries *Tries, planned int, try Try, run *results.Run) (again bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*tries = append(*tries, try)
	if p.Each != nil {
		err = p.Each(&(*tries)[len(*tries)-1], run)
	}
	return len(*tries) == planned && tries.count(Agrees)+tries.count(Breaks) == 0, err
}
