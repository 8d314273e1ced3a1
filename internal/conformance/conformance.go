// Package conformance holds the model to account. It plays scenarios in the
// simulator and on real brokers, and compares what they lose. A scenario that
// loses records is paired with a control, which must lose none.
package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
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
	report := &Report{Version: formatVersion, Simulator: simulator.Traits().Name, Kafka: "Kafka", RequiredPercent: requiredPercent}
	for _, c := range cases {
		row, err := plan(ctx, simulator, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		report.Rows = append(report.Rows, row)
	}
	return report, nil
}

func plan(ctx context.Context, simulator cluster.Backend, c Case) (*Row, error) {
	s := *c.Scenario
	row := &Row{Name: c.Name, Alike: c.Alike, Faults: faultsOf(&s), Scenario: string(s.Marshal()), scenario: &s}
	if row.LeftOut = whyNotPortable(&s); row.LeftOut != "" {
		return row, nil
	}
	if aboutRetries(checker.Kind(s.Expect.Anomaly)) {
		s.Expect.Anomaly = ""
	}
	run, err := ackcheck.Run(ctx, simulator, &s, ackcheck.Options{})
	if err != nil {
		return nil, err
	}
	if outcome, why := compare(run, run.Loss); outcome != Agrees {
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
	p := &replayer{Options: o, ctx: running, kafka: kafka}
	for round := range max(o.Tries, o.ControlTries) {
		for _, row := range r.Rows {
			if row.LeftOut == "" && round < o.Tries {
				group.Go(func() error { return p.try(&row.Tries, o.Tries, row.Name, row.scenario, row.Loss) })
			}
		}
		for _, row := range r.Rows {
			if c := row.Control; c != nil && round < o.ControlTries {
				group.Go(func() error { return p.try(&c.Tries, o.ControlTries, row.Name+".control", c.scenario, scenario.NoLoss) })
			}
		}
	}
	err := group.Wait()
	r.Interrupted = ctx.Err() != nil
	return err
}

type replayer struct {
	Options
	ctx   context.Context
	kafka cluster.Backend

	mu      sync.Mutex // guards the report too
	started map[string]int
}

// try adds a try to a series, and one more if it is the last and none has agreed.
func (p *replayer) try(tries *Tries, planned int, stem string, s *scenario.Scenario, want scenario.Loss) error {
	for p.ctx.Err() == nil {
		try := Try{Name: p.nextName(stem)}
		o := ackcheck.Options{Story: true}
		if p.ArtifactDir != nil {
			o.ArtifactDir = p.ArtifactDir(try.Name)
		}
		began := time.Now()
		run, err := ackcheck.Run(p.ctx, p.kafka, s, o)
		try.Seconds = int(time.Since(began).Round(time.Second).Seconds())
		switch {
		case err == nil:
			try.Outcome, try.Why = compare(run, want)
			try.Loss, try.Faults, try.Story = run.Loss, run.Faults, run.Story.Lines
		case p.ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupted try is dropped, and the report says that it was interrupted.
		default: // One cluster that fails should not cost an hour of others.
			try.Outcome, try.Why = Unsure, err.Error()
		}
		if again, err := p.add(tries, planned, try, run); !again || err != nil {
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
