package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/audit"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// auditRuns is the default of --runs.
const auditRuns = 128

// auditSearch says how hard the audit searches each configuration.
type auditSearch struct {
	runs, jobs int
	seed       uint64
}

func (s auditSearch) simulator(cmd *cobra.Command) audit.Simulator {
	return func(configs []audit.Config, tell func(*audit.Trial) scenario.FaultClass) ([]audit.Trial, error) {
		trials := make([]audit.Trial, len(configs))
		group, ctx := errgroup.WithContext(cmd.Context())
		group.SetLimit(cmp.Or(s.jobs, runtime.GOMAXPROCS(0)))
		for i, c := range configs {
			trials[i].Config = c
			group.Go(func() error { return s.try(ctx, &trials[i], tell) })
		}
		err := group.Wait()
		if cmd.Context().Err() != nil { // Half a search must not pass a topic.
			return nil, errInterrupted
		}
		return trials, err
	}
}

func (s auditSearch) try(ctx context.Context, t *audit.Trial, tell func(*audit.Trial) scenario.FaultClass) error {
	down, err := ackcheck.WritesWithDown(ctx, model.Kafka(), t.Settings())
	if err != nil {
		return err
	}
	t.RestartBlocksWrites = down < 1
	hunt := func(class scenario.FaultClass, wanted func(*results.Run) bool) (*results.Counterexample, error) {
		_, example, err := ackcheck.Hunt(ctx, model.Kafka(), scenario.Scenario{Settings: t.Settings(), Faults: class},
			ackcheck.HuntOptions{Runs: s.runs, Seed: s.seed, Wanted: wanted, Shrink: true})
		return example, err
	}
	for _, class := range scenario.FaultClasses() {
		cell := audit.Cell{Faults: class}
		// Unlike Search, a hunt that wants nothing shrinks nothing.
		count := func(run *results.Run) bool { auditCount(&cell, run); return false }
		if _, err := hunt(class, count); err != nil {
			return err
		}
		t.Cells = append(t.Cells, cell)
	}
	class := tell(t)
	if class == "" {
		return nil
	}
	example, err := hunt(class, auditLoses)
	if err == nil && example != nil {
		t.Cell(class).Loss = &audit.Loss{Faults: example.Faults, Story: example.Story, Scenario: example.Scenario,
			File: fmt.Sprintf("rf%d-min-isr%d-acks-%s-unclean-%t-fsync-%t-elr-%t-%s.yaml", t.RF, t.MinISR, t.Acks, t.Unclean, t.Fsync, t.ELR, class)}
	}
	return err
}

// auditLoses passes over a run that went beyond its class, which says nothing about that class.
func auditLoses(run *results.Run) bool {
	return !run.BeyondClass && (run.Loss == scenario.TailLoss || run.Loss == scenario.CommittedLoss)
}

func auditCount(cell *audit.Cell, run *results.Run) {
	cell.Runs++
	if auditLoses(run) {
		cell.RunsLosingAcked++
	}
	if run.Verdict == checker.Invalid {
		cell.Violations++
	} else if run.Verdict == checker.Inconclusive || run.BeyondClass {
		cell.RunsInconclusive++
	}
}
