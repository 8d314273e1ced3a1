package bubble

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	// timeToEnd is how long the goroutines get to end, once the run is over.
	timeToEnd = time.Minute
	// The servers may do this much at one instant. Writes never wait, so nothing else would stop an endless stream.
	maxEffects     = 1 << 17
	maxEffectBytes = 1 << 28
)

// simulation is a cluster of package sim.
type simulation interface {
	cluster.Cluster
	Due() time.Duration
	Events() int64
	Digests(b history.BrokerID) (heard, stored uint64)
}

// world keeps a simulation to the bubble's clock. Each server is a node there, which hands what
// it receives to the server's goroutines. Only the bubble's first goroutine touches the
// simulation: the others post what they want done.
type world struct {
	*backend
	ctx   context.Context
	setup cluster.Setup
	sim   simulation
	began time.Time
	// machines is indexed by server.
	machines []machine
	events   []cluster.Event
	err      error
	alarm    *time.Timer
	posted   chan struct{}
	lastConn atomic.Uint64

	mu          sync.Mutex
	effects     []func()
	effectBytes int
	// crash is the first that any goroutine met.
	crash     *cluster.Crash
	abandoned bool
}

// machine is what outlives a server's process.
type machine struct {
	// host is nil while the process is down.
	host *Host
	// disk is that of the running process, or else of the next.
	disk *Disk
}

func (w *world) open() error {
	w.began, w.alarm, w.posted = time.Now(), time.NewTimer(0), make(chan struct{}, 1)
	s := w.setup.Scenario
	w.machines = make([]machine, 1+s.Settings.BrokerCount())
	for id := range w.machines {
		w.machines[id].disk = newDisk(rng.New(s.Seed, rng.Label("disk"), uint64(id)), w.system.InstantSync)
	}
	setup := w.setup
	if setup.Trace != nil {
		setup.Trace = w.trace
	}
	opened, err := sim.New(sim.System[segment]{Name: w.system.Name, Noun: w.system.Noun, Server: w.boot, Describe: segment.String}).Open(w.ctx, setup)
	if err != nil {
		return err
	}
	w.sim = opened.(simulation)
	time.Sleep(w.sim.Now()) // It has given its nodes a moment to start.
	w.settle()
	return w.err
}

func (w *world) boot(env *sim.Env[segment]) sim.Node[segment] {
	m := &w.machines[env.ID()]
	m.host = newHost(w, env, m.disk)
	m.host.Go(m.host.live)
	return node{m.host}
}

// node is a server's place in the simulation.
type node struct{ *Host }

func (n node) Step(ev *sim.Event[segment]) {
	switch ev.Kind {
	case sim.Received:
		n.receive(ev.From, ev.Channel, &ev.Message)
	case sim.Disconnected:
		n.resetLane(ev.From, ev.Channel)
	case sim.Append, sim.Read:
		n.enqueue(ev)
	}
}

// post has the world's goroutine call f at this same instant, unless the server is dead.
func (w *world) post(h *Host, bytes int, f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case h.dead.Load() || w.abandoned || w.crash != nil:
		return
	case len(w.effects) == maxEffects || w.effectBytes > maxEffectBytes:
		w.crash = &cluster.Crash{Reason: fmt.Sprintf("%s is in a message storm: it wrote %d times, or %d MiB, while no time passed", h.name(), maxEffects, maxEffectBytes>>20)}
	default:
		w.effects, w.effectBytes = append(w.effects, f), w.effectBytes+bytes
	}
	w.wake()
}

func (w *world) fail(crash *cluster.Crash) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.crash == nil {
		w.crash = crash
	}
	w.wake()
}

func (w *world) wake() {
	select {
	case w.posted <- struct{}{}:
	default:
	}
}

// abandon is called from outside, so that a bubble which hangs says no more.
func (w *world) abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.abandoned = true
}

func (w *world) trace(at time.Duration, line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The simulation starts its clients, and a controller that is not there, ahead of the bubble's clock.
	early := at > time.Since(w.began)+time.Microsecond || strings.HasPrefix(line, "controller starts")
	if !w.abandoned && !early {
		w.setup.Trace(at, line)
	}
}

// settle does all that can be done without time passing.
func (w *world) settle() {
	for w.err == nil {
		w.catchUp()
		synctest.Wait()
		effects := w.takeEffects()
		for _, f := range effects {
			f()
		}
		if len(effects) == 0 {
			break
		}
	}
	if w.setup.WatchLogs && w.system.Records != nil && w.err == nil {
		w.reportLogs()
	}
}

// catchUp brings the simulation to the present.
func (w *world) catchUp() {
	for w.err == nil {
		var ev *cluster.Event
		if ev, w.err = w.sim.Next(time.Since(w.began)); ev == nil {
			return
		}
		w.events = append(w.events, *ev)
	}
}

func (w *world) takeEffects() []func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	effects := w.effects
	w.effects, w.effectBytes = nil, 0
	select {
	case <-w.posted:
	default:
	}
	if w.crash != nil && w.err == nil {
		w.err = w.crash
	}
	if w.err != nil {
		return nil
	}
	return effects
}

func (w *world) reportLogs() {
	for id := 1; id < len(w.machines); id++ {
		disk := w.machines[id].disk
		if !disk.takeChange() {
			continue
		}
		for p := range history.Partition(w.setup.Scenario.Settings.PartitionCount()) {
			w.guard("System.Records", func() {
				log := w.system.Records(disk.snapshot(), p)
				w.events = append(w.events, cluster.Event{Kind: cluster.LogChanged, Partition: p, Broker: history.BrokerID(id), Log: log})
			})
		}
	}
}

func (w *world) next(by time.Duration) (*cluster.Event, error) {
	for {
		if len(w.events) == 0 {
			w.settle()
		}
		switch {
		case len(w.events) > 0:
			ev := &w.events[0]
			w.events = w.events[1:]
			return ev, nil
		case w.err != nil:
			return nil, w.err
		case w.sim.Now() >= by:
			return nil, nil
		}
		w.alarm.Reset(min(by, w.sim.Due()) - time.Since(w.began))
		select {
		case <-w.alarm.C:
		case <-w.posted:
		}
		w.err = w.ctx.Err()
	}
}

func (w *world) apply(a cluster.Action) error {
	if err := w.sim.Apply(a); err != nil {
		return err
	}
	switch m := &w.machines[a.Target.First()]; {
	case a.Do == scenario.SlowDisk:
		m.disk.slowDown(a.Delay)
	case a.Do.EndsProcess():
		m.end()
		m.disk = m.disk.after(&a)
	}
	w.settle()
	return nil
}

func (w *world) cure(a cluster.Action) error {
	if a.Do == scenario.SlowDisk {
		w.machines[a.Target.First()].disk.slowDown(-a.Delay)
	}
	return w.sim.Cure(a)
}

func (m *machine) end() {
	if m.host != nil {
		m.host.die()
		m.host = nil
	}
}

func (w *world) close() {
	for id := range w.machines {
		w.machines[id].end()
	}
	time.Sleep(timeToEnd)
	w.takeEffects() // A server may have panicked as it closed.
	if w.sim != nil {
		_ = w.sim.Close() // It only recycles its memory.
	}
}
