package ackcheck_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// toyLink is one server of a chain. Server 1 takes the requests, and its whole log
// goes round the ring, each server adding what it lacks, so that a log that comes
// back is on every disk.
type toyLink struct {
	env *sim.Env[[]history.Record]
	log *sim.Log[history.Record]
	// hasty acknowledges a record before it has gone round.
	hasty     bool
	recovered bool
	committed int
	waiting   map[int]*sim.Call
}

func toyChain(hasty bool) cluster.Backend {
	return sim.New(sim.System[[]history.Record]{Server: func(env *sim.Env[[]history.Record]) sim.Node[[]history.Record] {
		if env.ID() == 1 {
			env.SetTimer(0, 0)
		}
		return &toyLink{env: env, log: sim.OpenLog[history.Record](env.Disk(), "log"), hasty: hasty, waiting: map[int]*sim.Call{}}
	}})
}

func (l *toyLink) Step(ev *sim.Event[[]history.Record]) {
	switch {
	case ev.Kind == sim.Fired:
		l.pass()
		l.env.SetTimer(0, time.Second)
	case ev.Kind == sim.Received:
		behind := len(ev.Message) > l.log.Len()
		l.log.Append(ev.Message[min(l.log.Len(), len(ev.Message)):]...)
		if l.env.ID() != 1 || behind {
			l.pass()
			return
		}
		for l.recovered = true; l.committed < len(ev.Message); l.committed++ {
			if call := l.waiting[l.committed]; call != nil {
				call.Acknowledge(history.Offset(l.committed))
			}
		}
	case ev.Kind != sim.Append && ev.Kind != sim.Read:
	case !l.recovered:
		ev.Call.Redirect(1)
	case ev.Kind == sim.Read:
		ev.Call.Return(l.log.Entries()[min(int(ev.Call.From), l.committed):l.committed])
	default:
		end := l.log.Len()
		l.log.Append(history.Record{Offset: history.Offset(end), Value: ev.Call.Value})
		if l.hasty {
			ev.Call.Acknowledge(history.Offset(end))
		} else {
			l.waiting[end] = ev.Call
		}
		l.pass()
	}
}

func (l *toyLink) pass() {
	l.log.Sync()
	l.env.Send(l.env.ID()%sim.NodeID(l.env.Servers())+1, l.log.Entries())
}

var toyOptions = ackcheck.Options{Promise: &scenario.Promise{Committed: true, Acknowledged: true, Idempotent: true}}

func searchToy(t *testing.T, hasty bool, faults scenario.FaultClass) results.Cell {
	t.Helper()
	report, err := ackcheck.Search(t.Context(), toyChain(hasty),
		[]scenario.Scenario{{Settings: scenario.DefaultSettings(), Faults: faults}},
		ackcheck.SearchOptions{Options: toyOptions, Runs: 400, Seed: 1})
	require.NoError(t, err)
	return report.Cells[0]
}

func TestCorrectToyLogLosesNothing(t *testing.T) {
	for _, faults := range []scenario.FaultClass{scenario.Process, scenario.Power, scenario.Outage} {
		cell := searchToy(t, false, faults)
		if cell.Counterexample != nil {
			t.Fatalf("under %s faults:\n%s", faults, strings.Join(cell.Counterexample.Story.Lines, "\n"))
		}
		assert.Zero(t, cell.Violations)
		assert.Less(t, cell.RunsInconclusive, cell.Runs/10)
		assert.Greater(t, cell.FaultsFired, cell.Runs)
		assert.Greater(t, cell.RecordsAcknowledged, cell.Runs)
	}
}

func TestHastyToyLogLosesAndTheLossReplays(t *testing.T) {
	found := searchToy(t, true, scenario.Power).Counterexample
	require.NotNil(t, found)
	assert.Equal(t, string(checker.LostWrite), found.Anomaly)
	assert.LessOrEqual(t, found.Faults, 2)
	assert.NotContains(t, strings.Join(found.Story.Lines, "\n"), "controller")

	saved, err := scenario.Parse("toy.yaml", []byte(found.Scenario))
	require.NoError(t, err)
	run, err := ackcheck.Run(t.Context(), toyChain(true), saved, toyOptions)
	require.NoError(t, err)
	assert.Equal(t, checker.Invalid, run.Verdict)
	assert.Empty(t, run.Unmet)

	run, err = ackcheck.Run(t.Context(), toyChain(false), saved, toyOptions)
	require.NoError(t, err)
	assert.Equal(t, scenario.NoLoss, run.Loss)
}
