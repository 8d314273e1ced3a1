package nemesis_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// regicide pauses each new leader as soon as it is elected.
type regicide struct{}

var reign = scenario.Span{Fixed: 21 * time.Second}

func (regicide) Steps(b nemesis.Brief) []scenario.Step {
	steps := make([]scenario.Step, b.RF)
	for i := range steps {
		steps[i] = scenario.Step{Do: scenario.Pause, Target: scenario.Target{Role: scenario.RoleLeader}, For: reign}
		if i > 0 {
			steps[i].When = scenario.Condition{Is: scenario.NewLeader}
		}
	}
	return steps
}

func ExampleTactic() {
	template := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Process}
	options := ackcheck.SearchOptions{Runs: 100}
	options.Tactics = []nemesis.Tactic{regicide{}}
	struck := false
	options.Each = func(run *results.Run) {
		for i, step := range run.Scenario.Steps {
			struck = struck || step.For == reign && run.Steps[i].Fired
		}
	}

	report, err := ackcheck.Search(context.Background(), model.Kafka(), []scenario.Scenario{template}, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Status(), struck)
	// Output: PASS true
}
