package ackcheck_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/scenario"
)

func ExampleRun() {
	s, err := scenario.Parse("isolated-leader.yaml", []byte(`
version: 1
settings: {acks: 1}
steps:
  - isolate: leader
  - send: x
  - wait: new-leader
`))
	if err != nil {
		log.Fatal(err)
	}
	run, err := ackcheck.Run(context.Background(), model.Kafka(), s, ackcheck.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("loss:", run.Loss, "violations:", len(run.Violations))
	// Output: loss: tail violations: 0
}

func ExampleSearch() {
	safe := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Process}
	unclean := safe
	unclean.Settings.Unclean = true
	report, err := ackcheck.Search(context.Background(), model.Kafka(), []scenario.Scenario{safe, unclean}, ackcheck.SearchOptions{Runs: 100})
	if err != nil {
		log.Fatal(err)
	}
	for _, cell := range report.Cells {
		fmt.Println("unclean:", cell.Unclean, "loses committed records:", cell.RunsLosingCommitted > 0)
	}
	// Output:
	// unclean: false loses committed records: false
	// unclean: true loses committed records: true
}

func ExampleHunt() {
	template := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Process}
	template.Settings.Acks = history.AcksLeader
	_, found, err := ackcheck.Hunt(context.Background(), model.Kafka(), template, ackcheck.HuntOptions{Runs: 1000, Shrink: true})
	if err != nil || found == nil {
		log.Fatal("no loss: ", err)
	}
	fmt.Println(found.Anomaly, "from the", found.Loss)
	// Output: lost-write from the tail
}
