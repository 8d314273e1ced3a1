package workloads_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
	"github.com/ackcheck/ackcheck/workloads"
)

// batchJob writes five records at once, and is then idle for longer than a follower may lag.
type batchJob struct{}

func (batchJob) Name() string { return "batch-job" }

func (batchJob) Start(c workloads.Client) func() workloads.Request {
	sent := 0
	return func() workloads.Request {
		if !c.Producer {
			return workloads.Request{Kind: history.Poll, Pause: time.Second}
		}
		sent++
		if sent%5 == 0 {
			return workloads.Request{Kind: history.Send, Pause: 45 * time.Second}
		}
		return workloads.Request{Kind: history.Send}
	}
}

func ExampleWorkload() {
	template := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Process}
	options := ackcheck.SearchOptions{Runs: 100}
	options.Workloads = []workloads.Workload{batchJob{}}
	used := map[string]bool{}
	options.Each = func(run *results.Run) { used[run.Scenario.Workload.Custom] = true }

	report, err := ackcheck.Search(context.Background(), model.Kafka(), []scenario.Scenario{template}, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Status(), used["batch-job"])
	// Output: PASS true
}
