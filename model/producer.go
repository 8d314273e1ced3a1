package model

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// producer is the Java producer's Sender: it keeps connections and metadata, and
// moves batches from the accumulators to the brokers.
type producer struct {
	env          *env
	config       *scenario.Config
	rules        rules
	id           producerID
	acks         history.Acks
	batchRecords int

	accumulators []accumulator
	// active lists the accumulators that have work, so that idle ones cost nothing.
	active []*accumulator
	links  []producerLink
	// linked holds the brokers whose links are not closed.
	linked scenario.Nodes
	lastID correlationID
	// round counts the passes over the accumulators.
	round int
	// wakeAt is the earliest time at which something falls due.
	wakeAt  time.Duration
	spare   []*batch
	entries []entry

	room struct { // as in replica
		accumulators             [1]accumulator
		active                   [1]*accumulator
		links                    [4]producerLink
		inFlight                 [4][5]*batch
		batches                  [4]batch
		spare, unfinished, queue [8]*batch
		entries                  [16]entry
	}
}

type linkState uint8

const (
	closed linkState = iota
	connecting
	open
)

// producerLink is the connection to one broker.
type producerLink struct {
	state  linkState
	number int32
	// since is when connecting began, or when a closed link may try again.
	since    time.Duration
	inFlight []*batch
	// requests counts those in flight. Each has at most one batch of a partition.
	requests int
	// filling is the round in which the latest one was begun, and request its number.
	filling int
	request correlationID
}

func newProducer(e *env, acks history.Acks) node {
	s := e.Scenario()
	p := fresh[producer](e)
	p.env, p.id, p.acks = e, noProducer, acks
	p.config, p.rules = &s.Settings.Config, rulesFor(&s.Settings)
	p.batchRecords = recordsIn(s.Settings.BatchBytes, s)
	p.accumulators, p.links = sized(p.room.accumulators[:], s.Settings.PartitionCount()), sized(p.room.links[:], e.Servers()+1)
	p.active, p.spare, p.entries = p.room.active[:0], p.room.spare[:0], p.room.entries[:0]
	for i := range p.room.batches {
		p.spare = append(p.spare, &p.room.batches[i])
	}
	for i := range min(len(p.links), len(p.room.inFlight)) {
		p.links[i].inFlight = p.room.inFlight[i][:0]
	}
	if p.config.Idempotent(acks) {
		p.id = producerID(int(e.ID()) - e.Servers() - 1)
	}
	for i := range p.accumulators {
		a := &p.accumulators[i]
		*a = accumulator{producer: p, partition: history.Partition(i), route: unknownRoute, lastAcked: -1}
		p.refreshMetadata(a)
	}
	p.accumulators[0].batches, p.accumulators[0].queue = p.room.unfinished[:0], p.room.queue[:0]
	return p
}

func (p *producer) Step(ev *event) {
	switch ev.Kind {
	case sim.Submitted:
		p.accumulators[ev.Request.Partition].add(ev.Request)
		if len(p.active) > 1 { // Records that come together go together.
			p.env.SetTimer(0, 0)
			return
		}
	case sim.Received:
		if p.receive(history.BrokerID(ev.From), &ev.Message) && ev.Message.err == noError {
			return
		}
	case sim.Disconnected:
		p.closeLink(history.BrokerID(ev.From), errNetwork)
	}
	p.poll()
}

// receive reports whether the message is only part of a request's answer.
func (p *producer) receive(from history.BrokerID, m *message) (partial bool) {
	l, a := &p.links[from], &p.accumulators[m.partition]
	switch m.api {
	case apiVersions:
		if l.state == connecting && int32(m.id) == l.number {
			l.state = open
		}
	case apiMetadata:
		a.learnLeader(m)
		a.unknown = m.err == errUnknownPartition
		a.askAt = p.env.Now() + p.backoff(a.asked)
		if a.leader != 0 {
			p.connect(a.leader)
		}
	case apiProduce:
		if i := slices.IndexFunc(l.inFlight, func(b *batch) bool { return b.id == m.id }); i >= 0 {
			b := l.inFlight[i]
			l.inFlight = without(l.inFlight, i)
			ofRequest := func(at int) bool { return at >= 0 && at < len(l.inFlight) && l.inFlight[at].request == b.request }
			partial = ofRequest(i-1) || ofRequest(i)
			if !partial {
				l.requests--
			}
			a.receive(b, m)
			if m.err == errNotLeader && m.leaderEpoch > a.epoch {
				a.learnLeader(m)
			}
		}
	}
	return partial
}

// poll does all that is due, and sets the timer for whatever falls due next.
func (p *producer) poll() {
	const idle = time.Duration(1 << 62)
	p.wakeAt = idle
	for b := range p.linked.IDs() {
		l := &p.links[b]
		if len(l.inFlight) > 0 && p.due(l.inFlight[0].sentAt+p.config.RequestTimeout) ||
			l.state == connecting && p.due(l.since+connectTimeout) {
			p.closeLink(b, errTimedOut)
		}
	}
	for _, a := range p.active {
		a.expire()
		p.refreshIfStale(a)
	}
	for more := len(p.active) > 0; more; {
		more = p.drain()
	}
	p.active = slices.DeleteFunc(p.active, func(a *accumulator) bool {
		a.active = len(a.batches) > 0
		return !a.active
	})
	if p.wakeAt == idle {
		p.env.StopTimer(0)
	} else {
		p.env.SetTimer(0, p.wakeAt-p.env.Now())
	}
}

// due reports whether a time has come, and otherwise plans to wake for it.
func (p *producer) due(t time.Duration) bool {
	if t <= p.env.Now() {
		return true
	}
	p.wakeAt = min(p.wakeAt, t)
	return false
}

func (p *producer) refreshIfStale(a *accumulator) {
	if len(a.batches) > 0 && (a.stale || p.env.Now() > a.learntAt+p.config.MetadataMaxAge) && p.due(a.askAt) {
		p.refreshMetadata(a)
		p.due(a.askAt)
	}
}

// drain sends each broker one request, with a batch of every partition that has one ready. It reports whether it sent any.
func (p *producer) drain() (sent bool) {
	p.round++
	for _, a := range p.active {
		if len(a.batches) == 0 || a.leader == 0 || !p.connect(a.leader) {
			continue
		}
		l := &p.links[a.leader]
		if l.filling != p.round && l.requests >= p.config.MaxInFlight {
			continue
		}
		if b := a.next(); b != nil {
			p.send(a, b, l)
			sent = true
		}
	}
	return sent
}

func (p *producer) refreshMetadata(a *accumulator) {
	a.asked++
	a.askAt = p.env.Now() + metadataPatience
	p.env.Send(anyBroker(p.env), message{api: apiMetadata, partition: a.partition})
}

const connectTimeout = 10 * time.Second // socket.connection.setup.timeout.ms

// connect reports whether the link to a broker is open, and works on it if not.
func (p *producer) connect(b history.BrokerID) bool {
	l := &p.links[b]
	if l.state == closed && p.due(l.since) {
		l.state, l.since = connecting, p.env.Now()
		l.number++
		p.linked |= scenario.Brokers(b)
		p.env.Send(address(b), message{api: apiVersions, id: correlationID(l.number)})
		p.due(l.since + connectTimeout)
	}
	return l.state == open
}

// closeLink fails everything in flight on a connection. Any of it may have been stored.
func (p *producer) closeLink(b history.BrokerID, err errorCode) {
	l := &p.links[b]
	if l.state == closed {
		return
	}
	l.state, l.since = closed, p.env.Now()+reconnectBackoff
	p.linked &^= scenario.Brokers(b)
	for _, batch := range l.inFlight {
		batch.accumulator.answered(batch, err, history.NoOffset)
	}
	l.inFlight, l.requests = l.inFlight[:0], 0
	for i := range p.accumulators {
		if a := &p.accumulators[i]; a.leader == b {
			a.stale = true
		}
	}
}

func (p *producer) send(a *accumulator, b *batch, l *producerLink) {
	if cap(p.entries)-len(p.entries) < len(b.sends) {
		p.entries = sim.Make[entry](p.env, max(len(b.sends), 32))[:0]
	}
	start := len(p.entries)
	for i, s := range b.sends {
		p.entries = append(p.entries, entry{
			value: s.value, producer: p.id, producerEpoch: a.producerEpoch, sequence: b.sequence + int32(i), endsBatch: i == len(b.sends)-1,
		})
	}
	p.lastID++
	m := message{api: apiProduce, acks: p.acks, id: p.lastID, connection: l.number, partition: a.partition, entries: p.entries[start:]}
	if l.filling == p.round {
		m.flags = joined
	} else {
		l.filling, l.request = p.round, m.id
	}
	b.id, b.request, b.sentAt = m.id, l.request, p.env.Now()
	p.env.Send(address(a.leader), m)
	if p.acks == history.AcksNone {
		a.answered(b, noError, history.NoOffset) // Success means only that the bytes left.
		return
	}
	if b.id == b.request {
		l.requests++
	}
	l.inFlight = append(l.inFlight, b)
	p.due(b.sentAt + p.config.RequestTimeout)
}

// backoff doubles with each attempt, and varies by a fifth either way.
func (p *producer) backoff(attempts int) time.Duration {
	d := min(p.config.RetryBackoff<<min(max(attempts-1, 0), 16), p.config.RetryBackoffMax)
	return d / 100 * time.Duration(80+p.env.Rand(41))
}
