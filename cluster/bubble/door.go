package bubble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/internal/virtual"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// door is the cluster as the driver sees it. The driver stays outside the bubble, where it can
// notice a hang, and hands each call in. Between calls the world's goroutine waits on a channel
// from outside, which stops the clock, and every other goroutine is at rest.
type door struct {
	traits cluster.Traits
	world  *world
	bubble *virtual.Bubble
	calls  chan func()
	done   chan struct{}
	// err is set once the bubble takes no more calls.
	err error
	// events is the count as of the last call, for when the world can no longer be looked at.
	events int64
	now    time.Duration
}

func open(ctx context.Context, b *backend, setup cluster.Setup) (cluster.Cluster, error) {
	d := &door{traits: b.Traits(), calls: make(chan func(), 1), done: make(chan struct{}, 1)}
	d.world = &world{ctx: ctx, backend: b, setup: setup}
	d.bubble = virtual.Start(b.system.HangAfter, func() {
		defer d.world.close()
		for call := range d.calls {
			call()
			d.done <- struct{}{}
		}
	})
	if err := d.do(d.world.open); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// do calls f inside the bubble.
func (d *door) do(f func() error) error {
	if d.err != nil {
		return d.err
	}
	var err error
	d.calls <- func() { err = f() }
	if d.err = d.explain(d.bubble.Await(d.done)); d.err != nil {
		return d.err
	}
	if w := d.world.sim; w != nil {
		d.now, d.events = w.Now(), w.Events()
	}
	return err
}

// explain turns a stuck bubble into a finding.
func (d *door) explain(err error) error {
	stuck, ok := errors.AsType[*virtual.Stuck](err)
	switch {
	case !ok:
		return err
	case stuck.Hung:
		d.world.abandon()
		return &cluster.Hang{Reason: stuck.Reason, Stacks: stuck.Stacks, Scenario: d.world.setup.Scenario}
	default:
		return &cluster.Crash{Reason: fmt.Sprintf("%s, though every %s had been closed for %s", stuck.Reason, d.traits.Noun, timeToEnd), Stack: stuck.Stacks}
	}
}

func (d *door) Now() time.Duration { return d.now }

// Events counts the messages, calls and timers of the network and the clients.
func (d *door) Events() int64 { return d.events }

func (d *door) Partition(p history.Partition) *cluster.PartitionState {
	return d.world.sim.Partition(p)
}

func (d *door) Ready(b history.BrokerID) bool { return d.world.sim.Ready(b) }

func (d *door) Submit(r cluster.Request) {
	_ = d.do(func() error { // Next returns the error again.
		d.world.sim.Submit(r)
		return nil
	})
}

func (d *door) Apply(a cluster.Action) error {
	if !d.traits.Supports(a.Do) || a.Traffic != scenario.AllTraffic || a.Target&scenario.Controller != 0 && !a.Do.OnNetwork() {
		return fmt.Errorf("%s: %w", a.Do, cluster.ErrUnsupported)
	}
	return d.do(func() error { return d.world.apply(a) })
}

func (d *door) Cure(a cluster.Action) error { return d.do(func() error { return d.world.cure(a) }) }

func (d *door) Next(by time.Duration) (*cluster.Event, error) {
	var ev *cluster.Event
	err := d.do(func() (err error) {
		ev, err = d.world.next(by)
		return err
	})
	if err != nil {
		return nil, err
	}
	return ev, nil
}

// Close reports what goes wrong as the servers end, unless the run had failed already: it may only follow from that.
func (d *door) Close() error {
	usable := d.err == nil
	sound := usable && d.world.err == nil
	close(d.calls)
	if !usable {
		return nil
	}
	switch err := d.explain(d.bubble.Await(nil)); {
	case errors.As(err, new(*cluster.Hang)):
		return err
	case sound:
		return cmp.Or(d.world.err, err)
	default:
		return nil
	}
}
