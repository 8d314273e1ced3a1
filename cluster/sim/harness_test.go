package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

type (
	env   = sim.Env[int]
	event = sim.Event[int]
	step  func(*event)
)

func (f step) Step(ev *event) { f(ev) }

// rig is a world of three servers and one stock client, driven by hand.
type rig struct {
	cluster.Cluster
	t       *testing.T
	results []cluster.Result
	events  []cluster.Event
}

func open(t *testing.T, seed uint64, server func(*env) step) *rig {
	t.Helper()
	return openSystem(t, seed, sim.System[int]{}, cluster.Setup{}, server)
}

func openSystem(t *testing.T, seed uint64, system sim.System[int], setup cluster.Setup, server func(*env) step) *rig {
	t.Helper()
	system.Server = func(e *env) sim.Node[int] { return server(e) }
	setup.Scenario = &scenario.Scenario{Seed: seed, Settings: scenario.DefaultSettings()}
	setup.Clients = []cluster.Client{{Producer: true}}
	c, err := sim.New(system).Open(t.Context(), setup)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	return &rig{Cluster: c, t: t}
}

func (r *rig) try(d time.Duration) error {
	for by := r.Now() + d; ; {
		ev, err := r.Next(by)
		if ev == nil {
			return err
		}
		r.events = append(r.events, *ev)
		if ev.Kind == cluster.Completed {
			r.results = append(r.results, ev.Result)
		}
	}
}

func (r *rig) run(d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.try(d))
}

// suffer applies a fault for a while, and then leaves time for a restart.
func (r *rig) suffer(a cluster.Action, d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.Apply(a))
	r.run(d)
	if a.Do.Lasts() {
		require.NoError(r.t, r.Cure(a))
	}
	r.run(15 * time.Second)
}

func (r *rig) send(v history.Value) {
	r.Submit(cluster.Request{ID: int(v), Kind: history.Send, Value: v})
}

// onFirst aims a fault at server 1.
func onFirst(do scenario.Action) cluster.Action {
	return cluster.Action{Do: do, Target: scenario.Brokers(1)}
}
