package sim

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Limits that tell a runaway system from a busy one.
const (
	maxEvents          = 200_000_000
	maxParcels         = 1 << 18
	maxTimersPerSecond = 50_000
)

// Labels of the random streams.
const (
	streamWorld uint64 = iota
	streamLink
	streamNode
	streamHost
	streamQuorum
)

// world is one simulated cluster.
type world[M any] struct {
	backend *backend[M]
	system  *System[M]
	ctx     context.Context
	setup   cluster.Setup
	servers int
	// copier is nil if the nodes are trusted to share nothing.
	copier        *copier
	messageLayout *layout

	now     time.Duration
	queue   queue
	parcels []parcel[M]
	free    int32 // the first parcel of those not in use, or noParcel
	nodes   []Env[M]
	links   [][channels]link // by sender, and then by receiver
	traps   []trap
	mishaps []mishap
	// hits lists the hazards that have been marked once and for all.
	hits   []scenario.Action
	roster []Server[M]
	quorum *quorum // nil if one controller stands for it
	// latency is this world's usual network delay, and syncTime its usual fsync.
	latency, syncTime time.Duration

	started   bool
	observed  bool // for a trace, or for Digests
	datagrams bool
	impaired  int16 // how many network faults are in force
	views     []view
	memory    memory
	scratch   []history.Record
	tails     [scenario.MaxBrokers + 1][]history.Record
	outbox    []cluster.Event
	read      int // how much of outbox Next has returned
	local     Event[M]
	request   cluster.Request
	current   NodeID   // whose code is running, to blame a panic on
	heard     []uint64 // by node, once Digests has been called
	events    int64
	err       error
}

func newWorld[M any](b *backend[M]) *world[M] {
	w := &world[M]{backend: b, system: &b.system}
	// The model of Kafka shares memory on purpose, for speed.
	if isKafka := b.system.Release != "" && b.system.Noun == ""; !isKafka {
		w.copier = newCopier()
		w.messageLayout = w.copier.layoutOf(reflect.TypeFor[M]())
	}
	return w
}

func (w *world[M]) reset(ctx context.Context, setup cluster.Setup) {
	s := setup.Scenario
	servers := s.Settings.BrokerCount()
	count := 1 + servers + len(setup.Clients)
	draw := rng.New(s.Seed, streamWorld)
	*w = world[M]{
		backend: w.backend, system: w.system, ctx: ctx, setup: setup, servers: servers, datagrams: w.system.Hazards.Datagrams,
		queue: w.queue.emptied(), parcels: w.parcels[:0], free: noParcel, outbox: w.outbox[:0], scratch: w.scratch, tails: w.tails,
		nodes:    slices.Grow(w.nodes[:0], count)[:count],
		links:    slices.Grow(w.links[:0], count*count)[:count*count],
		views:    w.views[:0],
		memory:   w.memory,
		observed: setup.Trace != nil,
		copier:   w.copier, messageLayout: w.messageLayout,
		latency:  draw.LogBetween(100*time.Microsecond, 3200*time.Microsecond),
		syncTime: draw.LogBetween(250*time.Microsecond, 16*time.Millisecond),
	}
	clear(w.links)
	for _, s := range w.memory {
		s.reset()
	}
	for i := range w.nodes {
		n := &w.nodes[i]
		*n = Env[M]{
			world: w, id: NodeID(i), beliefs: n.beliefs[:0], timers: n.timers[:0], backlog: n.backlog[:0], reports: n.reports[:0],
			links: w.links[i*count : (i+1)*count],
			rand:  rng.New(s.Seed, streamNode, uint64(i)),
			host:  host{owner: n, now: &w.now, memory: &w.memory, copier: w.copier, rand: rng.New(s.Seed, streamHost, uint64(i)), syncTime: w.syncTime},
			disk:  n.disk,
		}
		if n.disk.host != &n.host { // The nodes have moved, or this one is new.
			n.disk = Disk{host: &n.host}
		}
		n.disk.removeFiles()
		n.disk.wipe()
		if s.Settings.LogDirs > 1 && i >= 1 && i <= servers {
			n.volumes = newVolumes(&s.Settings)
		}
	}
	if s.Settings.ControllerCount() > 0 {
		w.quorum = newQuorum(s)
		w.nodes[ControllerID].heldDown = true // Only an election starts it again.
	}
	for p := range history.Partition(s.Settings.PartitionCount()) {
		w.views = append(w.views, newView(s.Settings.Replicas(p)))
	}
}

// start boots the servers, waits for the controller to create the topics, and
// gives the clients time to connect.
func (w *world[M]) start() (err error) {
	defer w.recoverCrash(&err)
	for i := range w.servers + 1 {
		w.boot(&w.nodes[i])
	}
	for w.system.Controller != nil && w.views[len(w.views)-1].Leader == 0 && w.err == nil {
		if w.queue.first() >= keyAt(time.Hour+tick) {
			return &cluster.Crash{Reason: "the controller never reported a leader"}
		}
		w.outbox = w.outbox[:0]
		w.runUntilNews(keyAt(time.Hour + tick))
	}
	w.runFor(20 * (w.latency + w.syncTime))
	for i := w.servers + 1; i < len(w.nodes); i++ {
		w.boot(&w.nodes[i])
	}
	w.runFor(20 * w.latency)
	w.outbox, w.started = w.outbox[:0], true
	return w.err
}

func (w *world[M]) runFor(d time.Duration) {
	end := ceil(w.now + d)
	for w.queue.first() < keyAt(end+tick) && w.err == nil {
		w.outbox = w.outbox[:0]
		w.runUntilNews(keyAt(end + tick))
	}
	w.now = end
}

func (w *world[M]) recoverCrash(err *error) {
	switch cause := recover().(type) {
	case nil:
		return
	case *cluster.Crash:
		w.err = &cluster.Crash{Reason: w.name(w.current) + " " + cause.Reason, Stack: cause.Stack}
	case refusal:
		w.err = errors.New(w.name(w.current) + " " + string(cause))
	case *cluster.Hang:
		w.err = &cluster.Hang{Reason: w.name(w.current) + " " + cause.Reason, Stacks: cause.Stacks, Scenario: w.setup.Scenario}
	default:
		w.err = &cluster.Crash{Reason: fmt.Sprintf("%s panicked: %v", w.name(w.current), cause), Stack: string(debug.Stack())}
	}
	*err = w.err
}

func (w *world[M]) runaway(format string, n NodeID) {
	w.err = &cluster.Crash{Reason: fmt.Sprintf(format, w.name(n))}
}

func (w *world[M]) Now() time.Duration { return w.now }

// Due returns when something next happens by itself, for whoever keeps the world to a real clock.
func (w *world[M]) Due() time.Duration { return w.queue.first().time() }

// Events counts the events that nodes have handled.
func (w *world[M]) Events() int64 { return w.events }

func (w *world[M]) Submit(r cluster.Request) {
	defer w.recoverCrash(&w.err)
	w.request = r
	ev := w.localEvent(Submitted)
	ev.Request = &w.request
	w.run(&w.nodes[w.servers+1+int(r.Client)], ev)
	ev.Request = nil
}

func (w *world[M]) localEvent(kind EventKind) *Event[M] {
	w.local.Kind = kind
	return &w.local
}

func (w *world[M]) Next(by time.Duration) (*cluster.Event, error) {
	if w.read == len(w.outbox) {
		w.outbox, w.read = w.outbox[:0], 0
		if w.now >= 2*scenario.MaxSpan && w.err == nil {
			w.err = errors.New("the run has passed its limit of 48 simulated hours")
		}
		by = ceil(min(max(by, 0), 2*scenario.MaxSpan))
		if end := keyAt(by + tick); w.queue.first() < end {
			w.runUntilNews(end)
		}
		if len(w.outbox) == 0 && w.err == nil {
			w.now = max(w.now, by)
			return nil, nil
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	w.read++
	return &w.outbox[w.read-1], nil
}

// runUntilNews handles the keys below end, until there is something to tell the driver.
func (w *world[M]) runUntilNews(end key) {
	defer w.recoverCrash(&w.err)
	for k := w.queue.first(); k < end && len(w.outbox) == 0 && w.err == nil; k = w.queue.first() {
		w.queue.dropFirst()
		w.now = k.time()
		if k.isTimer() {
			w.expire(&w.nodes[k.node()], k)
			continue
		}
		index := k.parcel()
		p := &w.parcels[index]
		if n := &w.nodes[p.to]; p.unhindered() && n.node != nil && n.free() {
			w.run(n, &p.Event)
			w.release(index)
		} else {
			w.arrive(index)
		}
	}
}

// run gives one event to a node that is free to take it.
func (w *world[M]) run(n *Env[M], ev *Event[M]) {
	w.current, n.clock = n.id, w.now
	if w.observed {
		w.observe(n, ev)
	}
	n.node.Step(ev)
	if n.dirty && w.setup.WatchLogs {
		w.reportLogs(n)
	}
	if w.system.Invariant != nil {
		w.checkInvariant(n)
	}
	if w.events++; w.events&0xffff == 0 {
		w.checkLimits()
	}
}

func (w *world[M]) observe(n *Env[M], ev *Event[M]) {
	if w.setup.Trace != nil {
		w.traceEvent(n, ev)
	}
	if w.heard != nil {
		w.hear(n.id, ev)
	}
}

func (w *world[M]) checkLimits() {
	if w.err != nil {
		return
	}
	if w.err = w.ctx.Err(); w.events > maxEvents {
		w.runaway("the run passed its limit of 200,000,000 events, the last on %s", w.current)
	}
}

func (w *world[M]) Partition(p history.Partition) *cluster.PartitionState {
	return &w.views[p].PartitionState
}

func (w *world[M]) Ready(b history.BrokerID) bool {
	n := &w.nodes[b]
	return n.node != nil && (n.ready || w.system.Controller == nil)
}

func (w *world[M]) endLives() {
	for i := range w.nodes {
		w.nodes[i].endLife()
	}
}

func (w *world[M]) Close() error {
	w.endLives()
	if w.err == nil {
		w.backend.worlds.Put(w)
	}
	return nil
}
