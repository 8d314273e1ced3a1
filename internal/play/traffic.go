package play

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
	"github.com/ackcheck/ackcheck/workloads"
)

// maxOutstanding is how many sends a producer leaves unanswered before it waits,
// as an application does when the producer's buffer is full.
const maxOutstanding = 6

// shortestPause keeps a client whose requests fail at once from stopping the clock.
const shortestPause = time.Millisecond

var stockWorkloads = workloads.Stock()

// traffic paces a workload's clients: the producers from 0, and then the consumers.
type traffic struct {
	workload   workloads.Workload
	sizes      scenario.Workload
	seed       uint64
	partitions int
	backup     time.Duration
	clients    []client
	// readyAt is when each client is due, or Never while it must wait for an outcome.
	readyAt []time.Duration
	sent    int
	// catchUp is how far behind its pace a producer may fall and still make up for it.
	catchUp time.Duration
	// due is when next will have a request.
	due  time.Duration
	held bool
}

type client struct {
	next       func() workloads.Request
	due, pause time.Duration
	// It makes a request only while outstanding is below limit.
	outstanding, limit int
}

// BackupClient is the consumer that stands for a scenario's backup, if it has one.
func BackupClient(s *scenario.Scenario) history.ClientID {
	return history.ClientID(s.Workload.Producers + s.Workload.Consumers)
}

func clientsOf(s *scenario.Scenario) int {
	if s.Backup > 0 {
		return int(BackupClient(s)) + 1
	}
	return int(BackupClient(s))
}

// backUp reads each partition in turn, and then rests for its lag.
func backUp(partitions int, lag time.Duration) func() workloads.Request {
	p := -1
	return func() workloads.Request {
		p = (p + 1) % partitions
		r := workloads.Request{Kind: history.Poll, Partition: history.Partition(p)}
		if p == partitions-1 {
			r.Pause = lag
		}
		return r
	}
}

// reset readies the traffic for a scenario, keeping its memory. Nothing is due until start.
func (t *traffic) reset(s *scenario.Scenario, custom []workloads.Workload) error {
	*t = traffic{
		sizes: s.Workload, seed: s.Seed, partitions: s.Settings.PartitionCount(), backup: s.Backup,
		clients: t.clients[:0], readyAt: t.readyAt[:0], due: history.Never,
	}
	for i := range clientsOf(s) {
		c := client{due: history.Never, limit: 1}
		if t.produces(i) {
			c.limit = maxOutstanding
		}
		t.clients = append(t.clients, c)
		t.readyAt = append(t.readyAt, history.Never)
	}
	known, name := stockWorkloads, string(cmp.Or(s.Workload.Shape, scenario.Steady))
	if s.Workload.Custom != "" {
		known, name = custom, s.Workload.Custom
	}
	i := slices.IndexFunc(known, func(w workloads.Workload) bool { return w.Name() == name })
	if i < 0 {
		return fmt.Errorf("the workload %q is written in Go, so only a program that passes it in its options can play this scenario", name)
	}
	t.workload = known[i]
	return nil
}

// sustain makes the producers hold their mean rate, however coarse the timers and slow the answers.
func (t *traffic) sustain() {
	const window = 2 * time.Second
	t.catchUp, t.sizes.Records = window/4, cmp.Or(t.sizes.Records, math.MaxInt)
	for i := range t.sizes.Producers {
		t.clients[i].limit = max(maxOutstanding, int(window/t.sizes.Interval))
	}
}

// warmUp returns the sends that go before the first fault: one from each
// producer, or in a cold start from the first alone, and one to each partition.
func (t *traffic) warmUp() []cluster.Request {
	producers := t.sizes.Producers
	if producers == 0 {
		return nil
	}
	if t.sizes.ColdStart {
		producers = 1
	}
	sends := make([]cluster.Request, max(producers, t.partitions))
	for i := range sends {
		sends[i] = request(history.Send, history.ClientID(i%producers), history.Partition(i%t.partitions))
		t.clients[i%producers].outstanding++
	}
	t.sent += len(sends)
	return sends
}

func (t *traffic) start(now time.Duration) {
	for i := range t.clients {
		c, rand := &t.clients[i], rng.New(t.seed, rng.Label("client"), uint64(i))
		if i == t.sizes.Producers+t.sizes.Consumers {
			c.due, c.next = now+t.backup, backUp(t.partitions, t.backup)
			t.update(i)
			continue
		}
		c.due = now + rand.Between(0, t.sizes.Interval)
		if t.sizes.ColdStart && i > 0 && t.produces(i) {
			c.due = now + rand.LogBetween(time.Second, 32*time.Second)
		}
		c.next = t.workload.Start(workloads.Client{
			ID: history.ClientID(i), Producer: t.produces(i), Partitions: t.partitions, Sizes: t.sizes, Seed: rand.State(),
		})
		t.update(i)
	}
	if t.sentAll() {
		t.stopProducers()
	}
	t.plan()
}

func (t *traffic) stop() { t.clients, t.due = t.clients[:0], history.Never }

func (t *traffic) produces(i int) bool { return i < t.sizes.Producers }

func (t *traffic) plan() {
	due := history.Never
	for _, at := range t.readyAt {
		due = min(due, at)
	}
	if t.held {
		due = history.Never
	}
	t.due = due
}

// hold keeps every client from its next request, or lets them go on.
func (t *traffic) hold(on bool) {
	t.held = on
	t.plan()
}

// update notes when a client can make its next request.
func (t *traffic) update(i int) {
	c := &t.clients[i]
	t.readyAt[i] = c.due
	if c.outstanding >= c.limit {
		t.readyAt[i] = history.Never
	}
}

// stopProducers ends the sends, once the workload has had all its records.
func (t *traffic) stopProducers() {
	for i := range t.sizes.Producers {
		t.clients[i].limit = 0
		t.update(i)
	}
}

func (t *traffic) sentAll() bool { return t.sent >= cmp.Or(t.sizes.Records, scenario.MaxRecords) }

// next returns a request that is due, without its ID and value.
func (t *traffic) next(now time.Duration) (cluster.Request, error) {
	i := 0
	for t.readyAt[i] > now {
		i++
	}
	c := &t.clients[i]
	r := c.next()
	reads := r.Kind == history.Poll || r.Kind == history.LatestOffset
	switch {
	case r.Partition < 0 || int(r.Partition) >= t.partitions:
		return cluster.Request{}, fmt.Errorf("the workload %q chose partition %d, and the last is %d", t.workload.Name(), r.Partition, t.partitions-1)
	case t.produces(i) && r.Kind != history.Send || !t.produces(i) && !reads:
		return cluster.Request{}, fmt.Errorf("the workload %q gave client %d a %s: producers send, and consumers poll or ask for the latest offset", t.workload.Name(), i, r.Kind)
	}
	c.pause = min(r.Pause, scenario.MaxSpan)
	if t.produces(i) {
		t.sent++
		c.due = max(c.due, now-t.catchUp) + c.pause
	}
	c.outstanding++
	t.update(i)
	if t.produces(i) && t.sentAll() {
		t.stopProducers()
	}
	t.plan()
	return request(r.Kind, history.ClientID(i), r.Partition), nil
}

// answered takes in the outcome of any client's request.
func (t *traffic) answered(id history.ClientID, now time.Duration) {
	if int(id) >= len(t.clients) {
		return
	}
	c := &t.clients[id]
	c.outstanding--
	if !t.produces(int(id)) {
		c.due = now + max(c.pause, shortestPause)
	}
	t.update(int(id))
	t.plan()
}
