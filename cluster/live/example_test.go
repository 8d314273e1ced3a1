//go:build kafka

package live_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/live"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// This kills the leader of a real cluster, and sends a record through the failover.
func Example() {
	if err := failOver(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// broker 2 leads, with the ISR 2,3
	// the send is ok, at offset 0
}

func failOver() error {
	kafka, err := live.New(live.Options{}) // finds Kafka through KAFKA_HOME
	if err != nil {
		return err
	}
	c, err := kafka.Open(context.Background(), cluster.Setup{
		Scenario: &scenario.Scenario{Settings: scenario.DefaultSettings()},
		Clients:  []cluster.Client{{Producer: true, Acks: history.AcksAll}},
	})
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()

	if err := c.Apply(cluster.Action{ID: 1, Do: scenario.Kill, Target: scenario.Brokers(1)}); err != nil {
		return err
	}
	c.Submit(cluster.Request{ID: 1, Kind: history.Send, Value: 42})
	for {
		event, err := c.Next(3 * time.Minute)
		if event == nil {
			return err
		}
		if event.Kind == cluster.Completed {
			state := c.Partition(0)
			fmt.Printf("broker %d leads, with the ISR %v\n", state.Leader, state.ISR)
			fmt.Printf("the send is %v, at offset %d\n", event.Result.Outcome, event.Result.Offset)
			return nil
		}
	}
}
