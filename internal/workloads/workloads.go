// Package workloads decides what clients do, and when. It emits requests as
// values and never waits.
package workloads

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// maxOutstanding is how many sends a producer leaves unanswered before it waits,
// as an application does when the producer's buffer is full.
const maxOutstanding = 6

// Draw returns the workload that a seed stands for, on that many partitions.
func Draw(seed uint64, partitions int) scenario.Workload {
	r := rng.New(seed, rng.Label("workload"))
	w := scenario.Workload{
		Shape:       rng.Pick(&r, scenario.Steady, scenario.Bursty),
		Producers:   rng.Pick(&r, 1, 1, 2, 2, 3, 5),
		Consumers:   rng.Pick(&r, 0, 1, 1, 2),
		RecordBytes: rng.Pick(&r, 0, 0, 20_000, 600_000),
		ColdStart:   r.OneIn(8),
	}
	w.Keyed = partitions > w.Producers || partitions > 1 && r.OneIn(2)
	w.Interval = rng.Pick[time.Duration](&r, 250, 500, 1000, 1000, 2000, 4000) * time.Millisecond * time.Duration(w.Producers)
	return w
}

// Reader returns the workload for schedules that make their own writes. Without
// a consumer, a history of acks 0 or 1 would be linearizable whatever happened.
func Reader() scenario.Workload {
	return scenario.Workload{Shape: scenario.Steady, Consumers: 1, Interval: 200 * time.Millisecond}
}

// Generator runs one workload. Its producers are the clients from 0, and its
// consumers follow them.
type Generator struct {
	workload   scenario.Workload
	partitions int
	clients    []client
	sent       int
	due        time.Duration
}

type client struct {
	rand        rng.Rand
	due         time.Duration
	outstanding int
	burst       int // sends left in the current burst
}

// Reset readies the generator for a scenario, keeping its memory. It emits
// nothing until Start.
func (g *Generator) Reset(s *scenario.Scenario) {
	*g = Generator{workload: s.Workload, partitions: s.Settings.PartitionCount(), clients: g.clients[:0], due: history.Never}
	for i := range s.Workload.Producers + s.Workload.Consumers {
		g.clients = append(g.clients, client{rand: rng.New(s.Seed, rng.Label("client"), uint64(i)), due: history.Never})
	}
}

// WarmUp returns the sends that go before the first fault: one from each
// producer, or in a cold start from the first alone, and one to each partition.
func (g *Generator) WarmUp() []cluster.Request {
	producers := g.workload.Producers
	if producers == 0 {
		return nil
	}
	if g.workload.ColdStart {
		producers = 1
	}
	sends := make([]cluster.Request, max(producers, g.partitions))
	for i := range sends {
		sends[i] = cluster.Request{Kind: history.Send, Client: history.ClientID(i % producers), Partition: history.Partition(i % g.partitions)}
		g.clients[i%producers].outstanding++
	}
	g.sent += len(sends)
	return sends
}

// Start begins the random traffic.
func (g *Generator) Start(now time.Duration) {
	for i := range g.clients {
		c := &g.clients[i]
		c.due = now + c.rand.Between(0, g.workload.Interval)
		if g.workload.ColdStart && i > 0 && i < g.workload.Producers {
			c.due, c.burst = now+c.rand.LogBetween(time.Second, 32*time.Second), maxOutstanding
		}
	}
	g.plan()
}

// Stop ends it.
func (g *Generator) Stop() { g.clients, g.due = g.clients[:0], history.Never }

// Due returns when Next will have a request.
func (g *Generator) Due() time.Duration { return g.due }

func (g *Generator) ready(i int) bool {
	if i >= g.workload.Producers {
		return g.clients[i].outstanding == 0
	}
	return g.clients[i].outstanding < maxOutstanding && (g.sent < g.workload.Records || g.workload.Records == 0 && g.sent < scenario.MaxRecords)
}

func (g *Generator) plan() {
	g.due = history.Never
	for i := range g.clients {
		if g.ready(i) {
			g.due = min(g.due, g.clients[i].due)
		}
	}
}

// Next returns a request that is due, without its ID and value. Call it only once Due has come.
func (g *Generator) Next(now time.Duration) cluster.Request {
	i := 0
	for !g.ready(i) || g.clients[i].due > now {
		i++
	}
	c := &g.clients[i]
	r := cluster.Request{Kind: history.Send, Client: history.ClientID(i), Partition: history.Partition(i % g.partitions)}
	if g.workload.Keyed || i >= g.workload.Producers || g.workload.Producers < g.partitions {
		r.Partition = history.Partition(c.rand.N(g.partitions))
	}
	if i < g.workload.Producers {
		g.sent++
		c.due = now + g.pause(c)
	} else {
		r.Kind = rng.Pick(&c.rand, history.Poll, history.Poll, history.LatestOffset)
	}
	c.outstanding++
	g.plan()
	return r
}

// pause draws the time to a producer's next send.
func (g *Generator) pause(c *client) time.Duration {
	mean := g.workload.Interval
	switch {
	case c.burst > 0:
		c.burst--
		return c.rand.Between(0, min(mean, 10*time.Millisecond))
	case g.workload.Shape == scenario.Bursty:
		c.burst = c.rand.N(6)
		return c.rand.Between(0, 7*mean)
	default:
		return c.rand.Between(mean/2, mean*3/2)
	}
}

// Done tells the generator that a request of any client has its outcome.
func (g *Generator) Done(id history.ClientID, now time.Duration) {
	if int(id) >= len(g.clients) {
		return
	}
	c := &g.clients[id]
	if c.outstanding--; int(id) >= g.workload.Producers {
		c.due = now + c.rand.LogBetween(125*time.Millisecond, 4*time.Second)
	}
	g.plan()
}
