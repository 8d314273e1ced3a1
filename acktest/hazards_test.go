package acktest_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestAHazardThatDidNothingIsNoPass(t *testing.T) {
	r, system := record(t), sim.System[string]{Server: mirrored} // It keeps a Log, and no File.
	system.Hazards = cluster.Hazards{FlippedBits: true, FailingIO: true, Drift: scenario.Percent, Actions: []string{"nap"}}
	acktest.Check(r, system, acktest.Options{Runs: 200})
	assert.Contains(t, r.failure, "which did nothing in 200 runs: flip-bit, fail-writes, fail-syncs\n")

	r, system.Hazards.FlippedBits, system.Hazards.FailingIO = record(t), false, false
	acktest.Check(r, system, acktest.Options{Runs: 200})
	assert.Empty(t, r.failure)
}

// napper counts the times that it was asked to nap.
type napper struct {
	sim.Node[string]
	naps int
}

func (n *napper) Step(ev *sim.Event[string]) {
	if ev.Kind == sim.Command {
		n.naps++
	}
	n.Node.Step(ev)
}

func TestAnInvariantSeesTheSystemsOwnNodes(t *testing.T) {
	r := record(t)
	system := sim.System[string]{
		Server:  func(env *sim.Env[string]) sim.Node[string] { return &napper{Node: newSolo(env)} },
		Hazards: cluster.Hazards{Actions: []string{"nap"}},
		Invariant: func(servers []sim.Server[string]) error {
			if n, ok := servers[1].Node.(*napper); ok && n.naps > 0 {
				return errors.New("server 2 has napped")
			}
			return nil
		},
	}
	found := acktest.Check(r, system, acktest.Options{}).Counterexample
	assert.Contains(t, r.failure, "INVARIANT: server 2 has napped")
	require.NotNil(t, found)
	assert.Contains(t, found.Scenario, "act: nap, on: 2")
	assert.Equal(t, 1, found.Faults)
}

func TestBitsFlipOnlyInAMinority(t *testing.T) {
	for servers, minority := range map[int]int{3: 1, 5: 2} {
		r, most := record(t), 0
		system := sim.System[string]{Hazards: cluster.Hazards{FlippedBits: true}}
		system.Server = func(env *sim.Env[string]) sim.Node[string] {
			if file := sim.OpenFile(env.Disk(), "zeros"); file.Size() == 0 {
				require.NoError(t, errors.Join(file.Truncate(8), file.Sync()))
			}
			return mirrored(env)
		}
		system.Invariant = func(all []sim.Server[string]) error {
			damaged := 0
			for _, s := range all {
				if len(bytes.Trim(sim.OpenFile(s.Disk, "zeros").Bytes(), "\x00")) > 0 {
					damaged++
				}
			}
			most = max(most, damaged)
			return nil
		}
		acktest.Check(r, system, acktest.Options{Servers: servers, Runs: 100})
		assert.Empty(t, r.failure)
		assert.Equal(t, minority, most)
	}
}
