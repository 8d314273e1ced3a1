package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

func serving(t *testing.T, seed uint64, answer func(*env, *sim.Call)) *rig {
	return open(t, seed, func(e *env) step {
		return func(ev *event) {
			if ev.Kind == sim.Append || ev.Kind == sim.Read {
				answer(e, ev.Call)
			}
		}
	})
}

func TestOutcomeOfASend(t *testing.T) {
	for name, test := range map[string]struct {
		answer  func(*env, *sim.Call)
		outcome history.Outcome
	}{
		"acknowledged": {func(_ *env, c *sim.Call) { c.Acknowledge(0) }, history.OK},
		"refused":      {func(_ *env, c *sim.Call) { c.Refuse() }, history.Fail},
		"abandoned":    {func(_ *env, c *sim.Call) { c.Abandon() }, history.Info},
		"ignored":      {func(*env, *sim.Call) {}, history.Info},
		"server exits": {func(e *env, _ *sim.Call) { e.Exit() }, history.Info},
	} {
		calls := 0
		r := serving(t, 1, func(e *env, c *sim.Call) {
			calls++
			test.answer(e, c)
		})
		r.send(1)
		r.run(time.Minute)
		require.Len(t, r.results, 1, name)
		assert.Equal(t, test.outcome, r.results[0].Outcome, name)
		assert.Equal(t, 1, calls, name)
	}
}

func TestEndlessRedirectsFail(t *testing.T) {
	r := serving(t, 1, func(_ *env, c *sim.Call) { c.Redirect(0) })
	r.send(1)
	r.run(time.Minute)
	require.Len(t, r.results, 1)
	assert.Equal(t, history.Fail, r.results[0].Outcome)
}

func TestRedirectsNeverReorderSends(t *testing.T) {
	for seed := range uint64(20) {
		var stored []history.Value
		r := serving(t, seed, func(e *env, c *sim.Call) {
			if e.Rand(2) == 0 {
				c.Redirect(sim.NodeID(e.Rand(4)))
				return
			}
			c.Acknowledge(history.Offset(len(stored)))
			stored = append(stored, c.Value)
		})
		for v := range history.Value(40) {
			r.send(v + 1)
			r.run(time.Duration(v%3) * time.Millisecond)
		}
		r.run(5 * time.Minute)
		require.Len(t, r.results, 40)
		require.NotEmpty(t, stored)
		assert.IsIncreasing(t, stored)
		for _, result := range r.results {
			assert.Equal(t, slices.Contains(stored, history.Value(result.ID)), result.Outcome == history.OK)
		}
	}
}

func TestPollsGoOnAndFinalReadsTakeAll(t *testing.T) {
	log := []history.Record{{Offset: 0, Value: 1}, {Offset: 1, Value: 2}, {Offset: 2, Value: 3}}
	r := serving(t, 1, func(_ *env, c *sim.Call) { c.Return(log[c.From:min(int(c.From)+1, len(log))]) })
	for _, kind := range []history.Kind{history.Poll, history.Poll, history.FinalRead} {
		r.Submit(cluster.Request{Kind: kind})
		r.run(10 * time.Second)
	}
	require.Len(t, r.results, 3)
	assert.Equal(t, log[:1], r.results[0].Records)
	assert.Equal(t, log[1:2], r.results[1].Records)
	assert.Equal(t, log, r.results[2].Records)
}
