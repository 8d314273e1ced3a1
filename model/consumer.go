package model

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

// metadataPatience is how long a client waits for one broker's metadata before it asks another.
const metadataPatience = 2 * time.Second

// consumer reads up to the high watermark. Each request is one attempt; whoever
// submitted it decides whether to try again.
type consumer struct {
	env        *env
	partitions []consumerPartition
	records    []history.Record

	request cluster.Request
	busy    bool
	// deleting says that a DeleteRecords request has gone out, and may take effect.
	deleting bool
	id       correlationID
	awaiting sim.NodeID
	room     [1]consumerPartition
}

type consumerPartition struct {
	route
	position history.Offset
	// lastEpoch is that of the last record consumed, and validated is the leader
	// epoch under which the position was last known to exist.
	lastEpoch, validated history.LeaderEpoch
}

func newConsumer(e *env) node {
	c := fresh[consumer](e)
	c.env = e
	c.partitions = sized(c.room[:], e.Scenario().Settings.PartitionCount())
	for p := range c.partitions {
		c.partitions[p] = consumerPartition{route: unknownRoute, lastEpoch: history.NoEpoch}
	}
	return c
}

func (c *consumer) Step(ev *event) {
	switch {
	case ev.Kind == sim.Submitted:
		c.begin(ev.Request)
	case !c.busy:
	case ev.Kind == sim.Received && ev.Message.id == c.id:
		c.receive(&ev.Message)
	case ev.Kind == sim.Fired:
		c.fail(errTimedOut)
	case ev.Kind == sim.Disconnected && ev.From == c.awaiting:
		c.fail(errNetwork)
	}
}

func (c *consumer) current() *consumerPartition { return &c.partitions[c.request.Partition] }

func (c *consumer) fromStart() bool { return c.request.Kind == history.FinalRead || c.request.Rewind }

func (c *consumer) begin(r *cluster.Request) {
	c.request, c.busy, c.deleting = *r, true, false
	p := c.current()
	if c.fromStart() {
		p.position, p.lastEpoch = 0, history.NoEpoch
	}
	switch {
	case r.Broker != 0:
		c.ask(address(r.Broker), message{api: apiMetadata}, metadataPatience)
	case p.stale || c.fromStart():
		c.ask(anyBroker(c.env), message{api: apiMetadata}, metadataPatience)
	default:
		c.askLeader()
	}
}

func (c *consumer) ask(to sim.NodeID, m message, patience time.Duration) {
	c.id++
	m.id, m.partition, c.awaiting = c.id, c.request.Partition, to
	c.env.Send(to, m)
	c.env.SetTimer(0, patience)
}

func (c *consumer) askLeader() {
	p := c.current()
	m := message{api: apiFetch, leaderEpoch: p.epoch, offset: p.position, epoch: p.lastEpoch}
	switch {
	case c.request.Kind == history.Delete:
		m.api, m.offset, c.deleting = apiDeleteRecords, c.request.Offset, true
	case c.request.Kind == history.LatestOffset:
		m.api = apiListOffsets
	case p.lastEpoch != history.NoEpoch && p.validated != p.epoch:
		m.api = apiOffsetForLeaderEpoch
	case c.fromStart():
		m.flags = fromStart
	}
	c.ask(address(p.leader), m, c.env.Scenario().Settings.RequestTimeout)
}

func (c *consumer) receive(m *message) {
	p := c.current()
	switch {
	case m.api == apiDeleteRecords && m.err == noError:
		c.finish(cluster.Result{Outcome: history.OK, Epoch: history.NoEpoch, Server: p.leader})
	case m.err == errOffsetOutOfRange && m.api == apiDeleteRecords:
		c.deleting = false
		c.fail(m.err)
	case m.err == errOffsetOutOfRange && c.env.Scenario().Settings.ResetToEarliest:
		c.moveBack(m.logStart)
		c.fail(m.err)
	case m.err == errOffsetOutOfRange:
		c.moveBack(m.highWatermark)
		c.fail(m.err)
	case m.err != noError:
		c.fail(m.err)
	case m.api == apiMetadata:
		p.learn(m)
		if p.leader == 0 || c.request.Broker != 0 && c.request.Broker != p.leader {
			c.fail(errLeaderNotAvailable)
		} else {
			c.askLeader()
		}
	case m.api == apiOffsetForLeaderEpoch:
		if p.validated = p.epoch; m.offset != history.NoOffset && m.offset < p.position {
			c.moveBack(m.offset) // Records that it read are gone, and Kafka's consumer says nothing.
		}
		c.askLeader()
	case m.api == apiListOffsets:
		c.finish(cluster.Result{Outcome: history.OK, Offset: m.offset, Epoch: p.epoch})
	case c.request.Kind == history.FinalRead && m.highWatermark < m.offset:
		c.fail(errOffsetNotAvailable)
	default:
		p.position = max(p.position, m.logStart)
		c.consume(m.entries)
	}
}

func (c *consumer) moveBack(to history.Offset) {
	p := c.current()
	p.position, p.lastEpoch = to, history.NoEpoch
	c.env.Mark(markConsumerRewound, c.request.Partition, p.leader)
}

func (c *consumer) consume(entries []entry) {
	p := c.current()
	result := cluster.Result{Outcome: history.OK, Offset: p.position, Epoch: p.epoch}
	if n := len(entries); n > 0 {
		if cap(c.records)-len(c.records) < n {
			c.records = make([]history.Record, 0, max(n, min(2*cap(c.records), 256), 16))
		}
		start := len(c.records)
		c.records = appendRecords(c.records, p.position, entries)
		result.Records = c.records[start:len(c.records):len(c.records)]
		p.position, p.lastEpoch, p.validated = p.position+history.Offset(n), entries[n-1].epoch, p.epoch
	}
	c.finish(result)
}

func (c *consumer) fail(err errorCode) {
	c.current().stale = err != errOffsetNotAvailable
	result := cluster.Result{Outcome: history.Fail, Offset: history.NoOffset, Epoch: history.NoEpoch, Error: err.String()}
	if c.deleting {
		result.Outcome = history.Info
	}
	c.finish(result)
}

func (c *consumer) finish(result cluster.Result) {
	result.ID, c.busy = c.request.ID, false
	c.env.StopTimer(0)
	c.env.Complete(result)
}
