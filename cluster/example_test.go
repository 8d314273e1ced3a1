package cluster_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/scenario"
)

// A driver submits requests, and then takes events until their outcomes come.
func Example() {
	c, err := model.Kafka().Open(context.Background(), cluster.Setup{
		Scenario: &scenario.Scenario{Settings: scenario.DefaultSettings()},
		Clients:  []cluster.Client{{Producer: true, Acks: history.AcksAll}},
	})
	if err != nil {
		log.Fatal(err)
	}
	c.Submit(cluster.Request{Kind: history.Send, Value: 42})
	for {
		ev, err := c.Next(time.Minute)
		if ev == nil {
			log.Fatal("no outcome: ", err)
		}
		if ev.Kind == cluster.Completed {
			fmt.Println(ev.Result.Outcome, "at offset", ev.Result.Offset)
			break
		}
	}
	if err := c.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: ok at offset 0
}
