package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestTimers(t *testing.T) {
	var fired []string
	server := func(e *env) step {
		if e.ID() == 1 && e.Now() == 0 {
			e.SetTimer(0, 2*time.Second)
			e.SetTimer(1, 5*time.Second)
			e.SetTimer(1, time.Second) // sooner
			e.SetTimer(2, time.Second)
			e.SetTimer(2, 3*time.Second) // later
			e.SetTimer(3, time.Second)
			e.StopTimer(3)
		}
		return func(ev *event) { fired = append(fired, fmt.Sprint(ev.Timer, " at ", e.Now().Truncate(time.Second))) }
	}
	open(t, 1, server).run(time.Minute)
	assert.Equal(t, []string{"1 at 1s", "0 at 2s", "2 at 3s"}, fired)

	fired = nil
	open(t, 1, server).suffer(onFirst(scenario.Pause), 10*time.Second)
	assert.Equal(t, []string{"1 at 10s", "0 at 10s", "2 at 10s"}, fired)

	fired = nil
	open(t, 1, server).suffer(onFirst(scenario.Kill), 0)
	assert.Empty(t, fired)
}

func TestTheSeedDecidesTheRun(t *testing.T) {
	arrivals := func(seed uint64) (times []time.Duration) {
		open(t, seed, func(e *env) step {
			e.Send(e.ID()%3+1, 0)
			return func(*event) {
				times = append(times, e.Now())
				e.Send(sim.NodeID(1+e.Rand(3)), 0)
			}
		}).run(time.Second)
		return times
	}
	first := arrivals(1)
	assert.Equal(t, first, arrivals(1))
	assert.NotEqual(t, first, arrivals(2))
}

func TestRunawayNodesAreCrashes(t *testing.T) {
	for want, misbehave := range map[string]func(*env){
		"broker 1 panicked: oops":              func(*env) { panic("oops") },
		"broker 1 is in an endless timer loop": func(e *env) { e.SetTimer(0, 0) },
		"broker 1 is in a message storm":       func(e *env) { e.Send(1, 0); e.Send(1, 0) },
		"sending messages without end": func(e *env) {
			for {
				e.Send(2, 0)
			}
		},
	} {
		r := open(t, 1, func(e *env) step {
			if e.ID() == 1 {
				e.SetTimer(0, time.Second)
			}
			return func(*event) { misbehave(e) }
		})
		var crash *cluster.Crash
		require.ErrorAs(t, r.try(time.Minute), &crash, want)
		assert.Contains(t, crash.Reason, want)
	}
}

func TestTheLastTimerIDFires(t *testing.T) {
	const last sim.TimerID = 65533
	var fired []sim.TimerID
	open(t, 1, func(e *env) step {
		if e.ID() == 1 {
			e.SetTimer(last, time.Second)
		}
		return func(ev *event) {
			fired = append(fired, ev.Timer)
			file := sim.OpenLog[int](e.Disk(), "file")
			file.Append(1)
			file.Sync()
			e.Mark("synced", 0, 0) // A late report uses the same number.
		}
	}).run(time.Minute)
	assert.Equal(t, []sim.TimerID{last}, fired)
}

func TestMakeGivesZeroValuesInEveryRun(t *testing.T) {
	backend := sim.New(sim.System[int]{Server: func(e *env) sim.Node[int] {
		values := sim.Make[int](e, 3)
		assert.Equal(t, []int{0, 0, 0}, values)
		assert.Equal(t, 3, cap(values))
		copy(values, []int{1, 2, 3})
		return step(func(*event) {})
	}})
	for range 4 {
		c, err := backend.Open(t.Context(), cluster.Setup{Scenario: &scenario.Scenario{Settings: scenario.DefaultSettings()}})
		require.NoError(t, err)
		require.NoError(t, c.Close())
	}
}
