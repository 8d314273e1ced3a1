package workloads

import (
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Stock returns the workloads that every search draws from: one for each scenario.Shape.
func Stock() []Workload { return []Workload{shape(scenario.Steady), shape(scenario.Bursty)} }

type shape scenario.Shape

func (s shape) Name() string { return string(s) }

func (s shape) Start(c Client) func() Request {
	client := &stockClient{Client: c, rand: rng.Resume(c.Seed), bursty: s == shape(scenario.Bursty)}
	if !c.Producer {
		return client.read
	}
	if c.Sizes.ColdStart && c.ID > 0 {
		client.burst = longestBurst
	}
	return client.send
}

const longestBurst = 6

type stockClient struct {
	Client
	rand   rng.Rand
	bursty bool
	burst  int // sends left in the current burst
}

func (c *stockClient) anyPartition() history.Partition {
	return history.Partition(c.rand.N(c.Partitions))
}

func (c *stockClient) read() Request {
	return Request{
		Partition: c.anyPartition(),
		Kind:      rng.Weighted[history.Kind]{{2, history.Poll}, {1, history.LatestOffset}}.Pick(&c.rand),
		Pause:     c.rand.LogBetween(125*time.Millisecond, 4*time.Second),
	}
}

func (c *stockClient) send() Request {
	r := Request{Kind: history.Send, Partition: history.Partition(int(c.ID) % c.Partitions)}
	if c.Sizes.Keyed || c.Sizes.Producers < c.Partitions {
		r.Partition = c.anyPartition()
	}
	switch mean := c.Sizes.Interval; {
	case c.burst > 0:
		c.burst--
		r.Pause = c.rand.Between(0, min(mean, 10*time.Millisecond))
	case c.bursty:
		c.burst = c.rand.N(longestBurst)
		r.Pause = c.rand.Between(0, 7*mean)
	default:
		r.Pause = c.rand.Between(mean/2, mean*3/2)
	}
	return r
}
