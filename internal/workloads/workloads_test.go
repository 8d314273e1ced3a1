package workloads_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/workloads"
	"github.com/ackcheck/ackcheck/scenario"
)

func ExampleGenerator() {
	s := &scenario.Scenario{Settings: scenario.DefaultSettings()}
	s.Workload = scenario.Workload{Shape: scenario.Steady, Producers: 1, Interval: time.Second, Records: 3}
	var g workloads.Generator
	g.Reset(s)
	g.Start(0)
	sends := 0
	for ; g.Due() != history.Never; sends++ {
		now := g.Due()
		g.Done(g.Next(now).Client, now)
	}
	fmt.Println(sends, "sends")
	// Output: 3 sends
}

func TestDrawnWorkloadsAreValidAndReachEveryPartition(t *testing.T) {
	for seed := range uint64(100) {
		s := &scenario.Scenario{Seed: seed, Settings: scenario.DefaultSettings(), Workload: workloads.Draw(seed, 4)}
		s.Settings.Topics[0].Partitions = 4
		assert.NoError(t, s.Validate())
		var g workloads.Generator
		g.Reset(s)
		g.Start(0)
		written := map[history.Partition]bool{}
		for now := g.Due(); now < 5*time.Minute; now = g.Due() {
			r := g.Next(now)
			written[r.Partition] = written[r.Partition] || r.Kind == history.Send
			g.Done(r.Client, now)
		}
		assert.Equal(t, map[history.Partition]bool{0: true, 1: true, 2: true, 3: true}, written, "seed %d", seed)
	}
}

func TestAProducerWaitsWhenNothingIsAnswered(t *testing.T) {
	var g workloads.Generator
	g.Reset(&scenario.Scenario{Settings: scenario.DefaultSettings(), Workload: scenario.Workload{Producers: 1, Interval: time.Second}})
	g.Start(0)
	for range 6 {
		g.Next(g.Due())
	}
	assert.Equal(t, history.Never, g.Due())
	g.Done(0, time.Minute)
	assert.NotEqual(t, history.Never, g.Due())
}
